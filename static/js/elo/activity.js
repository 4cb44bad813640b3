// The histograms of answers per student, and of the runs and times of skips.
import { drawChart } from "../charts.js";
import { byId } from "../dom.js";

const HEIGHT = 220;
const [COUNT_AXIS_WIDTH, CHARACTER_WIDTH] = [55, 9];

export function drawActivity({ answers_per_student: answers, runs_of_skips: runs, times }) {
  const [students, lengths, seconds] = ["student-plot", "run-plot", "skip-time-plot"].map(byId);
  if (students) drawRanges(students, "Answers per student", answers, "Answers", "Students");
  if (lengths) drawRanges(lengths, "Runs of skips", runs, "Skips in a row", "Runs");
  if (seconds) drawSkipTimes(seconds, times.histogram);
}

function countAxis(field, title) {
  return { field, type: "quantitative", title, axis: { format: ",d", tickMinStep: 1, tickCount: 5 } };
}

function drawRanges(container, title, bars, across, up) {
  const rows = bars.map(({ from, to, count }) => ({ range: from === to ? `${to}` : `${from}–${to}`, count }));
  const labelWidth = CHARACTER_WIDTH * Math.max(...rows.map(({ range }) => range.length));
  drawChart(container, {
    title,
    rows,
    columns: [{ field: "range", title: across }, { field: "count", title: up, format: "," }],
    spec: ({ width }) => ({
      height: HEIGHT,
      mark: { type: "bar", width: { band: Math.min(1, rows.length / 5) } },
      encoding: {
        x: { field: "range", type: "ordinal", sort: null, title: across, axis: { labelAngle: (width - COUNT_AXIS_WIDTH) / rows.length < labelWidth ? -45 : 0 } },
        y: countAxis("count", up),
      },
    }),
  });
}

function drawSkipTimes(container, histogram) {
  drawChart(container, {
    title: "Times of skips",
    rows: histogram.filter((bar) => bar.skips).map((bar) => ({ ...bar, share: bar.skips / (bar.correct + bar.incorrect) })),
    columns: [
      { field: "from", title: "From (s)", format: ",.2~f" },
      { field: "to", title: "To (s)", format: ",.2~f" },
      { field: "skips", title: "Skips", format: "," },
      { field: "share", title: "Share of these answers", format: ".1%" },
    ],
    spec: ({ theme }) => ({
      height: HEIGHT,
      mark: { type: "rect", stroke: theme.surface, strokeWidth: 0.5 },
      encoding: {
        x: { field: "from", type: "quantitative", title: "Response time (seconds)", scale: { domain: [0, histogram.at(-1).to], nice: false }, axis: { grid: false, tickCount: 6 } },
        x2: { field: "to" },
        y: countAxis("skips", "Skips"),
        y2: { datum: 0 },
      },
    }),
  });
}
