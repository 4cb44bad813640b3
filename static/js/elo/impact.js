// The heat map of correlations between difficulties, and the scatter plot of the chosen cell.
import { drawChart, removeChart } from "../charts.js";
import { afterPause, byId } from "../dom.js";

const MOVES = { ArrowLeft: ["x", -1], ArrowRight: ["x", 1], ArrowUp: ["y", -1], ArrowDown: ["y", 1] };
const LABELS_WIDTH = 215;

export function showImpact(section, { variants, spearman }) {
  const form = section.querySelector("form");
  const { x, y, family } = form.elements;
  const [map, plot, status] = ["heat-map", "item-plot", "item-status"].map(byId);
  const names = variants.map((variant) => variant.label);
  let request;

  function drawMap() {
    const rows = spearman.flatMap((line, down) => line.map((rho, across) => ({ a: names[across], b: names[down], rho, chosen: across === x.selectedIndex && down === y.selectedIndex })));
    drawChart(map, {
      title: "Spearman correlation of item difficulties",
      rows,
      columns: [{ field: "a", title: "Across" }, { field: "b", title: "Up" }, { field: "rho", title: "Spearman", format: ".3f" }],
      spec: (setting) => heatMap(names, setting),
      onPick({ a, b }) {
        [x.selectedIndex, y.selectedIndex] = [names.indexOf(a), names.indexOf(b)];
        drawMap();
        drawItems();
        map.focus({ preventScroll: true });
        plot.scrollIntoView({ block: "nearest" });
      },
    });
  }

  async function drawItems() {
    request?.abort();
    const { signal } = (request = new AbortController());
    try {
      const response = await fetch(`${form.action}?${new URLSearchParams(new FormData(form))}`, { signal });
      const found = await response.json();
      const [across, up] = [names[x.selectedIndex], names[y.selectedIndex]];
      const rho = spearman[y.selectedIndex][x.selectedIndex];
      const correlation = rho === null ? "No correlation can be computed" : `Spearman ${rho.toFixed(3)}`;
      status.textContent = `${correlation} between “${across}” and “${up}”. ${found.note}`;
      drawChart(plot, itemChart(found.items, across, up, correlation));
    } catch {
      if (signal.aborted) return;
      removeChart(plot);
      status.textContent = "The items could not be loaded. Reload the page to try again.";
    }
  }

  const drawItemsSoon = afterPause(drawItems);

  map.addEventListener("keydown", (event) => {
    if (event.target !== map || !MOVES[event.key] || event.altKey) return;
    event.preventDefault();
    const [name, step] = MOVES[event.key];
    const select = form.elements[name];
    select.selectedIndex = Math.min(Math.max(select.selectedIndex + step, 0), names.length - 1);
    drawMap();
    drawItemsSoon();
  });
  x.onchange = y.onchange = () => (drawMap(), drawItems());
  family.oninput = drawItemsSoon;
  form.onsubmit = (event) => event.preventDefault();
  drawMap();
  drawItems();
}

function heatMap(names, { theme, width }) {
  // A phone has no room for the names. The menus and the tooltip give them.
  const labels = width > 440;
  const side = Math.min(width - (labels ? LABELS_WIDTH : 20), 130 * names.length);
  const position = (field) => ({ field, type: "nominal", title: null, scale: { domain: names }, axis: labels ? { labelFontSize: names.length > 16 ? 10 : 12, labelLimit: LABELS_WIDTH, ticks: false, domain: false, labelPadding: 4 } : null });
  const chosen = [{ filter: { field: "chosen", equal: true } }];
  return {
    width: side,
    height: side,
    autosize: "pad",
    padding: { left: 10, right: 5, top: 5, bottom: 5 },
    encoding: { x: position("a"), y: position("b") },
    layer: [
      { mark: "rect", encoding: { color: { field: "rho", type: "quantitative", title: "Spearman", scale: { domainMax: 1 }, legend: { gradientLength: 200, tickCount: 4 } } } },
      { transform: chosen, mark: { type: "rect", filled: false, stroke: theme.surface, strokeWidth: 5 } },
      { transform: chosen, mark: { type: "rect", filled: false, stroke: theme.ink, strokeWidth: 2 } },
    ],
  };
}

function itemChart(rows, across, up, subtitle) {
  const position = (field, variant) => ({ field, type: "quantitative", title: ["Difficulty", variant], scale: { zero: false, padding: 10 }, axis: { tickCount: 6, labelFlush: false, labelOverlap: true, labelSeparation: 8 } });
  const only = (equal) => [{ filter: { field: "highlighted", equal } }];
  const family = rows.filter((row) => row.highlighted).length;
  const size = rows.length > 300 ? 22 : 55;
  const names = { transform: only(true), mark: { type: "text", dy: -10, fontSize: 11, limit: 140 }, encoding: { text: { field: "name" } } };
  return {
    title: "Item difficulties",
    subtitle,
    rows,
    columns: [
      { field: "name", title: "Item" },
      { field: "kcs", title: "KCs" },
      { field: "answers", title: "Answers", format: "," },
      { field: "x", title: across, format: ".3f" },
      { field: "y", title: up, format: ".3f" },
      ...(family ? [{ field: "highlighted", title: "Highlighted", format: (is) => (is ? "Yes" : "No") }] : []),
    ],
    spec: ({ theme, width }) => ({
      height: Math.min(width - 30, 400),
      encoding: { x: position("x", across), y: position("y", up) },
      layer: [
        { transform: only(false), mark: { type: "circle", size, opacity: 0.55, color: family ? theme.strong : theme.palette[0] } },
        { transform: only(true), mark: { type: "point", shape: "diamond", filled: true, size: size * 2, opacity: 0.9, color: theme.palette[1] } },
        ...(family <= 8 ? [names] : []),
      ],
    }),
  };
}
