// Outside the dashboard, a destructive control unfolds to show its warning and the button that confirms. Inside, the
// dashboard asks.

import { embedded, text, textOf } from "./sdk.js";

let asking = false;

document.addEventListener("click", async (event) => {
  const summary = event.target.closest("details.danger > summary");
  if (!summary) return;
  event.preventDefault();
  if (asking) return; // the second click of a double click
  asking = true;
  await confirmFirst(summary).catch(() => embedded.ui.toast.warning(text("unanswered"))); // the SDK listens for 30 seconds
  asking = false;
});

async function confirmFirst(summary) {
  const control = summary.parentElement;
  const button = control.querySelector("button, .button");
  const { confirmed } = await embedded.ui.confirm({
    title: `${textOf(summary)}: \u2068${subjectOf(control)}\u2069`,
    message: textOf(control.querySelector("p")),
    confirmText: textOf(button),
    cancelText: text("cancel"),
    variant: "danger",
  });
  summary.focus();
  if (confirmed && button.isConnected) button.click();
  else if (confirmed) embedded.ui.toast.warning(text("pageLeft"));
}

// The dashboard's question covers the page, so it must name what it is about: a row, a card, or else the page itself.
function subjectOf(control) {
  const holder = control.closest("tr, .case, .season-question, .contenders > div, #saved-replies > li");
  const part = holder?.querySelector("td, h2, h3, .words");
  return (part?.innerText.trim().split("\n")[0] ?? textOf(document.querySelector("h1"))).slice(0, 80);
}
