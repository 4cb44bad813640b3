// The steps that have no KC, and the KCs that similar steps suggest for them.
import { byId, element, isolated } from "../dom.js";
import { showError } from "./errors.js";
import { counted, number } from "./numbers.js";
import { PAGE_SIZE, session } from "./session.js";
import { resetFilters } from "./step-list.js";

const MOST_AT_ONCE = 5000;
const SURE_AGREEMENT = 0.8;
const [panel, heading, note, list] = ["new-steps", "new-steps-heading", "new-steps-note", "kc-suggestions"].map(byId);
const [opener, acceptAll, more] = ["suggest-kcs", "accept-all", "more-kc-suggestions"].map(byId);
let found = null; // The suggestions, the edits that they were made for, and whether steps were left unread.
let shown = PAGE_SIZE;
let drawn;

// The suggestions that are not yet accepted, or null if another kind of edit has made them stale.
function pending() {
  const { edits } = session.history;
  if (!found || JSON.stringify(edits.slice(0, found.edits.length)) !== JSON.stringify(found.edits)) return null;
  const later = edits.slice(found.edits.length);
  if (later.some((edit) => edit.op !== "assign")) return null;
  const accepted = new Set(later.flatMap((edit) => Object.values(edit.steps_by_kc).flat()));
  return found.suggestions.filter((each) => !accepted.has(each.position));
}

async function accept(suggestions) {
  const stepsByKc = new Map();
  for (const { position, kcs } of suggestions) {
    for (const kc of kcs) (stepsByKc.get(kc) ?? stepsByKc.set(kc, []).get(kc)).push(position);
  }
  const place = Math.max(0, pending().indexOf(suggestions[0]));
  panel.inert = true;
  const error = await session.apply({ op: "assign", steps_by_kc: Object.fromEntries(stepsByKc) }).catch((refusal) => refusal);
  panel.inert = false;
  if (error) showError(note, error);
  const buttons = list.querySelectorAll("button");
  (buttons[Math.min(place, buttons.length - 1)] ?? (panel.hidden ? byId("draft-figures") : heading)).focus();
}

const stepName = (step) => [...new Set([step.problem, step.name])].filter(Boolean).join(" / ");
const stepText = (step) => step.text && element("small", { className: "step-text", dir: "auto", title: step.text }, step.text);
const kcNames = (step) => element("strong", {}, isolated(step.kcs.join(" + ")));

function item(suggestion) {
  const { agreement, similarity, similar } = suggestion;
  const button = element("button", { className: "button", ariaLabel: `Accept for ${stepName(suggestion)}` }, "Accept");
  button.addEventListener("click", () => accept([suggestion]));
  const tone = agreement >= SURE_AGREEMENT ? "accent" : "warning";
  const voter = (step) =>
    element("li", {}, kcNames(step), ` (${number(step.similarity, 2)}) `, isolated(stepName(step)), stepText(step));
  const evidence = element(
    "details",
    {},
    element("summary", {}, `Similarity ${number(similarity, 2)}, from ${counted(similar.length, "step")}`),
    element("ul", {}, ...similar.map(voter)),
  );
  const badge = element("span", { className: `badge ${tone}` }, `${number(100 * agreement)}% agreement`);
  return element(
    "li",
    {},
    element("div", {}, isolated(stepName(suggestion)), stepText(suggestion)),
    element("div", {}, kcNames(suggestion), " ", badge, evidence),
    button,
  );
}

function explain(suggestions, withoutKc) {
  if (!suggestions) return "Their rows are left out of the fit. Similar steps can suggest KCs for them.";
  const rest = withoutKc - suggestions.length;
  const notes = [suggestions.length && "Each gets the KCs of the steps that read most like it, surest first. No outcome plays a part."];
  if (rest > 0 && found.unread) notes.push("Accept these to get suggestions for the rest.");
  else if (rest > 0) notes.push(`${counted(rest, "step")} ${rest === 1 ? "is" : "are"} like none that has a KC, so choose by hand.`);
  return notes.filter(Boolean).join(" ");
}

function draw() {
  const count = session.answer.steps_without_kc;
  let suggestions = pending();
  if (suggestions?.length === 0 && found.unread) suggestions = null;
  panel.hidden = count === 0;
  heading.textContent = `${counted(count, "step")} ${count === 1 ? "has" : "have"} no KC`;
  note.textContent = explain(suggestions, count);
  opener.hidden = suggestions !== null;
  suggestions ??= [];
  [acceptAll.hidden, acceptAll.textContent] = [!suggestions.length, `Accept all ${number(suggestions.length)}`];
  more.hidden = suggestions.length <= shown;
  // Kept rows stay as they are, with their evidence open or shut.
  const rows = suggestions.slice(0, shown).map((each) => (each.row ??= item(each)));
  if (rows.length !== drawn?.length || rows.some((row, place) => row !== drawn[place])) list.replaceChildren(...rows);
  drawn = rows;
}

async function suggest() {
  const { edits } = session.history;
  const suggestions = [];
  let offset = 0;
  while (offset !== null && suggestions.length < MOST_AT_ONCE) {
    note.textContent = `Looking for similar steps…${offset ? ` ${number(offset)} done.` : ""}`;
    const answer = await session.suggestKcs(edits, offset);
    suggestions.push(...answer.results);
    offset = answer.next_offset;
  }
  suggestions.sort((one, other) => other.agreement * other.similarity - one.agreement * one.similarity);
  [found, shown] = [{ edits, suggestions, unread: offset !== null }, PAGE_SIZE];
  draw();
  heading.focus();
}

opener.addEventListener("click", async () => {
  opener.disabled = true;
  await suggest().catch((error) => showError(note, error));
  opener.disabled = false;
});
acceptAll.addEventListener("click", () => pending()?.length && accept(pending()));
more.addEventListener("click", () => {
  shown += PAGE_SIZE;
  draw();
});
byId("list-new-steps").addEventListener("click", () => {
  resetFilters({ onlyWithoutKc: true });
  byId("steps-heading").scrollIntoView();
  byId("select-all").focus({ preventScroll: true });
});
session.addEventListener("answer", draw);
