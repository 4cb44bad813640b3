// Keeps the counts of a sample in step with its filters, and narrows long lists of values.
import { afterPause } from "./dom.js";

const form = document.getElementById("sample");
const recountSoon = afterPause(recount);
let latest;

async function recount() {
  const request = (latest = fetch(location.href, { method: "POST", body: new FormData(form) }));
  const page = new DOMParser().parseFromString(await (await request).text(), "text/html");
  const counts = page.getElementById("counts");
  if (request === latest && counts) document.getElementById("counts").replaceChildren(...counts.childNodes);
}

function narrow(search) {
  for (const name of search.closest("fieldset").querySelectorAll(".choices bdi")) {
    name.parentElement.hidden = !name.textContent.toLowerCase().includes(search.value.toLowerCase());
  }
}

form.addEventListener("input", ({ target }) => {
  if (target.matches("[data-find]")) narrow(target);
  else if (target.name !== "name") recountSoon();
});

// After Back or a reload, the browser fills the form in again, with no input event.
const catchUpSoon = afterPause(() => {
  form.querySelectorAll("[data-find]").forEach(narrow);
  recount();
}, 0);
addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0].type !== "navigate") catchUpSoon();
});

// Enter in a search box must not create the sample.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-find]")) event.preventDefault();
});
