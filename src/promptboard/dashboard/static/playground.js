import { cancel, follow, start } from "./jobs.js";

const PREVIEW_DELAY = 500;
const byId = (id) => document.getElementById(id);
const { dataset } = byId("playground");
const words = JSON.parse(dataset.words);
const origin = JSON.parse(dataset.start);
const storageKey = `promptboard ${dataset.draft}`;

// What survives a reload. Typed inputs may be a user's text, so they last only as long as the tab.
const draft = read("localStorage", storageKey) ?? { sections: {}, original_model: "", model: "", cases_file: "" };
const tab = read("sessionStorage", storageKey + location.search) ?? { ...origin };
// The prompt and its cases as they are on disk, and the jobs that can be cancelled.
let source;
let casesVersion;
const jobs = {};
// What each answer on the page was made from.
const madeFrom = {};

function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function save() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(draft));
    sessionStorage.setItem(storageKey + location.search, JSON.stringify(tab));
  } catch {
    notify("notices", "warning", words.unsaved);
  }
}

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function notify(place, tone, message) {
  if ([...byId(place).children].some((each) => each.textContent === message)) return;
  byId(place).append(element("p", { className: `notice ${tone}`, role: tone === "fail" ? "alert" : "status" }, message));
}

const order = (more) => ({ ...draft, version: source?.version, case: tab.case, inputs: tab.inputs, ...more });
const state = {
  original: () => JSON.stringify([source.version, draft.original_model, tab.case, tab.inputs]),
  draft: () => JSON.stringify([source.version, draft.sections, draft.model, tab.case, tab.inputs]),
  verdict: () => JSON.stringify([source.version, draft]),
};

// Runs an action, and returns whether it is known to have ended. Its warnings and errors go to `place`.
async function run(action, place, handlers, { more, id } = {}) {
  byId(place).replaceChildren();
  try {
    jobs[action] = id ?? await start(action, order(more));
    handlers.started?.(jobs[action]);
    await follow(jobs[action], {
      source: ({ version, cases }) => {
        casesVersion = cases;
        if (source && version !== source.version && action !== "open") reopen();
      },
      warning: ({ message }) => notify(place, "warning", message),
      cancelled: () => action !== "preview" && notify(place, "done", words.cancelled),
      error: ({ message }) => notify(place, "fail", message),
      ...handlers,
    });
    return true;
  } catch ({ message, cause }) {
    notify(place, "fail", message);
    // Another tab's job is in the way, and that tab may be closed.
    const onclick = () => cancel(cause.job).then(() => byId(place).replaceChildren());
    if (cause?.job) byId(place).append(element("button", { type: "button", onclick }, words.cancelOther));
    return Boolean(cause);
  } finally {
    delete jobs[action];
  }
}

let opening;
const reopen = () => opening ??= open().finally(() => { opening = null; });

async function open() {
  let isOpen = false;
  const opened = (event) => { isOpen = true; show(event); };
  await run("open", "notices", { opened }, { more: { sections: {} } });
  // The page must open even if the case file that was typed can't be read, or it could never be corrected.
  if (!isOpen && draft.cases_file) await run("open", "notices", { opened }, { more: { sections: {}, cases_file: "" } });
  byId("loading").hidden = true;
}

function show(opened) {
  const isFirst = !source;
  source = opened;
  for (const [name, { text }] of Object.entries(draft.sections)) {
    if (source.sections.some((each) => each.name === name)) continue;
    if (!draft.sections[name].off) notify("notices", "warning", `${words.lost.replace("%1", () => name)}\n${text}`);
    delete draft.sections[name];
  }
  byId("sections").replaceChildren(...source.sections.map(sectionEditor));
  const [own] = byId("case").options;
  byId("case").replaceChildren(own, ...source.cases.map((each) => new Option(each.label, each.hash)));
  byId("case").hidden = byId("case-label").hidden = !source.cases.length;
  const isUntouched = isFirst && !tab.chosen && !Object.keys(origin.inputs).length;
  const known = source.cases.find((each) => each.hash === tab.case) ?? (isUntouched ? source.cases[0] : null);
  Object.assign(tab, { case: known?.hash ?? "", inputs: known && !tab.chosen ? { ...known.inputs } : tab.inputs, chosen: true });
  showInputs();
  for (const name of ["original_model", "model", "cases_file"]) {
    const input = byId(name.replace("_", "-"));
    input.value = draft[name];
    if (name !== "cases_file") input.placeholder = source.model || words.own;
    input.oninput = () => { draft[name] = input.value; if (name !== "cases_file") changed(); else outdate(); };
  }
  byId("bench").hidden = byId("decide").hidden = false;
  changed(0);
}

function sectionEditor({ name, text, editable, optional }) {
  const editor = byId("section-template").content.firstElementChild.cloneNode(true);
  const [checkbox, area, conflict] = ["input", "textarea", ".conflict"].map((each) => editor.querySelector(each));
  const saved = draft.sections[name];
  const wasEdited = editable && saved && saved.text !== saved.base;
  editor.querySelector("b").textContent = area.ariaLabel = name;
  editor.querySelector(".fixed").hidden = editable;
  Object.assign(checkbox, { checked: !saved?.off, disabled: !optional });
  // A text area has its own line ends, so an untouched one is known by its first value.
  area.value = text;
  const untouched = area.value;
  Object.assign(area, { value: wasEdited ? saved.text : text, readOnly: !editable });
  conflict.hidden = !wasEdited || [saved.base, saved.text.trimEnd()].includes(text);
  conflict.querySelector("pre").textContent = text;
  const update = () => {
    // Until the user has chosen, the server refuses the edit as one of an older text.
    const base = conflict.hidden ? text : saved.base;
    const edit = { base, text: area.value.trimEnd() === untouched ? text : area.value, off: !checkbox.checked };
    if (edit.off || edit.text !== text) draft.sections[name] = edit;
    else delete draft.sections[name];
    editor.classList.toggle("edited", name in draft.sections);
    area.disabled = edit.off;
  };
  editor.addEventListener("input", () => { update(); changed(); });
  editor.querySelector("button").onclick = () => {
    [area.value, checkbox.checked, conflict.hidden] = [text, true, true];
    update();
    changed(0);
  };
  conflict.querySelector("button").onclick = () => {
    conflict.hidden = true;
    update();
    changed(0);
  };
  update();
  return editor;
}

function showInputs() {
  const isFixed = Boolean(source.cases.find((each) => each.hash === tab.case)?.fixed);
  byId("case").value = tab.case;
  byId("inputs").replaceChildren(...source.inputs.map((name) => {
    const area = element("textarea", { value: tab.inputs[name] ?? "", readOnly: isFixed });
    area.oninput = () => { tab.inputs[name] = area.value; changed(); };
    return element("label", {}, name, area);
  }));
}

// Saves the draft, and marks whatever on the page is about another one.
function outdate() {
  save();
  for (const side of ["original", "draft"]) {
    byId(side).classList.toggle("stale", Boolean(madeFrom[side]) && madeFrom[side] !== state[side]());
  }
  const isCurrent = tab.comparison?.state === state.verdict() && tab.comparison.cases === casesVersion;
  byId("verdict").classList.toggle("stale", !isCurrent);
  if (madeFrom.estimate !== state.verdict()) byId("confirm").hidden = true;
  // An original on another model is not what the draft would replace.
  const isAgainstSource = ["", source.model].includes(draft.original_model.trim());
  const isProved = isCurrent && isAgainstSource && ["better", "same"].includes(tab.comparison.verdict);
  byId("unproved").hidden = isProved || !byId("no-diff").hidden;
  if (byId("recorded")) byId("recorded").hidden = tab.case !== origin.case;
}

let previewTimer;
let previewing = Promise.resolve();
function changed(delay = PREVIEW_DELAY) {
  outdate();
  byId("request").ariaBusy = "true";
  byId("apply").disabled = byId("copy").disabled = true;
  clearTimeout(previewTimer);
  const timer = previewTimer = setTimeout(() => {
    cancel(jobs.preview);
    previewing = previewing.then(() => timer === previewTimer && preview(timer));
  }, delay);
}

async function preview(timer) {
  const isCurrent = () => timer === previewTimer;
  let html = "";
  let hasDiff = false;
  await run("preview", "request-notices", {
    diff: (event) => { hasDiff = true; if (isCurrent()) showDiff(event); },
    request: (event) => { html = event.html; },
  });
  if (!isCurrent()) return;
  if (!hasDiff) byId("diff").replaceChildren();
  // The server has escaped all text in it.
  byId("request").innerHTML = html;
  byId("request").ariaBusy = "false";
}

function showDiff({ diff, obstacle }) {
  const lines = diff.split("\n").slice(0, -1).map((line) => {
    const tone = /^(\+\+\+|---) [ab]\//.test(line) ? "" : { "+": "pass", "-": "fail" }[line[0]] ?? "";
    return element("pre", { className: tone }, line);
  });
  byId("diff").replaceChildren(...lines, obstacle ? element("p", { className: "problem" }, obstacle) : "");
  byId("no-diff").hidden = Boolean(diff);
  byId("copy").disabled = !diff;
  byId("copy").onclick = async () => {
    // The clipboard needs TLS or loopback. Elsewhere the diff is selected, for Ctrl-C.
    const copied = await navigator.clipboard?.writeText(diff).then(() => true, () => false);
    if (copied) notify("apply-notices", "pass", words.copied);
    else getSelection().selectAllChildren(byId("diff"));
  };
  byId("apply").disabled = !diff || Boolean(obstacle) || "forbidden" in byId("apply").dataset;
  outdate();
}

function showAnswer({ side, tone = "done", word = words.waiting, text = "", facts = [] }) {
  Object.assign(byId(side).querySelector(".badge"), { className: `badge ${tone}`, textContent: word });
  byId(side).querySelector(".reply").textContent = text;
  byId(side).querySelector("dl").replaceChildren(...facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]));
}

async function askBoth() {
  if (byId("try").disabled) return;
  // An original that has answered this input is not paid for again, unless nothing at all has changed.
  const sides = ["original", "draft"].filter((side) => side === "draft" || madeFrom.original !== state.original() || madeFrom.draft === state.draft());
  const asked = Object.fromEntries(sides.map((side) => [side, state[side]()]));
  const reply = (side) => byId(side).querySelector(".reply");
  for (const side of sides) {
    showAnswer({ side });
    delete madeFrom[side];
  }
  outdate();
  [byId("try").disabled, byId("try-cancel").hidden, byId("answers").hidden] = [true, false, false];
  await run("try", "try-notices", {
    text: ({ side, text }) => reply(side).append(text),
    restart: ({ side, reason }) => showAnswer({ side, facts: [["", reason]] }),
    answer: (event) => {
      showAnswer(event);
      madeFrom[event.side] = asked[event.side];
    },
  }, { more: { sides } });
  for (const side of sides) if (!madeFrom[side]) showAnswer({ side, word: "–", text: reply(side).textContent });
  [byId("try").disabled, byId("try-cancel").hidden] = [false, true];
  outdate();
}

async function estimate() {
  const asked = state.verdict();
  byId("estimate").disabled = true;
  await run("estimate", "compare-notices", {
    estimate: ({ message }) => {
      [madeFrom.estimate, byId("estimated").textContent, byId("confirm").hidden] = [asked, message, false];
    },
  });
  byId("estimate").disabled = false;
  outdate();
}

// With an id, it follows the comparison that was begun before a reload.
async function compare(id) {
  const [bar, count] = byId("running").children;
  const asked = state.verdict();
  bar.removeAttribute("value");
  count.textContent = words.waiting;
  [byId("confirm").hidden, byId("verdict").hidden, byId("running").hidden, byId("estimate").disabled] = [true, true, false, true];
  const hasEnded = await run("compare", "compare-notices", {
    started: (started) => {
      if (!id) tab.comparison = { id: started, state: asked };
      save();
    },
    ...(id && { source: null }),
    progress: ({ done, total }) => {
      Object.assign(bar, { max: total, value: done });
      count.textContent = words.progress.replace("%1", done).replace("%2", total);
    },
    verdict: ({ verdict, cases, html }) => {
      byId("verdict").lastElementChild.innerHTML = html;
      byId("verdict").hidden = false;
      Object.assign(tab.comparison, { verdict, cases });
    },
  }, { id });
  // A reload also breaks off the request for events, and the next page follows the job again.
  if (hasEnded && byId("verdict").hidden) delete tab.comparison;
  [byId("running").hidden, byId("estimate").disabled] = [true, byId("try").disabled && !jobs.try];
  outdate();
}

async function apply() {
  byId("apply").disabled = true;
  let isWritten = false;
  await run("apply", "apply-notices", {
    written: ({ message }) => {
      isWritten = true;
      notify("apply-notices", "pass", message);
      if (byId("next")) byId("next").hidden = false;
    },
  });
  if (isWritten) draft.sections = {};
  await reopen();
}

byId("case").onchange = ({ target: { value } }) => {
  const inputs = source.cases.find((each) => each.hash === value)?.inputs ?? (origin.case ? {} : origin.inputs);
  Object.assign(tab, { case: value, inputs: { ...inputs } });
  showInputs();
  changed(0);
};
byId("discard").onclick = () => {
  Object.assign(draft, { sections: {}, original_model: "", model: "", cases_file: "" });
  show(source);
};
byId("try").onclick = askBoth;
byId("estimate").onclick = estimate;
byId("compare").onclick = () => compare();
byId("apply").onclick = apply;
for (const action of ["try", "compare"]) byId(`${action}-cancel`).onclick = () => cancel(jobs[action]);
document.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && source && askBoth());
// Only a comparison is worth finishing with no page to show it.
addEventListener("pagehide", () => ["open", "preview", "try", "estimate"].forEach((action) => cancel(jobs[action])));

await reopen();
if (source && tab.comparison) compare(tab.comparison.id);
