// Salla's SDK, which is the only way in which the console speaks to the dashboard.

window.process ??= { env: { NODE_ENV: "production" } }; // its build for browsers reads this
await import("../vendor/salla-embedded.js");

export const { embedded } = Salla;

// onChange calls back at once and after every change of the page, however small. Counts and buttons change between pages too.
export function onChange(follow) {
  new MutationObserver(follow).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden", "disabled"] });
  follow();
}

// textOf returns an element's words as one line, whether it is shown or not.
export const textOf = (element) => element?.textContent.trim().replace(/\s+/g, " ") ?? "";

// text returns one of the translated sentences that the shell holds for these scripts.
export const text = (name) => document.getElementById("dashboard-texts").dataset[name];
