// Moves each role's badge to its column as it is chosen. Without this, "Update the preview" does.
import { element } from "./dom.js";

const form = document.getElementById("mapping");

function showRoles() {
  const chosen = [...form.querySelectorAll("select[data-role], input[data-role]:checked")];
  for (const column of document.querySelectorAll("#preview th")) {
    const badges = chosen
      .filter(({ value }) => value && value === column.dataset.heading)
      .map((field) => element("span", { className: "badge accent", textContent: field.dataset.role }));
    column.querySelector(".roles").replaceChildren(...badges);
  }
}

form?.addEventListener("change", ({ target }) => {
  // Another sheet has other columns, which only the server knows.
  if (target.name === "sheet") form.requestSubmit(form.elements.refresh);
  else showRoles();
});
