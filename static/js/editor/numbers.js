// Numbers as the editor shows them.
export function number(value, digits = 0, signDisplay = "auto") {
  if (value === null) return "–";
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
  return value.toLocaleString("en", options).replace("-", "−");
}

export const signed = (value, digits) => number(value, digits, "exceptZero");
export const percent = (share) => (share === null ? "–" : `${number(100 * share, 1)}%`);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
