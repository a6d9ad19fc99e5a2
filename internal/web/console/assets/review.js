// The review queue's keys. They go by position, so they work on an Arabic keyboard too.

const actions = { KeyM: "mark_sent", KeyA: "send_again", KeyR: "resume", KeyS: "stop" };

document.addEventListener("keydown", (event) => {
  const cases = [...document.querySelectorAll(".case")];
  const current = event.target.closest(".case");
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
    control.open = true; // it shows its warning, and Enter confirms
    control.querySelector("button").focus();
  } else if (control) {
    control.click();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-choose-all]")) return;
  for (const box of document.querySelectorAll("[name=chosen]")) box.checked = target.checked;
});
