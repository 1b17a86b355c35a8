// A call as the gate saw it: held, with its faults, or delivered, with the words behind each value.

import { h, icon } from "../dom.js";
import { code } from "../parts.js";

const CONTEXT = 32;

/** @type {Record<string, string>} */
const FAULTS = {
  missing: "Left out",
  no_evidence: "Nobody said this",
  undecided: "Not clearly said",
  constraint: "Breaks its constraint",
  miscopied: "Not what the person said",
  schema: "Breaks the tool's schema",
  broken_json: "The arguments are not JSON",
  undeclared_tool: "No such tool was offered",
  needless_question: "The model asked needlessly",
  poor_question: "The model's question was replaced",
};

/**
 * Parses JSON. Where the browser can, a number keeps the digits that it was written with.
 * @param {string} text
 */
export function parseExactly(text) {
  const { rawJSON } = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);
  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const revive = (_, value, context) => (typeof value === "number" && rawJSON && context ? rawJSON(context.source) : value);
  return JSON.parse(text, revive);
}

/**
 * @param {Call} call
 * @returns {[name: string, json: string][]}
 */
function argumentsOf(call) {
  try {
    const entries = /^\s*\{/.test(call.arguments) && Object.entries(parseExactly(call.arguments));
    if (entries) return entries.map(([name, value]) => [name, JSON.stringify(value)]);
  } catch {
    // Broken arguments are shown as they came.
  }
  return [["arguments", call.arguments]];
}

/**
 * @param {Tone} tone
 * @param {import("../dom.js").Icon} sign
 * @param {Child} title
 * @param {...Child} body
 */
export const panel = (tone, sign, title, ...body) =>
  h("div", { class: `panel ${tone}` }, h("p", { class: "panel-title" }, icon(sign), title), body);

/** @type {(name: string, value: Child, remark: Child) => HTMLElement} */
const argument = (name, value, remark) =>
  h("div", {}, h("dt", {}, code(name)), h("dd", { class: "value" }, value), h("dd", { class: "origin" }, remark));

/** @param {Violation} violation */
export const fault = ({ kind, detail }) => h("span", { class: "fault", title: detail }, FAULTS[kind] ?? kind);

/**
 * @param {Call} call
 * @param {Violation[]} violations
 * @param {string} title
 */
export function heldCall(call, violations, title = "Held back") {
  const own = violations.filter(({ task, kind }) => (task === call.name || task === "") && !kind.endsWith("_question"));
  const given = argumentsOf(call);
  const others = own.filter(({ field }) => given.every(([name]) => name !== field));
  return panel("warn", "held", [title, code(call.name)], h("dl", { class: "arguments" },
    given.map(([name, json]) => {
      const violation = own.findLast(({ field }) => field === name);
      return argument(name, violation ? h("s", {}, code(json)) : code(json), violation && fault(violation));
    }),
    [...new Map(others.map((one) => [one.field, one])).values()].map((one) => argument(one.field || "the call", "–", fault(one)))));
}

/**
 * The cited words, marked within the message that they stand in.
 * @param {Verdict["evidence"][0]} citation
 * @param {Message[]} messages
 */
function quote({ message, words }, messages) {
  const source = message === null ? undefined : messages[message];
  const text = source?.content ?? "";
  const at = text.indexOf(words);
  const [before, after] = at < 0 ? [[], []] : [[...text.slice(0, at)], [...text.slice(at + words.length)]];
  const speaker = source ? source.role !== "user" && `${source.role} message` : "the escalation's answer";
  return h("p", {},
    h("q", {}, before.length > CONTEXT && "…", before.slice(-CONTEXT).join(""), h("mark", {}, words),
      after.slice(0, CONTEXT).join(""), after.length > CONTEXT && "…"),
    speaker && ` (${speaker})`);
}

/**
 * @param {Call} call
 * @param {Verdict} verdict
 * @param {Message[]} messages The request's.
 */
export function deliveredCall(call, { evidence, assumptions }, messages) {
  return panel("good", "check", ["Delivered", code(call.name)], h("dl", { class: "arguments" }, argumentsOf(call).map(([name, json]) => {
    const cited = evidence.filter(({ field }) => field === name).map((citation) => quote(citation, messages));
    const assumed = assumptions.find(({ field }) => field === name);
    return argument(name, code(json), cited.length > 0 ? cited : assumed ? [h("b", {}, "Assumed: "), assumed.why] : "Does not block");
  })));
}

/**
 * A text with each of these words marked.
 * @param {string} text
 * @param {string[]} cited
 */
export function highlighted(text, cited) {
  const spans = cited.map((words) => [text.indexOf(words), words.length]).filter(([at]) => at >= 0).sort(([a], [b]) => a - b);
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  for (const [at, length] of spans) {
    const [start, end] = [Math.max(at, done), at + length];
    if (end <= start) continue;
    parts.push(text.slice(done, start), h("mark", {}, text.slice(start, end)));
    done = end;
  }
  return [parts, text.slice(done)];
}
