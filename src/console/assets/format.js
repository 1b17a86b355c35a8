// Numbers, times and names as people read them. A figure that does not exist is a dash, never 0.

const NONE = "–";

export const MODES = { enforce: "Enforcing", observe: "Observing" };

/**
 * @param {Intl.NumberFormatOptions} options
 * @returns {(value: number | null | undefined) => string}
 */
function formatter(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (typeof value === "number" ? format.format(value) : NONE);
}

export const number = formatter({ maximumFractionDigits: 2 });
export const compact = formatter({ notation: "compact", maximumFractionDigits: 1 });
/** Shares are rounded to their worse side, so that none seems to meet a threshold that it misses. */
export const percent = formatter({ style: "percent", maximumFractionDigits: 1, roundingMode: "floor" });
export const percentUp = formatter({ style: "percent", maximumFractionDigits: 1, roundingMode: "ceil" });
export const cost = formatter({ minimumFractionDigits: 2, maximumFractionDigits: 4 });
const rounded = formatter({ maximumSignificantDigits: 3 });

/** @type {[seconds: number, unit: string][]} */
const UNITS = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [0.001, "ms"]];

export const EFFECTS = { read: "Look-up", action: "Action" };

/**
 * A JSON number that `JSON.stringify` writes with these very digits. Where the browser cannot, it is their string.
 * @param {string} digits
 */
export function exactNumber(digits) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);
  return rawJSON ? rawJSON(digits) : digits;
}

/** The text filter that matches all of a name, and no other. @param {string} name */
export const exactly = (name) => `"${name}"`;

/** @param {number | null} seconds */
export function span(seconds) {
  if (seconds === null) return NONE;
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? [0.001, "ms"];
  return `${size > 1 ? compact(seconds / size) : rounded(seconds / size)}\u00a0${unit}`;
}

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [size, unit] = UNITS.find(([size]) => seconds >= size) ?? [1, ""];
  return size < 60 ? "just now" : `${Math.floor(seconds / size)} ${unit} ago`;
}

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} name */
export const inWords = (name) => name.replaceAll("_", " ");

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;

/** @param {unknown} error */
export const cause = (error) => (error instanceof Error ? error.message : String(error));
