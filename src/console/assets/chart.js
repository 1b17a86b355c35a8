// Bars over time. Every chart can also be read as a table.

import { h, svg } from "./dom.js";
import { compact, number } from "./format.js";
import { table } from "./parts.js";

/** @typedef {{label: string, tone: Tone, of: (point: Point) => number}} Line */

const BAR = 0.72;

/** The top of the axis: round, and even, so that the middle line is a whole number too. */
function ceiling(/** @type {number} */ highest) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(highest / 2)));
  return 2 * unit * ([1, 2, 3, 4, 5, 10].find((step) => 2 * unit * step >= highest) ?? 10);
}

/**
 * @param {string} title
 * @param {Series} series
 * @param {Line[]} lines
 * @param {"stacked" | "paired"} layout
 */
export function bars(title, { points, step_seconds: step }, lines, layout = "stacked") {
  const isStacked = layout === "stacked";
  const values = points.map((point) => lines.map((line) => line.of(point)));
  const sum = (/** @type {number[]} */ some) => some.reduce((a, b) => a + b, 0);
  const top = ceiling(Math.max(1, ...values.map((column) => (isStacked ? sum(column) : Math.max(...column)))));
  const isDays = step * points.length > 2 * 86400;
  /** @type {Intl.DateTimeFormatOptions[]} */
  const [day, hour] = [{ month: "short", day: "numeric" }, { hour: "numeric", minute: "2-digit" }];
  const time = (/** @type {Point} */ point, style = { ...day, ...hour }) => new Date(point.at).toLocaleString(undefined, style);

  const columns = values.map((column, at) => svg("g", {},
    svg("title", {}, [time(points[at]), ...lines.map((line, n) => `${line.label}: ${number(column[n])}`)].join("\n")),
    svg("rect", { class: "slot", x: at, y: 0, width: 1, height: top }),
    column.map((value, n) => value > 0 && svg("rect", {
      class: `bar ${lines[n].tone}`,
      x: at + (1 - BAR) / 2 + (isStacked ? 0 : (n * BAR) / lines.length),
      y: top - (isStacked ? sum(column.slice(0, n + 1)) : value),
      width: isStacked ? BAR : BAR / lines.length,
      height: value,
    }))));
  const ticks = [0, 0.5, 1].map((share) => points[Math.round(share * (points.length - 1))]).filter(Boolean);
  const rows = values.flatMap((column, at) => (sum(column) > 0 ? [[time(points[at]), ...column.map(number)]] : []));

  return h("div", { class: "chart" },
    h("ul", { class: "legend" }, lines.map((line, n) => h("li", {},
      h("span", { class: `swatch ${line.tone}` }), line.label, h("b", {}, compact(sum(values.map((column) => column[n]))))))),
    h("div", { class: "plot" },
      h("div", { class: "y", "aria-hidden": "true" }, [top, top / 2, 0].map((value) => h("span", {}, compact(value)))),
      svg("svg", { viewBox: `0 0 ${points.length} ${top}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title}, over time` }, columns),
      h("div", { class: "x", "aria-hidden": "true" }, ticks.map((point) => h("span", {}, time(point, isDays ? day : hour))))),
    rows.length > 0 && h("details", {}, h("summary", {}, "Show as a table"),
      table(["From", ...lines.map((line) => line.label)], rows, "figures")));
}

/**
 * @param {number} share From 0 to 1.
 * @param {Tone} tone
 */
export function meter(share, tone = "warn") {
  const bar = h("span", { class: tone });
  bar.style.width = `${100 * share}%`;
  return h("span", { class: "meter" }, bar);
}
