// The contract files that would end a stop, each with what else it would change.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { cause, counted } from "../format.js";
import { action, card, notice, turnOn } from "../parts.js";

/** The card fills once the stored cases have been replayed. @param {Stop} stop */
export function remedies({ id }) {
  const body = h("div", { class: "stack" }, h("p", { class: "muted" }, "Replaying the stored cases…"));
  get(`stops/${encodeURIComponent(id)}/remedies`).then(
    (/** @type {Advice} */ advice) => fill(body, offers(advice)),
    (error) => fill(body, notice("bad", cause(error))));
  return card("What would end it", body);
}

/** @param {Advice} advice */
function offers(advice) {
  if (advice.still_stopped === false) return notice("good", "Today's contracts and rules would no longer make this stop, so nothing needs to change.");
  if (advice.data.length > 0) return advice.data.map((one, at) => remedy(one, advice, at > 0));
  return h("p", { class: "muted" }, "There is no change to suggest. This stop comes from the tool's schema, from one of the contract's own conditions, or from a repeated call.");
}

/**
 * @param {Remedy} remedy
 * @param {Advice} advice
 * @param {boolean} isAlternative
 */
function remedy({ summary, instruction, lines, ends_this_stop: ends, effect }, { cases, tools }, isAlternative) {
  const done = h("div", { role: "status" });
  const text = h("pre", {}, lines);
  // Only a secure page has the clipboard. Elsewhere the lines are selected.
  const copy = async () => {
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(lines);
    fill(done, navigator.clipboard ? "Copied." : "Selected.");
  };
  const changes = `Of ${counted(cases, "stored case")}${tools.length > 1 ? ` of ${tools.join(", ")}` : ""}, `
    + `it ends ${counted(effect.wrong_ended, "wrong stop")} and ${counted(effect.unreviewed_ended, "unreviewed stop")}, `
    + `and loses ${counted(effect.right_lost, "right stop")}.`;
  return h("div", { class: "stack tight remedy" },
    h("p", {}, isAlternative && "Or: ", h("b", {}, summary)),
    cases > 0 ? notice(effect.right_lost > 0 ? "warn" : "good", changes) : notice("info", "To see its effect on stored cases, ", turnOn("store_cases"), "."),
    ends === false && notice("info", "Another fault would still stop this call."),
    h("p", { class: "muted" }, instruction), text,
    h("div", { class: "row" }, h("button", { click: action(done, copy) }, "Copy the lines"), done));
}
