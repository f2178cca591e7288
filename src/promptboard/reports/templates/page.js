const FIRST = 25;

for (const list of document.querySelectorAll(".cases")) {
  const filters = list.querySelector(".filters");
  const [search, outcome, tag, expand, count] = filters.children;
  const cases = [...list.querySelectorAll(".case")].map((node) => ({
    node,
    tags: JSON.parse(node.dataset.tags),
    words: [...node.querySelectorAll("dd, .id")].map((part) => part.textContent).join("\n").toLowerCase(),
  }));
  let everything = false;
  const more = list.querySelector(".more");
  const filter = () => {
    const query = search.value.trim().toLowerCase();
    let found = 0;
    for (const { node, tags, words } of cases) {
      const matches = words.includes(query)
        && (!outcome.value || node.dataset.outcome === outcome.value)
        && (!tag.value || tags.includes(tag.value));
      found += matches;
      node.hidden = !matches || (!everything && found > FIRST);
    }
    more.hidden = everything || found <= FIRST;
    count.textContent = `${more.hidden ? found : FIRST} of ${more.hidden ? cases.length : found} shown`;
  };
  filters.addEventListener("input", filter);
  more.addEventListener("click", () => { everything = true; filter(); });
  expand.addEventListener("click", () => {
    const open = expand.textContent === "Expand all";
    for (const { node } of cases) node.open = open;
    expand.textContent = open ? "Collapse all" : "Expand all";
  });
  // Without scripts, as in a mail preview, every case shows and no dead control does.
  filters.hidden = false;
  filter();
}

// Paper can't be clicked.
addEventListener("beforeprint", () => {
  for (const node of document.querySelectorAll(".section")) node.open = true;
});
