// The lists of questions and of escalations.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital } from "../format.js";
import { code, empty, heading, notice, stateBadge, table, toPlayground, turnOn, when } from "../parts.js";
import { filteredList } from "./list.js";
import { REASONS, record, subject } from "./record.js";
import { escalationBadge } from "./standing.js";

/** @typedef {"questions" | "escalations"} Kind */

const TEXT_FILTERS = ["task", "field", "session", "key", "owner"];
const QUESTION_STATES = ["waiting", "open", "halted", "answered", "filled", "assumed", "confirmed", "cancelled", "escalated", "ignored"];
const LONGEST_VALUE = 60;

/** @type {Record<Kind, {summary: string, states: string[][], none: () => Child}>} */
const KINDS = {
  questions: {
    summary: "Every question that the gate asked, and how it ended.",
    states: [["", "Any state"], ...QUESTION_STATES.map((state) => [state, capital(state)])],
    none: () => empty("question", "No questions yet",
      "When a model guesses a value that nobody gave, the gate holds the call and asks. Each question is then listed here.", toPlayground()),
  },
  escalations: {
    summary: "Calls that wait for somebody on your team to approve, change or decline them.",
    states: [["waiting", "Waiting"], ["", "Any state"], ["answered", "Answered"], ["filled", "Went ahead"], ["declined", "Declined"], ["cancelled", "Cancelled"]],
    none: () => empty("check", "Nothing is waiting for a person",
      "An entry appears when a field has been asked for too often and has no default, when somebody other than the requester owns it, when a rule wants an approval, or when the config says to escalate."),
  },
};

/** @param {Route} route */
export const questions = (route) => (route.id ? record("questions", route.id) : list("questions", route));

/** @param {Route} route */
export const escalations = (route) => (route.id ? record("escalations", route.id) : list("escalations", route));

/**
 * @param {Kind} name
 * @param {Route} route
 */
async function list(name, route) {
  const { summary, states, none } = KINDS[name];
  const menus = { state: /** @type {[string, string][]} */ (states) };
  const draw = (/** @type {Question[]} */ entries) => rows(name, entries);
  /** @type {[LedgerStatus, Child]} */
  const [ledger, entries] = await Promise.all([get("status"), filteredList({ name, noun: name.slice(0, -1), menus, texts: TEXT_FILTERS, rows: draw, none }, route)]);
  const hint = name === "escalations" && !ledger.show_arguments && notice("info", "To see each entry's call here, ", turnOn("show_arguments", "escalation"), ".");
  return [heading(capital(name), summary), hint, entries];
}

/** The held call on one line, with the escalated field first. @param {Question} entry */
function values({ arguments: given, field }) {
  const all = [given ?? []].flat().flatMap((call) => Object.entries(call));
  const ordered = all.toSorted(([a], [b]) => Number(b === field) - Number(a === field));
  const texts = ordered.map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  // Prose must not push an order or an amount out of sight.
  return [...texts.filter((text) => text.length <= LONGEST_VALUE), ...texts.filter((text) => text.length > LONGEST_VALUE)].join(", ");
}

/**
 * @param {Kind} kind
 * @param {Question[]} entries
 */
function rows(kind, entries) {
  const isEscalation = kind === "escalations";
  return table(["Asked for", "Task", "State", isEscalation ? "Why" : "Key", "Session", "When"], entries.map((entry) => [
    [h("a", { href: `#/${kind}/${encodeURIComponent(entry.id)}` }, subject(entry)), h("p", { class: "muted clamp" }, values(entry) || entry.text)],
    entry.task ? code(entry.task) : "–",
    isEscalation ? escalationBadge(entry) : stateBadge(entry.state),
    (isEscalation ? REASONS[entry.reason ?? ""] : entry.key) || "–",
    entry.session ?? "–",
    when(entry.at),
  ]), "records");
}
