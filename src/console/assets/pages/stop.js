// The page of one stop or sampled delivery: its call, its conversation and its review.

import { get } from "../api.js";
import { h } from "../dom.js";
import { EFFECTS, capital, counted } from "../format.js";
import { badge, card, code, facts, heading, notice, turnOn, when } from "../parts.js";
import { SECOND_LOOKS, fault, highlighted, judgedCall } from "../playground/calls.js";
import { backTo, parameters } from "./list.js";
import { remedies } from "./remedies.js";
import { verdicts } from "./verdicts.js";

export const TEXT_FILTERS = ["task", "field", "rule", "key"];
const LONGEST_MESSAGE = 1500;

/** What the rules of earlier versions found, for the stops that they made. @type {Record<string, string>} */
const RETIRED_RULES = {
  paraphrase: "the conversation seemed to say it in other words",
  computed: "it could be worked out from the conversation",
  left_to_agent: "the person left the choice to the agent",
  agents_choice: "it seemed to be the agent's to choose",
  unread: "it may be in an attachment, or in a language that was not read",
};

const isDenied = (/** @type {Violation[]} */ faults) => faults.some(({ kind }) => kind === "denied");

/** @type {(of: Reviewed, entry: Stop) => HTMLElement} */
export function modeBadge(of, { mode, faults }) {
  if (isDenied(faults)) return mode === "observe" ? badge("info", "Would be denied") : badge("denied", "Denied");
  if (mode === "observe") return badge("info", of === "stops" ? "Would be held" : "Would be delivered");
  return of === "stops" ? badge("warn", "Held") : badge("good", "Delivered");
}

/** @param {Stop} stop */
export const reviewBadge = ({ review }) => (review ? badge(review === "right" ? "good" : "bad", capital(review)) : badge("plain", "Not reviewed"));

/**
 * @param {Reviewed} of
 * @param {string} id As it stands in the address.
 * @param {URLSearchParams} query The list's filters, within which the review moves on.
 */
export async function callUnderReview(of, id, query) {
  /** @type {WholeStop} */
  const entry = await get(`${of}/${encodeURIComponent(decodeURIComponent(id))}`);
  const { keydown, buttons, news } = verdicts(of, entry, query, parameters(query, TEXT_FILTERS));
  const title = heading(entry.task || "An undeclared tool",
    [modeBadge(of, entry), " ", entry.effect && badge("plain", EFFECTS[entry.effect]), " ", reviewBadge(entry), " ", when(entry.at)], backTo(of));
  title.querySelector("h1")?.toggleAttribute("data-first-focus");
  return h("div", { class: "stack tight review", tabindex: -1, keydown },
    title, buttons, news,
    h("div", { class: "columns" },
      h("div", { class: "stack" }, call(of, entry), of === "stops" && entry.review === "wrong" && remedies(entry)),
      conversation(entry)));
}

/**
 * @param {Reviewed} of
 * @param {WholeStop} entry
 */
function call(of, entry) {
  const said = (/** @type {number} */ at) => entry.messages?.[at - (entry.messages_left_out ?? 0)];
  const request = entry.messages?.findLast(({ role }) => role === "user");
  const rules = [...new Set(entry.faults.map((one) => one.contract_rule ?? one.rule ?? ""))].map((rule) =>
    h("p", {}, code(rule), Object.hasOwn(RETIRED_RULES, rule) && `, of an earlier version: ${RETIRED_RULES[rule]}`));
  const held = entry.mode === "observe" ? "Would be held back" : "Held back";
  return card("Call",
    request && h("blockquote", { class: "request", tabindex: 0 }, h("span", { class: "who" }, "The person's latest words"), request.text.slice(0, LONGEST_MESSAGE)),
    entry.call
      ? judgedCall(entry.call, entry, said, of === "stops" ? held : "Delivered")
      : facts(entry.faults.map((one) => [one.path || "The call", fault(one)])),
    entry.look === "awaited" && notice("info", of === "stops"
      ? "A second look would decide this stop. None was taken here, so the gate may let such a call through once it enforces."
      : "A second look would check this call. None was taken here, so the gate may hold such a call once it enforces."),
    facts([
      ["Rule", rules.length > 0 && rules],
      ["Second look", entry.second_look && entry.look !== "none" && SECOND_LOOKS[entry.second_look]],
      ["Then", of === "stops" && entry.mode === "enforce" && sequel(entry)],
      ["Session", entry.session], ["Key", entry.key], ["Reviewed by", entry.reviewed_by],
    ]));
}

/** What became of the turn, where that is not plain from the stop. @param {WholeStop} stop */
function sequel({ outcome, faults }) {
  if (!isDenied(faults)) return outcome === "deliver" && "The model put it right, and the call went ahead";
  if (outcome === "deny") return "The person was told what the rule says";
  return outcome === "deliver" ? "The model was told, and made a call that is allowed" : "The model was told, and the call did not run";
}

/** @param {WholeStop} stop */
function conversation({ messages, messages_left_out: leftOut, evidence, faults }) {
  if (!messages) {
    return card("Conversation", h("p", { class: "muted" }, "To keep the conversation and the call's values, ", turnOn("store_cases"), "."));
  }
  const bubbles = messages.map(({ role, text, calls }, at) => {
    const spans = [...evidence ?? [], ...faults].filter(({ message }) => message === at + (leftOut ?? 0));
    const words = highlighted(text, spans);
    const body = text.length > LONGEST_MESSAGE ? h("details", {}, h("summary", {}, `${text.slice(0, 200)}…`), words) : words;
    return h("div", { class: `bubble ${role === "user" ? "person" : ""}` }, h("span", { class: "who" }, capital(role)), body,
      calls?.map((call) => h("p", {}, code(`${call.name} ${call.arguments.slice(0, LONGEST_MESSAGE)}`))));
  });
  const all = h("div", { class: "said scrolls", tabindex: 0, role: "group", "aria-label": "Messages" }, bubbles);
  // It has a size once it is on the page, and then opens at its end.
  const shown = new ResizeObserver(() => {
    all.scrollTop = all.scrollHeight;
    shown.disconnect();
  });
  shown.observe(all);
  return card("Conversation",
    Boolean(leftOut) && h("p", { class: "muted" }, `It had ${counted(leftOut ?? 0, "earlier message")}, which only a stored case keeps.`), all);
}
