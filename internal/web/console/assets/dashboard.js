// Inside Salla's dashboard: the handshake, and a session that needs no cookie.
// It lives only as long as this page. The dashboard gives a new token on reloading.

export const session = { header: "Awda-Session", token: document.body.dataset.session };

const renewedKey = "awda-renewed";

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (session.token) detail.headers[session.header] = session.token;
});
document.addEventListener("htmx:historyCacheMiss", ({ detail }) => {
  if (session.token) detail.xhr.setRequestHeader(session.header, session.token);
});

if (session.token) history.replaceState({ htmx: true }, "", document.body.dataset.path);
if (window.parent !== window) embed();

async function embed() {
  window.process ??= { env: { NODE_ENV: "production" } }; // the SDK's build for browsers reads it
  const script = document.createElement("script");
  script.src = new URL("vendor/salla-embedded.js", import.meta.url);
  await new Promise((resolve) => document.head.append(Object.assign(script, { onload: resolve })));

  const { embedded } = Salla;
  const { layout } = await embedded.init();
  const follow = (theme) => (document.documentElement.dataset.theme = theme);
  follow(layout.theme);
  embedded.onThemeChange(follow);
  embedded.ready();

  const renewIfSignedOut = () => {
    if (document.getElementById("app").dataset.page === "sign_in" && !renewedLately()) embedded.auth.refresh();
  };
  renewIfSignedOut();
  document.addEventListener("awda:page", renewIfSignedOut);
}

// Without this, a token that is always refused would reload the frame for ever.
function renewedLately() {
  try {
    const lately = Date.now() - sessionStorage.getItem(renewedKey) < 60_000;
    sessionStorage.setItem(renewedKey, Date.now());
    return lately;
  } catch {
    return !session.token; // the frame is denied storage
  }
}
