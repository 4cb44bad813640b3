// On a narrow screen, bring the sorted column beside the names: at first, and when the screen turns.
import { whenPresent } from "./dom.js";

whenPresent("board", (frame) => {
  let width;
  const showSorted = () => {
    if (width === innerWidth) return; // New rows resize the frame too, and must not move it.
    width = innerWidth;
    const sorted = frame.querySelector("[aria-sort]");
    const fits = sorted.offsetLeft + sorted.offsetWidth <= frame.clientWidth;
    frame.scrollLeft = fits ? 0 : sorted.offsetLeft - frame.querySelector(".pinned").offsetWidth;
  };
  new ResizeObserver(showSorted).observe(frame);
  showSorted();
});
