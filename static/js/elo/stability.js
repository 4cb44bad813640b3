import { drawChart } from "../charts.js";
import { aspectColumns, holding, intervalColumns, seriesOf, TITLES } from "./variants.js";

const HELD = { domain: ["time", "skips"], time: ["domain", "skips"] };

export function drawStability(section, { stability, labels, settled }) {
  for (const container of section.querySelectorAll("[data-aspect]")) {
    const { aspect } = container.dataset;
    const { rows, subtitle } = holding(stability, section.querySelector("form"), HELD[aspect]);
    const sizes = [...new Set(rows.map((row) => row.answers))];
    drawChart(container, {
      title: `Stability by ${TITLES[aspect].toLowerCase()}`,
      subtitle,
      rows,
      columns: [...aspectColumns, { field: "answers", title: "Answers", format: "," }, ...intervalColumns("correlation", "Correlation", rows, ".3f")],
      spec: (setting) => {
        const { color, shape } = seriesOf(aspect, rows, labels, setting);
        const axis = { values: sizes, format: ",", labelOverlap: true, labelSeparation: 6 };
        const x = { field: "answers", type: "quantitative", title: "Answers in each sample", scale: { type: "log", nice: false, padding: 10 }, axis };
        const up = (field) => ({ field, type: "quantitative", title: "Spearman correlation", axis: { tickCount: 6 } });
        return {
          layer: [
            { mark: { type: "area", opacity: 0.13 }, encoding: { x, y: up("correlation_low"), y2: { field: "correlation_high" }, color } },
            { data: { values: [{}] }, mark: { type: "rule", strokeDash: [4, 4] }, encoding: { y: { datum: settled } } },
            { mark: "line", encoding: { x, y: up("correlation"), color } },
            { mark: { type: "point", filled: true, size: 50, opacity: 1 }, encoding: { x, y: up("correlation"), color, shape } },
          ],
        };
      },
    });
  }
}
