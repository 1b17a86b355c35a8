// The Contracts page: a read-only view of the written contracts in force.

import { get } from "../api.js";
import { h } from "../dom.js";
import { EFFECTS, capital, counted, exactly, number, span } from "../format.js";
import { badge, card, code, empty, facts, heading, notice, table } from "../parts.js";
import { listed } from "./tasks.js";
import { keepFresh, redraw } from "../refresh.js";

const EXAMPLE = `{
  "task": "rebook_order",
  "required": ["order_id", "new_date"],
  "constraints": {"new_date": "date"}
}`;

/** @type {Record<string, string>} */
const BOUNDS = { minimum: "≥", exclusiveMinimum: ">", maximum: "≤", exclusiveMaximum: "<" };

/** @type {Record<Contract["rules"][0]["on_fail"], [Tone, string]>} */
const ON_FAIL = { ask: ["warn", "Ask"], deny: ["denied", "Deny"], retry: ["plain", "Retry"], escalate: ["info", "Escalate"] };

/** @param {Route} route */
export async function contracts({ signal }) {
  const alert = h("div", { role: "alert" });
  const body = h("div", { class: "stack" }, await inForce());
  keepFresh(signal, alert, async () => redraw(body, await inForce()));
  return [heading("Contracts", "What each task needs before it may go ahead. To change one, edit its file."), alert, body];
}

async function inForce() {
  // The contracts are in force even while the ledger cannot be read.
  /** @type {[{infer: boolean, contracts: Contract[]}, Record<string, number>]} */
  const [{ infer, contracts: all }, matches] = await Promise.all([get("console/contracts"), get("console/matches").catch(() => ({}))]);
  const calls = new Map(Object.entries(matches));
  return [
    all.length > 0 ? all.map((one) => contract(one, calls.get(one.task))) : empty("contract", "No written contracts",
      ["Put a file like this one in a folder, and start the gateway with ", code("--contracts DIR"), "."], h("pre", {}, EXAMPLE)),
    notice(infer ? "info" : "warn", infer
      ? "A tool with no written contract gets one that is inferred from its own schema."
      : "Inference is off: a tool with no written contract is not checked."),
  ];
}

/**
 * A schema as a phrase where one says all of it, and as JSON otherwise.
 * @param {Schema} schema
 * @returns {string}
 */
function phrase(schema) {
  const { type, format, items, enum: options, ...rest } = schema;
  const bounds = Object.entries(rest);
  if (!(type || options) || bounds.some(([name]) => !Object.hasOwn(BOUNDS, name))) return JSON.stringify(schema);
  const kind = options ? `one of ${options.join(", ")}` : items ? `array of ${phrase(items)}` : format ?? type;
  return [kind, ...bounds.map(([name, bound]) => `${BOUNDS[name]} ${bound}`)].join(" ");
}

/** @param {Contract["fields"][0]} field */
function ifMissing({ stops, sources, owner }) {
  if (sources.includes("model")) return badge("plain", "The model writes it");
  if (!stops) return badge("plain", "Draft");
  return owner.toLowerCase() === "requester" ? badge("warn", "Stop and ask") : badge("info", "Stop and escalate");
}

/** @param {Contract["rules"][0]} rule */
const rule = ({ name, check, say, on_fail: onFail }) => [
  [listed("stops", { rule: exactly(name) }, name === check ? code(check) : name), name !== check && h("p", {}, code(check))],
  say ? `“${say}”` : "–",
  badge(...ON_FAIL[onFail]),
];

/** @param {Contract["records"][0]} record */
const record = ({ name, tool, where }) =>
  h("p", {}, "The record ", code(name), " is the latest result of ", code(tool), where && [" where ", code(where)], ".");

/**
 * @param {Contract} contract
 * @param {number | undefined} calls How many it has matched, if that is known.
 */
function contract({ task, fields, any_of: groups, ...terms }, calls) {
  if (terms.exempt) return card(code(task), h("p", { class: "muted" }, "Exempt: its calls pass unjudged."));
  const unstated = () => h("span", { class: "muted" }, "Not stated");
  const rows = fields.map((field) => {
    const others = groups.find((group) => group.includes(field.name))?.filter((name) => name !== field.name);
    const remarks = [
      field.when && `Only when ${field.when}`,
      field.question && `Asks “${field.question}”`,
      field.default !== null && `Default ${JSON.stringify(field.default)}`,
      ["user", "system", "tool"].some((source) => !field.sources.includes(source)) && `Only from ${field.sources.join(" or ") || "its owner"}`,
    ];
    return [
      code(field.name),
      [ifMissing(field), others && h("p", { class: "muted" }, "unless it has ", code(others.join(" or ")))],
      [capital(field.why ?? "–"), remarks.map((remark) => remark && h("p", { class: "muted" }, remark))],
      field.constraint ? code(phrase(field.constraint)) : "–",
      field.owner,
    ];
  });
  return card(code(task),
    calls === 0 && notice("warn", "No recorded call has matched this contract. If its tool is in use, compare ", code("task"), " with the tool's name."),
    h("div", { class: "terms" }, facts([
      ["Calls matched", Boolean(calls) && number(calls)],
      ["Approved by", terms.approved_by ?? unstated()],
      ["Reversible until", terms.reversible_until ?? unstated()],
      ["Halts after", `${span(terms.silence_seconds)} of silence`],
      ["Asks for a field", `at most ${counted(terms.max_asks, "time")}`],
      ["Reads values back", terms.confirm_when ? ["when ", code(terms.confirm_when)] : terms.confirm ? "yes, before it runs" : "no"],
      ["Effect", terms.effect && EFFECTS[terms.effect]],
      ["Second look", terms.second_look],
      ["Mode", terms.mode],
      ["On a gap", terms.on_gap],
      ["Only after", terms.after.join(", ")],
      ["Other fields", terms.extends_inferred ? "checked as inferred" : "not checked"],
    ])),
    rows.length > 0 && h("div", { class: "fields" }, table(["Field", "If missing", "Why", "Constraint", "Owner"], rows, "records")),
    terms.records.map(record),
    terms.rules.length > 0 && h("div", { class: "fields" }, table(["Rule", "Says", "If it fails"], terms.rules.map(rule), "records")));
}
