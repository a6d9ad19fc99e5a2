// The handshake with Salla's dashboard: its language and theme, and a new token when the session has ended.

import { ask, framedSession } from "../session.js";
import { followAction } from "./action.js";
import "./confirm.js";
import { followFeedback } from "./feedback.js";
import { embedded, onChange, textOf } from "./sdk.js";
import { followTabs } from "./tabs.js";
import "./way_out.js";

const root = document.documentElement;

const { layout } = await embedded.init();
const lang = layout.locale.startsWith("ar") ? "ar" : "en";
if (root.dataset.theme !== layout.theme || root.lang !== lang) await useTheme(layout.theme);
if (root.lang !== lang) await redrawInLanguage();
embedded.onThemeChange(useTheme);
followPages();
followTabs();
followAction();
followFeedback();
embedded.ready();

// The session keeps the look, so that the server draws later pages in it. If this fails, they keep the address's look.
async function useTheme(theme) {
  root.dataset.theme = theme;
  if (framedSession) await ask("/look", { method: "POST", body: new URLSearchParams({ theme, lang }), redirect: "manual" }).catch(() => {});
}

// The first page was drawn in the language of its address, which is only a guess at the dashboard's.
async function redrawInLanguage() {
  if (framedSession) return htmx.ajax("GET", location.pathname, "body").catch(() => {});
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
    if (app.dataset.page === "sign_in" && !refusedAgain()) embedded.auth.refresh();
  });
}

// A title is plain text, so marks keep a phone number's plus sign at its start in an Arabic dashboard.
function titleOf(heading) {
  const copy = heading.cloneNode(true);
  for (const part of copy.querySelectorAll("bdi")) part.textContent = `\u2068${part.textContent}\u2069`;
  return textOf(copy);
}

// A token that is always refused would reload the frame for ever. A page without a token, as after Back, always gets one.
function refusedAgain() {
  if (!new URLSearchParams(location.search).has("token")) return false;
  try {
    const lately = Date.now() - sessionStorage.getItem("awda-refused") < 60_000;
    sessionStorage.setItem("awda-refused", Date.now());
    return lately;
  } catch {
    return true; // the frame is denied storage
  }
}
