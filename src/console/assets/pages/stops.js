// The Stops and Deliveries pages: the calls that were held or would have been, and a sample of the actions that went ahead.

import { download, get } from "../api.js";
import { fill, h } from "../dom.js";
import { EFFECTS, counted } from "../format.js";
import { action, code, empty, heading, notice, table, toPlayground, turnOn, when } from "../parts.js";
import { filteredList, parameters } from "./list.js";
import { TEXT_FILTERS, callUnderReview, modeBadge, reviewBadge } from "./stop.js";
import { NOUNS } from "./verdicts.js";

/** @type {[string, string][]} */
const REVIEWS = [["", "Any"], ["none", "Not reviewed"], ["right", "Right"], ["wrong", "Wrong"]];

const LOOKS = { none: "Not needed", taken: "Taken", awaited: "Would decide it" };

const filters = () => new URLSearchParams(location.hash.split("?")[1]);

/**
 * @param {Reviewed} of
 * @param {Stop} entry
 */
const link = (of, entry) => h("a", { href: `#/${of}/${encodeURIComponent(entry.id)}?${filters()}` }, entry.task || "An undeclared tool");

/** @type {import("./list.js").List<Stop>} */
const STOPS = {
  name: "stops",
  noun: NOUNS.stops,
  menus: {
    review: REVIEWS,
    mode: [["", "Any"], ["enforce", "Held"], ["observe", "Would be held"]],
    effect: [["", "Any"], ...Object.entries(EFFECTS)],
    look: [["", "Any"], ...Object.entries(LOOKS)],
  },
  texts: TEXT_FILTERS,
  rows: (entries) => table(["Task", "Field", "Rule", "Mode", "Review", "When"], entries.map((entry) => {
    const each = (/** @type {(fault: Violation) => string | undefined} */ of) =>
      [...new Set(entry.faults.map(of))].slice(0, 3).map((text) => h("p", {}, text ? code(text) : "–"));
    return [
      [link("stops", entry), entry.effect && h("p", { class: "muted" }, EFFECTS[entry.effect])],
      each((fault) => fault.path),
      each((fault) => fault.contract_rule ?? fault.rule),
      [modeBadge("stops", entry), entry.look === "awaited" && h("p", { class: "muted" }, "A second look would decide")],
      reviewBadge(entry),
      when(entry.at),
    ];
  }), "records"),
  none: () => empty("held", "No stops yet", "Each call that the gate holds back, or would in observe mode, is listed here for review.", toPlayground()),
};

/** @type {import("./list.js").List<Stop>} */
const DELIVERIES = {
  name: "deliveries",
  noun: NOUNS.deliveries,
  menus: { review: REVIEWS, mode: [["", "Any"], ["enforce", "Delivered"], ["observe", "Would be delivered"]] },
  texts: TEXT_FILTERS,
  rows: (entries) => table(["Task", "Mode", "Review", "When"],
    entries.map((entry) => [link("deliveries", entry), modeBadge("deliveries", entry), reviewBadge(entry), when(entry.at)]), "records"),
  none: () => empty("check", "No sampled actions yet", "Some of the actions that go ahead are listed here, so that you can find the ones that should have been held."),
};

/**
 * The button that exports the reviewed calls. It follows the list's filters, and says so.
 * @param {Reviewed} of
 * @param {HTMLElement} alert
 */
function exporter(of, alert) {
  const chosen = (query = filters()) => [...query].filter(([name, value]) => name !== "review" || value !== "none");
  const save = async () => {
    const path = `${of === "stops" ? "" : `${of}/`}cases?${new URLSearchParams(parameters(chosen(), TEXT_FILTERS))}`;
    const count = await download(path, of === "stops" ? "cases.jsonl" : "deliveries.jsonl");
    const within = chosen().length > 0 ? " within these filters" : "";
    if (count === 0) throw new Error(`No reviewed ${NOUNS[of]}${within} has a stored case yet.`);
    fill(alert, notice("good", `Exported ${counted(count, "case")}${within}.`));
  };
  const button = h("button", { click: action(alert, save) });
  const onFilter = (/** @type {URLSearchParams} */ query) => fill(button, `Export reviewed ${of}`, chosen(query).length > 0 && " within these filters");
  return { button, onFilter };
}

/**
 * @param {Reviewed} of
 * @param {string} title
 * @param {string} summary
 * @param {(ledger: LedgerStatus) => Child} hint
 */
const page = (of, title, summary, hint) => async (/** @type {Route} */ route) => {
  if (route.id) return callUnderReview(of, route.id, route.query);
  const alert = h("div", { role: "alert" });
  const { button, onFilter } = exporter(of, alert);
  /** @type {[LedgerStatus, Child]} */
  const [ledger, list] = await Promise.all([get("status"), filteredList({ ...(of === "stops" ? STOPS : DELIVERIES), onFilter }, route)]);
  return [heading(title, summary, button), alert, hint(ledger), list];
};

export const stops = page("stops", "Stops", "Calls that were held, or would have been. Open one, and mark it right or wrong.",
  (ledger) => !ledger.store_cases && notice("info", "To keep each stop's conversation and export it as a test, ", turnOn("store_cases"), "."));

export const deliveries = page("deliveries", "Deliveries", "A sample of the actions that went ahead. Open one, and say whether it should have been held.",
  (ledger) => !ledger.sample_actions && notice("info", "No action is sampled, so no task with actions can become ready to enforce. To keep some with their conversations, ",
    turnOn("sample_actions"), "."));
