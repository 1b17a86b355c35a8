// One question or escalation: its record, its timeline, the answer form and review notes.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, exactly, inWords, moment } from "../format.js";
import { action, card, code, facts, heading, notice, stateBadge, turnOn, when } from "../parts.js";
import { judgedCall } from "../playground/calls.js";
import { answerCard, author } from "./answer.js";
import { escalationBadge, standing } from "./standing.js";
import { backTo } from "./list.js";

/** @type {Record<string, string>} */
export const REASONS = {
  max_asks: "Asked too often", other_owner: "Has another owner", on_gap: "Nobody is there to ask", rule: "A rule wants it approved",
};

/** @type {Record<string, [Tone, string]>} */
const EVENTS = {
  asked: ["info", "The person was asked"],
  answered: ["plain", "An answer came"],
  filled: ["good", "The answer held the value"],
  assumed: ["warn", "A value was assumed"],
  confirmed: ["good", "The person said yes"],
  declined: ["bad", "It was declined"],
  cancelled: ["plain", "It was called off"],
  escalated: ["warn", "Handed to a person"],
  halted: ["warn", "Halted after silence; nothing ran"],
  delivered: ["good", "The task was delivered"],
  denied: ["denied", "A rule denied the call"],
  rejected: ["bad", "The call was rejected"],
  proceeded: ["bad", "The task went ahead without the value"],
};

/** Unsent text by form, so that it is still there after a look at another page. @type {Map<string, string>} */
const drafts = new Map();

/** @param {Question} question */
export const subject = ({ field, kind }) =>
  capital(inWords(field)) || (kind === "confirmation" ? "Confirmation" : "A question tied to no field");

/**
 * @param {"questions" | "escalations"} kind
 * @param {string} id As it stands in the address.
 */
export async function record(kind, id) {
  const name = encodeURIComponent(decodeURIComponent(id));
  const body = h("div", { class: "stack" });
  const done = h("div", { role: "status", tabindex: -1 });

  /** @type {(tone: Tone, said: string) => Promise<void>} */
  const redraw = async (tone, said) => {
    await draw();
    fill(done, notice(tone, said));
    done.focus();
  };
  const note = `runs/${name}/notes`;
  const addNote = async (/** @type {object} */ given) => {
    /** @type {Run} */
    const run = await post(note, given);
    drafts.delete(note);
    // Only this card is drawn again, so an answer that is being typed stays.
    drawNotes(run.notes.filter(({ turn }) => encodeURIComponent(turn) === name));
    notesCard.querySelector("textarea")?.focus();
    fill(done, notice("good", "The note is added."));
  };
  const notesCard = h("div");
  const drawNotes = (/** @type {Note[]} */ all) =>
    fill(notesCard, card("Review notes", notes(all), textForm(note, "Note", "Add the note", addNote)));

  async function draw() {
    /** @type {[Timeline, Run | undefined]} */
    const [entry, run] = await Promise.all([get(`${kind}/${name}`), get(`runs/${name}`).catch(() => undefined)]);
    const isEscalation = entry.reason !== null;
    drawNotes(entry.notes);
    const canChange = isEscalation && ["open", "halted", "answered"].includes(entry.state);
    fill(body,
      heading(subject(entry), [entry.task && ["For ", code(entry.task), ", "], when(entry.at)], isEscalation ? escalationBadge(entry) : stateBadge(entry.state)),
      done,
      isEscalation && !canChange && notice("info", standing(entry).story),
      h("div", { class: "columns wide-first" },
        h("div", { class: "stack" },
          isEscalation && heldCall(entry),
          canChange && answerCard(entry, redraw),
          conversation(run?.turns.find((turn) => turn.id === entry.id)?.detail),
          card("Record", details(entry))),
        h("div", { class: "stack" },
          card("Timeline", timeline(entry)),
          notesCard)));
  }

  await draw();
  return [backTo(kind), body];
}

/** @param {Timeline} entry */
function details({ pending, webhook, ...entry }) {
  const list = entry.reason === null ? "questions" : "escalations";
  const session = entry.session && h("a", { href: `#/${list}?${new URLSearchParams({ session: exactly(entry.session), state: "" })}` }, entry.session);
  const isWaiting = ["open", "halted"].includes(entry.state);
  const hook = webhook && (webhook.taken_at
    ? `Taken ${moment(webhook.taken_at)}`
    : `Not taken yet (tries: ${webhook.attempts}). ${webhook.last_error ?? ""}`);
  return h("div", { class: "prose" }, facts([
    ["Question", entry.text],
    ["Handed over because", REASONS[entry.reason ?? ""]],
    ["Why it blocks", pending?.why_blocking],
    ["Who answers", pending?.owner],
    ["If nobody answers", isWaiting && pending?.on_silence],
    ["Halts after", isWaiting && pending?.stop_condition],
    ["Answer", entry.decision === "approve" ? "Approved" : entry.answer],
    ["Answered by", entry.answered_by],
    ["Used for", entry.call_ids?.join(", ")],
    ["Webhook", hook],
    ["Session", session],
    ["Key", entry.key],
    ["Id", code(entry.id)],
  ]));
}

/** @param {Run["turns"][0]["detail"] | undefined} detail */
function conversation(detail) {
  if (!detail?.messages) {
    return card("Conversation", h("p", { class: "muted" }, "To keep its messages, ", turnOn("store_text"), "."));
  }
  const said = (/** @type {string} */ role, /** @type {string} */ text) =>
    h("p", { class: `bubble ${role === "user" ? "person" : ""}` }, h("span", { class: "who" }, capital(role)), text);
  return card("Conversation", h("div", { class: "said" },
    detail.messages.map(({ role, text }) => text && said(role, text)),
    detail.held?.map((call, at) => {
      const faults = detail.violations?.filter((fault) => (fault.call ?? 0) === at && !fault.kind.endsWith("_question"));
      return judgedCall(call, { faults }, () => undefined, "Held back");
    }),
    detail.reply && said("assistant", detail.reply)));
}

/** @param {Timeline} entry */
const timeline = ({ events, field, reason, call_ids: ids }) => h("ol", { class: "timeline" }, events.map((event) => {
  const [tone, usual] = EVENTS[event.kind] ?? ["plain", capital(event.kind)];
  const filled = ids?.length ? "The answer released the call" : "The call went ahead";
  const text = reason !== null && event.kind === "filled" ? filled : usual;
  return h("li", {}, h("span", { class: `dot ${tone}` }),
    h("div", {}, text, event.field && event.field !== field && [": ", code(event.field)],
      event.decision && ` (${event.decision === "approve" ? "approved" : event.answer || event.decision})`, event.author && `, by ${event.author}`,
      h("time", { class: "muted", datetime: event.at }, moment(event.at))));
}));

/** @param {Note[]} all */
const notes = (all) => (all.length === 0
  ? h("p", { class: "muted" }, "Was this the right question, at the right time? Notes stay with the run.")
  : h("ul", { class: "notes" }, all.map((note) =>
    h("li", {}, h("p", {}, note.text), h("p", { class: "muted" }, note.author && `${note.author}, `, when(note.at))))));

/**
 * @param {string} draft The name under which unsent text is kept.
 * @param {string} label
 * @param {string} verb
 * @param {(body: object) => Promise<void>} send
 */
function textForm(draft, label, verb, send) {
  const text = h("textarea", { rows: 2, required: true }, drafts.get(draft));
  const name = h("input", { value: author.name, autocomplete: "name" });
  text.addEventListener("input", () => drafts.set(draft, text.value));
  name.addEventListener("input", () => (author.name = name.value));
  const alert = h("div", { role: "alert" });
  const submit = action(alert, () => send({ text: text.value, author: name.value.trim() || undefined }));
  return h("form", { class: "stack tight", submit },
    h("label", { class: "field" }, label, text),
    h("div", { class: "row bottom" }, h("label", { class: "field grow" }, "Your name (optional)", name), h("button", { class: "primary" }, verb)),
    alert);
}

/** @param {Timeline} entry */
function heldCall({ task, field, proposed, arguments: given, state }) {
  if (given === null) {
    return notice("info", "No call is stored with this entry. To see the call that the model made and approve its value, ",
      turnOn("show_arguments", "escalation"), ".");
  }
  const needs = proposed === null ? "Needs your answer" : "The model proposes this. It needs your answer";
  const detail = ["open", "halted"].includes(state) ? needs : "This is what was handed over";
  const faults = field ? [{ task, field, kind: "escalated", detail }] : [];
  return [given].flat().map((one) => judgedCall({ name: task, arguments: JSON.stringify(one) }, { faults }, () => undefined, "Held back"));
}
