// Shows a page's main action in the dashboard's bar. The page keeps the control out of sight, and the bar's button presses it.

import { embedded, onChange, textOf } from "./sdk.js";

// The next page's action takes the same place in the bar, so the second click of a double click on Save would publish.
const doubleClick = 700;

let resting = false;
let told;

const control = () => document.querySelector("[data-main]");

export function followAction() {
  embedded.nav.onActionClick(press);
  onChange(update);
}

function describe(button) {
  return {
    title: textOf(button),
    value: document.getElementById("app").dataset.page,
    icon: `hgi hgi-stroke hgi-${button.dataset.main}`,
    disabled: resting || button.matches(":disabled"),
  };
}

function update() {
  const action = control() && describe(control());
  if (JSON.stringify(action) === told) return;
  told = JSON.stringify(action);
  if (action) embedded.nav.setAction(action);
  else embedded.nav.clearAction();
}

function press(value) {
  const button = control();
  if (!button || resting || describe(button).value !== value || button.closest(".htmx-request, [inert]")) return;
  rest(true);
  setTimeout(rest, doubleClick, false);
  button.click();
}

function rest(on) {
  resting = on;
  update();
}
