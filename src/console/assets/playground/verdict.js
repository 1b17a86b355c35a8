// The playground's right-hand column: what the gate did in one turn.

import { h } from "../dom.js";
import { code } from "../parts.js";
import { SECOND_LOOKS, judgedCall, panel } from "./calls.js";

/** What the model can claim for a value in a second look. @type {Record<string, string>} */
const CLAIMS = {
  same: "stands in the conversation",
  meaning: "was said in other words",
  computed: "is worked out from the conversation",
  composed: "is its own to choose",
  attached: "stands in an attachment",
  lookup: "can be looked up with a tool",
  guessed: "was a guess",
};

const remark = (/** @type {Child[]} */ ...text) => h("p", { class: "remark" }, text);

/**
 * @param {PlayedTurn} turn
 * @param {Message[]} messages The request's.
 * @returns {Child}
 */
export function verdictPanels(turn, messages) {
  const decline = (/** @type {string} */ id) => panel("bad", "cross", "Declined",
    remark("The person is told that their request was declined. ", h("a", { href: `#/escalations/${encodeURIComponent(id)}` }, "See the escalation")));
  return [turn.verdict?.declines.map(decline), judgement(turn, messages)];
}

/** @type {(turn: PlayedTurn, messages: Message[]) => Child} */
function judgement({ verdict, reply }, messages) {
  const calls = (reply.choices?.[0]?.message.tool_calls ?? []).map((call) => call.function);
  const passed = (/** @type {string} */ why) => remark(`Passed untouched. ${why}`);
  if (!verdict) return passed(calls.length > 0 ? "No contract covers these tools." : "The request offered no task.");

  const { outcome, stops, second_look: look, asked_field: field } = verdict;
  const said = (/** @type {number} */ at) => messages[at] && { role: messages[at].role, text: messages[at].content ?? "" };
  // In observe mode the gate judges, and the reply is the provider's own.
  const isObserved = !reply.clarigate && !reply.error;
  const goesAhead = (/** @type {Verdict["stops"][0]} */ stop) => isObserved || stop.mode === "observe";
  /** @param {Claim} claim */
  const claim = ({ path, how, accepted, quotes, sum }) => remark("The model says that ", code(path), ` ${CLAIMS[how]}`,
    sum && [", as ", code(sum)], quotes.length > 0 ? [": ", quotes.map((words, at) => [at > 0 && ", ", h("q", {}, words)]), "."] : ".",
    !accepted && " The gate could not check that.");
  const held = stops.map((stop) => judgedCall(stop.call, stop, said, goesAhead(stop) ? "Would be held back" : "Held back"));
  const looked = look
    ? panel("info", "question", "Second look", look.values.map(claim), remark(`${SECOND_LOOKS[look.outcome]}.`))
    : stops.some((stop) => stop.look) && remark("A second look would decide this stop. None was taken here.");
  const delivered = calls.map((call, at) => {
    const own = (/** @type {Finding} */ finding) => finding.call === at;
    const isShown = stops.some((stop) => goesAhead(stop) && stop.faults?.some(own));
    return !isShown && judgedCall(call, { evidence: verdict.evidence.filter(own), assumptions: verdict.assumptions.filter(own) }, said, "Delivered");
  });
  if (stops.length > 0 && stops.every(goesAhead)) return [held, looked, delivered, remark("In observe mode the call went ahead all the same.")];
  const link = (/** @type {string} */ kind, /** @type {string} */ text) =>
    reply.clarigate?.id && h("a", { href: `#/${kind}/${encodeURIComponent(reply.clarigate.id)}` }, text);
  const subject = field ? ["for ", code(field)] : "";
  switch (outcome) {
    case "deliver":
      return [held, looked, held.length > 0 && remark("The model was told what was wrong, and tried again."), delivered];
    case "ask": {
      const instead = verdict.question_kind === "confirmation" ? "Read back to the person" : ["Asked ", subject];
      return held.length > 0
        ? [held, looked, remark("Never sent to the app. ", instead, " instead. ", link("questions", "See the record"))]
        : [looked, panel("warn", "question", instead, remark("No call was made. ", link("questions", "See the record")))];
    }
    case "escalate":
      return [held, looked, panel("info", "person", "Handed to a person", remark(link("escalations", "Answer the escalation"), ", then write again here."))];
    case "deny": {
      const rule = stops.flatMap((stop) => stop.faults ?? []).findLast(({ kind }) => kind === "denied")?.contract_rule ?? "";
      return [held, looked, panel("denied", "cross", "Denied", remark("The rule ", code(rule), " does not allow the call, so the person is told what it says."))];
    }
    case "reject":
      return [held, looked, panel("bad", "cross", "Rejected", remark("The model did not correct its call, so the app got an error and no call."))];
    default:
      if (held.length > 0) return [held, looked, remark("The call was dropped, and nothing was asked.")];
      return verdict.declines.length === 0 && passed("The reply calls no tool.");
  }
}
