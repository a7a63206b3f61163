import { amend, isSaving, leaveFor, undo } from "./amending.js";
import { all, between, one, refresh, say } from "./home.js";

const table = one("#cells");
const rowOf = (cell) => cell.closest("tr");
const columnOf = (cell) => all("[data-column]", table).filter((other) => other.dataset.column === cell.dataset.column);
const keyOf = (cell) => JSON.stringify([rowOf(cell).dataset.id, cell.dataset.column]);
// A one-line field drops line breaks, and that is no edit.
const isTyped = (cell) => cell.value !== cell.dataset.saved.replace(/[\r\n]/g, "");
let current, marked = [], isMarking = false;

function mark(cells) {
  for (const cell of marked) cell.classList.remove("marked");
  for (const cell of (marked = cells)) cell.classList.add("marked");
}

function showRow() {
  const id = current && rowOf(current).dataset.id;
  for (const part of all("tr[data-id], polygon")) part.classList.toggle("current", part.dataset.id === id);
}

async function save(pairs) {
  const before = pairs.map(([cell]) => cell.dataset.saved);
  for (const [cell, value] of pairs) cell.dataset.saved = cell.value = value;
  const answer = await amend(pairs.map(([cell, value]) => [rowOf(cell).dataset.id, cell.dataset.column, value]));
  pairs.forEach(([cell], at) => {
    cell.ariaInvalid = !answer;
    if (!answer) cell.dataset.saved = before[at];
  });
  if (answer && !isSaving()) await refresh();
}

/** Other cells may follow from an edit. What a person is typing stays. */
function takeOver({ detail: fresh }) {
  showRow();
  if (isSaving() || !one("#cells", fresh)) return;
  const cells = new Map(all("[data-column]", table).map((cell) => [keyOf(cell), cell]));
  const freshCells = all("#cells [data-column]", fresh);
  if (String([...cells.keys()]) !== String(freshCells.map(keyOf))) {
    const typed = [...cells].filter(([, cell]) => isTyped(cell)), focused = cells.has(current && keyOf(current)) && document.activeElement === current && keyOf(current);
    current = null;
    table.replaceChildren(...one("#cells", fresh).children);
    for (const [key, cell] of typed) Object.assign(freshCells.find((other) => keyOf(other) === key) ?? {}, { value: cell.value });
    const added = cells.size && freshCells.find((cell) => ![...cells.values()].some((old) => old.dataset.column === cell.dataset.column));
    (freshCells.find((cell) => keyOf(cell) === focused) ?? (added || null))?.focus();
    return;
  }
  for (const other of freshCells) {
    const cell = cells.get(keyOf(other)), picture = one("img", rowOf(other)).getAttribute("src");
    if (!isTyped(cell) && cell.value !== other.value) cell.value = other.value;
    cell.dataset.saved = other.dataset.saved;
    cell.parentElement.className = other.parentElement.className;
    if (one("img", rowOf(cell)).getAttribute("src") !== picture) one("img", rowOf(cell)).src = picture;
  }
}

function fillDown() {
  if (!current) return say("Click the cell to copy first.");
  const cells = marked.length > 1 ? marked : columnOf(current).slice(columnOf(current).indexOf(current));
  save(cells.map((cell) => [cell, cells[0].value]));
  current.focus();
}

async function undoLast() {
  if (await undo()) await refresh();
}

let anchor;
function moveTo(cell, isMarked) {
  isMarking = isMarked;
  cell.focus();
  cell.select?.();
  isMarking = false;
}

function onKey(event) {
  const cell = event.target.closest("[data-column]"), isCommand = event.ctrlKey || event.metaKey;
  const step = { ArrowDown: 1, Enter: event.shiftKey ? -1 : 1, ArrowUp: -1 }[event.key];
  const turn = one({ PageUp: 'a[rel="prev"]', PageDown: 'a[rel="next"]' }[event.key] ?? "none");
  if (!cell && event.target.closest("input, select")) return;
  if (isCommand && event.key === "d") fillDown();
  else if (isCommand && event.key === "z" && !(cell && isTyped(cell))) undoLast();
  else if (turn && !isCommand) leaveFor(turn.href);
  else if (cell && event.key === "Escape") Object.assign(cell, { value: cell.dataset.saved, ariaInvalid: false });
  else if (cell && step && !event.altKey) {
    if (isTyped(cell)) save([[cell, cell.value]]);
    const column = columnOf(cell);
    moveTo(column[column.indexOf(cell) + step] ?? cell, event.shiftKey && event.key !== "Enter");
  } else return;
  event.preventDefault();
}

/** A block of cells from a spreadsheet. */
function onPaste(event) {
  const text = event.clipboardData.getData("text/plain").replace(/\r?\n$/, ""), cell = event.target;
  // Text from a PDF has line breaks too, and belongs in one cell.
  const isBlock = text.includes("\t") || /<table/i.test(event.clipboardData.getData("text/html"));
  if (!cell.dataset.column || !isBlock) return;
  event.preventDefault();
  const block = text.split(/\r?\n/).map((line) => line.split("\t")), column = columnOf(cell);
  const left = all("[data-column]", rowOf(cell)).indexOf(cell);
  const rows = column.slice(column.indexOf(cell)).map((first) => all("[data-column]", rowOf(first)).slice(left));
  if (block.some((values, at) => values.length > (rows[at]?.length ?? 0))) return say("That is more than fits here. Nothing was pasted.", true);
  save(block.flatMap((values, at) => values.map((value, across) => [rows[at][across], value])));
}

function showDrawing(id) {
  const row = all("tr[data-id]", table).find((other) => other.dataset.id === id);
  if (row) moveTo(all("[data-column]", row).find((cell) => cell.dataset.column === current?.dataset.column) ?? one("[data-column]", row), false);
}

if (table) {
  const saveTyped = ({ target }) => target.dataset.column && isTyped(target) && save([[target, target.value]]);
  table.addEventListener("change", saveTyped);
  table.addEventListener("focusout", (event) => event.target.ariaInvalid === "true" || saveTyped(event));
  table.addEventListener("focusin", ({ target }) => {
    current = target;
    if (!isMarking) anchor = target;
    mark(isMarking ? between(columnOf(target), anchor, target) : []);
    showRow();
  });
  table.addEventListener("mousedown", (event) => {
    if (!event.shiftKey || !event.target.dataset.column || event.target === current) return;
    event.preventDefault();
    moveTo(event.target, true);
  });
  table.addEventListener("paste", onPaste);
  document.addEventListener("keydown", onKey);
  document.addEventListener("refreshed", takeOver);
  one("#plate").addEventListener("click", ({ target }) => showDrawing(target.dataset.id));
  one("#fill-down").onclick = fillDown;
  one("#undo").onclick = undoLast;
  one("#new-column").addEventListener("sent", ({ target }) => target.reset());
  one("#turn select").onchange = ({ target }) => leaveFor(`?page=${target.value}`);
  showDrawing(location.hash.slice(1));
}
