// Draws a tool call with each value beside its source or its fault. Several pages use it.

import { h, icon } from "../dom.js";
import { capital, inWords } from "../format.js";
import { code } from "../parts.js";

const CONTEXT = 32;

/** For a fault whose own sentence is not stored. @type {Record<string, string>} */
const FAULTS = {
  missing: "Left out",
  no_evidence: "No source for it",
  undecided: "Not clearly said",
  constraint: "Breaks its constraint",
  miscopied: "Miscopied",
  schema: "Breaks the tool's schema",
  broken_json: "The arguments are not JSON",
  undeclared_tool: "No such tool was offered",
  out_of_order: "Another tool must be called first",
  denied: "A rule does not allow it",
  rule: "Breaks a rule",
  unapproved: "A rule wants it approved",
  in_code: "Code names a task that has a written contract",
  expression: "A condition cannot be evaluated",
  unconfirmed: "Not confirmed",
  objection: "It may not be what was asked for, or it repeats an earlier call",
};

/** @type {Record<string, string>} */
export const SECOND_LOOKS = {
  cleared: "The model showed its sources, which lifted the stop",
  upheld: "It changed nothing, so the rules' verdict stands",
  stopped: "The model found a guess or objected, which stopped the call",
  failed: "The model gave no usable reply, so the rules' verdict stands",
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
 * A call's values by path. An object or a list is split only where a finding is about a part of it.
 * @param {Call} call
 * @param {string[]} paths
 * @returns {[path: string, json: string][]}
 */
function valuesOf(call, paths) {
  /** @type {(path: string, value: any) => [string, string][]} */
  const split = (path, value) => {
    const isSplit = path === "" || paths.some((other) => other !== path && isWithin(other, path));
    const json = JSON.stringify(value);
    if (!isSplit || !/^[[{]./.test(json) || json === "[]") return [[path, json]];
    const below = (/** @type {string} */ name) => (Array.isArray(value) ? `${path}[${name}]` : [path, name].filter(Boolean).join("."));
    return Object.entries(value).flatMap(([name, member]) => split(below(name) || '""', member));
  };
  try {
    if (/^\s*\{/.test(call.arguments)) return split("", parseExactly(call.arguments));
  } catch {
    // Broken arguments are shown as they came.
  }
  return [["arguments", call.arguments]];
}

/** @type {(path: string, outer: string) => boolean} */
const isWithin = (path, outer) => path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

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

/** A fault's own sentence, without the path that leads it and the advice for the model. @param {Violation} violation */
export function fault({ kind, detail, path, why }) {
  const withoutPath = detail?.replaceAll(`${path}: `, "").replace(`${path} is `, "");
  const sentence = (path ? withoutPath : detail)?.split(/[;:] (?:leave it out|look it up|nobody can|the conversation says)/)[0];
  if (!sentence) return h("span", { class: "fault" }, why ? capital(why) : FAULTS[kind] ?? capital(inWords(kind)));
  // A name from code keeps its case.
  return h("span", { class: "fault" }, /^\S*_/.test(sentence) ? sentence : capital(sentence));
}

/**
 * A text cut at byte offsets, which is how the gate gives places.
 * @param {string} text
 * @returns {(start?: number, end?: number) => string}
 */
function byBytes(text) {
  const bytes = new TextEncoder().encode(text);
  return (start, end) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start, end));
}

/**
 * The words at a place, marked within the message that they stand in.
 * @param {Span & {words?: string}} place
 * @param {Said} said
 */
function quote({ message, start, end, words }, said) {
  const source = typeof message === "number" ? said(message) : undefined;
  const cut = byBytes(source?.text ?? "");
  const marked = words ?? cut(start, end);
  const [before, after] = cut(start, end) === marked ? [[...cut(0, start)], [...cut(end)]] : [[], []];
  const speaker = message === null ? "the escalation's answer" : source && source.role !== "user" && `${source.role} message`;
  // The context ends at a whole word where it can.
  const lead = before.length > CONTEXT ? `…${before.slice(-CONTEXT).join("").replace(/^\S*\s/, "")}` : before.join("");
  const tail = after.length > CONTEXT ? `${after.slice(0, CONTEXT).join("").replace(/\s\S*$/, "")}…` : after.join("");
  return marked && h("p", {}, h("q", {}, lead, h("mark", {}, marked), tail), speaker && ` (${speaker})`);
}

/**
 * A call with each value beside its source, its assumption or its fault.
 * @param {Call} call
 * @param {Findings} findings This call's own.
 * @param {Said} said
 * @param {"Delivered" | "Held back" | "Would be held back"} title
 */
export function judgedCall(call, findings, said, title) {
  const [faults, evidence, assumptions] = [findings.faults ?? [], findings.evidence ?? [], findings.assumptions ?? []];
  const pathOf = (/** @type {Finding} */ finding) => finding.path ?? finding.field;
  const isHeld = title !== "Delivered";
  const values = valuesOf(call, [...faults, ...evidence, ...assumptions].map(pathOf));
  const isAbout = (/** @type {string} */ path) => (/** @type {Finding} */ finding) => isWithin(path, pathOf(finding));
  const reason = (/** @type {Violation} */ one) => [fault(one), typeof one.message === "number" && quote(one, said)];
  const rows = values.map(([path, json]) => {
    const [own, cited, assumed] = [faults.findLast(isAbout(path)), evidence.filter(isAbout(path)), assumptions.find(isAbout(path))];
    if (own) return argument(path, h(own.kind === "escalated" ? "b" : "s", {}, code(json)), reason(own));
    const source = cited.length > 0 ? cited.map((one) => quote(one, said)) : assumed && [h("b", {}, "Assumed: "), assumed.why];
    return argument(path, code(json), source ?? (!isHeld && "Needs no source"));
  });
  const others = faults.filter((one) => !values.some(([path]) => isAbout(path)(one)));
  return panel(isHeld ? "warn" : "good", isHeld ? "held" : "check", [title, code(call.name)],
    h("dl", { class: "arguments" }, rows, others.map((one) => argument(pathOf(one) || "the call", "–", reason(one)))));
}

/**
 * A text with each of these places marked.
 * @param {string} text
 * @param {Span[]} spans
 */
export function highlighted(text, spans) {
  const cut = byBytes(text);
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  for (const { start = 0, end = 0 } of spans.toSorted((a, b) => (a.start ?? 0) - (b.start ?? 0))) {
    const marked = cut(Math.max(start, done), end);
    if (!marked) continue;
    parts.push(cut(done, start), h("mark", {}, marked));
    done = end;
  }
  return [parts, cut(done)];
}
