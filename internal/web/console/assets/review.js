// The review queue: its keys, its ticks, and decisions that leave the rest of the page as it was.

// The keys go by position, so they work on an Arabic keyboard too.
const actions = { KeyM: "mark_sent", KeyA: "send_again", KeyR: "resume", KeyS: "stop" };

document.addEventListener("keydown", (event) => {
  const current = event.target.closest(".case");
  const cases = [...document.querySelectorAll(".case")].filter((card) => card === current || !("decided" in card.dataset));
  if (cases.length === 0 || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target.matches("textarea")) {
    if (event.key === "Escape") current?.focus();
    return;
  }

  const move = { KeyJ: +1, KeyK: -1 }[event.code];
  const control = current?.querySelector(`[data-action="${actions[event.code]}"]`);
  if (move) {
    cases[Math.max(0, cases.indexOf(current) + move)]?.focus();
  } else if (event.code === "KeyX") {
    current?.querySelector("[name=chosen]")?.click();
  } else if (event.code === "KeyN") {
    current?.querySelector("textarea")?.focus();
  } else if (control?.matches("details")) {
    if (!control.open) control.querySelector("summary").click(); // it shows its warning, and Enter confirms
    control.querySelector("button").focus();
  } else if (control) {
    control.click();
  } else {
    return;
  }
  event.preventDefault();
});

// "All that match" includes every cart on the page, so it ticks them, and clearing any tick clears it.
document.addEventListener("change", ({ target }) => {
  if (target.form?.id !== "bulk" || target.type !== "checkbox") return;
  const boxes = [...document.querySelectorAll("[name=chosen]")];
  if (target.name !== "chosen") for (const box of boxes) box.checked = target.checked;
  const wholePage = boxes.length > 0 && boxes.every((box) => box.checked);
  target.form.querySelector("[data-choose-all]").checked = wholePage;
  if (target.form.elements.matching && !target.checked) target.form.elements.matching.checked = false;
});

// A note that was typed on a ticked card goes with the decision, although it stands in the card's own form.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt.id !== "bulk") return;
  for (const note of document.querySelectorAll(".case:has([name=chosen]:checked) textarea")) {
    if (note.value) detail.parameters[note.name] = note.value;
  }
});

// By the second click of a double click, another button may have taken the first one's place.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("[data-once]")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// A card that is redrawn keeps its height, so that no other slides under the pointer. It keeps the focus too, and its note
// and tick if it still waits.
document.addEventListener("htmx:oobBeforeSwap", ({ detail: { target: card, fragment } }) => {
  if (!card.matches(".case")) return;
  card.style.minHeight = `${card.getBoundingClientRect().height}px`;
  if (card.contains(document.activeElement)) card.focus({ preventScroll: true });
  card.toggleAttribute("data-decided", !fragment.querySelector("form"));
  const [note, tick] = [fragment.querySelector("textarea"), fragment.querySelector("[name=chosen]")];
  if (note) note.value = card.querySelector("textarea")?.value ?? "";
  if (tick) tick.checked = card.querySelector("[name=chosen]:checked") !== null;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt.id === "bulk" && detail.xhr.status === 200) detail.elt.reset();
});
