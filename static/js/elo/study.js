// Draws a study's charts once its results are on the page, which may be after a live refresh.
import { byId, whenPresent } from "../dom.js";
import { drawAccuracy } from "./accuracy.js";
import { drawActivity } from "./activity.js";
import { drawGains } from "./gains.js";
import { showImpact } from "./impact.js";
import { drawStability } from "./stability.js";
import { drawTimes } from "./times.js";

whenPresent("study-data", (source) => {
  const study = JSON.parse(source.textContent);
  for (const [id, draw] of [["accuracy", drawAccuracy], ["stability", drawStability]]) {
    const section = byId(id);
    section.onchange = () => draw(section, study);
    draw(section, study);
  }
  if (study.gains.length) drawGains(byId("gain-plot"), study.gains);
  if (study.times) drawTimes(byId("time-plot"), study);
  drawActivity(study);
  showImpact(byId("impact"), study.impact);
});
