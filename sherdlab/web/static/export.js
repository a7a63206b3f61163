import { filler, one } from "./home.js";

const form = one("#export");

if (form) {
  const preview = filler(one("#preview"), "/results/preview", form);
  const merge = filler(one("#merged"), "/results/merge", one("#merge"));
  const options = () => String(new URLSearchParams(new FormData(form)));
  let exported = options(), typing;
  const showIfOther = () => one("#other-options")?.toggleAttribute("hidden", options() === exported);
  form.addEventListener("input", ({ target }) => {
    showIfOther();
    if (target.type === "checkbox") return; // those add files, and leave the plates as they are
    clearTimeout(typing);
    typing = setTimeout(preview, 500);
  });
  form.addEventListener("sent", () => {
    exported = options();
    scrollTo({ top: 0 });
  });
  document.addEventListener("refreshed", showIfOther);
  one("#merge").addEventListener("change", async ({ currentTarget }) => {
    await merge();
    currentTarget.reset();
    preview();
  });
  preview();
}
