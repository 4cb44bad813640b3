// The list of KCs: a name opens one, and ticks gather some for a merge.
import { byId, element, isolated, onTyping } from "../dom.js";
import { number } from "./numbers.js";
import { numberCell, pagedTable, tickCell } from "./paged-table.js";
import { session } from "./session.js";

function makeRow(kc) {
  const row = element(
    "tr",
    {},
    tickCell(`Tick ${kc.name}`),
    element("th", { scope: "row" }, element("button", {}, isolated(kc.name))),
    numberCell(number(kc.steps)),
    numberCell(number(kc.observations)),
    numberCell(number(kc.misfit && 100 * kc.misfit, 1)),
  );
  row.dataset.key = kc.name;
  return row;
}

const { body, requery } = pagedTable("kcs", makeRow, "No KC matches.");
onTyping(byId("kc-search"), () => requery({ search: byId("kc-search").value }));

body.addEventListener("click", ({ target }) => {
  const name = target.closest("[data-key]")?.dataset.key;
  if (name === undefined) return;
  if (!target.closest(".tick")) return session.open(name);
  if (!session.tickedKcs.delete(name)) session.tickedKcs.add(name);
  session.notify();
});

session.addEventListener("change", () => {
  for (const row of body.querySelectorAll("[data-key]")) {
    row.querySelector("input").checked = session.tickedKcs.has(row.dataset.key);
    row.querySelector("button").ariaCurrent = row.dataset.key === session.query.kc;
  }
});
