// The controls and the side panel.
const byId = (id) => document.getElementById(id);
const { columns, drawings, queries } = JSON.parse(byId("data").textContent);
const PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#7B3294", "#8C6D31", "#B5BD00"];
const [OTHER, EMPTY] = ["#555", "#bbb"];
const MOST_CHOICES = 200;
const CARDS_AT_ONCE = 60;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;
const filters = new Map();
const map = new DrawingMap(byId("map"), choose);

for (const drawing of drawings) {
  drawing.key = `id=${drawing.id}`;
  drawing.text = folded([drawing.id, drawing.citation, ...drawing.cells].join("\n"));
}
queries.forEach((query, at) => {
  // A query has no place of its own in the UMAP, and stands beside its nearest drawing.
  const [x, y] = drawings[query.nearest[0][0]].place;
  Object.assign(query, { key: `query=${at + 1}`, id: "Your drawing", place: [x + 0.1, y - 0.1], colour: "#222", reprints: [] });
});

/** The values of a column with their counts, the commonest first, and their range if they are many numbers. */
function survey(column) {
  const counts = new Map();
  for (const { cells } of drawings) if (cells[column]) counts.set(cells[column], (counts.get(cells[column]) ?? 0) + 1);
  const numbers = [...counts.keys()].map(Number).sort((a, b) => a - b);
  const isMeasure = numbers.length > PALETTE.length && numbers.every(Number.isFinite);
  return { counts: [...counts].sort((a, b) => b[1] - a[1]), range: isMeasure && [numbers[0], numbers.at(-1)], numbers };
}

function colourBy(column) {
  const { counts, range, numbers } = survey(column);
  const shade = (share) => `hsl(${275 - 235 * share} 70% ${30 + 20 * share}%)`;
  let colours, legend;
  if (range) {
    // By rank, so that one stray measure does not give all the others one colour.
    const ranks = new Map(numbers.map((number, rank) => [number, rank / (numbers.length - 1)]));
    colours = new Map(counts.map(([value]) => [value, shade(ranks.get(Number(value)))]));
    legend = [0, 0.25, 0.5, 0.75, 1].map((share) => [numbers[Math.round(share * (numbers.length - 1))], shade(share)]);
  } else {
    const commonest = counts.slice(0, PALETTE.length).map(([value]) => value);
    legend = commonest.sort(inOrder).map((value, at) => [value, PALETTE[at]]);
    colours = new Map(legend);
    if (counts.length > legend.length) legend.push([`${counts.length - legend.length} more`, OTHER]);
  }
  for (const drawing of drawings) {
    drawing.colour = drawing.cells[column] ? (colours.get(drawing.cells[column]) ?? OTHER) : EMPTY;
  }
  if (legend.length && drawings.some(({ cells }) => !cells[column])) legend.push(["(empty)", EMPTY]);
  const entry = ([label, colour]) => element("div", {}, element("i", { style: `background: ${colour}` }), label);
  byId("legend").replaceChildren(...legend.map(entry));
  map.draw();
}

/** The inputs that suit a column, and the test that they make of a cell. */
function filterFor(column) {
  const { counts, range } = survey(column);
  const ariaLabel = columns[column];
  if (range) {
    const [low, high] = range.map((placeholder, at) =>
      element("input", { type: "number", step: "any", placeholder, ariaLabel: `${ariaLabel} ${at ? "to" : "from"}` }),
    );
    const isWithin = (cell) => cell && !(+cell < low.valueAsNumber || +cell > high.valueAsNumber);
    return [[low, "to", high], (cell) => !(low.value || high.value) || isWithin(cell)];
  }
  if (counts.length > MOST_CHOICES) {
    const input = element("input", { placeholder: "contains", ariaLabel });
    return [[input], (cell) => folded(cell).includes(folded(input.value))];
  }
  const choices = counts.sort((a, b) => inOrder(a[0], b[0])).map(([value, count]) => new Option(`${value} (${count})`, value));
  const select = element("select", { ariaLabel }, new Option("(any)"), ...choices, new Option("(empty)", ""));
  return [[select], (cell) => !select.selectedIndex || cell === select.value];
}

function addFilter(column) {
  if (filters.has(column)) return;
  const [inputs, passes] = filterFor(column);
  const remove = element("button", { ariaLabel: `Remove the filter on ${columns[column]}` }, "×");
  const chip = element("span", { className: "filter", oninput: narrow }, columns[column], ...inputs, remove);
  remove.onclick = () => {
    filters.delete(column);
    chip.remove();
    narrow();
  };
  filters.set(column, passes);
  byId("filters").append(chip);
  inputs[0].focus();
}

function narrow() {
  const words = folded(byId("search").value).split(/\s+/);
  const tests = [...filters];
  map.shown = drawings.filter(
    ({ text, cells }) => words.every((word) => text.includes(word)) && tests.every(([at, passes]) => passes(cells[at])),
  );
  byId("count").textContent = `${map.shown.length} of ${drawings.length} drawings`;
  if (location.hash) choose(null);
  show();
}

function card(item, remark, isReprint = item.reprints.length) {
  const notes = [item.id, remark].filter(Boolean).map((note) => element("small", {}, note));
  const text = element("span", {}, element("cite", {}, item.citation), ...notes);
  if (isReprint) text.append(element("mark", {}, "reprint"));
  return element("button", { className: "card", onclick: () => choose(item) }, pictureOf(item), text);
}

function cardsFrom(items, start = 0) {
  const end = start + CARDS_AT_ONCE;
  const more = element("button", { onclick: () => more.replaceWith(...cardsFrom(items, end)) }, "Show more");
  return [...items.slice(start, end).map((item) => card(item)), ...(end < items.length ? [more] : [])];
}

function details(item) {
  const part = (id, title, ...children) => element("section", { id }, element("h2", {}, title), ...children);
  const parts = [
    element("button", { onclick: () => choose(null) }, "Back to the list"),
    pictureOf(item),
    element("h2", { id: "chosen" }, item.citation),
    element("small", {}, item.id),
  ];
  if (item.reprints.length) parts.push(part("reprints", "Also printed as", ...item.reprints.map((at) => card(drawings[at]))));
  const ranked = ([at, far], rank) => card(drawings[at], `${rank + 1}. Distance ${far.toFixed(2)}`, item.reprints.includes(at));
  parts.push(part("nearest", "Nearest drawings", ...item.nearest.map(ranked)));
  const row = (cell, at) => (cell ? [element("tr", {}, element("th", {}, columns[at]), element("td", {}, cell))] : []);
  if (item.cells?.some(Boolean)) parts.push(part("cells", "In the catalogue", element("table", {}, ...item.cells.flatMap(row))));
  return parts;
}

/** The choice is kept in the address, so it can be bookmarked and the browser's Back undoes it. */
function choose(item) {
  location.hash = item ? encodeURIComponent(item.key) : "";
}

function show() {
  const item = [...queries, ...drawings].find(({ key }) => `#${encodeURIComponent(key)}` === location.hash);
  const hint = map.shown.length ? "Click a drawing for its parallels. Drag the map, and scroll to zoom." : "No drawing matches.";
  byId("panel").replaceChildren(...(item ? details(item) : [element("p", {}, hint), ...cardsFrom([...queries, ...map.shown])]));
  byId("panel").scrollTop = 0;
  map.mark(item ? [item, ...item.nearest.map(([at]) => drawings[at])] : []);
}

for (const id of ["colour", "filter"]) {
  const first = new Option(id === "colour" ? "(nothing)" : "(choose a column)", -1);
  byId(id).append(first, ...columns.map((name, at) => new Option(name, at)));
}
const isVaried = (column) => column >= 0 && survey(column).counts.length > 1;
byId("colour").value = ["folder", "source", "type"].map((name) => columns.indexOf(name)).find(isVaried) ?? -1;
byId("colour").onchange = (event) => colourBy(Number(event.target.value));
byId("filter").onchange = ({ target }) => {
  addFilter(Number(target.value));
  target.value = -1;
};
byId("search").oninput = narrow;
byId("in").onclick = () => map.zoomBy(1.6);
byId("out").onclick = () => map.zoomBy(1 / 1.6);
byId("fit").onclick = () => map.fit(map.shown);
window.onhashchange = show;

map.shown = drawings;
byId("count").textContent = `${drawings.length} drawings`;
colourBy(Number(byId("colour").value));
map.fit([...queries, ...drawings]);
if (queries.length && !location.hash) location.replace(`#${encodeURIComponent(queries[0].key)}`);
show();
