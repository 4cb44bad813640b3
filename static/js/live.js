// Refreshes a page's live region in place: on sorting, and for as long as it is marked data-live.
// Morphing changes only what differs, so scroll, focus and open menus stay as they are.
import { BUSY_STATUS } from "./dom.js";

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 3000;

const region = document.getElementById("live");
const offlineNotice = document.getElementById("offline");
const announcer = document.getElementById("announcer");

// The server knows a form's second click by its token, so a refresh between the clicks must not change it.
const isToken = (node) => node.name === "csrfmiddlewaretoken";

async function refresh() {
  const address = location.href;
  const response = await fetch(address, { cache: "no-store" });
  if (response.status >= 500 || response.status === BUSY_STATUS) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (address !== location.href) return; // sorted meanwhile
  const fresh = response.ok && !response.redirected && page.getElementById(region.id);
  if (!fresh) {
    // Deleted or signed out meanwhile: the server's own page says which.
    delete region.dataset.live;
    location.reload();
    return;
  }
  Idiomorph.morph(region, fresh, {
    callbacks: { beforeNodeMorphed: (node, next) => !node.matches?.("[data-keep]") && !(isToken(node) && isToken(next)) },
  });
}

async function tryRefresh() {
  try {
    await refresh();
    offlineNotice.hidden = true;
  } catch {
    offlineNotice.hidden = false;
  }
}

async function poll(delay) {
  if (!document.hidden) await tryRefresh();
  schedulePoll(delay);
  if (!polling) announcer.textContent = "Background work has finished.";
}

let polling = false;

function schedulePoll(delay) {
  polling = "live" in region.dataset;
  if (polling) setTimeout(poll, delay, Math.min(delay * 1.15, LONGEST_DELAY_MS));
}

region.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-sort]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  await tryRefresh();
  if (!polling) schedulePoll(FIRST_DELAY_MS);
});

schedulePoll(FIRST_DELAY_MS);
