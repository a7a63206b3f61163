// Sends corrections one after another, and lets nobody leave before they are saved.

import { ask, counted, one, say } from "./home.js";

const made = [];
let queue = Promise.resolve(), waiting = 0, failures = 0;

/** Resolves to what `job` returns, or to nothing if it fails. */
function inTurn(job) {
  waiting++;
  queue = queue.then(job).catch((error) => {
    failures++;
    say(error.message, true);
  }).finally(() => {
    waiting--;
    one("#undo").disabled = !made.length;
  });
  return queue;
}

/** Each cell is a drawing's id, a column, and a value or null for "the other one". */
export const amend = (cells, query = "") => inTurn(async () => {
  const answer = await (await ask(`/review/amend${query}`, JSON.stringify(cells))).json();
  if (answer.changes.length) {
    made.push(answer.changes);
    say(`Saved ${counted(answer.changes.length, "change")}`);
  }
  return answer;
});

export const undo = (query = "") => inTurn(async () => {
  if (!made.length) return null;
  const answer = await (await ask(`/review/undo${query}`, JSON.stringify(made.at(-1))).finally(() => made.pop())).json();
  say(`Undid ${counted(answer.changes.length, "change")}`);
  return answer;
});

export const isSaving = () => waiting > 0;

export async function leaveFor(url) {
  const before = failures;
  document.activeElement.blur();
  while (waiting) await queue;
  if (failures === before) location.assign(url);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || !waiting || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  leaveFor(link.href);
});
addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (waiting) event.preventDefault();
});
