import { drawChart } from "../charts.js";
import { intervalColumns } from "./variants.js";

const TITLE = "Gain in AUC";

export function drawGains(container, rows) {
  drawChart(container, {
    title: `${TITLE} over the plainest choice`,
    rows,
    columns: [{ field: "choice", title: "Choice" }, { field: "against", title: "Against" }, ...intervalColumns("gain", TITLE, rows, "+.4f")],
    spec: ({ theme }) => {
      const [color] = theme.palette;
      const across = (field) => ({ field, type: "quantitative", title: TITLE, scale: { padding: 10 }, axis: { tickCount: 5, labelFlush: false, labelOverlap: true, labelSeparation: 8 } });
      const y = { field: "choice", type: "nominal", sort: rows.map((row) => row.choice), title: null, axis: { ticks: false, labelPadding: 6 } };
      return {
        height: 60 + 32 * rows.length,
        layer: [
          { mark: { type: "rule", strokeDash: [4, 3], color: theme.strong }, encoding: { x: { datum: 0 } } },
          { mark: { type: "rule", strokeWidth: 2, color }, encoding: { y, x: across("gain_low"), x2: { field: "gain_high" } } },
          {
            mark: { type: "point", size: 70, opacity: 1, stroke: color },
            encoding: { y, x: across("gain"), fill: { condition: { test: { field: "clear", equal: 0 }, value: theme.surface }, value: color } },
          },
        ],
      };
    },
  });
}
