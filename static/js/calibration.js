// Predicted against observed success, drawn again whenever a refresh of the page brings other runs.
import { drawChart } from "./charts.js";
import { byId } from "./dom.js";

const axis = (field, title) => ({ field, title, type: "quantitative", scale: { domain: [0, 1] }, axis: { format: ".0%", tickCount: 5 } });
const x = axis("predicted", "Predicted chance of success");
const y = axis("observed", "Share correct");
let drawn;

function spec(runs, { theme, width }) {
  const legend = { title: null, orient: "bottom", direction: "vertical", labelLimit: width - 60 };
  const color = { field: "run", type: "nominal", scale: { domain: runs }, legend: runs.length > 1 ? legend : null };
  const size = { field: "observations", type: "quantitative", scale: { range: [16, 220] }, legend: null };
  const diagonal = { x: { datum: 0 }, y: { datum: 0 }, x2: { datum: 1 }, y2: { datum: 1 } };
  return {
    height: Math.min(width - 50, 340),
    layer: [
      { transform: [{ sample: 1 }], mark: { type: "rule", strokeDash: [4, 4], color: theme.strong, aria: false }, encoding: diagonal },
      { mark: { type: "line", strokeWidth: 1.5, opacity: 0.7, aria: false }, encoding: { x, y, color } },
      { mark: { type: "circle", opacity: 0.9 }, encoding: { x, y, size, color } },
    ],
  };
}

function draw() {
  const text = byId("calibration-data")?.textContent;
  const container = byId("calibration-chart");
  if (!text || (text === drawn && container.firstChild)) return;
  drawn = text;
  const rows = JSON.parse(text);
  const runs = [...new Set(rows.map((row) => row.run))];
  drawChart(container, {
    title: "Calibration of next-answer predictions",
    rows,
    columns: [
      { field: "run", title: "Run" },
      { field: "predicted", title: "Predicted", format: ".1%" },
      { field: "observed", title: "Correct", format: ".1%" },
      { field: "observations", title: "Answers" },
      { field: "students", title: "Students" },
    ],
    spec: (setting) => spec(runs, setting),
  });
}

new MutationObserver(draw).observe(byId("live"), { childList: true, subtree: true, characterData: true });
draw();
