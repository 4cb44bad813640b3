// The charts on a run's page of what its student model shows.
import { drawChart } from "./charts.js";
import { byId } from "./dom.js";

function spec({ kind, label_title, value_title, bars }, { theme, width }) {
  const label = { field: "label", type: "nominal", sort: null, title: label_title };
  const value = { field: "value", type: "quantitative", title: value_title, axis: { tickCount: 5 } };
  const color = theme.palette[0];
  if (kind === "histogram") {
    const x = { ...label, axis: { labelAngle: 0, labelOverlap: "greedy", labelSeparation: 8 }, scale: { paddingInner: 0.05 } };
    return { height: 200, mark: { type: "bar", color }, encoding: { x, y: value } };
  }
  const y = { ...label, title: null, axis: { labelLimit: width * 0.45 } };
  const mark = kind === "bars" ? { type: "bar", color } : { type: "point", filled: true, size: 70, opacity: 1, color };
  const interval = { mark: { type: "rule", color: theme.ink }, encoding: { y, x: { ...value, field: "low" }, x2: { field: "high" } } };
  const hasIntervals = bars.some((bar) => bar.low !== null);
  return { height: 30 * bars.length + 10, layer: [{ mark, encoding: { y, x: value } }, ...(hasIntervals ? [interval] : [])] };
}

JSON.parse(byId("exhibit-data").textContent).forEach((exhibit, place) => {
  if (!exhibit.bars.length) return;
  const format = ",.4~r";
  const interval = exhibit.bars.some((bar) => bar.low !== null) ? [{ field: "low", title: "From", format }, { field: "high", title: "To", format }] : [];
  drawChart(byId(`exhibit-${place}`), {
    title: exhibit.title,
    rows: exhibit.bars,
    columns: [{ field: "label", title: exhibit.label_title }, { field: "value", title: exhibit.value_title, format }, ...interval],
    spec: (setting) => spec(exhibit, setting),
  });
});
