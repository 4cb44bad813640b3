// A search's chart of the score by move, and each move's curves, fetched when it is opened.
import { drawChart } from "./charts.js";
import { drawCurve } from "./curve-chart.js";
import { byId, element, isolated, whenPresent } from "./dom.js";

function drawScores({ label, rows }) {
  const encoding = {
    x: { field: "move", type: "quantitative", title: "Move", scale: { nice: false }, axis: { format: "d", tickMinStep: 1, grid: false } },
    y: { field: "score", type: "quantitative", title: label, scale: { zero: false } },
  };
  drawChart(byId("score-chart"), {
    title: `${label} by move`,
    rows,
    columns: [
      { field: "move", title: "Move" },
      { field: "sentence", title: "What changed" },
      { field: "score", title: label, format: ",.2f" },
      { field: "gain", title: "Gain", format: ",.2f" },
    ],
    spec: ({ theme }) => {
      const color = theme.palette[0];
      return { height: 220, encoding, layer: [{ mark: { type: "line", color } }, { mark: { type: "point", filled: true, size: 60, opacity: 1, color } }] };
    },
    onPick({ move }) {
      const details = byId(`move-${move}`);
      if (!details) return;
      details.open = true;
      details.scrollIntoView({ block: "center" });
    },
  });
}

function side(heading, curves) {
  const column = element("div", { className: "stack tight" }, element("h3", {}, heading));
  for (const curve of curves) {
    const chart = element("div");
    column.append(element("h4", {}, isolated(curve.kc)), chart);
    drawCurve(chart, curve, { compact: true, subtitle: heading });
  }
  return column;
}

async function showCurves(details) {
  const place = details.lastElementChild;
  if (!details.open || place.querySelector(".chart, .working")) return;
  place.replaceChildren(element("p", { className: "working small" }, "Fitting"));
  const response = await fetch(details.dataset.url).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) place.replaceChildren(side("Before", answer.before), side("After", answer.after));
  else place.replaceChildren(element("p", { className: "notice error", role: "alert" }, answer?.detail ?? "The curves did not load. Close this move and open it again."));
}

whenPresent("score-data", (source) => {
  drawScores(JSON.parse(source.textContent));
  for (const details of document.querySelectorAll(".moves details")) {
    details.addEventListener("toggle", () => showCurves(details));
    showCurves(details);
  }
});
