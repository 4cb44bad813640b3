// What the pages' scripts share. Strings become text nodes, never markup.

/** The status of a heavy request for which the server has no room, and what to say about it. */
export const BUSY_STATUS = 429;
export const BUSY = "The server is busy with other large requests. Try again in a moment.";

export const byId = (id) => document.getElementById(id);

/** Children such as `false` and `""` are left out. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const isolated = (text) => element("bdi", {}, text);

/** Calls `act` once with the element of this id: now, or when a refresh of the live region brings it. */
export function whenPresent(id, act) {
  const look = () => {
    const found = byId(id);
    if (!found) return;
    arrivals.disconnect();
    act(found);
  };
  const arrivals = new MutationObserver(look);
  arrivals.observe(byId("live"), { childList: true, subtree: true });
  look();
}

/** A function that calls `act` once its own calls have paused, as typing does. */
export function afterPause(act, pauseMs = 200) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(act, pauseMs, ...values);
  };
}

export function onTyping(input, act) {
  input.addEventListener("input", afterPause(act, 150));
}
