// On a narrow screen, open the board at the column that it is sorted by, also if it appears later.
function showSortedColumn() {
  const frame = document.getElementById("board");
  if (!frame) return;
  arrivals.disconnect();
  const sorted = frame.querySelector("[aria-sort]");
  if (sorted.offsetLeft + sorted.offsetWidth > frame.clientWidth) {
    frame.scrollLeft = sorted.offsetLeft - frame.querySelector(".pinned").offsetWidth;
  }
}

const arrivals = new MutationObserver(showSortedColumn);
arrivals.observe(document.getElementById("live"), { childList: true, subtree: true });
showSortedColumn();
