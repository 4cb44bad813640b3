// The colours of charts, from the page's own tokens.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const PALETTES = {
  light: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999999"],
  dark: ["#56b4e9", "#e69f00", "#2fc79b", "#cc79a7", "#f0e442", "#e8763a", "#eeeeee", "#999999"],
};
const TOKENS = { ink: "--ink", soft: "--ink-soft", line: "--line", strong: "--line-strong", surface: "--surface" };
const themes = {};

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** For "light" or "dark": `palette`, `font`, and the colours `ink`, `soft`, `line`, `strong` and `surface`. */
export function chartTheme(scheme = darkScheme.matches ? "dark" : "light") {
  if (!themes[scheme]) {
    const probe = document.body.appendChild(document.createElement("span"));
    probe.style.colorScheme = scheme;
    themes[scheme] = { palette: PALETTES[scheme], font: getComputedStyle(probe).fontFamily };
    for (const [name, token] of Object.entries(TOKENS)) {
      probe.style.color = `var(${token})`;
      themes[scheme][name] = getComputedStyle(probe).color;
    }
    probe.remove();
  }
  return themes[scheme];
}

export function vegaConfig({ palette, font, ink, soft, line, strong }, compact) {
  const text = { labelColor: soft, titleColor: soft, labelFontSize: compact ? 10 : 12, titleFontSize: 12, titleFontWeight: 500 };
  return {
    font,
    background: null,
    view: { stroke: null },
    mark: { color: palette[0] },
    text: { color: ink },
    rule: { color: soft },
    range: { category: palette, heatmap: { scheme: "viridis" }, ramp: { scheme: "viridis" }, diverging: { scheme: "blueorange" } },
    axis: { ...text, gridColor: line, domainColor: strong, tickColor: strong },
    legend: { ...text, orient: "top", labelLimit: 240 },
    header: text,
    title: { color: ink, subtitleColor: soft, anchor: "start", fontSize: 15, fontWeight: 600, offset: 12 },
  };
}
