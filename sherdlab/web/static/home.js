// What all screens share: sending forms, showing what went wrong, and following the work in the background.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const GONE = "sherdlab does not answer. Start it again, and reload this page.";

let fading;
export function say(text, isTrouble = false) {
  const toast = one("#toast");
  toast.textContent = text;
  toast.className = isTrouble ? "shown trouble" : "shown";
  clearTimeout(fading);
  fading = setTimeout(() => toast.classList.remove("shown"), isTrouble ? 12000 : 2000);
}

/** Throws the server's own words if it refuses. */
export async function ask(url, body) {
  const response = await fetch(url, body === undefined ? {} : { method: "POST", body }).catch(() => {
    throw new Error(GONE);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export function complain(within, text) {
  one(":scope > .complaint", within)?.remove();
  if (!text) return;
  const note = Object.assign(document.createElement("p"), { className: "complaint notice", role: "alert", textContent: text });
  within.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** Keeps the keyboard's place. */
function replaceContent(element, html) {
  if (element.innerHTML === html) return;
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

let refreshes = 0;
/** Fetches this screen anew, and takes over the parts that are marked as live. */
export async function refresh() {
  const turn = ++refreshes;
  const fresh = parsed(await (await ask(location.href)).text());
  if (turn !== refreshes) return;
  if (Boolean(one("#nothing-yet")) !== Boolean(one("#nothing-yet", fresh))) return location.reload();
  for (const part of all("[data-live]")) replaceContent(part, fresh.getElementById(part.id)?.innerHTML ?? "");
  document.dispatchEvent(new CustomEvent("refreshed", { detail: fresh }));
}

/** Returns a function that fills `target` from a form. Only the last of several quick calls is sent. */
export function filler(target, url, form) {
  let isBusy = false, isDue = false;
  return async function fill() {
    if (isBusy) return void (isDue = true);
    isBusy = target.ariaBusy = true;
    try {
      target.innerHTML = await (await ask(url, new FormData(form))).text();
    } catch (error) {
      target.replaceChildren();
      complain(target, error.message);
    }
    isBusy = target.ariaBusy = false;
    if (isDue) { isDue = false; fill(); }
  };
}

/** The item to which an arrow key leads in a grid, if the key is one. */
export function neighbour(items, item, key) {
  const at = items.indexOf(item), top = items[0].getBoundingClientRect().top;
  const across = items.filter((other) => other.getBoundingClientRect().top === top).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across, Home: -at, End: items.length }[key];
  if (step === undefined) return null;
  return at + step < 0 ? item : items[Math.min(at + step, items.length - 1)];
}

/** A grid is one stop for the Tab key. */
export function rove(items, item) {
  for (const other of items) other.tabIndex = other === item ? 0 : -1;
}

export function between(items, first, last) {
  const ends = [items.indexOf(first), items.indexOf(last)];
  return ends.includes(-1) ? [last] : items.slice(Math.min(...ends), Math.max(...ends) + 1);
}

let shownActivity;
async function follow() {
  const { state, html } = await (await ask("/activity")).json();
  if (html !== shownActivity) replaceContent(one("#activity"), (shownActivity = html));
  if (state === document.body.dataset.state) return;
  document.body.dataset.state = state;
  await refresh();
}

async function keepFollowing() {
  try {
    if (!document.hidden) await follow();
  } catch (error) {
    shownActivity = null;
    one("#activity").replaceChildren(Object.assign(document.createElement("p"), { className: "chore failed", textContent: error.message }));
  }
  setTimeout(keepFollowing, one("#activity progress") ? 600 : 1500);
}
setTimeout(keepFollowing, 600);

// A form that is refused keeps what was typed in it.
document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post" || form.target || "own" in form.dataset) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = true;
  try {
    const response = await ask(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), new FormData(form, submitter));
    if (response.redirected) return location.assign(response.url);
    complain(form, "");
    form.dispatchEvent(new Event("sent"));
    document.body.dataset.state = "";
    await follow();
  } catch (error) {
    if (form.classList.contains("panel")) complain(form, error.message);
    else say(error.message, true);
  } finally {
    form.ariaBusy = false;
  }
});

// Else the browser would leave for a file that misses its target.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
