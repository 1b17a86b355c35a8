// The lists of questions and of escalations. Their filters are in the address, so a view can be shared.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cause, counted } from "../format.js";
import { action, code, empty, heading, notice, select, stateBadge, table, toPlayground, when } from "../parts.js";
import { REASONS, record, subject } from "./record.js";

/** @typedef {"questions" | "escalations"} Kind */

const TEXT_FILTERS = ["task", "field", "session", "key", "owner"];
const STATES = ["waiting", "open", "halted", "answered", "filled", "assumed", "confirmed", "cancelled", "escalated", "ignored"];
/** @type {[string, string][]} */
const SPANS = [["", "Any time"], ["1h", "Last hour"], ["24h", "Last day"], ["7d", "Last week"], ["30d", "Last month"]];

const KINDS = {
  questions: {
    summary: "Every question that the gate asked, and how it ended.",
    state: "",
    none: () => empty("question", "No questions yet",
      "When a model guesses a value that nobody gave, the gate holds the call and asks. Each question is then listed here.", toPlayground()),
  },
  escalations: {
    summary: "Where asking has ended, and a person takes over.",
    state: "waiting",
    none: () => empty("check", "Nothing is waiting for a person",
      "An entry appears when a field has been asked for too often and has no default, or when somebody other than the requester owns it."),
  },
};

/** @param {Route} route */
export const questions = ({ id, query }) => (id ? record("questions", id) : list("questions", query));

/** @param {Route} route */
export const escalations = ({ id, query }) => (id ? record("escalations", id) : list("escalations", query));

/**
 * @param {Kind} kind
 * @param {URLSearchParams} query
 */
async function list(kind, query) {
  const { summary, state, none } = KINDS[kind];
  const results = h("div", { class: "stack" });
  const count = h("p", { class: "muted", role: "status" });
  const alert = h("div", { role: "alert" });
  let latest = 0;

  /** @type {(cursor?: string, earlier?: Question[]) => Promise<void>} */
  const load = async (cursor = "", earlier = []) => {
    const filters = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));
    const mine = ++latest;
    /** @type {{data: Question[], next: string | null}} */
    const { data, next } = await get(kind, { ...filters, cursor });
    if (mine !== latest) return;
    const all = [...earlier, ...data];
    const isFiltered = Object.entries(filters).some(([name, value]) => value !== "" && (name !== "state" || value !== state));
    const noMatch = () => empty("question", "Nothing matches these filters", "Names must match in full.",
      h("a", { class: "button", href: `#/${kind}` }, "Clear the filters"));
    count.textContent = all.length > 0 ? `${next ? "The latest " : ""}${counted(all.length, kind.slice(0, -1))}` : "";
    fill(alert);
    fill(results,
      all.length > 0 ? h("div", { class: "card flush" }, rows(kind, all)) : (isFiltered ? noMatch : none)(),
      next && h("button", { click: action(alert, () => load(next, all)) }, "Show more"));
    if (cursor) results.querySelectorAll("a")[earlier.length]?.focus();
  };

  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    const chosen = [...new FormData(form)].filter(([name, value]) => value !== (name === "state" ? state : ""));
    history.replaceState(null, "", `#/${kind}?${new URLSearchParams(/** @type {string[][]} */ (chosen))}`);
    load().catch((error) => fill(alert, notice("bad", cause(error))));
  };
  const labelled = (/** @type {string} */ label, /** @type {Child} */ control) => h("label", { class: "field" }, label, control);
  /** @type {[string, string][]} */
  const states = STATES.map((name) => [name, capital(name)]);
  const isOpen = matchMedia("(min-width: 761px)").matches || query.size > 0;
  const form = h("form", { class: "filters", role: "search", "aria-label": "Filters", change: apply, submit: apply },
    labelled("State", select("state", [["", "Any state"], ...states], query.get("state") ?? state)),
    labelled("Time", select("since", SPANS, query.get("since") ?? "")),
    TEXT_FILTERS.map((name) => labelled(capital(name), h("input", { name, value: query.get(name), autocapitalize: "off", spellcheck: "false" }))),
    h("button", {}, "Apply"));

  await load();
  const filters = h("details", { class: "on-phone", open: isOpen }, h("summary", {}, "Filters"), form);
  return [heading(capital(kind), summary), filters, alert, results, count];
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
