// How an escalation stands, in words that say what became of its call and of its answer.

import { badge } from "../parts.js";

/**
 * @param {Question} entry
 * @returns {{tone: Tone, label: string, story: string}}
 */
export function standing({ state, answered_at: answeredAt, call_ids: ids }) {
  const unused = answeredAt ? " The answer was not used." : "";
  if (state === "open" || state === "halted") return { tone: "warn", label: "Waiting", story: "It waits for an answer." };
  if (state === "answered") return { tone: "info", label: "Answered", story: "The answer waits for the session's next turn." };
  if (state === "declined") return { tone: "bad", label: "Declined", story: "It was declined, and the call did not run." };
  if (state === "cancelled") return { tone: "plain", label: "Cancelled", story: `It was withdrawn or closed, and the call did not run.${unused}` };
  if (ids?.length) return { tone: "good", label: "Answer used", story: "The call went ahead on the answer." };
  // An earlier version did not note whether an answer was used.
  if (ids) return { tone: "good", label: "Delivered", story: "A call of this task went ahead." };
  const on = state === "assumed" ? "an assumed value" : "what the conversation gave";
  return { tone: "plain", label: "Went ahead without an answer", story: `The call went ahead on ${on}.${unused}` };
}

/** @param {Question} entry */
export function escalationBadge(entry) {
  const { tone, label } = standing(entry);
  return badge(tone, label);
}
