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

form.addEventListener("input", ({ target }) => {
  if (target.matches("[data-find]")) {
    for (const name of target.closest("fieldset").querySelectorAll(".choices bdi")) {
      name.parentElement.hidden = !name.textContent.toLowerCase().includes(target.value.toLowerCase());
    }
  } else if (target.name !== "name") {
    recountSoon();
  }
});

// Enter in a search box must not create the sample.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("[data-find]")) event.preventDefault();
});
