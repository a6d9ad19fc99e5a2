// Shows the console's sections as the dashboard's tabs.

import { embedded, onChange, textOf } from "./sdk.js";

// By each section's name: what the dashboard was last told, and a promise of the id that it gave the tab.
const tabs = new Map();

// A dashboard that does not take the tabs would leave most pages out of reach, so the page then shows them itself.
let refused = false;

export function followTabs() {
  embedded.nav.onNavItemClick(({ value }) => document.querySelector(`[data-section="${CSS.escape(value)}"]`)?.click());
  onChange(update);
}

function update() {
  const sections = document.getElementById("sections");
  if (refused && sections?.hidden) sections.hidden = false;

  const links = [...(sections?.children ?? [])];
  for (const [value, { id }] of tabs) {
    if (links.some((link) => link.dataset.section === value)) continue;
    tabs.delete(value);
    id.then((id) => id && embedded.nav.removeNavItem(id));
  }
  for (const link of links) show(link.dataset.section, { title: titleOf(link), active: link.hasAttribute("aria-current") });
}

function titleOf(link) {
  const count = textOf(document.querySelector(`[data-of="${link.dataset.section}"] .count`));
  return count ? `${textOf(link)} (${[count, link.dataset.counts].filter(Boolean).join(" ")})` : textOf(link);
}

function show(value, look) {
  const tab = tabs.get(value);
  if (!tab) {
    tabs.set(value, { ...look, id: add(value, look) });
  } else if (tab.title !== look.title || tab.active !== look.active) {
    Object.assign(tab, look).id.then((id) => id && embedded.nav.updateNavItem({ id, ...look }));
  }
}

// Salla does not say what its dashboard does with a tab's url. A fragment leads nowhere, whatever that is.
async function add(value, look) {
  try {
    return (await embedded.nav.addNavItem({ value, url: `#${value}`, ...look })).id;
  } catch {
    refused = true;
    update();
    return undefined;
  }
}
