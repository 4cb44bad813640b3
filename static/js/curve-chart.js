// One learning curve, as the API gives it.
import { drawChart } from "./charts.js";

const MEASURES = {
  error_rate: "Error rate",
  assistance: "Assistance score",
  duration: "Step duration (s)",
  correct_duration: "Correct step duration (s)",
  error_duration: "Error step duration (s)",
};
const OBSERVED = "Observed";
// The page says whose predictions they are, unless they are AFM's.
const PREDICTED = `Predicted by ${document.querySelector("#student-model-switch [aria-current]")?.textContent ?? "AFM"}`;
const DASH = [5, 3];
// One fewer than the palette has colours, so that a colour comes round again with another shape.
const SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"];
const STUDENTS_SHARE = 0.2; // of the height, for the bars under the curve

const seriesName = (group) => group || "(blank)";

/**
 * Takes `title`, `subtitle`, `compact`, `onPick(point)`, and `picked`, an opportunity to mark.
 * `groupNames` keeps each group's colour the same across several split curves.
 */
export function drawCurve(container, curve, { title, picked, groupNames, ...options } = {}) {
  const isRate = (curve.measure ?? "error_rate") === "error_rate";
  const isSplit = Boolean(curve.groups?.length);
  const rows = isSplit ? curve.groups.flatMap(({ name, points }) => points.map((point) => ({ ...point, group: name, series: seriesName(name) }))) : curve.points;
  const label = MEASURES[curve.measure ?? "error_rate"];
  const format = isRate ? ".1%" : ",.2f";
  const columns = [
    { field: "opportunity", title: "Opportunity" },
    isSplit && { field: "series", title: "Group" },
    { field: "mean", title: label, format },
    { field: "low", title: "95% from", format },
    { field: "high", title: "95% to", format },
    isRate && { field: "predicted", title: "Predicted", format },
    { field: "students", title: "Students" },
    { field: "measured", title: "Observations" },
  ].filter(Boolean);
  const series = (groupNames ?? curve.groups?.map(({ name }) => name) ?? []).map(seriesName);
  const spec = (setting) => curveSpec(curve, { label, isRate, isSplit, series, picked }, setting);
  return drawChart(container, { title: title ?? curve.kc ?? "All KCs", rows, columns, spec, ...options });
}

function curveSpec({ points }, { label, isRate, isSplit, series, picked }, { theme, compact, paper, width }) {
  const height = compact ? 130 : 300;
  const floor = height * (1 - STUDENTS_SHARE);
  const last = points.at(-1)?.opportunity ?? 1;
  const most = points.reduce((high, point) => Math.max(high, point.students), 1);
  const crowded = width / last < 7;
  const tickCount = Math.max(1, Math.min(last - 1, Math.floor(width / 60)));
  const x = {
    field: "opportunity",
    type: "quantitative",
    scale: { domain: [0.5, last + 0.5], nice: false, zero: false },
    axis: { title: compact ? null : "Opportunity", format: "d", grid: false, ...(last === 1 ? { values: [1] } : { tickCount }) },
  };
  // Small rate charts share one scale, so that a grid of them can be compared.
  const scale = { range: [floor - 10, 0], ...(isRate && compact && { domain: [0, 1] }) };
  const axis = { title: compact ? null : label, titleY: floor / 2, format: isRate ? ".0%" : ",~f", tickCount: compact ? 2 : 5, domain: false, grid: true };
  const y = (field) => ({ field, type: "quantitative", scale, axis });
  const legend = compact ? null : { title: null, columns: Math.max(1, Math.floor(width / 170)), symbolOpacity: 1 };
  const colour = (name) =>
    isSplit
      ? { field: "series", type: "nominal", scale: { domain: series }, legend }
      : { datum: name, type: "nominal", scale: { domain: isRate ? [OBSERVED, PREDICTED] : [OBSERVED] }, legend: legend && { ...legend, symbolType: "stroke", symbolStrokeWidth: 2 } };
  const dash = (name) => isSplit && isRate && { strokeDash: { datum: name, type: "nominal", scale: { domain: [OBSERVED, PREDICTED], range: [[1, 0], DASH] }, legend } };
  const observed = { x, y: y("mean"), color: colour(OBSERVED) };
  const shape = isSplit && { shape: { field: "series", type: "nominal", scale: { domain: series, range: SHAPES }, legend } };
  const students = {
    data: { values: points.map(({ opportunity, students }) => ({ from: opportunity - 0.42, to: opportunity + 0.42, opportunity, students })) },
    mark: { type: "rect", color: theme.strong, opacity: 0.7, aria: false },
    encoding: {
      x: { ...x, field: "from" },
      x2: { field: "to" },
      y: {
        field: "students",
        type: "quantitative",
        scale: { domain: [0, most], range: [height, floor], nice: false },
        axis: { orient: "right", title: compact ? null : "Students", titleY: (height + floor) / 2, values: [0, most], format: ",d", grid: false, domain: false },
      },
      y2: { datum: 0 },
      tooltip: [{ field: "opportunity", title: "Opportunity" }, { field: "students", title: "Students", format: "," }],
    },
  };
  const layer = [
    picked && !paper && { data: { values: [{ opportunity: picked }] }, mark: { type: "rule", strokeDash: [2, 2] }, encoding: { x } },
    { mark: { type: last === 1 ? "rule" : "area", opacity: last === 1 ? 0.5 : 0.14, aria: false }, encoding: { ...observed, y: { ...y("low"), stack: null }, y2: { field: "high" } } },
    { mark: { type: "line", strokeWidth: crowded ? 1 : 1.75, aria: false }, encoding: { ...observed, ...dash(OBSERVED) } },
    isRate && {
      mark: last === 1 ? { type: "point", shape: "diamond", aria: false } : { type: "line", strokeWidth: 1.75, strokeDash: DASH, aria: false },
      encoding: { x, y: y("predicted"), color: colour(PREDICTED), ...dash(PREDICTED) },
    },
    // The clear stroke makes a point easier to hit.
    { mark: { type: "point", filled: true, size: crowded ? 6 : compact ? 20 : 42, opacity: 1, stroke: "transparent", strokeWidth: Math.min(14, (0.6 * width) / last), aria: false }, encoding: { ...observed, ...shape } },
  ].filter(Boolean);
  return { height, layer: [students, { layer }], resolve: { scale: { y: "independent" } } };
}
