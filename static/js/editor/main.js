// Starts the KC editor. Other features add an edit with `session.apply(edit)`.
import "./curves.js";
import "./dialogs.js";
import "./kc-list.js";
import "./new-steps.js";
import "./step-list.js";
import "./suggestions.js";
import "./summary.js";
import { byId } from "../dom.js";
import { session } from "./session.js";

byId("undo").addEventListener("click", () => session.move(-1));
byId("redo").addEventListener("click", () => session.move(1));
byId("retry").addEventListener("click", () => session.refresh());

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input[type=search]") || document.querySelector("dialog[open]");
  const key = event.key?.toLowerCase();
  if (typing || event.altKey || !(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
  event.preventDefault();
  session.move(key === "y" || event.shiftKey ? 1 : -1);
});

// Another tab has the same draft open.
addEventListener("storage", ({ key }) => {
  if (key !== session.history.key) return;
  session.history.load();
  session.draftChanged();
});

session.addEventListener("answer", () => {
  const { kc } = session.answer;
  history.replaceState(null, "", kc === null ? location.pathname : `?${new URLSearchParams({ kc })}`);
});

session.refresh();
