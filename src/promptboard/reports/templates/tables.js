// The search of a table. It listens on the document, so a table that is added later has it too.
document.addEventListener("input", ({ target }) => {
  const table = target.closest(".searchable");
  if (!table) return;
  const query = target.value.trim().toLowerCase();
  const rows = [...table.querySelectorAll("tbody tr")];
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(query);
  table.classList.add("whole");
  table.querySelector(".filters small").textContent = table.dataset.message
    .replace("%1", rows.filter((row) => !row.hidden).length).replace("%2", rows.length);
});

document.addEventListener("click", ({ target }) => {
  target.closest(".rest-of-rows button")?.closest(".searchable").classList.add("whole");
});
