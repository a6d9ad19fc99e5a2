// What every page needs beyond htmx: progress, focus and copying.

const root = document.documentElement;
let waiting = 0;

export function wait(change) {
  waiting += change;
  root.toggleAttribute("data-waiting", waiting > 0);
  if (waiting === 0) root.removeAttribute("style");
}

export function showOffline() {
  const notice = document.getElementById("offline");
  notice.hidden = false;
  notice.scrollIntoView();
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.elt.matches("[data-quiet]")) return;
  wait(+1);
  detail.xhr.addEventListener("loadend", () => wait(-1));
});

// An upload is the first half of the wait.
document.addEventListener("htmx:xhr:progress", ({ detail, target }) => {
  if (!target.matches("[hx-encoding]") || !detail.total) return;
  const uploading = detail.loaded < detail.total;
  root.style.setProperty("--progress", uploading ? `${(50 * detail.loaded) / detail.total}%` : "95%");
  root.style.setProperty("--pace", uploading ? "0.2s" : "120s");
});

// The last click wins. Otherwise a slow page would replace the one that was asked for after it.
let opening;
function openOnly(xhr) {
  opening?.abort();
  opening = xhr;
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.target === document.body) openOnly(detail.requestConfig.verb === "get" ? detail.xhr : undefined);
});
document.addEventListener("htmx:historyCacheMiss", ({ detail }) => {
  openOnly(detail.xhr);
  detail.xhr.addEventListener("error", showOffline);
});

document.addEventListener("htmx:sendError", showOffline);

// A proxy's error page must not replace a form and what was typed in it. An answer that names its own target is Awda's.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status < 400 || detail.xhr.getResponseHeader("HX-Retarget")) return;
  if (detail.target !== document.body || !detail.serverResponse.includes('id="app"')) {
    detail.shouldSwap = false;
    showOffline();
  }
});

function arrive() {
  const app = document.getElementById("app");
  [root.lang, root.dir] = [app.lang, app.dir];
  app.querySelector(".menu [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  const tab = app.querySelector("nav.tabs [aria-current]");
  if (tab && tab.parentElement.scrollWidth > tab.parentElement.clientWidth) tab.scrollIntoView({ block: "nearest", inline: "center" });

  // The editor's mistakes stay while other things are done, so it decides itself when to go to one.
  const problems = [...app.querySelectorAll(".problem:not(td *, #editor *)")];
  for (const problem of problems) {
    for (let fold = problem.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  const news = [...problems, ...app.querySelectorAll("[role=alert], [role=status]")].find((element) => element.checkVisibility());
  news?.scrollIntoView({ block: "center" });
  news?.closest(".field")?.querySelector("input, select, textarea").focus({ preventScroll: true });
  document.dispatchEvent(new CustomEvent("awda:page", { detail: app }));
}

document.addEventListener("htmx:afterSettle", ({ target }) => target === document.body && setTimeout(arrive));
addEventListener("load", arrive);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  // A frame may be denied the clipboard's newer interface.
  getSelection().selectAllChildren(button.previousElementSibling);
  if (document.execCommand("copy")) button.textContent = button.dataset.copied;
});
