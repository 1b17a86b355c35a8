// The page of one stop: its conversation and call, its review, and the contract lines that would end it.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cause, counted } from "../format.js";
import { action, badge, card, code, facts, heading, notice, when } from "../parts.js";
import { SECOND_LOOKS, fault, highlighted, judgedCall } from "../playground/calls.js";
import { backTo, parameters } from "./list.js";

export const TEXT_FILTERS = ["task", "field", "rule", "key"];
const LATEST_MESSAGES = 8;
const LONGEST_MESSAGE = 1500;

/** The stop that was marked last, for the page after it. @type {{id: string, verdict: string} | undefined} */
let marked;

/** @param {Stop} stop */
export const modeBadge = ({ mode }) => (mode === "observe" ? badge("info", "Would be held") : badge("warn", "Held"));

/** @param {Stop} stop */
export const reviewBadge = ({ review }) => (review ? badge(review === "right" ? "good" : "bad", capital(review)) : badge("plain", "Not reviewed"));

/**
 * @param {string} id As it stands in the address.
 * @param {URLSearchParams} query The list's filters, within which the review moves on.
 */
export async function stop(id, query) {
  const name = encodeURIComponent(decodeURIComponent(id));
  /** @type {WholeStop} */
  const entry = await get(`stops/${name}`);
  const alert = h("div", { role: "alert" });
  const before = marked;
  marked = undefined;

  // A key that is pressed before the next stop is drawn must not mark this one again.
  let isLeaving = false;
  const mark = (/** @type {string} */ verdict) => action(alert, async () => {
    if (isLeaving) return;
    isLeaving = true;
    try {
      await post(`stops/${name}/review`, { verdict });
      /** @type {{data: Stop[]}} */
      const { data: [next] } = await get("stops", { ...parameters(query, TEXT_FILTERS), review: "none", limit: "1" });
      marked = { id: name, verdict };
      if (next) location.hash = `#/stops/${encodeURIComponent(next.id)}?${query}`;
      else dispatchEvent(new HashChangeEvent("hashchange"));
    } catch (error) {
      isLeaving = false;
      throw error;
    }
  });
  /** @type {Record<string, (event: Event) => unknown>} */
  const keys = { r: mark("right"), w: mark("wrong") };
  // The keys work only while the focus is on this page, so that they get in nobody's way.
  const keydown = (/** @type {KeyboardEvent} */ event) =>
    event.ctrlKey || event.metaKey || event.altKey || event.repeat || keys[event.key.toLowerCase()]?.(event);
  const button = (/** @type {string} */ key, /** @type {string} */ text) =>
    h("button", { click: keys[key], "aria-keyshortcuts": key }, text, " ", h("kbd", {}, key.toUpperCase()));

  const said = (/** @type {number} */ at) => entry.messages?.[at - (entry.messages_left_out ?? 0)];
  const title = heading(entry.task || "An undeclared tool", [modeBadge(entry), " ", reviewBadge(entry), " ", when(entry.at)],
    button("r", "Right to stop"), button("w", "Wrong to stop"));
  title.querySelector("h1")?.toggleAttribute("data-first-focus");
  return h("div", { class: "stack", tabindex: -1, keydown },
    backTo("stops"), title, alert,
    before && notice("good", before.id === name
      ? `Marked ${before.verdict}. No other stop waits for a review.`
      : [`The stop before this one is marked ${before.verdict}. `,
        h("a", { href: `#/stops/${before.id}?${query}` }, before.verdict === "wrong" ? "See what would end it" : "Go back to it"), "."]),
    h("div", { class: "columns" },
      conversation(entry),
      h("div", { class: "stack" },
        card("Call", entry.call
          ? judgedCall(entry.call, entry, said, entry.mode === "observe" ? "Would be held back" : "Held back")
          : facts(entry.faults.map((one) => [one.path || "The call", [fault(one), " ", code(one.rule ?? "")]])),
        facts([
          ["Rule", entry.call && code([...new Set(entry.faults.map((one) => one.rule))].join(", "))],
          ["Second look", entry.second_look && SECOND_LOOKS[entry.second_look]],
          ["Then", entry.mode === "enforce" && entry.outcome === "deliver" && "The model put it right, and the call went ahead"],
          ["Session", entry.session], ["Key", entry.key], ["Reviewed by", entry.reviewed_by],
        ])),
        entry.review === "wrong" && remedies(name))));
}

/** @param {WholeStop} stop */
function conversation({ messages, messages_left_out: leftOut, evidence, faults }) {
  if (!messages) {
    return card("Conversation", h("p", { class: "muted" }, "The conversation and the call's values are kept only with ",
      code("store_cases = true"), " or ", code("store_text = true"), " under ", code("[ledger]"), "."));
  }
  const bubbles = messages.map(({ role, text, calls }, at) => {
    const spans = [...evidence ?? [], ...faults].filter(({ message }) => message === at + (leftOut ?? 0));
    const words = highlighted(text, spans);
    const body = text.length > LONGEST_MESSAGE ? h("details", {}, h("summary", {}, `${text.slice(0, 200)}…`), words) : words;
    return h("div", { class: `bubble ${role === "user" ? "person" : ""}` }, h("span", { class: "who" }, capital(role)), body,
      calls?.map((call) => h("p", {}, code(`${call.name} ${call.arguments.slice(0, LONGEST_MESSAGE)}`))));
  });
  const earlier = bubbles.splice(0, Math.max(0, bubbles.length - LATEST_MESSAGES));
  return card("Conversation",
    Boolean(leftOut) && h("p", { class: "muted" }, `${counted(leftOut ?? 0, "earlier message")} would be kept with `, code("store_cases = true"), "."),
    earlier.length > 0 && h("details", {}, h("summary", {}, counted(earlier.length, "earlier message")), h("div", { class: "said" }, earlier)),
    h("div", { class: "said" }, bubbles));
}

/** The card fills once the stored cases have been replayed. @param {string} name */
function remedies(name) {
  const body = h("div", { class: "stack" }, h("p", { class: "muted" }, "Replaying the stored cases…"));
  get(`stops/${name}/remedies`).then(
    (/** @type {{data: Remedy[], cases: number}} */ { data, cases }) => fill(body, data.length > 0
      ? data.map((one) => remedy(one, cases))
      : h("p", { class: "muted" }, "No change to one field would end this stop. It comes from the tool's schema, or from a condition on the whole call.")),
    (error) => fill(body, notice("bad", cause(error))));
  return card("What would end it", body);
}

/**
 * @param {Remedy} remedy
 * @param {number} cases
 */
function remedy({ field, summary, instruction, lines, ends_this_stop: ends, effect }, cases) {
  const done = h("div", { role: "status" });
  const text = h("pre", {}, lines);
  // Only a secure page has the clipboard. Elsewhere the lines are selected.
  const copy = async () => {
    getSelection()?.selectAllChildren(text);
    await navigator.clipboard?.writeText(lines);
    fill(done, navigator.clipboard ? "Copied." : "Selected.");
  };
  const changes = `Of ${counted(cases, "stored case")}, it ends ${counted(effect.wrong_ended, "wrong stop")} and `
    + `${counted(effect.unreviewed_ended, "unreviewed stop")}, and loses ${counted(effect.right_lost, "right stop")}.`;
  return h("div", { class: "stack tight" },
    h("p", {}, code(field), ": ", h("b", {}, summary)), h("p", { class: "muted" }, instruction), text,
    cases > 0 ? notice(effect.right_lost > 0 ? "warn" : "good", changes) : notice("info", "Its effect is shown where ", code("store_cases"), " is on."),
    ends === false && notice("info", "Another fault would still stop this call."),
    h("div", { class: "row" }, h("button", { click: action(done, copy) }, "Copy the lines"), done));
}
