import { amend, isSaving, leaveFor, undo } from "./amending.js";
import { all, ask, between, counted, neighbour, one, parsed, rove, say } from "./home.js";

const tiles = () => all(".tile");
const isSelected = (tile) => tile.ariaSelected === "true";
const current = () => one('.tile[tabindex="0"]');
let anchor, isCurrentChosen = false;

/** The selected drawings, or else the one that a person has moved to. */
function targets() {
  const selected = tiles().filter(isSelected);
  return selected.length || !isCurrentChosen ? selected : [current()];
}

function showSelection() {
  const count = tiles().filter(isSelected).length;
  one("#selection").textContent = count ? `${counted(count, "drawing")} selected` : "Click drawings to select them";
  one("#select-all").firstChild.textContent = count ? "Select none " : "Select all ";
}

function select(chosen, selected) {
  for (const tile of chosen) tile.ariaSelected = selected;
  showSelection();
}

function moveTo(tile) {
  rove(tiles(), tile);
  tile.focus();
}

/** Tiles keep their places, also those that the filter would now leave out. */
function takeOver(source) {
  const shown = new Map(tiles().map((tile) => [tile.dataset.id, tile]));
  for (const fresh of all(".tile", source)) {
    const tile = shown.get(fresh.dataset.id);
    if (!tile || tile.innerHTML === fresh.innerHTML) continue;
    const hadFocus = tile.contains(document.activeElement);
    Object.assign(tile, { className: fresh.className, ariaLabel: fresh.ariaLabel, innerHTML: fresh.innerHTML });
    if (hadFocus) tile.focus({ preventScroll: true });
  }
}

async function change(chosen, column, value = null) {
  if (!chosen.length) return say("Select some drawings first.");
  for (const tile of chosen) tile.ariaBusy = true;
  const answer = await amend(chosen.map((tile) => [tile.dataset.id, column, value]), "?tiles");
  for (const tile of chosen) tile.ariaBusy = false;
  if (answer) takeOver(parsed(answer.tiles));
}

function begin() {
  isCurrentChosen = false;
  rove(tiles(), tiles()[0]);
  showSelection();
}

async function filter(event) {
  event.preventDefault();
  const query = () => `?${new URLSearchParams([...new FormData(one("#filters"))].filter(([, value]) => value))}`;
  const asked = query();
  try {
    const fresh = parsed(await (await ask(asked)).text());
    if (asked !== query()) return;
    history.replaceState(null, "", asked);
    one("#found").innerHTML = one("#found", fresh).innerHTML;
    begin();
  } catch (error) {
    say(error.message, true);
  }
}

function onClick(event) {
  const tile = event.target.closest(".tile"), tool = event.target.closest("[data-column]");
  if (!tile || event.target.closest("a")) return;
  moveTo(tile);
  if (tool) return change([tile], tool.dataset.column);
  if (event.shiftKey) select(between(tiles(), anchor, tile), true);
  else select([tile], !isSelected(tile));
  anchor = tile;
}

function onKey(event) {
  if (event.altKey || event.target.closest("input, select, dialog")) return;
  const key = event.key.toLowerCase(), tile = event.target.closest(".tile");
  if ((event.ctrlKey || event.metaKey) && !["a", "z"].includes(key)) return;
  const next = tile && neighbour(tiles(), tile, event.key), button = one(`.toolbar [data-key="${CSS.escape(key)}"]`);
  if (next) {
    if (event.shiftKey) select(between(tiles(), tile, next), true);
    moveTo(next);
  } else if (button) button.onclick();
  else if (key === "a") one("#select-all").click();
  else if (key === "escape") select(tiles(), false);
  else if (key === " " && tile) select([(anchor = tile)], !isSelected(tile));
  else if (key === "enter" && tile) leaveFor(one("a", tile).href);
  else return;
  event.preventDefault();
}

function setUp() {
  const dialog = one("#field"), form = one("form", dialog), { column, value } = form.elements;
  const hint = () => (value.placeholder = column.selectedOptions[0].dataset.values || "Empty clears it");
  for (const button of all(".toolbar [data-column]")) {
    button.onclick = () => change(targets(), button.dataset.column, button.dataset.value);
  }
  one("#undo").onclick = async () => takeOver(parsed((await undo("?tiles"))?.tiles ?? ""));
  one("#select-all").onclick = () => select(tiles(), !tiles().some(isSelected));
  one("#set-field").onclick = () => {
    if (!targets().length) return say("Select some drawings first.");
    one("h2", dialog).textContent = `Set a field of ${counted(targets().length, "drawing")}`;
    hint();
    dialog.showModal();
  };
  one("#close-field").onclick = () => dialog.close();
  column.onchange = hint;
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    change(targets(), column.value, value.value);
  };
  one("#filters").onsubmit = filter;
  one("#filters").oninput = filter;
  one("#found").addEventListener("click", onClick);
  one("#found").addEventListener("focusin", (event) => (isCurrentChosen ||= Boolean(event.target.closest(".tile"))));
  document.addEventListener("keydown", onKey);
  document.addEventListener("refreshed", ({ detail }) => isSaving() || takeOver(detail));
  begin();
}

if (one("#found")) setUp();
