// The Stops page: the list of calls that were held, or would have been.

import { download, get } from "../api.js";
import { h } from "../dom.js";
import { action, code, empty, heading, notice, table, toPlayground, when } from "../parts.js";
import { filteredList, parameters } from "./list.js";
import { TEXT_FILTERS, modeBadge, reviewBadge, stop } from "./stop.js";

/** @type {import("./list.js").List<Stop>} */
const LIST = {
  name: "stops",
  menus: {
    review: [["", "Any"], ["none", "Not reviewed"], ["right", "Right"], ["wrong", "Wrong"]],
    mode: [["", "Any"], ["enforce", "Held"], ["observe", "Would be held"]],
  },
  texts: TEXT_FILTERS,
  rows: (entries) => table(["Task", "Field", "Rule", "Mode", "Review", "When"], entries.map((entry) => {
    const each = (/** @type {(fault: Violation) => string | undefined} */ of) =>
      [...new Set(entry.faults.map(of))].slice(0, 3).map((text) => h("p", {}, text ? code(text) : "–"));
    return [
      h("a", { href: `#/stops/${encodeURIComponent(entry.id)}?${filters()}` }, entry.task || "An undeclared tool"),
      each((fault) => fault.path), each((fault) => fault.rule), modeBadge(entry), reviewBadge(entry), when(entry.at),
    ];
  }), "records"),
  none: () => empty("held", "No stops yet", "Each call that the gate holds back, or would in observe mode, is listed here for review.", toPlayground()),
};

const filters = () => new URLSearchParams(location.hash.split("?")[1]);

/** @param {Route} route */
export async function stops(route) {
  if (route.id) return stop(route.id, route.query);
  /** @type {[LedgerStatus, Child]} */
  const [ledger, list] = await Promise.all([get("status"), filteredList(LIST, route)]);
  const alert = h("div", { role: "alert" });
  const save = () => {
    const chosen = [...filters()].filter(([name, value]) => name !== "review" || value !== "none");
    return download(`cases?${new URLSearchParams(parameters(chosen, TEXT_FILTERS))}`, "cases.jsonl");
  };
  return [
    heading("Stops", "Calls that were held, or would have been. Open one, and mark it right or wrong.",
      h("button", { click: action(alert, save) }, "Export reviewed stops")),
    alert,
    !ledger.store_cases && notice("info", "With ", code("store_cases = true"), " under ", code("[ledger]"),
      ", a stop keeps its conversation, and can be exported as a test."),
    list,
  ];
}
