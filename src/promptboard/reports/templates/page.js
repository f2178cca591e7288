const FIRST = 25;
const MORE = 200;

for (const list of document.querySelectorAll(".cases")) {
  const filters = list.querySelector(".filters");
  const [search, outcome, tag, expand, count] = filters.children;
  const columns = list.querySelector(".columns");
  const more = list.querySelector(".more");
  const nodes = [...list.querySelectorAll(".case"), ...list.querySelector("template").content.children];
  const cases = nodes.map((node) => ({ node, outcome: node.dataset.outcome, tags: JSON.parse(node.dataset.tags) }));
  const words = (each) => each.words
    ??= [...each.node.querySelectorAll("dd")].map((part) => part.textContent).join("\n").toLowerCase();
  let limit = FIRST;
  let expanded = false;
  // Every case is searched, and only those that show are in the document.
  const filter = () => {
    const query = search.value.trim().toLowerCase();
    const found = cases.filter((each) => (!outcome.value || each.outcome === outcome.value)
      && (!tag.value || each.tags.includes(tag.value))
      && (!query || words(each).includes(query)));
    const shown = found.slice(0, limit).map(({ node }) => node);
    if (expanded) for (const node of shown) node.open = true;
    columns.parentNode.replaceChildren(columns, ...shown);
    more.hidden = found.length <= limit;
    const total = more.hidden ? cases.length : found.length;
    count.textContent = `${shown.length.toLocaleString("en")} of ${total.toLocaleString("en")} shown`;
  };
  // In slices, so that neither opening the page nor the first keystroke waits for it.
  const prepare = (from) => {
    cases.slice(from, from + MORE).forEach(words);
    if (from < cases.length) setTimeout(prepare, 0, from + MORE);
  };
  setTimeout(prepare, 0, 0);
  filters.addEventListener("input", () => { limit = FIRST; filter(); });
  more.firstChild.addEventListener("click", () => { limit += MORE; filter(); });
  expand.addEventListener("click", () => {
    expanded = !expanded;
    for (const node of nodes) node.open = expanded;
    expand.textContent = expanded ? "Collapse all" : "Expand all";
  });
  // Without scripts, as in a mail preview, the worst cases show and no dead control does.
  filters.hidden = false;
  filter();
}

// Paper can't be clicked.
addEventListener("beforeprint", () => {
  for (const node of document.querySelectorAll(".section")) node.open = true;
});
