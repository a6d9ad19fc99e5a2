// Keeps the editor's form in the browser as it is typed, and brings it back when the editor opens again. So no way of
// leaving the page loses work, and none needs a question. The server names the key, which differs by member and store.

// unstored holds the edits that the browser would not store, such as in a frame that is denied storage.
const unstored = new Map();
const tab = String(Math.random());

function read(key) {
  try {
    return new URLSearchParams(unstored.get(key) ?? localStorage.getItem(key) ?? "");
  } catch {
    return new URLSearchParams();
  }
}

function write(key, fields) {
  fields.set("tab", tab);
  try {
    localStorage.setItem(key, fields);
    unstored.delete(key);
  } catch {
    unstored.set(key, fields);
  }
}

function keep(form) {
  const key = form.dataset.edits;
  const fields = new URLSearchParams(new FormData(form));
  fields.delete("to"); // the test's address is personal, and no part of the work
  // A tab that is only being looked at must not replace the work of another.
  if (fields.get("changed") || !hasChanges(key) || read(key).get("tab") === tab) write(key, fields);
}

function forget(key) {
  unstored.delete(key);
  try {
    localStorage.removeItem(key);
  } catch {
    // Nothing was stored.
  }
}

const hasChanges = (key) => Boolean(read(key).get("changed"));

document.addEventListener("input", ({ target }) => {
  const form = target.closest("#editor");
  if (!form) return;
  form.elements.changed.value = "on"; // until the server has said whether it is
  keep(form);
});
document.addEventListener("awda:refreshed", ({ target }) => keep(target));

// Of two tabs with work in them, the one in use has its work kept.
addEventListener("focus", () => {
  const form = document.querySelector("#editor:not([inert])");
  if (form?.elements.changed.value) keep(form);
});

// Unstored edits last only as long as the page.
addEventListener("beforeunload", (event) => {
  if ([...unstored.keys()].some(hasChanges)) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-discard]")) forget(document.getElementById("editor").dataset.edits);
}, { capture: true });

// This runs as soon as the page is there. Typing in a fresh form any sooner would replace the work that was kept.
function arrive() {
  const notice = document.getElementById("kept");
  if (notice) notice.hidden = !hasChanges(notice.dataset.edits);

  const form = document.getElementById("editor");
  const resume = document.getElementById("resume");
  if (!form || form.inert) return;
  if (!resume) return keep(form);
  const kept = read(form.dataset.edits);
  if (!kept.has("base")) return;
  form.inert = true;
  write(form.dataset.edits, kept); // the work is now this tab's
  for (const [name, value] of kept) resume.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  htmx.process(document.body);
  resume.requestSubmit();
}

arrive();
document.addEventListener("htmx:afterSettle", ({ target }) => target === document.body && arrive());
document.addEventListener("htmx:historyRestore", arrive);

document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, serverResponse, requestConfig } = event.detail;
  if (!requestConfig.elt.matches("#editor, #resume")) return;
  if (new URL(xhr.responseURL).searchParams.get("done") === "draft_saved") forget(requestConfig.elt.dataset.edits);
  if (xhr.status === 401 && requestConfig.elt.matches("#editor")) {
    event.detail.shouldSwap = false;
    document.getElementById("signed-out").hidden = false;
  }

  // A page that only explains a failure must not take the form's place, since the form may be what needs mending.
  const failure = new DOMParser().parseFromString(serverResponse, "text/html").querySelector("[data-page=failure] .card p");
  if (!failure) return;
  event.detail.shouldSwap = false;
  Object.assign(document.getElementById("refusal"), { hidden: false, textContent: failure.textContent });
});

document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.matches("#resume")) target.hidden = false; // it is still on the page only if it failed
});
