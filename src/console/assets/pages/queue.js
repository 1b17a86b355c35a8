// The lists of questions and of escalations.

import { h } from "../dom.js";
import { capital } from "../format.js";
import { code, empty, heading, stateBadge, table, toPlayground, when } from "../parts.js";
import { filteredList } from "./list.js";
import { REASONS, record, subject } from "./record.js";

/** @typedef {"questions" | "escalations"} Kind */

const TEXT_FILTERS = ["task", "field", "session", "key", "owner"];
const STATES = ["", "waiting", "open", "halted", "answered", "filled", "assumed", "confirmed", "declined", "cancelled", "escalated", "ignored"];

const KINDS = {
  questions: {
    summary: "Every question that the gate asked, and how it ended.",
    state: "",
    none: () => empty("question", "No questions yet",
      "When a model guesses a value that nobody gave, the gate holds the call and asks. Each question is then listed here.", toPlayground()),
  },
  escalations: {
    summary: "Calls that wait for somebody on your team to approve, change or decline them.",
    state: "waiting",
    none: () => empty("check", "Nothing is waiting for a person",
      "An entry appears when a field has been asked for too often and has no default, when somebody other than the requester owns it, or when the config says to escalate."),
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
  const { summary, state: usual, none } = KINDS[name];
  /** @type {[string, string][]} */
  const state = [...new Set([usual, ...STATES])].map((value) => [value, capital(value) || "Any state"]);
  const draw = (/** @type {Question[]} */ entries) => rows(name, entries);
  return [heading(capital(name), summary), await filteredList({ name, menus: { state }, texts: TEXT_FILTERS, rows: draw, none }, route)];
}

/**
 * @param {Kind} kind
 * @param {Question[]} entries
 */
function rows(kind, entries) {
  const isEscalation = kind === "escalations";
  return table(["Asked for", "Task", "State", isEscalation ? "Why" : "Key", "Session", "When"], entries.map((entry) => [
    [h("a", { href: `#/${kind}/${encodeURIComponent(entry.id)}` }, subject(entry)), entry.text && h("p", { class: "muted clamp" }, entry.text)],
    entry.task ? code(entry.task) : "–",
    stateBadge(entry.state),
    (isEscalation ? REASONS[entry.reason ?? ""] : entry.key) || "–",
    entry.session ?? "–",
    when(entry.at),
  ]), "records");
}
