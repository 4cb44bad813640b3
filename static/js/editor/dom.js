// Building and wording what the editor shows. Strings become text nodes, never markup.
export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const isolated = (text) => element("bdi", {}, text);

export function number(value, digits = 0, signDisplay = "auto") {
  if (value === null) return "–";
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  return value.toLocaleString("en", options).replace("-", "−");
}

export const signed = (value, digits) => number(value, digits, "exceptZero");
export const percent = (share) => (share === null ? "–" : `${number(100 * share, 1)}%`);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function onTyping(input, act) {
  const pauseMs = 150;
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(act, pauseMs);
  });
}
