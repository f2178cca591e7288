// The server holds the paper, the question and the verdict; the browser holds what is being typed.
import * as api from "./api.js";
import { $, TAGS, element, say, write } from "./dom.js";
import { clearDrafts, draftOf, identity, keep, kept, saveDraft } from "./memory.js";
import { drawResult } from "./result.js";
import { WORDS } from "./words.js";

const MAX_UPLOAD = 20_000_000;
const LOST = ["SESSION_NOT_FOUND", "VERSION_GONE", "PAPER_CHANGED"];

let session = { outputs: {}, next: [] };
let notice = null; // { card, role, word }
let busy = false;
let correcting = false;
let reviewing = null; // stops the request for the model's verdict

const withParts = (questions) => questions.flatMap((question) => [question, ...question.parts]);

// A long line that stops mid-sentence was broken by the paper's margin, unless a part such as "(a)" follows.
function unwrap(text) {
  return text.replace(/(?<=.{35}[^.?!:;。？！：；\n])\n(?![(（]?\w{1,3}[.)）]\s|\w[．、]|[(（]\w{1,3}[)）])/g, " ");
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
  for (const each of document.querySelectorAll(".card > :is(.status, .alert)")) {
    const here = each.parentElement.id === notice?.card && each.getAttribute("role") === notice.role;
    write(each, here ? say(notice.word) : "");
  }
  for (const each of document.querySelectorAll(".card button:not(.symbol, #crop)")) each.ariaDisabled = String(busy);

  const { upload: paper, choose: chosen, grade, explain } = session.outputs;
  const current = chosen && chosen.text === kept.question?.text;
  const main = document.querySelector("main");
  main.hidden = false;
  main.className = paper || kept.question ? "working" : "";
  drawPaper(paper);
  $("waiting").hidden = !paper || Boolean(kept.question);
  $("work").hidden = !kept.question;
  drawQuestion(paper);
  const reviewed = kept.reviewed?.question === chosen?.text && kept.reviewed?.solution === grade?.solution;
  drawResult(current && grade && (reviewed ? kept.reviewed : grade), Boolean(reviewing));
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

  const unmatched = paper.unmatched_references.join(", ");
  $("unmatched").textContent = unmatched && say("unmatched", { numbers: unmatched });

  // The buttons are kept while the paper is the same, and with them the keyboard's focus.
  const list = $("questions");
  const questions = paper.questions.flatMap((question) => (question.parts.length ? question.parts : [question]));
  if (list.listed !== paper) {
    const listed = JSON.stringify(questions.map(({ text }) => text));
    if (list.texts !== listed) list.replaceChildren(...questions.map(questionItem));
    Object.assign(list, { listed: paper, texts: listed });
  }
  list.querySelectorAll("button").forEach((button, index) => {
    button.ariaCurrent = String(questions[index].text === identity(kept.question));
  });
}

function questionItem({ label, number, part, text }) {
  // A part's own words come after the stem, which may be long.
  const own = part && text.split(new RegExp(`\\n(?=[(（]? ?${part}\\b ?[)）. ])`)).at(-1).replace(/^\W*\w+ ?[)）.]/, "");
  const words = own || (text.startsWith(label) ? text.slice(label.length) : text);
  const name = element("b", "", part ? `${number}(${part})` : label);
  const button = element("button", "", name, " ", element("span", "", words.trim().slice(0, 160)));
  button.onclick = () => pick(text); // not its number, as a paper may have two parts that each start at 1
  return element("li", "", button);
}

function drawQuestion(paper) {
  const { question } = kept;
  if (!question) return;
  const printed = paper?.questions.find(({ text }) => text === (question.whole ?? identity(question)));
  const pictures = printed?.crop ? [printed.crop] : (paper?.scans ?? []);
  if ($("crop").shown !== pictures.join()) {
    // A crop has two pixels to a point, and is shown at about its printed size.
    const images = pictures.map((src) => {
      const image = Object.assign(element("img", printed?.crop ? "" : "scan"), { src, alt: say("asPrinted") });
      image.onload = () => printed?.crop && (image.width = image.naturalWidth * 0.58);
      return image;
    });
    Object.assign($("crop"), { shown: pictures.join(), hidden: !images.length }).replaceChildren(...images);
  }
  const editing = correcting || question.unread;
  $("question").textContent = unwrap(question.text);
  $("source").textContent = say(question.printed && question.printed !== question.text ? "asCorrected" : "asRead");
  $("as-read").hidden = editing;
  $("correction").hidden = !editing;
  $("correction-label").textContent = say(question.unread ? "unread" : "correctHint");
  $("reread").hidden = !(paper?.has_model && printed?.crop);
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
  keep({ question: question && { ...question, crop: null, parts: [] } });
  correcting = false;
  reviewing?.abort();
  for (const field of ["solution", "transcript"]) $(field).value = draftOf(question)[field] ?? "";
  $("corrected").value = question?.text ?? "";
}

async function choose(wanted, text) {
  let { output, next } = await api.run("choose", null, { wanted, text });
  const { correction } = draftOf(output);
  if (text === undefined && correction) ({ output, next } = await api.run("choose", null, { wanted, text: correction }));
  session = { outputs: { upload: session.outputs.upload, choose: output }, next };
  open(output);
}

/** Brings the server back to this tab's question: the session may have ended, or moved on in another tab. */
async function resume() {
  session = await api.state();
  const { upload: paper, choose: chosen } = session.outputs;
  if (!paper) throw new api.Refusal("SESSION_NOT_FOUND");
  if (chosen?.text === kept.question.text && chosen.unread === kept.question.unread) return;
  const same = withParts(paper.questions).find(({ text }) => text === identity(kept.question));
  if (!same) throw new api.Refusal("PAPER_CHANGED");
  await choose(same.text);
}

/** The model's verdict follows the rules'. If it never comes, the rules' stands. */
async function follow(fields) {
  const { question } = kept;
  const request = (reviewing = new AbortController());
  draw();
  const graded = await api.review({ ...fields, question }, request.signal).catch(() => null);
  if (graded && !request.signal.aborted) keep({ reviewed: { ...graded, question: question.text } });
  if (reviewing === request) reviewing = null;
  draw();
}

async function addPaper(name, read, sample = null) {
  const added = await attempt("paper", "reading", async () => {
    const file = await read();
    if (file.size > MAX_UPLOAD) throw new api.Refusal("TOO_LARGE");
    // This also starts a session, if the last one has ended.
    await api.state().catch((error) => (error.code === "VERSION_GONE" ? api.end() : Promise.reject(error)));
    const { output, next } = await api.upload(file);
    session = { outputs: { upload: output }, next };
    keep({ name, sample });
    const same = withParts(output.questions).find(({ text }) => text === identity(kept.question));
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
  if (busy) return;
  const { level, language, student, question } = kept;
  const fields = { solution: $("solution").value, level, language, student_name: student };
  reviewing?.abort();
  keep({ reviewed: null });
  if (!(await submit("work", "grade", { ...fields, question: question.text, wait: false }))) return;
  goTo("result");
  if (session.outputs.grade.pending) await follow(fields);
});
onSubmit("correction", async () => {
  const text = $("corrected").value;
  const done = await attempt("work", null, async () => {
    await resume();
    await choose(identity(kept.question), text);
    saveDraft(kept.question, { correction: text });
  });
  if (done) $("solution").focus();
});
$("crop").onclick = () => ($("crop").ariaPressed = String($("crop").ariaPressed !== "true"));
$("correct").onclick = () => {
  correcting = true;
  draw();
  $("corrected").focus();
};
$("reread").onclick = () =>
  attempt("work", "reading", async () => {
    await resume();
    $("corrected").value = (await api.run("reread", kept.question.text, {})).output;
  });

for (const field of ["solution", "transcript"]) {
  $(field).oninput = () => {
    saveDraft(kept.question, { [field]: $(field).value });
    draw();
  };
}
$("student").oninput = () => keep({ student: $("student").value });
$("solution").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("answer").requestSubmit();
};
$("level").onchange = () => keep({ level: $("level").value });
$("language").onclick = () => {
  keep({ language: $("language").value });
  draw();
};

$("browse").onclick = () => busy || $("file").click();
$("sample").onclick = () => {
  // To carry on after a session has ended, it must be the same paper, whatever the page's language is now.
  const language = (kept.question && kept.sample) || kept.language;
  addPaper(say("sampleName"), () => api.sample(language), language);
};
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
    keep({ name: "", student: "", reviewed: null });
    $("student").value = "";
    clearDrafts();
    open(null);
    await api.end();
    session = await api.state();
  });
  $("browse").focus();
};

$("another").onclick = () => goTo("pick");
$("again").onclick = () => {
  const { steps, step } = (kept.reviewed ?? session.outputs.grade).verdict;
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

$("level").value = kept.level;
$("student").value = kept.student;
open(kept.question);
await attempt("paper", null, async () => {
  if (kept.question) return resume();
  session = await api.state();
  const { choose: chosen, grade } = session.outputs;
  if (grade && draftOf(chosen).solution === undefined) saveDraft(chosen, { solution: grade.solution });
  open(chosen ?? null);
});
$("spoken").open = Boolean($("transcript").value);
