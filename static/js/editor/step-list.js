// The table of steps, with its filters and its selection.
import { byId, element, isolated, onTyping } from "../dom.js";
import { counted, number, percent, signed } from "./numbers.js";
import { numberCell, pagedTable, tickCell } from "./paged-table.js";
import { session } from "./session.js";

const FULL_BAR = 0.5;
const selected = session.selectedSteps;
const [search, withoutKc, selectAll] = ["step-search", "without-kc", "select-all"].map(byId);
const fields = [...document.querySelectorAll("select[data-field]")];
let anchor = null;

function svg(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function residualBar(residual) {
  const width = Math.min(Math.abs(residual) / FULL_BAR, 1);
  const bar = svg("svg", { class: "residual-bar", viewBox: "-1 0 2 1", preserveAspectRatio: "none", "aria-hidden": true });
  bar.append(svg("rect", residual > 0 ? { class: "harder", width, height: 1 } : { x: -width, width, height: 1 }));
  return bar;
}

function makeRow(step) {
  const values = Object.entries(step.values).map(([field, value]) => `${field}: ${value}`);
  const saysMore = session.answer.kc === null || step.kcs.length > 1;
  const row = element(
    "tr",
    { title: [step.hierarchy, ...values].join("\n").trim() },
    tickCell(`Select ${step.problem}: ${step.name}`),
    element(
      "th",
      { scope: "row" },
      isolated(step.name),
      element("small", { className: "narrow-only" }, isolated(step.problem)),
      step.text && element("small", { className: "step-text", dir: "auto", title: step.text }, step.text),
      saysMore && element("small", {}, isolated(step.kcs.join(" + ") || "No KC")),
    ),
    element("td", { className: "wide-only" }, isolated(step.problem)),
    numberCell(number(step.observations)),
    numberCell(percent(step.error_rate)),
    element("td", { className: "number wide-only" }, percent(step.predicted)),
    step.residual === null ? numberCell("–") : numberCell(signed(100 * step.residual, 1), residualBar(step.residual)),
  );
  row.dataset.key = step.position;
  return row;
}

const { body, requery } = pagedTable("steps", makeRow, "No step matches.");

const chosenFields = () => fields.filter((field) => field.selectedIndex > 0);

function filter() {
  if (withoutKc.checked) session.query.kc = null;
  const values = Object.fromEntries(chosenFields().map((field) => [field.dataset.field, field.value]));
  requery({ search: search.value, values, without_kc: withoutKc.checked });
}

export function resetFilters({ onlyWithoutKc = false } = {}) {
  for (const field of fields) field.selectedIndex = 0;
  [search.value, withoutKc.checked] = ["", onlyWithoutKc];
  filter();
}

function markFilters() {
  const chosen = chosenFields();
  for (const field of fields) field.classList.toggle("in-use", chosen.includes(field));
  search.classList.toggle("in-use", search.value !== "");
  byId("clear-filters").hidden = !(chosen.length || search.value || withoutKc.checked);
  if (!fields.length) return;
  // It stays in sight while the menus are folded away.
  const inUse = chosen.map((field) => `${field.labels[0].textContent}: ${field.selectedOptions[0].text}`);
  Object.assign(byId("fields-in-use"), { textContent: inUse.join(", "), hidden: !chosen.length });
}

function select(positions, on) {
  for (const position of positions) selected[on ? "add" : "delete"](position);
  session.notify();
}

onTyping(search, filter);
for (const control of [...fields, withoutKc]) control.addEventListener("change", filter);
byId("clear-filters").addEventListener("click", () => {
  resetFilters();
  search.focus();
});
byId("all-steps").addEventListener("click", () => session.open(null));
byId("clear-selection").addEventListener("click", () => select([...selected], false));

body.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault()); // or text is selected
body.addEventListener("click", ({ target, shiftKey }) => {
  const row = target.closest("[data-key]");
  if (!row) return;
  const shown = session.answer.steps.results.map((step) => step.position);
  const position = Number(row.dataset.key);
  const ends = [position, shiftKey && shown.includes(anchor) ? anchor : position].map((end) => shown.indexOf(end));
  anchor = position;
  select(shown.slice(Math.min(...ends), Math.max(...ends) + 1), !selected.has(position));
});

selectAll.addEventListener("change", async () => {
  const on = selectAll.checked;
  if (search.value !== (session.query.steps.search ?? "")) filter(); // typed a moment ago
  const view = () => JSON.stringify([session.query.kc, search.value, session.query.steps.values, session.history.applied]);
  const asked = view();
  try {
    const { steps } = await session.ask({ steps: { ...session.query.steps, positions: true } });
    select(asked === view() ? steps.positions : [], on);
  } catch (error) {
    session.error = error;
    session.notify();
  }
});

session.addEventListener("answer", () => {
  const { kc } = session.answer;
  byId("steps-heading").replaceChildren(...(kc === null ? ["All steps"] : ["Steps of ", isolated(kc)]));
  byId("all-steps").hidden = kc === null;
  withoutKc.checked = Boolean(session.query.steps.without_kc);
});

session.addEventListener("change", () => {
  markFilters();
  const rows = [...body.querySelectorAll("[data-key]")];
  for (const row of rows) row.querySelector("input").checked = selected.has(Number(row.dataset.key));
  const shown = body.querySelectorAll(":checked").length;
  selectAll.checked = shown > 0 && shown === rows.length && selected.size >= session.answer.steps.count;
  selectAll.indeterminate = shown > 0 && !selectAll.checked;
  const elsewhere = selected.size > shown ? `, ${number(selected.size - shown)} of them not shown` : "";
  byId("selection").textContent = selected.size ? `${counted(selected.size, "step")} selected${elsewhere}` : "";
  byId("clear-selection").hidden = !selected.size;
});
