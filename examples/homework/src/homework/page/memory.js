// What the browser remembers. With storage off or full, it lasts until the next reload.

const NAME = "homework";
const WEEK = 7 * 24 * 3600 * 1000;

function read(storage) {
  try {
    return JSON.parse(window[storage].getItem(NAME)) ?? {};
  } catch {
    return {};
  }
}

function write(storage, value) {
  try {
    window[storage].setItem(NAME, JSON.stringify(value));
  } catch {
    // See above.
  }
}

/** This tab's settings and question. */
export const kept = {
  language: navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag))?.slice(0, 2).toLowerCase() ?? "en",
  level: "intermediate",
  student: "",
  name: "", // of the file
  sample: null, // the language of the sample paper, if that is the paper
  question: null,
  reviewed: null, // the model's last verdict, which the server doesn't keep
  ...read("sessionStorage"),
};

export function keep(changes) {
  write("sessionStorage", Object.assign(kept, changes));
}

// What was typed outlives the tab, by a week at most, and is shared between tabs.
let drafts = {};

function latest() {
  const all = Object.entries({ ...drafts, ...read("localStorage") });
  return Object.fromEntries(all.filter(([, each]) => Date.now() - each.time < WEEK));
}

/** A corrected question is still the one that was printed. */
export const identity = (question) => question?.printed ?? question?.text;
export const draftOf = (question) => latest()[identity(question)] ?? {};

export function saveDraft(question, changes) {
  drafts = { ...latest(), [identity(question)]: { ...draftOf(question), ...changes, time: Date.now() } };
  write("localStorage", drafts);
}

export function clearDrafts() {
  drafts = {};
  write("localStorage", drafts);
}

write("localStorage", latest());
