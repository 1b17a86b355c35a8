// One question or escalation: its record, its timeline, an owner's answer and review notes.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, inWords, moment } from "../format.js";
import { action, card, code, facts, heading, notice, stateBadge, when } from "../parts.js";
import { heldCall } from "../playground/calls.js";

/** @type {Record<string, string>} */
export const REASONS = { max_asks: "Asked too often", other_owner: "Has another owner" };

/** @type {Record<string, [Tone, string]>} */
const EVENTS = {
  asked: ["info", "The person was asked"],
  answered: ["plain", "An answer came"],
  filled: ["good", "The answer held the value"],
  assumed: ["warn", "A value was assumed"],
  confirmed: ["good", "The person said yes"],
  cancelled: ["plain", "It was called off"],
  escalated: ["warn", "Handed to a person"],
  halted: ["warn", "Halted after silence; nothing ran"],
  delivered: ["good", "The task was delivered"],
  rejected: ["bad", "The call was rejected"],
  proceeded: ["bad", "The task went ahead without the value"],
};

/** Unsent text by form, so that it is still there after a look at another page. @type {Map<string, string>} */
const drafts = new Map();
let author = "";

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

  /** @type {(path: string, said: string) => (body?: object) => Promise<void>} */
  const change = (path, said) => async (body) => {
    await post(path, body);
    drafts.delete(path);
    await draw();
    fill(done, notice("good", said));
    done.focus();
  };

  async function draw() {
    /** @type {[Timeline, Run | undefined]} */
    const [entry, run] = await Promise.all([get(`${kind}/${name}`), get(`runs/${name}`).catch(() => undefined)]);
    const [answer, close, note] = [`escalations/${name}/answer`, `escalations/${name}/close`, `runs/${name}/notes`];
    const canChange = kind === "escalations" && ["open", "halted", "answered"].includes(entry.state);
    fill(body,
      heading(subject(entry), [entry.task && ["For ", code(entry.task), ", "], when(entry.at)], stateBadge(entry.state)),
      done,
      h("div", { class: "columns wide-first" },
        h("div", { class: "stack" },
          canChange && card("Answer",
            entry.session
              ? [h("p", { class: "muted" }, "Write it as the person would have. It counts as evidence on the next turn of this session."),
                textForm(answer, entry.text ?? subject(entry), "Send the answer", change(answer, "The answer is ready for the session's next turn."))]
              : notice("info", "This conversation has no ", code("x-clarigate-session"), ", so no answer can reach it."),
            closing(change(close, "The escalation is closed."))),
          card("Record", details(entry)),
          conversation(run?.turns.find((turn) => turn.id === entry.id)?.detail)),
        h("div", { class: "stack" },
          card("Timeline", timeline(entry)),
          card("Review notes", notes(entry.notes), textForm(note, "Note", "Add the note", change(note, "The note is added."))))));
  }

  await draw();
  return [h("a", { class: "back", href: `#/${kind}` }, `← All ${kind}`), body];
}

/** @param {Timeline} entry */
function details({ pending, webhook, ...entry }) {
  const session = entry.session && h("a", { href: `#/questions?${new URLSearchParams({ session: entry.session })}` }, entry.session);
  const hook = webhook && (webhook.taken_at
    ? `Taken ${moment(webhook.taken_at)}`
    : `Not taken yet (tries: ${webhook.attempts}). ${webhook.last_error ?? ""}`);
  return h("div", { class: "prose" }, facts([
    ["Question", entry.text],
    ["Handed over because", REASONS[entry.reason ?? ""]],
    ["Why it blocks", pending?.why_blocking],
    ["Who answers", pending?.owner],
    ["If nobody answers", pending?.on_silence],
    ["Halts after", pending?.stop_condition],
    ["Answer", entry.answer],
    ["Answered by", entry.answered_by],
    ["Webhook", hook],
    ["Session", session],
    ["Key", entry.key],
    ["Id", code(entry.id)],
  ]));
}

/** @param {Run["turns"][0]["detail"] | undefined} detail */
function conversation(detail) {
  if (!detail?.messages) {
    return card("Conversation", h("p", { class: "muted" }, "Messages are kept only with ", code("store_text = true"), " under ", code("[ledger]"), "."));
  }
  const said = (/** @type {string} */ role, /** @type {string} */ text) =>
    h("p", { class: `bubble ${role === "user" ? "person" : ""}` }, h("span", { class: "who" }, capital(role)), text);
  return card("Conversation", h("div", { class: "said" },
    detail.messages.map(({ role, text }) => text && said(role, text)),
    detail.held?.slice(-1).map((call) => heldCall(call, detail.violations ?? [])),
    detail.reply && said("assistant", detail.reply)));
}

/** @param {Timeline} entry */
const timeline = ({ events, field }) => h("ol", { class: "timeline" }, events.map((event) => {
  const [tone, text] = EVENTS[event.kind] ?? ["plain", capital(event.kind)];
  return h("li", {}, h("span", { class: `dot ${tone}` }),
    h("div", {}, text, event.field && event.field !== field && [": ", code(event.field)],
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
  const name = h("input", { value: author, autocomplete: "name" });
  text.addEventListener("input", () => drafts.set(draft, text.value));
  name.addEventListener("input", () => (author = name.value));
  const alert = h("div", { role: "alert" });
  const submit = action(alert, () => send({ text: text.value, author: name.value.trim() || undefined }));
  return h("form", { class: "stack tight", submit },
    h("label", { class: "field" }, label, text),
    h("div", { class: "row bottom" }, h("label", { class: "field grow" }, "Your name (optional)", name), h("button", { class: "primary" }, verb)),
    alert);
}

/** @param {() => Promise<void>} close */
function closing(close) {
  const alert = h("div", { role: "alert" });
  return h("details", {}, h("summary", {}, "Close without an answer"), h("div", { class: "stack tight" },
    h("p", { class: "muted" }, "This takes the entry off the queue for good, and withdraws an answer that has not been used."),
    h("div", {}, h("button", { click: action(alert, () => close()) }, "Close the escalation")), alert));
}
