// On a narrow screen, open the board at the column that it is sorted by.
import { whenPresent } from "./dom.js";

whenPresent("board", (frame) => {
  const sorted = frame.querySelector("[aria-sort]");
  if (sorted.offsetLeft + sorted.offsetWidth > frame.clientWidth) {
    frame.scrollLeft = sorted.offsetLeft - frame.querySelector(".pinned").offsetWidth;
  }
});
