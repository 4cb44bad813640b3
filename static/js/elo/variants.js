// The names and colours of a variant's three aspects, the same in every chart.
const DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4]];
const SHAPES = ["circle", "square", "diamond", "triangle-up", "cross"];
const PALETTE_PLACES = { domain: [7, 0, 1, 2], time: [6, 3, 4, 5, 7] };

export const TITLES = { domain: "Domain model", time: "Time model", skips: "Skips" };

export const aspectColumns = Object.entries(TITLES).map(([field, title]) => ({ field, title }));

export function intervalColumns(field, title, rows, format) {
  const ends = [{ field: `${field}_low`, title: "95% from", format }, { field: `${field}_high`, title: "95% to", format }];
  return [{ field, title, format }, ...(rows.some((row) => row[`${field}_low`] !== null) ? ends : [])];
}

/** Colour, shape and dash encodings that tell apart the choices of `aspect` in `rows`. */
export function seriesOf(aspect, rows, labels, { theme, width }, symbols = {}) {
  const domain = labels[aspect].filter((label) => rows.some((row) => row[aspect] === label));
  const encode = (range, legend) => ({
    field: aspect,
    type: "nominal",
    scale: { domain, range: domain.map((label) => range[labels[aspect].indexOf(label)]) },
    legend,
  });
  const narrow = aspect === "domain" && width < 340 ? 1 : 2; // The baseline has a long name.
  const legend = { title: null, columns: width < 480 ? narrow : 5, symbolOpacity: 1, ...symbols };
  return {
    domain,
    color: encode(PALETTE_PLACES[aspect].map((place) => theme.palette[place]), legend),
    shape: encode(SHAPES, legend),
    strokeDash: encode(DASHES, legend),
  };
}

/** The rows that agree with a form's choices in the `held` aspects, and those choices in words. */
export function holding(rows, form, held) {
  const choice = (aspect) => form.elements[aspect].value;
  return {
    rows: rows.filter((row) => held.every((aspect) => row[aspect] === choice(aspect))),
    subtitle: held.map((aspect) => `${TITLES[aspect]}: ${choice(aspect)}`).join(". "),
  };
}
