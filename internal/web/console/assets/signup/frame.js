// Runs Meta's Embedded Signup. Its code and its ids arrive apart, in either order.

const button = document.querySelector("button");
const { home, app, config, script, dialog } = button.dataset;
const tell = (outcome, details) => parent.postMessage({ outcome, ...details }, home);
const onPhone = new URLSearchParams(location.search).has("on_phone");
const extras = { setup: {}, ...(onPhone && { featureType: "whatsapp_business_app_onboarding", sessionInfoVersion: "3" }) };
let code, ids;

function finish() {
  if (!code || !ids) return;
  tell("finished", { code, business_account_id: ids.waba_id, phone_number_id: ids.phone_number_id });
  code = ids = undefined;
}

// Meta answers from several of its hosts, such as www and business.
function isMeta(origin) {
  const { protocol, host } = new URL(dialog);
  return origin === dialog || (host.startsWith("www.") && origin.startsWith(protocol) && origin.endsWith(host.slice("www".length)));
}

addEventListener("message", ({ origin, data }) => {
  if (!isMeta(origin)) return;
  let message;
  try {
    message = typeof data === "string" ? JSON.parse(data) : data;
  } catch {
    return; // the SDK's own traffic
  }
  if (message?.type !== "WA_EMBEDDED_SIGNUP") return;
  if (!message.event?.startsWith("FINISH")) return tell("cancelled");
  ids = message.data;
  finish();
});

button.addEventListener("click", () => {
  code = ids = undefined;
  tell("begun");
  FB.login(({ authResponse }) => {
    code = authResponse?.code;
    if (code) finish();
    else tell("cancelled");
  }, { config_id: config, response_type: "code", override_default_response_type: true, extras });
});

window.fbAsyncInit = () => {
  FB.init({ appId: app, version: "v26.0" });
  button.disabled = false;
};
document.head.append(Object.assign(document.createElement("script"), { src: `${script}/en_US/sdk.js`, onerror: () => tell("blocked") }));
