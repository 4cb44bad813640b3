// Draws a study's charts once its results are on the page, which may be after a live refresh.
import { drawAccuracy } from "./accuracy.js";
import { showImpact } from "./impact.js";
import { drawStability } from "./stability.js";
import { drawTimes } from "./times.js";

const byId = (id) => document.getElementById(id);
const arrival = new MutationObserver(start);

function start() {
  if (!byId("study-data")) return;
  arrival.disconnect();
  const study = JSON.parse(byId("study-data").textContent);
  for (const [id, draw] of [["accuracy", drawAccuracy], ["stability", drawStability]]) {
    const section = byId(id);
    section.onchange = () => draw(section, study);
    draw(section, study);
  }
  if (study.times) drawTimes(byId("time-plot"), study);
  showImpact(byId("impact"), study.impact);
}

arrival.observe(byId("live"), { childList: true, subtree: true });
start();
