// The server holds the paper, the question and the verdict; this tab holds what is being typed.
// Text reaches the page through textContent only.
import * as api from "./api.js";
import { WORDS } from "./words.js";

const MAX_UPLOAD = 20_000_000;
const MARKS = { right: "✓", wrong: "!", missing: "+", unsure: "?" };
const TAGS = { en: "en", zh: "zh-Hans" };
const LOST = ["SESSION_NOT_FOUND", "VERSION_GONE", "PAPER_CHANGED"];
const $ = (id) => document.getElementById(id);

// sessionStorage outlives a reload but not the tab, so a shared computer keeps nobody's work.
const kept = {
  language: navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag))?.slice(0, 2).toLowerCase() ?? "en",
  level: "intermediate",
  name: "",
  question: null,
  solution: {}, // drafts, by the question's text
  transcript: {},
};
let session = { outputs: {}, next: [] };
let notice = null; // { card, role, word }
let busy = false;

function keep(changes) {
  Object.assign(kept, changes);
  try {
    sessionStorage.setItem("homework", JSON.stringify(kept));
  } catch {
    // With storage off or full, drafts last until the next reload.
  }
}

function say(word, blanks = {}) {
  return WORDS[word][kept.language === "zh" ? 1 : 0].replace(/\{(\w+)\}/g, (_, name) => blanks[name]);
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A live region is read aloud again whenever it is written to.
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// A long line that stops mid-sentence was broken by the paper's margin, unless a part such as "(a)" follows.
function unwrap(text) {
  return text.replace(/(?<=.{35}[^.?!:;。？！：；\n])\n(?![(（]?\w{1,3}[.)）．、]\s|[(（]\w{1,3}[)）])/g, " ");
}

function goTo(card) {
  $(`${card}-title`).focus({ preventScroll: true });
  $(card).scrollIntoView({ block: "nearest" });
}

// Drawing

function draw() {
  const other = kept.language === "zh" ? "en" : "zh";
  document.documentElement.lang = TAGS[kept.language];
  Object.assign($("language"), { lang: TAGS[other], value: other, textContent: other === "zh" ? "中文" : "English" });
  for (const each of document.querySelectorAll("[data-say]")) write(each, say(each.dataset.say));
  for (const each of document.querySelectorAll("[data-hint]")) each.placeholder = say(each.dataset.hint);
  for (const each of document.querySelectorAll("[data-label]")) each.ariaLabel = say(each.dataset.label);
  keys.forEach((key, index) => write(key, say("keys")[index]));
  for (const each of document.querySelectorAll(".card > [role]")) {
    const here = each.parentElement.id === notice?.card && each.getAttribute("role") === notice.role;
    write(each, here ? say(notice.word) : "");
  }
  for (const each of document.querySelectorAll(".card button:not(.symbol)")) each.ariaDisabled = String(busy);

  const { upload: paper, choose: chosen, grade, explain } = session.outputs;
  const current = chosen && chosen.text === kept.question?.text;
  const main = document.querySelector("main");
  main.hidden = false;
  main.className = paper || kept.question ? "working" : "";
  drawPaper(paper);
  $("waiting").hidden = !paper || Boolean(kept.question);
  $("work").hidden = !kept.question;
  $("question").textContent = unwrap(kept.question?.text ?? "");
  drawResult(current && grade);
  $("spoken").hidden = !kept.question || (Boolean(paper) && !session.next.includes("explain"));
  write($("tip"), current && explain ? explain[kept.language] : "");
}

function drawPaper(paper) {
  $("paper").classList.toggle("filled", Boolean(paper));
  $("paper-summary").hidden = $("pick").hidden = !paper;
  $("sample").hidden = Boolean(paper);
  $("reset").hidden = !paper && !kept.question;
  Object.assign($("browse"), { textContent: say(paper ? "replace" : "browse"), className: paper ? "quiet" : "main" });
  if (!paper) return;
  $("paper-name").textContent = kept.name;
  $("paper-size").textContent = say("size", { pages: paper.pages, questions: paper.questions.length });

  // The buttons are kept while the paper is the same, and with them the keyboard's focus.
  const list = $("questions");
  const listed = JSON.stringify(paper.questions);
  if (list.listed !== listed) list.replaceChildren(...paper.questions.map(questionItem));
  list.listed = listed;
  list.querySelectorAll("button").forEach((button, index) => {
    button.ariaCurrent = String(paper.questions[index].text === kept.question?.text);
  });
}

function questionItem({ label, text }) {
  const words = text.startsWith(label) ? text.slice(label.length) : text;
  const button = element("button", "", element("b", "", label), " ", element("span", "", words.trim().slice(0, 160)));
  button.onclick = () => pick(text); // not its number, as a paper may have two parts that each start at 1
  return element("li", "", button);
}

function drawResult(graded) {
  $("result").hidden = !graded;
  if (!graded) return;
  const { result, steps, step, kind, reason, by } = graded.verdict;
  const marked = result !== "right" && steps[step] !== undefined;
  $("result").dataset.result = result;
  $("mark").textContent = MARKS[result];
  $("verdict").textContent = say(result);
  $("message").textContent = graded.feedback[kept.language];
  $("by").textContent = say(by);
  $("again").hidden = result === "right";
  $("another").hidden = result !== "right";
  Object.assign($("reason"), { textContent: reason, lang: TAGS[graded.language], hidden: marked || result === "right" });

  const items = steps.map((text, index) => {
    if (!marked || index !== step) return element("li", marked && index > step ? "later" : "", element("div", "", text));
    const why = Object.assign(element("p", "reason", reason), { lang: TAGS[graded.language] });
    const tag = element("strong", "small", say(result === "wrong" && kind === "answer" ? "answerStep" : `${result}Step`));
    return element("li", "marked", element("div", "", tag, element("mark", "", text), why));
  });
  $("steps").replaceChildren(...items);
}

// Talking to the server

/** Runs one request at a time, shows its progress or refusal in a card, and says whether it went well. */
async function attempt(card, word, action) {
  if (busy) return false;
  busy = true;
  notice = word && { card, role: "status", word };
  draw();
  try {
    await action();
    notice = null;
  } catch (error) {
    if (!(error instanceof api.Refusal)) console.error(error);
    const code = Object.hasOwn(WORDS, error.code) ? error.code : "STEP_FAILED";
    if (LOST.includes(code)) session = { outputs: {}, next: [] };
    notice = { card: LOST.includes(code) ? "paper" : card, role: "alert", word: code };
  }
  busy = false;
  draw();
  if (notice?.card === "paper") $("browse").focus();
  if (notice) document.querySelector(`#${notice.card} > .alert`).scrollIntoView({ block: "nearest" });
  return !notice;
}

function open(question) {
  keep({ question });
  for (const field of ["solution", "transcript"]) $(field).value = kept[field][question?.text] ?? "";
}

async function choose(wanted) {
  const { output, next } = await api.run("choose", null, { wanted });
  session = { outputs: { upload: session.outputs.upload, choose: output }, next };
  open(output);
}

/** Brings the server back to this tab's question: the session may have ended, or moved on in another tab. */
async function resume() {
  session = await api.state();
  const { upload: paper, choose: chosen } = session.outputs;
  if (!paper) throw new api.Refusal("SESSION_NOT_FOUND");
  if (chosen?.text === kept.question.text) return;
  const same = paper.questions.find(({ text }) => text === kept.question.text);
  if (!same) throw new api.Refusal("PAPER_CHANGED");
  await choose(same.text);
}

async function addPaper(name, read) {
  const added = await attempt("paper", "reading", async () => {
    const file = await read();
    if (file.size > MAX_UPLOAD) throw new api.Refusal("TOO_LARGE");
    // This also starts a session, if the last one has ended.
    await api.state().catch((error) => (error.code === "VERSION_GONE" ? api.end() : Promise.reject(error)));
    const { output, next } = await api.upload(file);
    session = { outputs: { upload: output }, next };
    keep({ name });
    const same = output.questions.find(({ text }) => text === kept.question?.text);
    await (same ? choose(same.text) : open(null));
  });
  if (added) goTo(kept.question ? "work" : "pick");
}

async function pick(wanted) {
  if (await attempt("pick", "finding", () => choose(wanted))) goTo("work");
}

function submit(card, step, fields) {
  return attempt(card, "checking", async () => {
    await resume();
    session.outputs[step] = (await api.run(step, kept.question.text, fields)).output;
  });
}

// Controls

function onSubmit(form, action) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

onSubmit("find", () => pick($("wanted").value));
onSubmit("speech", () => submit("spoken", "explain", { transcript: $("transcript").value }));
onSubmit("answer", async () => {
  const { level, language, question } = kept;
  const fields = { solution: $("solution").value, level, language, question: question.text };
  if (await submit("work", "grade", fields)) goTo("result");
});

for (const field of ["solution", "transcript"]) {
  $(field).oninput = () => keep({ [field]: { ...kept[field], [kept.question.text]: $(field).value } });
}
$("solution").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("answer").requestSubmit();
};
$("level").onchange = () => keep({ level: $("level").value });
$("language").onclick = () => {
  keep({ language: $("language").value });
  draw();
};

$("browse").onclick = () => busy || $("file").click();
$("sample").onclick = () => addPaper(say("sampleName"), () => api.sample(kept.language));
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be chosen again
  if (file) addPaper(file.name, () => file);
};
for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    const [file] = event.dataTransfer.files;
    if (type === "drop" && file) addPaper(file.name, () => file);
  });
}

$("reset").onclick = async () => {
  if (busy || !confirm(say("confirmReset"))) return;
  await attempt("paper", null, async () => {
    keep({ name: "", solution: {}, transcript: {} });
    open(null);
    await api.end();
    session = await api.state();
  });
  $("browse").focus();
};

$("another").onclick = () => goTo("pick");
$("again").onclick = () => {
  const { steps, step } = session.outputs.grade.verdict;
  const box = $("solution");
  box.focus();
  if (steps[step] === undefined) return;
  // Two steps may read the same, so the earlier ones are passed first.
  const from = steps.slice(0, step).reduce((at, text) => Math.max(at, box.value.indexOf(text, at) + text.length), 0);
  const start = box.value.indexOf(steps[step], from);
  if (start >= 0) box.setSelectionRange(start, start + steps[step].length);
};

// The symbols are one stop for Tab, and the arrow keys move among them.
const keys = [...say("keys")].map((_, index) => {
  const key = Object.assign(element("button", "symbol"), { type: "button", tabIndex: index ? -1 : 0 });
  key.onclick = () => {
    const box = $("solution");
    box.setRangeText(key.textContent, box.selectionStart, box.selectionEnd, "end");
    box.oninput();
    box.focus();
  };
  key.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move) keys.at((index + move) % keys.length).focus();
  };
  key.onfocus = () => keys.forEach((each) => (each.tabIndex = each === key ? 0 : -1));
  return key;
});
$("symbols").append(...keys);

// Restoring

try {
  Object.assign(kept, JSON.parse(sessionStorage.getItem("homework")));
} catch {
  // Storage is off, so there is nothing to restore.
}
$("level").value = kept.level;
open(kept.question);
await attempt("paper", null, async () => {
  if (kept.question) return resume();
  session = await api.state();
  const { choose: chosen, grade } = session.outputs;
  if (grade) kept.solution[chosen.text] ??= grade.solution;
  open(chosen ?? null);
});
$("spoken").open = Boolean($("transcript").value);
