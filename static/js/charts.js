// Vega-Lite charts with tooltips, a table view and downloads. The page includes chart_scripts.html.
import { expressionInterpreter } from "../vendor/vega-interpreter/vega-interpreter-2.3.2.js";
import { button, csvOf, describe, hideTooltip, showTooltip, tableOf } from "./chart-data.js";
import { chartTheme, darkScheme, vegaConfig } from "./chart-theme.js";
import { element } from "./dom.js";

const PAPER_WIDTH = 640;
const PNG_SCALE = 3;
const ROW = "_row";
const charts = new Map();

/**
 * Draws a chart in `container`, in place of any that is there. Resolves once it is drawn.
 *
 * - `title` names it for screen readers and in downloads, as does an optional `subtitle`.
 * - `rows` are its data. Users' text belongs here and in `title`, never in the spec's expressions or field names.
 * - `spec` is a Vega-Lite spec with no data or width, or a function from `{theme, compact, paper, width}` to one.
 * - `columns` are `{field, title, format}`, for the table, the CSV file and tooltips. A format is d3's, or a function.
 *   A mark with its own `tooltip` encoding shows that.
 * - `onPick(row)` is called when a mark or a table row is chosen.
 * - `compact` makes it small. Its downloads have the full size.
 */
export function drawChart(container, options) {
  const tableWasOpen = Boolean(charts.get(container)?.table);
  removeChart(container);
  for (const [other, chart] of charts) if (chart.view && !other.isConnected) removeChart(other);
  const columns = options.columns ?? Object.keys(options.rows[0] ?? {}).map((field) => ({ field }));
  const chart = new Chart({ ...options, columns });
  charts.set(container, chart);
  container.replaceChildren(chart.figure);
  if (tableWasOpen) chart.toggleTable();
  return chart.draw();
}

export function removeChart(container) {
  charts.get(container)?.remove();
  charts.delete(container);
}

darkScheme.addEventListener("change", () => charts.forEach((chart) => chart.draw()));

class Chart {
  constructor(options) {
    this.options = options;
    this.plot = element("div", { className: "chart-plot", onpointerleave: hideTooltip });
    this.tableButton = Object.assign(button("Table", () => this.toggleTable()), { ariaPressed: "false" });
    const downloads = ["svg", "png", "csv"].map((kind) =>
      Object.assign(button(kind.toUpperCase(), () => this.download(kind)), { title: `Download as ${kind.toUpperCase()}` }),
    );
    const tools = element("div", { className: "chart-tools" }, this.tableButton, ...downloads);
    const className = options.compact ? "chart compact" : "chart";
    this.figure = element("figure", { className, ariaLabel: options.title }, this.plot, tools);
    this.resizing = new ResizeObserver(() => {
      if (this.figure.clientWidth !== this.width) requestAnimationFrame(() => this.draw());
    });
    this.resizing.observe(this.figure);
  }

  async draw() {
    this.width = this.figure.clientWidth;
    if (!this.width) return; // hidden or removed: it is drawn when it gets a size
    const { onPick, columns, title, compact = false } = this.options;
    this.view?.finalize();
    this.view = this.makeView({ theme: chartTheme(), compact, paper: false, width: this.width });
    this.view.tooltip(() => {}).initialize(this.plot);
    this.plot.ariaLabel = title;
    this.view.addEventListener("pointermove", (event, item) => {
      const row = this.rowOf(item);
      this.plot.style.cursor = row && onPick ? "pointer" : "";
      if (item?.tooltip) showTooltip(event, vega.isObject(item.tooltip) ? Object.entries(item.tooltip) : [["", item.tooltip]]);
      else if (row) showTooltip(event, describe(row, columns));
      else hideTooltip();
    });
    this.view.addEventListener("click", (event, item) => this.rowOf(item) && onPick?.(this.rowOf(item)));
    await this.view.runAsync();
  }

  rowOf(item) {
    // Anywhere on a line or an area, Vega reports its first row.
    return ["line", "area"].includes(item?.mark?.marktype) ? undefined : this.options.rows[item?.datum?.[ROW]];
  }

  makeView(setting) {
    const { spec, rows, title, subtitle } = this.options;
    const { theme, compact, paper, width } = setting;
    const own = typeof spec === "function" ? spec(setting) : spec;
    const whole = {
      width,
      height: compact ? 130 : 300,
      autosize: { type: "fit-x", contains: "padding" },
      ...own,
      ...(paper && { title: { text: title, subtitle, limit: width - 32 }, background: "white", padding: 16 }),
      data: { name: "rows" },
    };
    const compiled = vegaLite.compile(whole, { config: vegaConfig(theme, compact) }).spec;
    // The interpreter stands in for generated code, which the security policy forbids.
    const view = new vega.View(vega.parse(compiled, null, { ast: true }), { expr: expressionInterpreter, renderer: paper ? "none" : "svg" });
    return view.data("rows", rows.map((row, place) => ({ ...row, [ROW]: place })));
  }

  toggleTable() {
    this.table?.remove();
    this.table = this.table ? null : this.figure.appendChild(tableOf(this.options));
    this.tableButton.ariaPressed = String(Boolean(this.table));
  }

  async download(kind) {
    const href = URL.createObjectURL(kind === "csv" ? new Blob([csvOf(this.options)], { type: "text/csv" }) : await this.picture(kind));
    const name = this.options.title.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "").slice(0, 80) || "chart";
    element("a", { href, download: `${name}.${kind}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async picture(kind) {
    const theme = { ...chartTheme("light"), font: "Helvetica, Arial, sans-serif" };
    const view = this.makeView({ theme, compact: false, paper: true, width: PAPER_WIDTH });
    try {
      if (kind === "svg") return new Blob([await view.toSVG()], { type: "image/svg+xml" });
      const canvas = await view.toCanvas(PNG_SCALE);
      return await new Promise((resolve) => canvas.toBlob(resolve));
    } finally {
      view.finalize();
    }
  }

  remove() {
    this.resizing.disconnect();
    this.view?.finalize();
    this.figure.remove();
    hideTooltip();
  }
}
