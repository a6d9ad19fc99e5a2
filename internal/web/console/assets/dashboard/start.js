// The handshake with Salla's dashboard: its language and theme, and a new token when the session has ended.

import { ask, framedSession } from "../session.js";
import { followAction } from "./action.js";
import { followFeedback } from "./feedback.js";
import { embedded, onChange, textOf } from "./sdk.js";
import { followTabs } from "./tabs.js";
import "./way_out.js";

const root = document.documentElement;
const renewedKey = "awda-renewed";

const { layout } = await embedded.init();
await Promise.all([useTheme(layout.theme), useLanguage(layout.locale.startsWith("ar") ? "ar" : "en")]);
embedded.onThemeChange(useTheme);
followPages();
followTabs();
followAction();
followFeedback();
embedded.ready();

// The session keeps the look, so that the server draws later pages in it. If this fails, they keep the address's look.
function remember(look) {
  if (!framedSession) return undefined;
  return ask("/look", { method: "POST", body: new URLSearchParams(look), redirect: "manual" }).catch(() => {});
}

async function useTheme(theme) {
  if (root.dataset.theme === theme) return;
  root.dataset.theme = theme;
  await remember({ theme });
}

// The first page was drawn in the language of its address, which is only a guess at the dashboard's.
async function useLanguage(lang) {
  if (root.lang === lang) return;
  if (framedSession) {
    await remember({ lang });
    await htmx.ajax("GET", location.pathname, "body").catch(() => {});
    return;
  }
  const address = new URL(location);
  if (address.searchParams.get("lang") === lang) return;
  address.searchParams.set("lang", lang);
  location.replace(address);
}

function followPages() {
  let shown;
  onChange(() => {
    const app = document.getElementById("app");
    if (!app || app === shown) return;
    shown = app;
    embedded.page.setTitle(titleOf(app.querySelector("h1")));
    if (app.dataset.page === "sign_in" && !renewedLately()) embedded.auth.refresh();
  });
}

// A title is plain text, so marks keep a phone number's plus sign at its start in an Arabic dashboard.
function titleOf(heading) {
  const copy = heading.cloneNode(true);
  for (const part of copy.querySelectorAll("bdi")) part.textContent = `\u2068${part.textContent}\u2069`;
  return textOf(copy);
}

// Without this, a token that is always refused would reload the frame for ever.
function renewedLately() {
  if (framedSession) return false; // this frame's token was accepted
  try {
    const lately = Date.now() - sessionStorage.getItem(renewedKey) < 60_000;
    sessionStorage.setItem(renewedKey, Date.now());
    return lately;
  } catch {
    return new URLSearchParams(location.search).has("token"); // the frame is denied storage
  }
}
