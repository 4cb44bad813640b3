// A chart's rows as a table, a tooltip and a CSV file. Text is only ever set as text.
import { element } from "./dom.js";

const ROWS_AT_A_TIME = 200;
const POINTER_GAP = 14;

export function button(label, onclick, className = "button quiet") {
  return element("button", { type: "button", className, onclick }, label);
}

function shown(row, { field, format }) {
  const value = row[field];
  if (value === null || value === undefined) return "–";
  if (typeof format === "function") return format(value, row);
  return typeof value === "number" ? vega.defaultLocale().format(format ?? ",.6~r")(value) : String(value);
}

export function tableOf({ title, rows, columns, onPick }) {
  const classes = columns.map(({ field }) => (rows.some((row) => typeof row[field] === "number") ? "number" : ""));
  const headings = columns.map(({ field, title }, place) => element("th", { scope: "col", className: classes[place] }, title ?? field));
  const body = element("tbody");
  const cell = (row, column, place) => {
    const text = shown(row, column);
    return element("td", { className: classes[place] }, onPick && place === 0 ? button(text, () => onPick(row), "") : text);
  };
  const addRows = () => {
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME);
    body.append(...next.map((row) => element("tr", {}, ...columns.map((column, place) => cell(row, column, place)))));
    if (body.rows.length === rows.length) more.remove();
  };
  const more = button("Show more rows", addRows, "button");
  const table = element("table", { className: "table" }, element("thead", {}, element("tr", {}, ...headings)), body);
  const frame = element("div", { className: "table-frame chart-table", tabIndex: 0, role: "region", ariaLabel: title }, table, more);
  addRows();
  return frame;
}

export function csvOf({ rows, columns }) {
  const cell = (value) => {
    if (typeof value !== "string") return value ?? "";
    // An apostrophe keeps a spreadsheet from running the text as a formula.
    return `"${value.replace(/^(?='*[=+\-@\t\r])/, "'").replaceAll('"', '""')}"`;
  };
  const lines = [columns.map(({ field, title }) => title ?? field), ...rows.map((row) => columns.map(({ field }) => row[field]))];
  return `\ufeff${lines.map((line) => `${line.map(cell).join(",")}\r\n`).join("")}`;
}

export function describe(row, columns) {
  return columns.map((column) => [column.title ?? column.field, shown(row, column)]);
}

const tooltip = element("dl", { className: "chart-tooltip", popover: "manual", role: "tooltip" });

export function showTooltip({ clientX, clientY }, pairs) {
  if (!tooltip.isConnected) document.body.append(tooltip);
  tooltip.replaceChildren(...pairs.flatMap(([name, text]) => [element("dt", {}, name), element("dd", {}, String(text))]));
  tooltip.togglePopover(true);
  const beside = (at, size, room) => `${Math.max(0, at + POINTER_GAP + size > room ? at - POINTER_GAP - size : at + POINTER_GAP)}px`;
  tooltip.style.left = beside(clientX, tooltip.offsetWidth, document.documentElement.clientWidth);
  tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
}

export function hideTooltip() {
  if (tooltip.isConnected) tooltip.togglePopover(false);
}
