// Conversations: news without a reload, files that are fetched when opened, and the answer box.

import { save } from "./downloads.js";
import { ask } from "./session.js";

const newsEvery = 3000;
const newsPatience = 15_000;
const missesToTell = 3;
const writingEvery = 8000;

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// What the server last wrote for an element that has since been changed here, as by opening its file.
const written = new WeakMap();

// Brings a container's children up to date. Those that have not changed stay as they are, so a voice note plays on.
function merge(container, fresh) {
  Object.assign(container.dataset, fresh.dataset);
  if (fresh.children.length === 0 && container.children.length === 0) {
    container.textContent = fresh.textContent;
    return;
  }
  const stale = [...container.children];
  const wanted = [...fresh.children].map((child) => {
    const same = stale.findIndex((old) => (written.get(old) ?? old.outerHTML) === child.outerHTML);
    return same < 0 ? child : stale.splice(same, 1)[0];
  });
  for (const old of stale) old.remove();
  wanted.forEach((child, i) => {
    if (container.children[i] === child) return;
    container.insertBefore(child, container.children[i] ?? null);
    htmx.process(child);
  });
}

async function showNews(source) {
  const response = await ask(source.dataset.newsFrom, { signal: AbortSignal.timeout(newsPatience) });
  if (!response.ok) throw new Error(response.statusText);
  const page = await parse(response);
  if (!source.isConnected) return;
  const thread = document.getElementById("thread");
  const atEnd = thread && thread.scrollHeight - thread.scrollTop - thread.clientHeight < 40;
  const focused = document.activeElement;
  for (const container of document.querySelectorAll("[data-news]")) {
    const fresh = page.getElementById(container.id);
    if (fresh) merge(container, fresh);
  }
  if (document.activeElement !== focused) document.getElementById(focused.id)?.focus({ preventScroll: true });
  if (atEnd) thread.scrollTop = thread.scrollHeight;
  if (thread) noteSeen(thread);
}

// A colleague's answer that comes during a draft does not count as seen, so that Send first asks its writer to read it.
function noteSeen({ dataset: { last, lastAnswer } }) {
  const { seen, text } = document.getElementById("answer")?.elements ?? {};
  if (seen && (!text.value || Number(lastAnswer) <= Number(seen.value))) seen.value = last;
}

// A page that gets no news says so, or it would look as if nobody had written.
async function followNews(misses) {
  const source = document.querySelector("[data-news-from]");
  if (source && !document.hidden) {
    misses = await showNews(source).then(() => 0, () => misses + 1);
    document.getElementById("no-news")?.toggleAttribute("hidden", misses < missesToTell);
  }
  setTimeout(followNews, newsEvery, misses);
}
setTimeout(followNews, newsEvery, 0);

document.addEventListener("awda:page", ({ detail: app }) => {
  const thread = app.querySelector("#thread");
  if (!thread) return;
  thread.scrollTop = thread.scrollHeight;
  if (!app.querySelector("[role=alert]:not([hidden])")) app.querySelector("#answer")?.scrollIntoView({ block: "nearest" });
});

let toldWritingAt = 0;
document.addEventListener("input", ({ target }) => {
  if (target.form?.id !== "answer" || Date.now() - toldWritingAt < writingEvery) return;
  toldWritingAt = Date.now();
  ask(target.form.dataset.writing, { method: "POST" }).catch(() => {}); // Send still finds out about a colleague's answer
});

document.addEventListener("click", (event) => {
  const saved = event.target.closest("[data-saved]");
  if (saved) {
    const { text } = saved.form.elements;
    text.setRangeText(saved.dataset.saved, text.selectionStart, text.selectionEnd, "end");
    text.dispatchEvent(new Event("input", { bubbles: true }));
    saved.closest("details").open = false;
    text.focus();
  }

  const link = event.target.closest("[data-media]");
  if (link) {
    event.preventDefault();
    if (link.ariaBusy !== "true") openFile(link);
  }
});

// A file is fetched by script, since an element's own request could not carry the session's header.
async function openFile(link) {
  const [entry, problem] = [link.closest(".entry"), link.nextElementSibling];
  if (!written.has(entry)) written.set(entry, entry.outerHTML);
  [link.ariaBusy, problem.textContent] = ["true", ""];
  try {
    const response = await ask(link.href);
    if (response.ok) showFile(link, await response.blob(), response.headers.get("Content-Disposition"));
    else problem.textContent = (await parse(response)).querySelector("main .empty p").textContent;
  } catch {
    problem.textContent = problem.dataset.offline;
  }
  link.ariaBusy = null;
}

// The server gives these types only to files that cannot run. Any other file, or one that will not play, is saved.
function showFile(link, file, disposition) {
  const tag = { image: "img", audio: "audio", video: "video" }[file.type.split("/")[0]];
  if (!tag) return save(file, disposition, link);
  const url = URL.createObjectURL(file);
  document.addEventListener("awda:page", () => URL.revokeObjectURL(url), { once: true });
  const shown = Object.assign(document.createElement(tag), { src: url, alt: link.dataset.name, controls: true, autoplay: true });
  shown.addEventListener("load", () => shown.scrollIntoView({ block: "nearest" }));
  shown.addEventListener("error", () => {
    shown.replaceWith(link);
    save(file, disposition, link);
  });
  link.replaceWith(shown);
}
