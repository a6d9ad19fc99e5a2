// A picker holds a list of ids as ticked boxes. Its search field asks the store by name, and is no part of the form.

import { ask } from "./session.js";

const pause = 300; // milliseconds
const isSearch = (element) => element.matches(".pick > [type=search]");
let timer, request;

async function search(field) {
  const picker = field.parentElement;
  const matches = picker.querySelector(".matches");
  request?.abort();
  request = new AbortController();
  try {
    const response = await ask(picker.dataset.search, {
      method: "POST",
      body: new URLSearchParams({ list: picker.dataset.list, q: field.value }),
      signal: request.signal,
    });
    if (!response.ok) throw new Error(response.statusText);
    matches.innerHTML = await response.text();
  } catch (error) {
    if (error.name !== "AbortError") matches.textContent = matches.dataset.failed;
  }
}

function searchSoon(field) {
  clearTimeout(timer);
  timer = setTimeout(() => search(field), pause);
}

function closeAllBut(picker) {
  for (const matches of document.querySelectorAll(".pick .matches")) {
    if (matches.parentElement !== picker) matches.replaceChildren();
  }
}

function pick(picker, match) {
  const chips = picker.querySelector(".chips");
  let box = [...chips.querySelectorAll("input")].find(({ value }) => value === match.value);
  if (!box) {
    box = Object.assign(document.createElement("input"), { type: "checkbox", name: picker.dataset.list, value: match.value });
    const chip = Object.assign(document.createElement("label"), { className: "choice" });
    chip.append(box, ...match.childNodes);
    chips.append(chip);
  }
  box.checked = true;
  box.focus();
  picker.querySelector("[type=search]").value = "";
  clearTimeout(timer);
  closeAllBut(null);
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

// A search changes nothing in the form, so the editor's other listeners are not told of it.
document.addEventListener("input", (event) => {
  if (!isSearch(event.target)) return;
  event.stopPropagation();
  searchSoon(event.target);
}, { capture: true });

// With nothing typed, the store's first few are offered.
document.addEventListener("click", ({ target }) => {
  const picker = target.closest(".pick");
  const match = target.closest(".pick .matches button");
  if (match) return pick(picker, match);
  closeAllBut(picker);
  if (isSearch(target)) searchSoon(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeAllBut(null);
  if (event.key === "Enter" && isSearch(event.target)) {
    event.preventDefault(); // it would save the draft
    search(event.target);
  }
});
