// Text reaches the page through textContent only.
import { kept } from "./memory.js";
import { WORDS } from "./words.js";

export const TAGS = { en: "en", zh: "zh-Hans" };
export const $ = (id) => document.getElementById(id);

export function say(word, blanks = {}) {
  return WORDS[word][kept.language === "zh" ? 1 : 0].replace(/\{(\w+)\}/g, (_, name) => blanks[name]);
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// A live region is read aloud again whenever it is written to.
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
