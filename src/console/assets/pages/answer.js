// The forms with which somebody approves, changes, declines or closes an escalation.

import { post } from "../api.js";
import { ClarigateQuestion } from "../clarigate-question.js";
import { fill, h } from "../dom.js";
import { cause, exactNumber } from "../format.js";
import { action, card, code, notice } from "../parts.js";
import { parseExactly } from "../playground/calls.js";

const CONFLICT = 409;

/** The name that was typed last, on any form. */
export const author = { name: "" };

/**
 * The JSON value of what was typed, where the input gives only its text.
 * @param {string} text
 * @param {Schema} schema
 * @returns {unknown}
 */
function typed(text, schema) {
  const branches = [schema, ...(schema.anyOf ?? [])];
  const is = (/** @type {string} */ type) => branches.some((branch) => [branch.type].flat().includes(type));
  if ((is("integer") || is("number")) && /^-?(0|[1-9]\d*)$/.test(text)) return exactNumber(text);
  if ((is("array") || is("object")) && /^[[{]/.test(text)) return parseExactly(text);
  if (is("array")) return text.split(",").map((item) => typed(item.trim(), branches.find((branch) => branch.items)?.items ?? {}));
  // The browser's input gives a time of the reader's own zone.
  return schema.format === "date-time" ? new Date(text).toISOString().replace(".000", "") : text;
}

/**
 * @param {Timeline} entry
 * @param {(tone: Tone, said: string) => Promise<void>} redraw
 */
export function answerCard(entry, redraw) {
  const alert = h("div", { role: "alert" });
  const name = h("input", { value: author.name, autocomplete: "name" });
  name.addEventListener("input", () => (author.name = name.value));

  /** @type {(route: string, body: object, said: string) => Promise<void>} */
  const send = async (route, body, said) => {
    // Only the answer that this page shows may be overruled from it.
    const replaces = entry.state === "answered" ? entry.answered_at : undefined;
    try {
      await post(`escalations/${encodeURIComponent(entry.id)}/${route}`, { ...body, replaces, author: name.value.trim() || undefined });
    } catch (error) {
      if (!(error instanceof Error) || error.cause !== CONFLICT) throw error;
      return redraw("bad", "Nothing was changed: somebody else dealt with this entry while the page was open. It is now shown as it stands.");
    }
    return redraw("good", said);
  };
  const grant = (/** @type {object} */ body) => send("answer", body, "The answer is ready for the session's next turn.");

  const value = new ClarigateQuestion();
  value.words.send = "Send the answer";
  value.show(entry.proposed === null ? entry.text ?? "The value" : "Or give another value", { response_schema: entry.response_schema ?? {} }, { focus: false, ownWords: false });
  value.addEventListener("clarigate-answer", async (event) => {
    const { detail } = /** @type {CustomEvent} */ (event);
    fill(alert);
    value.busy = true;
    try {
      await grant({ value: detail.value ?? typed(detail.text, entry.response_schema ?? {}) });
    } catch (error) {
      value.fail(cause(error));
    }
  });
  const message = h("input", {});
  const decline = () => send("answer", { decline: message.value }, "It is declined. The person is told on their next turn.");
  const close = () => send("close", {}, "The escalation is closed.");
  const isConfirmation = entry.kind === "confirmation";

  return card("Answer",
    entry.state === "answered" && notice("info", `${entry.answered_by ?? "Somebody"} has answered already. A new answer takes the place of that one.`),
    h("label", { class: "field" }, "Answering as (optional)", name),
    entry.session ? [
      h("p", { class: "muted" }, "An answer is good for this one call, on the session's next turn."),
      (entry.proposed !== null || isConfirmation) && h("div", {}, h("button", { class: "primary", click: action(alert, () => grant({ approve: true })) },
        isConfirmation ? "Approve the call" : `Approve ${JSON.stringify(entry.proposed)}`)),
      !isConfirmation && value,
      h("form", { class: "row bottom", submit: action(alert, decline) },
        h("label", { class: "field grow" }, "Or decline, with a message for the person", message), h("button", {}, "Decline")),
    ] : notice("info", "This conversation has no ", code("x-clarigate-session"), ", so no answer can reach it."),
    alert,
    h("details", {}, h("summary", {}, "Close without an answer"), h("div", { class: "stack tight" },
      h("p", { class: "muted" }, "This takes the entry off the queue for good, and withdraws an answer that has not been used."),
      h("div", {}, h("button", { click: action(alert, close) }, "Close the escalation")))));
}
