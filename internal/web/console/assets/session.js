// Inside Salla's dashboard the session needs no cookie, and lives only as long as this page. The dashboard gives a new
// token on reloading.

export const framedSession = document.body.dataset.session;

const headers = framedSession ? { "Awda-Session": framedSession } : {};

// ask is fetch with the session.
export const ask = (url, options) => fetch(url, { ...options, headers });

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, headers));
document.addEventListener("htmx:historyCacheMiss", ({ detail }) => {
  for (const [name, value] of Object.entries(headers)) detail.xhr.setRequestHeader(name, value);
});

if (framedSession) history.replaceState({ htmx: true }, "", document.body.dataset.path);
