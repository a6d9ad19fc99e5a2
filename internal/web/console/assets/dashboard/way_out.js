// The dashboard's frame may be denied downloads and new windows, and a page cannot tell. So wherever it needs one, it also
// offers to go on outside the dashboard.

import { showOffline } from "../console.js";
import { ask } from "../session.js";
import { embedded } from "./sdk.js";

let offer;

document.addEventListener("awda:saved", ({ target }) => {
  offer?.remove();
  offer = document.getElementById("dashboard-texts").content.firstElementChild.cloneNode(true);
  if (target.form?.method === "get") offer.dataset.query = `?${new URLSearchParams(new FormData(target.form))}`; // an export's choices
  if (target.closest(".head")) target.closest(".head").after(offer);
  else target.closest("td, .card").append(offer);
  offer.scrollIntoView({ block: "nearest" });
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-leave]")) leave(target.parentElement.dataset.query ?? location.search).catch(showOffline);
});

async function leave(query) {
  const response = await ask("/leave", { method: "POST", body: new URLSearchParams({ back: location.pathname + query }) });
  if (response.status === 401) return embedded.auth.refresh();
  if (!response.ok) throw new Error(response.statusText);
  embedded.page.redirect(await response.text());
}
