// The editor's grids of quiet hours, one for each channel.

const hoursPerDay = 24;
const isHour = (element) => element.matches?.(".week input");
let painting;

function paint(hour, quiet) {
  hour.checked = quiet;
  hour.dispatchEvent(new Event("input", { bubbles: true }));
}

// Dragging gives every hour that it crosses the state that the first one gets.
document.addEventListener("pointerdown", ({ target, pointerType }) => {
  painting = isHour(target) && pointerType === "mouse" ? { first: target, quiet: !target.checked } : undefined;
});
document.addEventListener("pointerover", ({ target, buttons }) => {
  if (!painting || buttons !== 1 || !isHour(target) || target === painting.first) return;
  paint(painting.first, painting.quiet);
  paint(target, painting.quiet);
});

// It listens while the event descends, so that the other grids have changed before the form is kept.
document.addEventListener("input", ({ target }) => {
  if (!isHour(target) || !target.form.elements.quiet_together.checked) return;
  for (const hour of target.form.querySelectorAll(`.week [value="${target.value}"]`)) hour.checked = target.checked;
}, { capture: true });

// A grid is one stop for Tab, and the arrows move within it.
document.addEventListener("keydown", (event) => {
  if (!isHour(event.target)) return;
  const hours = [...event.target.closest(".week").querySelectorAll("input")];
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
  for (const hour of app.querySelectorAll(".week input")) hour.tabIndex = hour.value === "0" ? 0 : -1;
});
