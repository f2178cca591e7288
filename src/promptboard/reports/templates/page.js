const FIRST = 25;
const MORE = 200;
const ESCAPED = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#39;": "'", "&#34;": '"' };

// A case is kept as the markup that the macro "trial" wrote, in which all of the user's text is escaped.
function caseOf({ data: markup }) {
  const [, outcome, tags] = markup.match(/data-outcome="(\w+)" data-tags='(.*?)'/);
  return { markup, outcome, tags: JSON.parse(tags) };
}
const searchText = (each) => each.text ??= each.markup.slice(each.markup.indexOf("<dl>"))
  .replace(/<dt>[^<]*|<summary>.*?<\/summary>|<[^>]*>/g, "")
  .replace(/&[#\w]+;/g, (code) => ESCAPED[code])
  .toLowerCase();
const element = (each) => each.node ??= document.createRange().createContextualFragment(each.markup).firstElementChild;

for (const list of document.querySelectorAll("div.cases")) {
  const filters = list.querySelector(".filters");
  const [search, outcome, tag, expand, count] = filters.children;
  const columns = list.querySelector(".columns");
  const more = list.querySelector(".more");
  const cases = [...list.querySelector("template").content.childNodes].map(caseOf);
  let limit = FIRST;
  let expanded = false;
  // Every case is searched, and only those that show are in the document.
  const filter = () => {
    const query = search.value.trim().toLowerCase();
    const found = cases.filter((each) => (!outcome.value || each.outcome === outcome.value)
      && (!tag.value || each.tags.includes(tag.value))
      && (!query || searchText(each).includes(query)));
    const shown = found.slice(0, limit).map(element);
    if (expanded) for (const node of shown) node.open = true;
    columns.parentNode.replaceChildren(columns, ...shown);
    more.hidden = found.length <= limit;
    const total = more.hidden ? cases.length : found.length;
    count.textContent = count.dataset.message
      .replace("%1", shown.length.toLocaleString("en")).replace("%2", total.toLocaleString("en"));
  };
  // In slices, so that neither opening the page nor the first keystroke waits for it all.
  const prepare = (from) => {
    cases.slice(from, from + 1000).forEach(searchText);
    if (from < cases.length) setTimeout(prepare, 0, from + 1000);
  };
  setTimeout(prepare, 0, 0);
  filters.addEventListener("input", () => { limit = FIRST; filter(); });
  more.firstChild.addEventListener("click", () => { limit += MORE; filter(); });
  expand.addEventListener("click", () => {
    expanded = !expanded;
    for (const { node } of cases) if (node) node.open = expanded;
    [expand.textContent, expand.dataset.other] = [expand.dataset.other, expand.textContent];
  });
  // Without scripts, as in a mail preview, the worst cases show and the controls stay hidden.
  filters.hidden = false;
  filter();
}

// A printed page can't be unfolded.
addEventListener("beforeprint", () => {
  for (const node of document.querySelectorAll(".section")) node.open = true;
});
