// Each mark is sent at once, and the server answers with the case's new card.
const cards = () => [...document.querySelectorAll(".review")];
// Marks go one at a time, so that they reach the file in the order in which they were made.
let sending = Promise.resolve();

function moveFrom(card, step) {
  const next = cards()[cards().indexOf(card) + step] ?? (step > 0 ? document.querySelector("[rel=next]") : null) ?? card;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

async function send(item, body) {
  const response = await fetch(location.href, { method: "POST", body }).catch(() => null);
  const reply = document.createElement("template");
  reply.innerHTML = await response?.text() ?? "";
  const card = cards().find((each) => each.elements.namedItem("item").value === item);
  const marked = reply.content.querySelector(".review");
  const hadFocus = card.contains(document.activeElement);
  if (marked) card.replaceWith(marked);
  else {
    const message = reply.content.querySelector(".empty p")?.textContent ?? document.querySelector("main").dataset.failure;
    Object.assign(card.querySelector("[role=alert]"), { textContent: message, hidden: false });
  }
  // A failure takes the focus back, so that the next keys don't pass over it.
  if (hadFocus || !response?.ok) moveFrom(marked ?? card, 0);
}

document.addEventListener("submit", (event) => {
  const card = event.target.closest(".review");
  if (!card) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(card, event.submitter));
  moveFrom(card, body.get("action") === "undo" ? 0 : 1);
  sending = sending.then(() => send(body.get("item"), body));
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.key !== "e") return;
  const correction = target.form.querySelector(".correction");
  correction.hidden = false;
  correction.querySelector("textarea").focus();
  correction.querySelector("textarea").select();
});

document.addEventListener("keydown", (event) => {
  // Enter also ends a word in an input method for Chinese.
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const own = event.target.closest(".review");
  const card = own ?? (event.target.matches("[rel=next]") ? cards().at(-1) : cards()[0]);
  if (!card) return;
  if (event.target.matches("textarea")) {
    if (event.key === "Escape") moveFrom(card, 0);
    if (event.key !== "Enter" || event.shiftKey) return;
    card.querySelector("[value=fix]").click();
  } else if (event.key === "j" || event.key === "k") {
    moveFrom(card, own ? { j: 1, k: -1 }[event.key] : 0);
  } else if (/^[yneu]$/.test(event.key) && own) {
    // A mark moves on to the next case, so the one to undo is usually the one before.
    const previous = event.key === "u" && !card.dataset.mark ? cards()[cards().indexOf(card) - 1] : null;
    (previous ?? card).querySelector(`[data-key=${event.key}]`)?.click();
  } else return;
  event.preventDefault();
});

const first = cards().find((each) => !each.dataset.mark) ?? cards()[0];
first?.focus();
