// Has the dashboard show the console's toasts, its waits and its confirmations.

import { embedded, onChange, text, textOf } from "./sdk.js";

const root = document.documentElement;

// A shorter wait would only make the dashboard's indicator flash.
const noticeableWait = 300;

export function followFeedback() {
  onChange(toast);
  new MutationObserver(followWait).observe(root, { attributeFilter: ["data-waiting"] });
  addEventListener("pagehide", () => showLoading(false));
  document.addEventListener("click", confirmFirst);
}

function toast() {
  for (const notice of document.querySelectorAll("[data-toast]:not([hidden])")) {
    notice.hidden = true;
    embedded.ui.toast[notice.dataset.toast](textOf(notice));
    setTimeout(forgetDone);
  }
}

// Otherwise Back would say a second time that the form has worked.
function forgetDone() {
  const address = new URL(location);
  address.searchParams.delete("done");
  history.replaceState(history.state, "", address);
}

let loading = false;
let delay;

function followWait() {
  clearTimeout(delay);
  if ("waiting" in root.dataset) delay = setTimeout(showLoading, noticeableWait, true);
  else showLoading(false);
}

function showLoading(on) {
  if (on !== loading) embedded.ui.loading[on ? "show" : "hide"]();
  loading = on;
}

// Outside the dashboard, such a control unfolds to show its warning and the button that confirms.
async function confirmFirst(event) {
  const summary = event.target.closest("details.danger > summary");
  if (!summary) return;
  event.preventDefault();
  const button = summary.parentElement.querySelector("button, .button");
  try {
    const { confirmed } = await embedded.ui.confirm({
      title: textOf(summary),
      message: textOf(summary.parentElement.querySelector("p")),
      confirmText: textOf(button),
      cancelText: text("cancel"),
      variant: "danger",
    });
    summary.focus();
    if (confirmed) button.click();
  } catch {
    embedded.ui.toast.warning(text("unanswered")); // the SDK stops listening after 30 seconds
  }
}
