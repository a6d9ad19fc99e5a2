// Passes the answer of Meta's sign-up from its frame to the page's form, which has the session.

addEventListener("message", ({ source, origin, data }) => {
  const frame = document.getElementById("meta");
  if (!frame || source !== frame.contentWindow || origin !== new URL(frame.src).origin) return;
  for (const outcome of ["cancelled", "blocked"]) document.getElementById(`meta-${outcome}`).hidden = data.outcome !== outcome;
  if (data.outcome !== "finished") return;
  const form = document.getElementById("signed-up");
  for (const field of form.elements) field.value = data[field.name] ?? "";
  form.requestSubmit();
});
