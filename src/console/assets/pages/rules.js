// The Overview's cards about what the contracts' rules stopped, and what no rule could judge.

import { h } from "../dom.js";
import { counted, exactly, number, percent } from "../format.js";
import { card, code, notice, table } from "../parts.js";
import { listed } from "./tasks.js";

const MOST_ROWS = 8;

/**
 * @param {Measures} measures
 * @param {string} since
 */
export function rules({ rules: lines, calls }, since) {
  const row = (/** @type {Measures["rules"][0]} */ { task, rule, stops, denied, reviewed, right }) => [
    [listed("stops", { task: exactly(task), rule: exactly(rule), since }, code(rule)), h("p", { class: "muted" }, task)],
    number(stops), number(denied), number(reviewed), percent(reviewed > 0 ? right / reviewed : null),
  ];
  const all = (/** @type {Measures["rules"]} */ some) => table(["Rule", "Stopped", "Denied", "Reviewed", "Right"], some.map(row), "figures");
  const rest = lines.slice(MOST_ROWS);
  return lines.length > 0 && card("Rules of your contracts",
    h("div", { class: "tasks" }, all(lines.slice(0, MOST_ROWS)),
      rest.length > 0 && h("details", {}, h("summary", {}, "Show the other rules"), all(rest))),
    calls.denied > 0 && h("p", {}, listed("stops", { rule: exactly("denied"), since }, `See the ${counted(calls.denied, "denial")}`)));
}

/** @param {Measures} measures */
export function unjudged({ tasks, calls }) {
  const tools = tasks.filter((line) => line.unjudged > 0).toSorted((a, b) => b.unjudged - a.unjudged).slice(0, MOST_ROWS);
  return calls.unjudged > 0 && card("Calls that could not be judged",
    notice("warn", `${counted(calls.unjudged, "call")} carried code, and went ahead. The gate cannot see what code does when it runs.`),
    table(["Tool", "Calls"], tools.map((line) => [code(line.task), number(line.unjudged)]), "figures"));
}
