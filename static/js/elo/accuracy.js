import { drawChart } from "../charts.js";
import { aspectColumns, holding, intervalColumns, seriesOf, TITLES } from "./variants.js";

const HELD = { domain: ["time", "skips"], time: ["skips"], skips: ["time"] };

export function drawAccuracy(section, { rows: all, labels, metrics, basic }) {
  const form = section.querySelector("form");
  const metric = form.elements.metric.value;
  const warning = section.querySelector("#not-comparable");
  if (warning) warning.hidden = metric === "auc";
  for (const container of section.querySelectorAll("[data-aspect]")) {
    const { aspect } = container.dataset;
    // A downloaded chart leaves the page's warning behind.
    const caveat = aspect === "time" && metric !== "auc" ? ". Not comparable across time models, which predict different things" : "";
    const { rows, subtitle } = holding(all, form, HELD[aspect]);
    drawChart(container, {
      title: `${metrics[metric]} by ${TITLES[aspect].toLowerCase()}`,
      subtitle: subtitle + caveat,
      rows,
      columns: [...aspectColumns, ...intervalColumns(metric, metrics[metric], rows, ".4f")],
      spec: (setting) => {
        const { domain, color, shape } = seriesOf("domain", rows, labels, setting);
        const across = (field) => ({ field, type: "quantitative", title: metrics[metric], scale: { zero: false, padding: 10 }, axis: { tickCount: 4, labelOverlap: true, labelSeparation: 6 } });
        const offset = { field: "domain", type: "nominal", scale: { domain } };
        const named = (encoding) => (aspect === "domain" ? { ...encoding, legend: null } : encoding); // The axis has the names.
        return {
          height: 260,
          encoding: {
            y: { field: aspect, type: "nominal", sort: labels[aspect], title: null, scale: { paddingInner: 0.3 }, axis: { ticks: false, labelPadding: 6 } },
            ...(aspect !== "domain" && { yOffset: offset }),
            color: named(color),
          },
          layer: [
            ...(aspect === "domain" ? [{ transform: [{ filter: { field: "domain", equal: basic } }], mark: { type: "rule", strokeDash: [4, 3] }, encoding: { x: across(metric), y: null } }] : []),
            { mark: { type: "rule", strokeWidth: 2 }, encoding: { x: across(`${metric}_low`), x2: { field: `${metric}_high` } } },
            { mark: { type: "point", filled: true, size: 70, opacity: 1 }, encoding: { x: across(metric), shape: named(shape) } },
          ],
        };
      },
    });
  }
}
