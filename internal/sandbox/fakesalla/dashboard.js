// The dashboard's half of the messages of @salla.sa/embedded-sdk 0.2.5. A message that the SDK would not send, or that makes
// no sense, throws, and so fails a browser test.

const root = document.documentElement;
const frame = document.querySelector("iframe");
const [title, action, tabs, toasts, starting, loading] = ["title", "action", "tabs", "toasts", "starting", "loading"]
  .map((id) => document.getElementById(id));
const question = document.querySelector("dialog");
const address = new URL(location);
const toastLasts = 5000;

let tabsAdded = 0;

function tell(event, payload, requestId) {
  const message = { event: `embedded::${event}`, payload, requestId, timestamp: Date.now(), source: "merchant-dashboard" };
  frame.contentWindow.postMessage(message, new URL(frame.src).origin);
}

function must(holds, fault) {
  if (!holds) throw new Error(`the dashboard refuses ${fault}`);
}

function tabWith(id) {
  const tab = [...tabs.children].find((tab) => tab.id === id);
  must(tab, `the unknown tab ${id}`);
  return tab;
}

function drawTab(tab, item) {
  tab.textContent = item.title ?? tab.textContent;
  tab.dataset.url = item.url ?? tab.dataset.url;
  tab.disabled = item.disabled ?? tab.disabled;
  tab.ariaCurrent = item.active ?? tab.ariaCurrent;
  if (item.active) tab.scrollIntoView({ block: "nearest", inline: "nearest" });
}

const handlers = {
  "iframe.ready"() {
    tabs.replaceChildren();
    tell("context.provide", { layout: { theme: root.dataset.theme, dir: root.dir, locale: root.lang, currency: "SAR", width: innerWidth } });
  },
  ready: () => (starting.hidden = true),
  "auth.refresh": () => location.reload(),
  "page.setTitle": (page) => (title.textContent = page.title),
  "page.redirect": ({ url }) => location.assign(url),

  "nav.addItem"({ item }, requestId) {
    must(![...tabs.children].some((tab) => tab.value === item.value), `a second tab with the value ${item.value}`);
    if (address.searchParams.has("no_tabs")) return;
    const tab = tabs.appendChild(Object.assign(document.createElement("button"), { id: `tab-${++tabsAdded}`, value: item.value }));
    tab.addEventListener("click", () => tell("nav.itemClick", { id: tab.id, value: tab.value, url: tab.dataset.url }));
    drawTab(tab, item);
    tell("nav.addItem.response", { item: { id: tab.id, value: tab.value } }, requestId);
  },
  "nav.updateItem"({ item }) {
    must([undefined, tabWith(item.id).value].includes(item.value), "to change a tab's value");
    drawTab(tabWith(item.id), item);
  },
  "nav.removeItem": ({ id }) => tabWith(id).remove(),

  "nav.setAction"({ title, value, icon, disabled }) {
    must(!icon || /^hgi hgi-stroke hgi-[a-z0-9-]+$/.test(icon), `the icon ${icon}`);
    Object.assign(action, { textContent: title, value, disabled: Boolean(disabled), hidden: false });
  },
  "nav.clearAction": () => (action.hidden = true),

  "ui.loading": ({ action }) => (loading.hidden = action === "hide"),
  "ui.toast"({ type, message, duration }) {
    const toast = toasts.appendChild(Object.assign(document.createElement("p"), { className: type, textContent: message }));
    setTimeout(() => (toast.hidden = true), duration ?? toastLasts);
  },
  "ui.confirm"({ title, message, confirmText, cancelText, variant }, requestId) {
    const texts = [title, message, confirmText, cancelText];
    question.querySelectorAll("h2, p, button").forEach((part, i) => (part.textContent = texts[i]));
    Object.assign(question, { className: variant, returnValue: "" });
    question.onclose = () => tell("ui.confirm.response", { confirmed: question.returnValue === "yes" }, requestId);
    question.showModal();
  },
};

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  const handle = handlers[data.event?.replace("embedded::", "")];
  must(handle && data.source === "embedded-app" && data.metadata, JSON.stringify(data));
  handle(data.payload, data.requestId);
});

action.addEventListener("click", () => tell("nav.actionClick", { value: action.value }));

document.getElementById("theme").addEventListener("click", () => {
  root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
  address.searchParams.set("theme", root.dataset.theme);
  history.replaceState(null, "", address);
  tell("theme.change", { theme: root.dataset.theme });
});

document.getElementById("language").addEventListener("click", ({ target }) => {
  address.searchParams.set("lang", target.value);
  location.assign(address);
});
