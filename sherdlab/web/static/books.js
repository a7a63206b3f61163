import { ask, one, say } from "./home.js";

const form = one("#drop"), picker = one("input", form), bar = one("progress", form);
const TOGETHER = 10, LARGEST_BYTES = 4e9;

function batchesOf(files) {
  const batches = [];
  for (const file of files) {
    const last = batches.at(-1);
    if (last?.length < TOGETHER && [...last, file].every(({ size }) => size < LARGEST_BYTES / TOGETHER)) last.push(file);
    else batches.push([file]);
  }
  return batches;
}

const stay = (event) => event.preventDefault();

async function send(files) {
  const tooLarge = files.find(({ size }) => size > LARGEST_BYTES);
  picker.value = "";
  if (tooLarge) return say(`${tooLarge.name} is over the limit of 4 GB. Split it.`, true);
  if (!files.length || !bar.hidden) return;
  const drop = crypto.getRandomValues(new Uint32Array(2)).join(), batches = batchesOf(files);
  let response;
  bar.hidden = false;
  bar.removeAttribute("value");
  addEventListener("beforeunload", stay);
  try {
    for (const [at, batch] of batches.entries()) {
      const body = new FormData();
      body.append("drop", drop);
      for (const file of batch) body.append("files", file);
      response = await ask("/books", body);
      bar.value = (at + 1) / batches.length;
    }
  } catch (error) {
    return say(error.message, true);
  } finally {
    bar.hidden = true;
    removeEventListener("beforeunload", stay);
  }
  location.assign(response.url);
}

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader(), files = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of batch) files.push(...(await filesIn(inner)));
  }
  return files;
}

picker.addEventListener("change", () => send([...picker.files]));
addEventListener("dragover", () => form.classList.add("over"));
addEventListener("dragleave", () => form.classList.remove("over"));
addEventListener("drop", ({ dataTransfer }) => {
  form.classList.remove("over");
  const items = [...dataTransfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [item.getAsFile()]));
  Promise.all(found).then((files) => send(files.flat()), (error) => say(error.message, true));
});
