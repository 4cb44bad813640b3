// On a narrow screen, open the board at the column that it is sorted by.
const frame = document.getElementById("board");
const sorted = frame?.querySelector("[aria-sort]");

if (sorted && sorted.offsetLeft + sorted.offsetWidth > frame.clientWidth) {
  frame.scrollLeft = sorted.offsetLeft - frame.querySelector(".pinned").offsetWidth;
}
