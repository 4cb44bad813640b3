// The curves of the open KC and of the changed ones, in the parent and in the draft.
import { drawCurve } from "../curve-chart.js";
import { byId, element, isolated } from "../dom.js";
import { counted } from "./numbers.js";
import { session } from "./session.js";

const drawn = new Map();

function drawSide(container, heading, curves) {
  const content = JSON.stringify([heading, curves]);
  if (drawn.get(container) === content) return; // Sorting and paging leave the curves alone.
  drawn.set(container, content);
  container.hidden = !curves.length;
  container.replaceChildren(...(heading ? [element("h3", {}, heading)] : []));
  for (const curve of curves) {
    const chart = element("div");
    container.append(element("div", { className: "card stack tight" }, element("h4", {}, isolated(curve.kc)), chart));
    drawCurve(chart, curve, { compact: true, subtitle: heading });
  }
}

session.addEventListener("answer", () => {
  const { curves, last_edit: edited, changed_kcs: changed, max_opportunity: last } = session.answer;
  const all = [...curves.before, ...curves.after];
  const notes = [
    all.length ? "Solid lines are the observed error rate, dashed lines the predicted one, and bars the students left." : "Open a KC to see its curve.",
    all.some((curve) => curve.points.at(-1).opportunity === last) && `Curves stop at opportunity ${last}.`,
    changed > new Set(all.map((curve) => curve.kc)).size && `${counted(changed, "KC")} changed. Open one to see its curve.`,
  ];
  byId("curves-note").textContent = notes.filter(Boolean).join(" ");
  drawSide(byId("curves-before"), edited ? "Before" : "", curves.before);
  drawSide(byId("curves-after"), "After", edited ? curves.after : []);
});
