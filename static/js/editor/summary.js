// The draft's figures, its list of edits and its notices.
import { byId, element } from "../dom.js";
import { showError } from "./errors.js";
import { counted, number, signed } from "./numbers.js";
import { session } from "./session.js";

const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);

// Lower is better.
export function changeBadge(change, figure, label = "") {
  if (change === null) return badge(`${label}not comparable`, "warning");
  const rounded = Number(change[figure].toFixed(2));
  return badge(label + signed(rounded, 2), rounded < 0 ? "accent" : rounded > 0 ? "error" : "");
}

const tile = (id, label, ...content) =>
  element("div", { id: `draft-${id}` }, element("dt", {}, label), element("dd", {}, ...content));

let shownFigures;

session.addEventListener("answer", () => {
  const { figures, parent_figures: parent, change, last_edit: edited } = session.answer;
  const current = JSON.stringify([figures, Boolean(edited)]);
  if (current === shownFigures) return; // A screen reader would read them out again.
  shownFigures = current;
  const criterion = (figure) =>
    tile(figure, figure.toUpperCase(), number(figures[figure], 2), edited && changeBadge(change, figure));
  const count = (figure, label) => {
    const gained = figures[figure] - parent[figure];
    return tile(figure, label, number(figures[figure]), gained && badge(signed(gained, 0)));
  };
  byId("draft-figures").replaceChildren(criterion("aic"), criterion("bic"), count("kcs", "KCs"), count("observations", "Observations"));
  byId("not-converged").hidden = figures.converged;
  byId("not-comparable").hidden = change !== null;
  byId("not-comparable").textContent =
    `The draft covers other rows than its parent (${counted(figures.observations, "observation")} against ` +
    `${number(parent.observations)}), so their AIC and BIC cannot be compared. Saved, it is ranked in another group.`;
});

session.addEventListener("change", () => {
  const { entries, applied, stored } = session.history;
  const item = ({ description, change }, place) =>
    element("li", { className: place < applied ? "" : "undone" }, `${description} `, place < applied ? changeBadge(change, "aic", "AIC ") : badge("undone"));
  byId("edits").replaceChildren(...entries.map(item));
  byId("no-edits").hidden = entries.length > 0;
  byId("undo").disabled = applied === 0;
  byId("redo").disabled = applied === entries.length;
  byId("not-stored").hidden = stored;
  byId("editor").ariaBusy = session.busy;
  byId("editor-error").hidden = !session.error;
  if (session.error) showError(byId("editor-error").firstElementChild, session.error);
  if (session.error && !session.busy) {
    byId("draft-figures").replaceChildren(); // They may be an earlier draft's.
    shownFigures = null;
  }
});
