// The Overview's cards about calls: look-ups beside actions, and how ready each task is to be enforced.

import { h } from "../dom.js";
import { EFFECTS, counted, exactly, number, percent, percentUp } from "../format.js";
import { badge, card, code, notice, table } from "../parts.js";

const MOST_ROWS = 8;

const wentAhead = (/** @type {Counts} */ counts) => counts.delivered + counts.observed;

/** @type {(page: Reviewed, filters: Record<string, string>, text: Child) => HTMLElement} */
export const listed = (page, filters, text) => h("a", { href: `#/${page}?${new URLSearchParams(filters)}` }, text);

/**
 * @param {Measures} measures
 * @param {string} since
 */
export function effects({ calls }, since) {
  /** @type {(effect: Effect, counts: Counts) => Child[]} */
  const row = (effect, counts) => [
    listed("stops", { effect, since }, `${EFFECTS[effect]}s`), number(wentAhead(counts)), number(counts.stops),
    counts.judged > 0 ? `${number(counts.looks)} (${percentUp(counts.looks / counts.judged)})` : "–",
  ];
  return card("Look-ups and actions",
    table(["Calls", "Went ahead", "Stopped", "Get a second look"], [row("read", calls.look_ups), row("action", calls.actions)], "figures"),
    calls.awaiting_look > 0 && notice("info", "A second look would decide ",
      listed("stops", { look: "awaited", since }, `${number(calls.awaiting_look)} of the ${counted(calls.stops, "stop")}`),
      ". Observe mode takes none by default. Once you enforce, a look may lift such a stop, and costs one more request in each turn that has one."));
}

/**
 * What keeps a task from being ready, and where to go about it.
 * @param {TaskLine} line
 * @param {Record<string, string>} filters
 */
function obstacle(line, filters) {
  switch (line.not_ready) {
    case "unreviewed_stops": return listed("stops", { ...filters, review: "none" }, "Review its stops");
    case "wrong_stops": return listed("stops", { ...filters, review: "wrong" }, `${percentUp(line.wrong_stop_share)} of its calls are stopped wrongly`);
    case "unreviewed_deliveries": return listed("deliveries", { ...filters, review: "none" }, "Review its deliveries");
    case "misses": return listed("deliveries", { ...filters, review: "wrong" }, `${percentUp(line.missed_share)} of its calls should have been held`);
    default: return "Too few calls";
  }
}

/**
 * @param {Measures} measures
 * @param {Gateway} gateway
 * @param {string} since
 */
export function tasks({ tasks: lines }, { mode, mode_exceptions: exceptions }, since) {
  const isAnyObserved = mode === "observe" || exceptions.length > 0;
  if (lines.length === 0) return card("Tasks", h("p", { class: "muted" }, "No turn has called for a task yet."));
  const row = (/** @type {TaskLine} */ line) => {
    const filters = { task: exactly(line.task), since };
    return [
      [listed("stops", filters, code(line.task)), " ", isAnyObserved && line.ready && badge("good", "Ready to enforce"),
        h("p", { class: "muted" }, line.effect && `${EFFECTS[line.effect]}. `, isAnyObserved && !line.ready && ["Not ready: ", obstacle(line, filters), "."])],
      number(wentAhead(line)), number(line.stops), number(line.reviewed), percent(line.right_share), number(line.looks),
      line.deliveries_reviewed > 0 ? `${number(line.missed)} of ${number(line.deliveries_reviewed)}` : "–",
    ];
  };
  const all = (/** @type {TaskLine[]} */ some) => table(["Task", "Delivered", "Stopped", "Reviewed", "Right", "Looks", "Missed"], some.map(row), "figures");
  const rest = lines.slice(MOST_ROWS);
  return card("Tasks", h("div", { class: "tasks" }, all(lines.slice(0, MOST_ROWS)),
    rest.length > 0 && h("details", {}, h("summary", {}, "Show the other tasks"), all(rest))));
}
