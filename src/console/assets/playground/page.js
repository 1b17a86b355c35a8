// A chat through the real gate: on one side what the person sees, on the other what the gate did.

import { get, post } from "../api.js";
import { ClarigateQuestion } from "../clarigate-question.js";
import { fill, h } from "../dom.js";
import { cause } from "../format.js";
import { code, heading, notice } from "../parts.js";
import { verdictPanels } from "./verdict.js";
import { highlighted } from "./calls.js";
import { settings } from "./settings.js";

/** Made once, so that a look at another page loses neither the conversation nor typed text. @type {Child} */
let page;

/** @param {Route} route */
export async function playground({ gateway }) {
  if (!page) {
    const preset = await get("console/playground");
    page ??= new Playground(preset, gateway).nodes;
  }
  return page;
}

/** How often in a row the model gets a call's result with no word from the person. */
const MOST_STEPS = 5;

/** Providers put an error's message in various places. @param {any} reply */
function errorIn(reply) {
  const { error, message, detail } = [reply].flat()[0] ?? {};
  const found = error?.message ?? error ?? message ?? detail ?? "the reply holds no message.";
  return typeof found === "string" ? found : JSON.stringify(found);
}

function newConversation() {
  const digits = crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");
  return {
    session: `playground-${digits}`,
    messages: /** @type {Message[]} */ ([]),
    /** The person's messages, each with the element that shows it. */
    bubbles: /** @type {Map<Message, HTMLElement>} */ (new Map()),
    /** Stands in for the open question once that has been answered. */
    asked: /** @type {HTMLElement | undefined} */ (undefined),
    isBusy: false,
  };
}

/** @type {(who: "You" | "Assistant", text: Child) => HTMLElement} */
const bubble = (who, text) => h("p", { class: `bubble ${who === "You" ? "person" : ""}` }, h("span", { class: "unseen" }, `${who}: `), text);

class Playground {
  #chat = newConversation();
  #question = new ClarigateQuestion();
  #turns = h("div", { class: "turns" });
  #alert = h("div", { role: "alert" });
  #status = h("p", { class: "unseen", role: "status" });
  #input = h("textarea", { rows: 1, "aria-label": "Message", placeholder: "Write a message", enterkeyhint: "send" });
  #composer = h("form", { class: "composer" }, this.#input, h("button", { class: "primary" }, "Send"));
  #settings;
  #welcome;

  /**
   * @param {Preset} preset
   * @param {Gateway} gateway
   */
  constructor(preset, { scripted }) {
    this.#settings = settings(preset, scripted);
    this.#welcome = h("div", { class: "welcome" },
      h("h2", {}, "Ask for something, and leave a detail out"),
      h("p", { class: "muted" }, preset.tools.length > 0
        ? "A model will make the missing value up. See the gate hold that call back, and ask one question instead."
        : "There are no written contracts to make tools from. Paste your app's tools under “Model, key and tools”, and each gets an inferred contract."),
      h("div", { class: "row" }, preset.openers.map((text) => h("button", { class: "opener", click: () => this.#send(text) }, text))));
    this.#composer.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send(this.#input.value.trim(), true);
    });
    this.#input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#composer.requestSubmit();
    });
    this.#turns.addEventListener("clarigate-answer", (event) => this.#send(/** @type {CustomEvent} */ (event).detail.text));
    const summary = scripted
      ? ["The gate is real. ", h("b", {}, "The model is scripted"), ", and guesses missing values as real ones do."]
      : "Chat through the real gate. Turns reach your provider, and count like any others.";
    this.nodes = [
      heading("Playground", summary, h("button", { click: () => this.#restart() }, "New conversation")),
      this.#settings.node,
      h("div", { class: "card flush stage" },
        h("div", { class: "sides", "aria-hidden": "true" }, h("p", {}, "What the person sees"), h("p", {}, "What the gate did")),
        this.#welcome, this.#turns, h("div", { class: "foot" }, this.#alert, this.#composer)),
      this.#status,
    ];
  }

  #restart() {
    this.#closeQuestion();
    this.#chat = newConversation();
    fill(this.#turns);
    fill(this.#alert);
    this.#welcome.hidden = false;
    this.#input.focus();
  }

  /** Whatever was typed there and not sent moves to the message box. */
  #closeQuestion() {
    const { asked } = this.#chat;
    this.#question.busy = false;
    if (!asked) return;
    this.#input.value = [this.#input.value, this.#question.draft].filter(Boolean).join(" ");
    this.#question.replaceWith(asked);
    this.#question = new ClarigateQuestion();
    this.#chat.asked = undefined;
  }

  /**
   * Nothing leaves its input until the turn has succeeded.
   * @param {string} text Empty where a call's result is sent on.
   * @param {boolean} isFromComposer
   * @param {number} step
   */
  async #send(text, isFromComposer = false, step = 0) {
    const chat = this.#chat;
    if ((!text && step === 0) || chat.isBusy) return;
    const said = text ? [{ role: "user", content: text }] : [];
    const words = h("span", {}, text);
    const waiting = h("p", { class: "bubble waiting" }, "Waiting for the model…");
    const seen = h("div", { class: "said" }, text && bubble("You", words), waiting);
    const row = h("div", { class: "turn" }, seen);
    chat.isBusy = this.#question.busy = true;
    fill(this.#alert);
    try {
      const { system, result, ...options } = this.#settings.read();
      const messages = [...(system ? [{ role: "system", content: system }] : []), ...chat.messages, ...said];
      this.#turns.append(row);
      row.scrollIntoView({ block: "nearest" });
      /** @type {PlayedTurn} */
      const turn = await post("console/playground", { ...options, session: chat.session, messages });
      if (chat !== this.#chat) return;
      if (!turn.reply.choices?.length && turn.verdict?.outcome !== "reject") {
        throw new Error(`Status ${turn.status}: ${errorIn(turn.reply)}`);
      }
      if (isFromComposer && this.#input.value.trim() === text) this.#input.value = "";
      chat.messages.push(...said);
      said.forEach((message) => chat.bubbles.set(message, words));
      this.#closeQuestion();
      this.#welcome.hidden = true;
      waiting.remove();
      row.append(h("div", { class: "behind" }, verdictPanels(turn, messages)));
      this.#markEvidence(turn.verdict?.evidence ?? [], messages);
      this.#take(turn, seen, result);
      row.scrollIntoView({ block: "nearest" });
    } catch (error) {
      row.remove();
      if (chat !== this.#chat) return;
      this.#question.fail();
      fill(this.#alert, notice("bad", cause(error)));
      return;
    } finally {
      chat.isBusy = false;
    }
    if (chat.messages.at(-1)?.role === "tool" && step < MOST_STEPS) await this.#send("", false, step + 1);
  }

  /**
   * @param {Verdict["evidence"]} evidence
   * @param {Message[]} messages
   */
  #markEvidence(evidence, messages) {
    messages.forEach((message, at) => {
      const cited = evidence.filter((citation) => citation.message === at);
      const words = this.#chat.bubbles.get(message);
      if (words && cited.length > 0) fill(words, highlighted(message.content ?? "", cited));
    });
  }

  /**
   * Adds a reply to the history and to the person's side.
   * @param {PlayedTurn} turn
   * @param {HTMLElement} seen
   * @param {string} result What each call returns.
   */
  #take({ reply }, seen, result) {
    const message = reply.choices?.[0].message;
    const calls = message?.tool_calls ?? [];
    const text = message?.content || message?.refusal || "";
    if (message) this.#chat.messages.push(message, ...calls.map(({ id }) => ({ role: "tool", tool_call_id: id, content: result })));
    if (reply.clarigate?.outcome === "ask" && calls.length === 0) {
      this.#chat.asked = bubble("Assistant", text);
      this.#status.textContent = "";
      seen.append(this.#question);
      this.#question.show(text, reply.clarigate);
      return;
    }
    const added = h("div", { class: "said" },
      text && bubble("Assistant", text),
      reply.error && notice("bad", errorIn(reply)),
      calls.map((call) => h("p", { class: "ran" }, "The app gets the call and runs ", code(call.function.name), ".")));
    seen.append(added);
    this.#status.textContent = added.textContent;
    this.#input.focus({ preventScroll: true });
  }
}
