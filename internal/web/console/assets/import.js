// A preview speaks of the form as it was sent, so any change takes it away. The server refuses a stale one too.

document.addEventListener("input", ({ target }) => {
  const preview = target.closest("#import")?.querySelector("[data-preview]");
  if (!preview) return;
  preview.remove();
  document.getElementById("outdated").hidden = false;
  document.getElementById("check").classList.add("primary");
});
