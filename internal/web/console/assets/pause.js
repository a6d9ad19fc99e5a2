// The pause is on every page, and its answer is that page drawn again. That would take away whatever has been typed, or a
// secret that is shown only once. On such a page only the switch and its badge are renewed.

let typedIn;

document.addEventListener("input", () => (typedIn = document.getElementById("app")));

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const app = document.getElementById("app");
  const hasWork = typedIn === app || app.querySelector("#secret");
  if (!hasWork || !detail.requestConfig.elt.querySelector(":scope > #pause") || detail.xhr.status !== 200) return;
  detail.shouldSwap = false;
  const answer = new DOMParser().parseFromString(detail.serverResponse, "text/html");
  for (const id of ["pause", "sending-badge"]) document.getElementById(id).replaceWith(answer.getElementById(id));
  document.getElementById("pause").focus();
});
