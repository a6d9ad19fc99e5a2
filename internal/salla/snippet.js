// Awda: asks a signed-in shopper, once, whether this store may remind them of a cart.
(() => {
  const awda = "AWDA_PUBLIC_URL" + "/storefront/";
  const style = `
    :host { all: initial; position: fixed; z-index: 2147483000; inset: auto 16px 16px; max-width: 380px; border-radius: 12px;
      color: inherit; background-color: inherit; --accent: var(--color-primary, #0f766e) }
    section { padding: 16px 16px 8px; border: 1px solid #8886; border-top: 4px solid var(--accent); border-radius: inherit;
      color: var(--color-text, currentColor); box-shadow: 0 4px 24px #0004;
      font: 15px/1.6 var(--font-main, system-ui), sans-serif; overflow-wrap: anywhere; outline: 0 }
    p { margin: 0 } div { display: grid; grid: auto / 1fr 1fr; gap: 8px; margin-top: 12px }
    .themed { grid: auto / repeat(auto-fit, minmax(160px, 1fr)) } /* their labels do not wrap, so on a narrow card they stack */
    button { min-height: 44px; border: 2px solid var(--accent); border-radius: var(--s-radius, 8px);
      background: none; color: inherit; font: inherit; font-weight: 600; cursor: pointer }
    a { display: inline-block; margin-top: 4px; padding: 4px 0; color: inherit; font-size: 13px }
    button:hover { background: #8882 } :is(a, button):focus-visible { outline: 2px solid; outline-offset: 2px }
    @media (max-width: 640px) { :host { bottom: 80px } }`;

  // A number too long for JavaScript has been rounded, and would name another cart.
  const id = (value) => (typeof value === "string" || Number.isSafeInteger(value)) && value ? String(value) : "";
  const call = (path, options) => fetch(awda + path, { credentials: "omit", referrerPolicy: "no-referrer", ...options });
  const post = (body) => call("consents", { method: "POST", keepalive: true, body: JSON.stringify(body) });
  const ignore = () => {};
  const opaqueBackground = (element) => [getComputedStyle(element).backgroundColor].find((colour) => !/rgba|\//.test(colour));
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
      const themed = customElements.get("salla-button");
      const answers = [true, false].map((yes) => {
        const button = make(themed ? "salla-button" : "button", { onclick: () => close(yes) }, yes ? prompt.yes : prompt.no);
        if (themed) button.setAttribute("width", "wide");
        return button;
      });
      const card = make("section", { tabIndex: -1 },
        make("p", { id: "question" }, prompt.question),
        make("small", {}, prompt.note),
        themed ? make("div", { className: "themed" }, make("slot")) : make("div", {}, ...answers),
        make("a", { href: prompt.privacy.url, target: "_blank", rel: "noreferrer" }, prompt.privacy.label));
      card.addEventListener("keydown", ({ key }) => key === "Escape" && close(false));
      card.setAttribute("role", "dialog");
      card.setAttribute("aria-labelledby", "question");
      // The theme's buttons stay outside the shadow root, where its style sheet can reach them.
      showing = make("awda-consent", { lang: prompt.language, dir: prompt.language === "ar" ? "rtl" : "ltr" }, ...(themed ? answers : []));
      showing.attachShadow({ mode: "open" }).append(make("style", {}, style), card);
      // Themes have no variable for their background, so the card inherits the body's, or else takes what shows through it.
      if (!opaqueBackground(document.body)) showing.style.background = opaqueBackground(document.documentElement) || "Canvas";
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
