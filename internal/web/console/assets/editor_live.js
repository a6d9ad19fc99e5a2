// After each pause in the typing, the server draws the editor again, and the parts marked data-live are taken from its
// answer: previews, mistakes, warnings, the timeline and the journey. What was typed is never replaced.

import { ask } from "./session.js";

const pause = 300; // milliseconds
let timer, request;

function cancel() {
  clearTimeout(timer);
  request?.abort();
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("#editor");
  if (!form) return;
  cancel();
  // A failure needs no notice: the work is kept, and the next pause tries again.
  timer = setTimeout(() => refresh(form).catch(() => {}), pause);
});

// The form is about to be replaced, or its work discarded.
document.addEventListener("htmx:beforeSend", cancel);

async function refresh(form) {
  if (!form.isConnected) return;
  request = new AbortController();
  const response = await ask(form.dataset.refresh, {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
    signal: request.signal,
  });
  form.querySelector("#signed-out").hidden = response.status !== 401;
  if (!response.ok) return;
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = new Map([...answer.querySelectorAll("[data-live]")].map((part) => [part.dataset.live, part]));
  for (const part of form.querySelectorAll("[data-live]")) {
    if (fresh.has(part.dataset.live)) renew(part, fresh.get(part.dataset.live));
  }
  form.dispatchEvent(new Event("awda:refreshed", { bubbles: true }));
}

function renew(part, fresh) {
  const typedIn = part.contains(document.activeElement) && document.activeElement.matches("input, select, textarea");
  if (typedIn || part.innerHTML === fresh.innerHTML) return;
  part.innerHTML = fresh.innerHTML;
  htmx.process(part);
  const control = part.parentElement.querySelector(`[aria-describedby="${part.id}"]`);
  if (control) control.ariaInvalid = part.querySelector(".problem") ? "true" : null;
}
