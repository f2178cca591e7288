// Every page works without this file, apart from the check of the lock. The playground and the review have their own.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

async function fetchHtml(url, options) {
  const response = await fetch(url, options).catch(() => null);
  const reply = document.createElement("template");
  reply.innerHTML = response?.ok ? await response.text() : "";
  return reply.content;
}

// The slow parts load after the page: the sums of a very large store, and the check of the lock.
async function loadSlowParts() {
  for (const part of all("[data-waiting]")) {
    const link = part.querySelector("a");
    const whole = (await fetchHtml(link.href)).getElementById(part.id);
    if (whole) part.replaceWith(whole);
    else link.textContent = document.querySelector("main").dataset.failure;
  }
  const places = all("[data-lock]");
  if (!places.length) return;
  const form = document.getElementById("locks");
  const body = new URLSearchParams(new FormData(form));
  const checked = all("[data-lock]", await fetchHtml("/locks", { method: "POST", body }));
  for (const place of places) {
    const found = checked.find((each) => each.dataset.lock === place.dataset.lock);
    place.replaceChildren(...found?.childNodes ?? [form.dataset.failure]);
  }
}
loadSlowParts();

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  const rows = all("main a.row, main .list > details > summary");
  const target = step ? rows[Math.max(0, rows.indexOf(document.activeElement) + step)]
    : all("[aria-keyshortcuts]").find((each) => each.getAttribute("aria-keyshortcuts") === event.key);
  if (!target) return;
  event.preventDefault();
  if (target.matches("nav a")) target.click();
  else target.focus();
});
