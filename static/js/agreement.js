import { drawChart } from "./charts.js";

const container = document.getElementById("scatter-plot");
if (container) {
  const { x, y, points } = JSON.parse(document.getElementById("scatter-data").textContent);
  const position = (field, axis) => ({ field, type: "quantitative", title: axis.label, scale: { zero: false, padding: 12 }, axis: { tickCount: 5 } });
  const column = (field, axis) => ({ field, title: axis.label, format: `,.${axis.decimals}f` });
  drawChart(container, {
    title: `${y.label} against ${x.label}`,
    subtitle: document.getElementById("group").selectedOptions[0].text,
    rows: points,
    columns: [{ field: "name", title: "Model" }, column("x", x), column("y", y)],
    spec: {
      mark: { type: "point", filled: true, size: 70, opacity: 0.75 },
      encoding: { x: position("x", x), y: position("y", y) },
    },
  });
}
