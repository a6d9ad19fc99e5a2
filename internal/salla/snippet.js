// Awda: asks a signed-in shopper, once, whether this store may remind them of a cart.
(() => {
  const awda = "AWDA_PUBLIC_URL" + "/storefront/";
  const style = `
    :host { all: initial; position: fixed; z-index: 2147483000; inset: auto 16px 16px; pointer-events: none; display: flex }
    section { pointer-events: auto; box-sizing: border-box; max-width: 380px; padding: 16px; border-radius: 12px;
      border-top: 4px solid var(--color-primary, #0f766e); background: #fff; color: #1f2937; box-shadow: 0 4px 24px #0004;
      font: 15px/1.6 var(--font-main, system-ui), sans-serif; overflow-wrap: anywhere; outline: 0 }
    p { margin: 0 } small { color: #4b5563 } div { display: flex; gap: 8px; margin-top: 12px }
    button { flex: 1; min-height: 44px; border: 2px solid var(--color-primary, #0f766e); border-radius: 8px;
      background: none; color: inherit; font: inherit; font-weight: 600; cursor: pointer }
    button:hover { background: #f3f4f6 } button:focus-visible { outline: 2px solid; outline-offset: 2px }
    @media (max-width: 640px) { :host { bottom: 80px } }`;

  // A number too long for JavaScript has been rounded, and would name another cart.
  const id = (value) => (typeof value === "string" || Number.isSafeInteger(value)) && value ? String(value) : "";
  const call = (path, options) => fetch(awda + path, { credentials: "omit", referrerPolicy: "no-referrer", ...options });
  const post = (body) => call("consents", { method: "POST", keepalive: true, body: JSON.stringify(body) });
  const ignore = () => {};
  let showing;

  async function consider(added) {
    if (salla.config.isGuest() || salla.helpers?.isPreview?.()) return;
    const store = id(salla.config.get("store.id")), customer = id(salla.config.get("user.id"));
    const key = `awda:${store}:${customer}`, recall = () => JSON.parse(localStorage.getItem(key));
    const remember = (answer) => localStorage.setItem(key, JSON.stringify(answer));
    // An unanswered question follows the shopper from page to page, but only in that visit.
    const open = () => !showing && (!recall() || (recall().event === "asked" && sessionStorage.getItem(key)));
    if (!store || !customer || !(open() || recall()?.yes)) return;
    // An empty cart has an id too, so the count decides.
    if (!added && !(salla.storage.get("cart.summary.count") > 0)) return;
    const cart = id(added?.cart?.id ?? (await salla.cart.getCurrentCartId()));
    if (!cart) return;

    // Awda forgets a post after a week, so it is repeated for each cart and each visit.
    const tell = async () => {
      const answer = recall();
      if (sessionStorage.getItem(key) === cart) return;
      const { ok } = await post({ store, cart, customer, event: answer.event, version: answer.version, language: answer.language });
      if (!ok) return;
      remember({ ...answer, event: "repeated" });
      sessionStorage.setItem(key, cart);
    };
    if (recall()?.yes) return tell();

    const language = String(salla.config.get("store.lang") || document.documentElement.lang).slice(0, 2);
    const reply = await call(`prompts/${encodeURIComponent(store)}?language=${encodeURIComponent(language)}`);
    if (reply.status !== 200) return;
    const prompt = await reply.json();
    if (!open()) return;
    if (!recall()) {
      remember({ event: "asked" }); // first, since a browser that cannot remember is not asked
      sessionStorage.setItem(key, "asked");
      post({ store, event: "asked" }).catch(ignore);
    }
    const yes = await ask(prompt);
    remember({ yes, event: yes ? "agreed" : "declined", version: prompt.version, language: prompt.language });
    await (yes ? tell() : post({ store, event: "declined" }));
  }

  function ask(prompt) {
    const make = (tag, properties, ...children) => {
      const element = Object.assign(document.createElement(tag), properties);
      element.append(...children);
      return element;
    };
    return new Promise((resolve) => {
      const before = document.activeElement;
      const close = (yes) => {
        showing.remove();
        before?.focus({ preventScroll: true });
        resolve(yes);
      };
      const dir = prompt.language === "ar" ? "rtl" : "ltr";
      const card = make("section", { lang: prompt.language, dir, tabIndex: -1 },
        make("p", { id: "question" }, prompt.question),
        make("small", {}, prompt.note),
        make("div", {}, make("button", { onclick: () => close(true) }, prompt.yes), make("button", { onclick: () => close(false) }, prompt.no)));
      card.addEventListener("keydown", ({ key }) => key === "Escape" && close(false));
      card.setAttribute("role", "dialog");
      card.setAttribute("aria-labelledby", "question");
      showing = make("awda-consent");
      showing.attachShadow({ mode: "open" }).append(make("style", {}, style), card);
      document.body.append(showing);
      // The card takes the focus, and not a button, so that a stray Enter answers nothing.
      if (!before?.matches("input, textarea, select, [contenteditable]")) card.focus({ preventScroll: true });
    });
  }

  // Whatever goes wrong, the shop must not notice.
  try {
    const ready = new Promise((resolve) => salla.onReady(resolve));
    const check = (added) => void ready.then(() => consider(added)).catch(ignore);
    check();
    salla.event.on("cart::item.added", (event) => check(event?.data ?? event));
    salla.event.auth.onVerified(() => check());
  } catch {}
})();
