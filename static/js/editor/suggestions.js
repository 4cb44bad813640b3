// "Suggest splits": the best single moves for the open KC. They go when the draft or the open KC changes.
import { byId, element, isolated } from "../dom.js";
import { showError } from "./errors.js";
import { counted } from "./numbers.js";
import { session } from "./session.js";
import { changeBadge } from "./summary.js";

const [opener, panel, list, note] = ["suggest", "suggestions", "suggestion-list", "suggestions-note"].map(byId);
const subject = () => JSON.stringify([session.query.kc, session.history.edits]);
let asked = null;

function item({ edit, factor, aic_change: aic, bic_change: bic }) {
  const apply = element("button", { className: "button", ariaLabel: `Apply ${edit.name}` }, "Apply");
  apply.addEventListener("click", async () => {
    list.inert = true;
    try {
      await session.apply(edit, edit.name);
      byId("draft-figures").focus();
    } catch (error) {
      showError(note, error);
    }
    list.inert = false;
  });
  const words = element("span", {}, `${counted(edit.steps.length, "step")} by `, isolated(factor));
  return element("li", { className: "row" }, words, changeBadge({ aic }, "aic", "AIC "), changeBadge({ bic }, "bic", "BIC "), apply);
}

opener.addEventListener("click", async () => {
  const question = (asked = subject());
  [panel.hidden, opener.disabled, note.textContent] = [false, true, "Fitting splits…"];
  list.replaceChildren();
  const answer = await session.suggest().catch((error) => error);
  if (asked !== question) return;
  opener.disabled = false;
  if (answer instanceof Error) {
    showError(note, answer);
    return;
  }
  list.replaceChildren(...answer.map(item));
  note.textContent = answer.length
    ? "The best splits by another model's KC, a custom field or the steps' text. Lower is better. These rows chose them, so the gains are optimistic: a model saved with one is marked as found by search, and is not ranked. The Search tab tests its splits on unseen steps."
    : "No other model's KC, no custom field and no word tells this KC's steps apart.";
});

session.addEventListener("change", () => {
  if (asked === subject()) return;
  [asked, panel.hidden, opener.disabled] = [null, true, session.query.kc === null];
});
