// The policy editor: placeholders, the week's grid, and a warning before work is lost.

const hoursPerDay = 24;
let lastText, painting, unsaved = false;

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("#editor :is([name*='.text.'], [name*='.subject.'], [name$='.parameters'])")) lastText = target;
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.insert || !lastText?.isConnected) return;
  lastText.setRangeText(`{{${target.dataset.insert}}}`, lastText.selectionStart, lastText.selectionEnd, "end");
  lastText.focus();
  lastText.dispatchEvent(new Event("input", { bubbles: true }));
});

const isHour = (element) => element.matches?.(".week input");

// Dragging gives every hour that it crosses the state that the first one gets.
document.addEventListener("pointerdown", ({ target, pointerType }) => {
  painting = isHour(target) && pointerType === "mouse" ? { first: target, quiet: !target.checked } : undefined;
});
document.addEventListener("pointerover", ({ target, buttons }) => {
  if (painting && buttons === 1 && isHour(target) && target !== painting.first) {
    painting.first.checked = target.checked = painting.quiet;
    target.dispatchEvent(new Event("input", { bubbles: true }));
  }
});

// The grid is one stop for Tab, and the arrows move within it.
document.addEventListener("keydown", (event) => {
  if (!isHour(event.target)) return;
  const hours = [...document.querySelectorAll(".week input")];
  const hoursAcross = hours[0].offsetTop === hours[1].offsetTop;
  const [across, down] = hoursAcross ? [1, hoursPerDay] : [hoursPerDay, 1];
  const right = document.dir === "rtl" ? -across : across;
  const next = hours[hours.indexOf(event.target) + { ArrowRight: right, ArrowLeft: -right, ArrowDown: down, ArrowUp: -down }[event.key]];
  if (!next) return;
  event.preventDefault();
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
});

document.addEventListener("awda:page", ({ detail: app }) => {
  app.querySelectorAll(".week input").forEach((hour, i) => (hour.tabIndex = i === 0 ? 0 : -1));
  unsaved &&= app.dataset.page === "editor";
  if (app.dataset.page === "draft") scrollTo(0, 0); // the editor's form keeps its place on other pages too
});

document.addEventListener("input", ({ target }) => (unsaved ||= target.matches("#editor *")));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
document.addEventListener("htmx:confirm", (event) => {
  const leaving = unsaved && !event.target.closest("#editor, [data-quiet]");
  if (leaving && !confirm(document.getElementById("editor").dataset.unsaved)) event.preventDefault();
});
