// What each time model makes of a correct answer, over the histogram of the response times.
import { drawChart } from "../charts.js";
import { seriesOf } from "./variants.js";

export function drawTimes(container, { times, labels }) {
  const models = ["none", "threshold", "exponential", "linear"];
  const bars = times.histogram.map((bin) => ({ ...bin, answers: bin.correct + bin.incorrect }));
  const points = models.flatMap((model, place) => times.functions.map((at) => ({ time: labels.time[place], from: at.seconds, r: at[model] })));
  const x = { field: "from", type: "quantitative", title: "Response time (seconds)", scale: { nice: false }, axis: { grid: false, tickCount: 8, labelSeparation: 6 } };
  drawChart(container, {
    title: "Time models over the response times",
    rows: [...bars, ...points],
    columns: [
      { field: "from", title: "Seconds", format: ",.2~f" },
      { field: "to", title: "Up to", format: ",.2~f" },
      { field: "correct", title: "Correct", format: "," },
      { field: "incorrect", title: "Incorrect", format: "," },
      { field: "time", title: "Time model" },
      { field: "r", title: "Credit r", format: ".3f" },
    ],
    spec: (setting) => {
      const { color, strokeDash } = seriesOf("time", points, labels, setting, { symbolSize: 600, symbolStrokeWidth: 2.5 });
      const tooltip = [
        { field: "from", title: "From (s)", format: ",.2~f" },
        { field: "to", title: "To (s)", format: ",.2~f" },
        { field: "correct", title: "Correct", format: "," },
        { field: "incorrect", title: "Incorrect", format: "," },
      ];
      const bar = (field, fill) => ({
        mark: { type: "rect", fill, stroke: setting.theme.surface, strokeWidth: 0.5 },
        encoding: { x, x2: { field: "to" }, y: { field, type: "quantitative", title: "Answers", axis: { orient: "right", grid: false, format: ",d", tickMinStep: 1, tickCount: 5 } }, y2: { datum: 0 }, tooltip },
      });
      const credit = { field: "r", type: "quantitative", title: "Credit r for a correct answer", scale: { domain: [0, 1] }, axis: { orient: "left", grid: false, tickCount: 5 } };
      return {
        layer: [
          { transform: [{ filter: { field: "answers", valid: true } }, { filter: { field: "answers", gt: 0 } }], layer: [bar("answers", setting.theme.line), bar("correct", setting.theme.strong)] },
          { transform: [{ filter: { field: "r", gte: 0 } }], mark: { type: "line", strokeWidth: 2.5 }, encoding: { x, y: credit, color, strokeDash } },
        ],
        resolve: { scale: { y: "independent" } },
      };
    },
  });
}
