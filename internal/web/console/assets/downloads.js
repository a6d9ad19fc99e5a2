// Files that the console gives. A link cannot carry the session's header, and htmx would take the answer to a form's
// button for a page, so a script fetches them.

import { showOffline, wait } from "./console.js";
import { ask, framedSession } from "./session.js";

// save hands a file to the browser, which does not say whether it kept it. The control is what asked for the file.
export function save(file, disposition, control) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = /filename="?([^"]+)/.exec(disposition)?.[1] ?? "file";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  control.dispatchEvent(new CustomEvent("awda:saved", { bubbles: true }));
}

document.addEventListener("click", async (event) => {
  const control = event.target.closest("[data-download]");
  if (!control || !(framedSession || control.form)) return;
  event.preventDefault();
  wait(+1);
  await download(control).catch(showOffline);
  wait(-1);
});

async function download(control) {
  const { form } = control;
  const query = form?.method === "get" && new URLSearchParams(new FormData(form, control));
  const response = await (form && !query
    ? ask(control.formAction, { method: "POST", body: new FormData(form) })
    : ask(query ? `${control.formAction}?${query}` : control.href));
  if (query && response.status === 422) return form.requestSubmit(); // its own page says what is wrong
  if (!response.ok) throw new Error(response.statusText);
  save(await response.blob(), response.headers.get("Content-Disposition"), control);
}
