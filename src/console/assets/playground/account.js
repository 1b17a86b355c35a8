// What the gate did in one turn.

import { h } from "../dom.js";
import { code } from "../parts.js";
import { deliveredCall, heldCall, panel } from "./calls.js";

/**
 * @param {PlayedTurn} turn
 * @param {Message[]} messages The request's.
 * @returns {Child}
 */
export function account({ verdict, reply }, messages) {
  const calls = (reply.choices?.[0]?.message.tool_calls ?? []).map((call) => call.function);
  const remark = (/** @type {Child[]} */ ...text) => h("p", { class: "remark" }, text);
  const passed = (/** @type {string} */ why) => panel("plain", "pass", "Passed untouched", remark(why));
  if (!verdict) return passed(calls.length > 0 ? "No contract covers these tools." : "The request offered no task.");

  const { outcome, violations, asked_field: field } = verdict;
  // In observe mode the gate judges, and the reply is the provider's own.
  const isObserved = !reply.clarigate && !reply.error;
  if (isObserved && calls.length > 0 && !["deliver", "pass"].includes(outcome)) {
    return [calls.map((call) => heldCall(call, violations, "Would be held back")), remark("In observe mode the call went ahead all the same.")];
  }
  const held = verdict.held.filter((call) => call.name !== "clarify").map((call) => heldCall(call, violations));
  const link = (/** @type {string} */ kind, /** @type {string} */ text) =>
    reply.clarigate?.id && h("a", { href: `#/${kind}/${encodeURIComponent(reply.clarigate.id)}` }, text);
  const subject = field ? ["for ", code(field)] : "";
  switch (outcome) {
    case "deliver":
      return [held, calls.map((call) => deliveredCall(call, verdict, messages))];
    case "ask":
      return held.length > 0
        ? [held, remark("Never sent to the app. Asked ", subject, " instead. ", link("questions", "See the record"))]
        : panel("warn", "question", ["Asked ", subject], remark("No call was made. ", link("questions", "See the record")));
    case "escalate":
      return [held, panel("info", "person", "Handed to a person", remark(link("escalations", "Answer the escalation"), ", then write again here."))];
    case "reject":
      return [held, panel("bad", "cross", "Rejected", remark("The model did not mend its own slip, so the app got an error and no call."))];
    default:
      return held.length > 0 ? [held, remark("The call was dropped, and nothing was asked.")] : passed("The reply called for no task.");
  }
}
