// The policy editor: placeholders, the Enter key, branches, and keeping one's place when the form is drawn again.

let lastText;
let openFolds = [];

document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".language :is(input, textarea)")) lastText = target;
});

// The field keeps the focus, so a phone's keyboard stays open.
document.addEventListener("mousedown", (event) => {
  if (event.target.matches("[data-insert]")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.insert) return;
  const column = target.closest(".language");
  const text = column.contains(lastText) ? lastText : column.querySelector("textarea");
  if (text !== lastText) text.setSelectionRange(text.value.length, text.value.length);
  text.setRangeText(`{{${target.dataset.insert}}}`, text.selectionStart, text.selectionEnd, "end");
  text.focus();
  text.dispatchEvent(new Event("input", { bubbles: true }));
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches("[data-insert]") && (key === "ArrowLeft" || key === "ArrowRight")) {
    const onwards = (key === "ArrowLeft") === (document.dir === "rtl");
    (onwards ? target.nextElementSibling : target.previousElementSibling)?.focus();
  }
  // In any other field, Enter saves the draft.
  if (key === "Enter" && target.matches("#journey :is(input, select)")) event.preventDefault();
  if (key === "Enter" && target.matches("#editor input[name=to]")) {
    event.preventDefault();
    document.getElementById("send-test").click();
  }
});

// The branches of a step share its delay. This runs before anything reads the form.
document.addEventListener("input", ({ target }) => {
  const delay = target.closest("[data-branches]");
  if (!delay) return;
  for (const twin of document.querySelectorAll(`[data-branches="${CSS.escape(delay.dataset.branches)}"] ${target.localName}`)) {
    if (twin !== target) twin.value = target.value;
  }
}, { capture: true });

// The answer will replace the form, and would take with it whatever was typed meanwhile.
document.addEventListener("beforeinput", (event) => {
  if (event.target.matches("#editor.htmx-request *")) event.preventDefault();
});

document.addEventListener("htmx:beforeSwap", () => {
  openFolds = [...document.querySelectorAll("#editor details[id][open]")].map(({ id }) => id);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const id of openFolds) document.getElementById(id)?.setAttribute("open", "");
});

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

document.addEventListener("awda:page", ({ detail: app }) => {
  if (app.dataset.page === "draft") scrollTo(0, 0); // the editor's form keeps its place on other pages too
  const form = app.querySelector("#editor");
  if (!form) return;
  form.querySelectorAll(".problem").forEach(unfold);

  // A mistake in one line of a list is shown at the list's field.
  const named = (name) => form.querySelector(`[data-live="${CSS.escape(name)}"]`);
  const part = named(form.dataset.reveal) ?? named(form.dataset.reveal.replace(/\[\d+\]$/, ""));
  if (!part) return;
  unfold(part);
  const field = part.closest(".field");
  (field ?? (part.hasChildNodes() ? part : part.parentElement)).scrollIntoView({ block: field ? "center" : "start" });
  field?.querySelector("input, select, textarea")?.focus({ preventScroll: true });
});
