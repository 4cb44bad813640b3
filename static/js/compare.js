// Draws a comparison's curves, which arrive with the page or when its refit ends.
import { drawCurve } from "./curve-chart.js";
import { whenPresent } from "./dom.js";

whenPresent("compared-curves", (source) => {
  const compared = JSON.parse(source.textContent);
  for (const container of document.querySelectorAll("[data-curves]")) {
    const { curves, side, place } = container.dataset;
    const title = container.previousElementSibling.textContent;
    drawCurve(container, compared[curves][side][place], { title, compact: curves === "chosen" });
  }
});
