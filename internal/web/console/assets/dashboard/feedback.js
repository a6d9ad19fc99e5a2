// Has the dashboard show the console's toasts and its waits.

import { embedded, onChange, textOf } from "./sdk.js";

const root = document.documentElement;

// A shorter wait would only make the dashboard's indicator flash.
const noticeableWait = 300;

export function followFeedback() {
  onChange(toast);
  new MutationObserver(followWait).observe(root, { attributeFilter: ["data-waiting"] });
  addEventListener("pagehide", () => showLoading(false));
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
