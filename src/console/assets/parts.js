// Shared page components: headings, cards, badges, notices and tables.

import { fill, h, icon } from "./dom.js";
import { ago, capital, cause, moment } from "./format.js";

/**
 * @param {string} title
 * @param {Child} summary
 * @param {...Child} actions
 */
export const heading = (title, summary, ...actions) => h("div", { class: "heading" },
  h("div", {}, h("h1", { tabindex: -1 }, title), h("p", { class: "muted" }, summary)),
  h("div", { class: "row" }, actions));

/**
 * @param {Child} title
 * @param {...Child} body
 */
export const card = (title, ...body) => h("section", { class: "card" }, h("h2", {}, title), body);

/**
 * @param {Tone} tone
 * @param {...Child} text
 */
export const badge = (tone, ...text) => h("span", { class: `badge ${tone}` }, text);

/**
 * @param {Tone} tone
 * @param {...Child} text
 */
export const notice = (tone, ...text) =>
  h("p", { class: `notice ${tone}` }, tone !== "info" && icon(tone === "good" ? "check" : "alert"), h("span", {}, text));

/** @param {string} text */
export const code = (text) => h("code", {}, text);

/**
 * How to turn on a setting of the ledger's, which no reload changes.
 * @param {string} key
 * @returns {Child}
 */
export const turnOn = (key, section = "ledger") => ["set ", code(`${key} = true`), " under ", code(`[${section}]`), " and restart the gateway"];

/** @param {string} time */
export const when = (time) => h("time", { datetime: time, title: moment(time) }, ago(time));

/**
 * @param {import("./dom.js").Icon} sign
 * @param {string} title
 * @param {Child} text
 * @param {...Child} more
 */
export const empty = (sign, title, text, ...more) => h("section", { class: "card empty" },
  h("span", { class: "emblem" }, icon(sign)), h("h2", {}, title), h("p", { class: "muted" }, text), more);

export const toPlayground = () => h("a", { class: "button primary", href: "#/playground" }, "Try the playground");

/** @param {[term: string, value: Child][]} rows Those with no value are left out. */
export const facts = (rows) => h("dl", { class: "facts" },
  rows.map(([term, value]) => value && h("div", {}, h("dt", {}, term), h("dd", {}, value))));

/**
 * On a phone, each row becomes a block whose cells carry their column's name.
 * @param {string[]} columns
 * @param {Child[][]} rows
 * @param {"figures" | "records"} kind Figures are right-aligned, and stay a table.
 */
export const table = (columns, rows, kind) => h("table", { class: kind },
  h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
  h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, at) =>
    h("td", { "data-column": columns[at] }, h("div", {}, cell)))))));

/**
 * @param {string} name
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export const select = (name, options, chosen) => h("select", { name },
  options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

/** @type {Record<string, Tone>} */
const STATE_TONES = {
  open: "info", halted: "warn", filled: "good", confirmed: "good", assumed: "warn", escalated: "warn", ignored: "bad",
  declined: "bad",
};

/** @param {string} state */
export const stateBadge = (state) => badge(STATE_TONES[state] ?? "plain", capital(state));

/**
 * Runs what a form or button does, once at a time, and says beside it what went wrong.
 * @param {HTMLElement} alert
 * @param {() => Promise<unknown>} work
 */
export function action(alert, work) {
  let isRunning = false;
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (isRunning) return;
    isRunning = true;
    fill(alert);
    await work().catch((error) => fill(alert, notice("bad", cause(error))));
    isRunning = false;
  };
}
