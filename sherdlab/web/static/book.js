import { all, ask, between, counted, filler, neighbour, one, rove } from "./home.js";

const form = one("#book"), sheets = all("#sheets button"), { pages, confidence, split_spreads: split } = form.elements;
const isChosen = (sheet) => sheet.ariaPressed === "true";

one("#sheets").addEventListener("keydown", (event) => {
  const next = neighbour(sheets, event.target, event.key);
  if (!next) return;
  event.preventDefault();
  rove(sheets, next);
  next.focus();
});

function sayCount() {
  one("#chosen").className = "hint";
  one("#chosen").textContent = `${sheets.filter(isChosen).length} of ${counted(sheets.length, "page")} chosen.`;
}

async function showTyped() {
  const typed = pages.value;
  try {
    const places = new Set((await (await ask(`${form.dataset.book}/chosen`, new FormData(form))).text()).split(" "));
    if (typed !== pages.value) return;
    for (const sheet of sheets) sheet.ariaPressed = places.has(sheet.dataset.place);
    sayCount();
  } catch (error) {
    if (typed === pages.value) Object.assign(one("#chosen"), { className: "hint doubt", textContent: error.message });
  }
}

function asRanges(places) {
  const runs = [];
  for (const place of places) {
    if (runs.at(-1)?.[1] === place - 1) runs.at(-1)[1] = place;
    else runs.push([place, place]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

let anchor;
function choose(sheet, isRun) {
  if (!pages.value.trim()) for (const other of sheets) other.ariaPressed = false;
  const chosen = isRun || !isChosen(sheet);
  for (const other of isRun ? between(sheets, anchor, sheet) : [sheet]) other.ariaPressed = chosen;
  anchor = sheet;
  pages.value = asRanges(sheets.filter(isChosen).map((other) => Number(other.dataset.place)));
  if (!pages.value) for (const other of sheets) other.ariaPressed = true;
  sayCount();
}

if (pages) {
  const trial = one("#trial"), fill = filler(trial, `${form.dataset.book}/trial`, form);
  for (const sheet of sheets) sheet.addEventListener("click", (event) => choose(sheet, event.shiftKey));
  pages.addEventListener("input", showTyped);
  confidence.addEventListener("input", () => (one("#sureness").value = confidence.value));
  for (const control of [confidence, split]) control.addEventListener("change", () => trial.firstChild && fill());
  one("#try").addEventListener("click", () => {
    if (!trial.firstChild) trial.append("Looking at the pages\u2026");
    trial.scrollIntoView({ block: "nearest" });
    fill();
  });
  showTyped();
}
