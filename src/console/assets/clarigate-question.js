/**
 * <clarigate-question>: one question from Clarigate, with an input that suits the answer.
 * One file with no dependencies, to be copied into any app. MIT OR Apache-2.0.
 *
 *     element.show(reply.choices[0].message.content, reply.clarigate);
 *     element.addEventListener("clarigate-answer", (event) => send(event.detail.text));
 *     element.close(); // when a reply is no question
 */

/**
 * @typedef {Record<"asked_field" | "why_blocking" | "on_silence" | "owner" | "stop_condition", string>} Pending
 * @typedef {Record<string, any>} Schema
 * @typedef {{id?: string, task?: string, pending?: Pending | null, response_schema?: Schema, label?: string}} Report
 * @typedef {{value: unknown, text: string, label?: string}} Choice
 * @typedef {{node: HTMLElement, read: () => string, value?: () => unknown, isFreeText?: boolean, isPicked?: boolean, hint?: string}} Control
 */

const WORDS = {
  asked_field: "Needed",
  why_blocking: "Why",
  owner: "Who answers",
  on_silence: "If nobody answers",
  stop_condition: "Halts after",
  requester: "You",
  send: "Send",
  yes: "Yes",
  no: "No",
  choose: "Choose one",
  inWords: "Answer in your own words",
  severalEmails: "Separate several addresses with commas.",
  anyOne: "One of these is enough.",
  empty: "Give an answer first.",
  halted: "Halted",
  stillOpen: "You can still answer.",
};

const STYLE = `
:host { display: block; font: inherit; overflow-wrap: anywhere;
  color: var(--clarigate-text, light-dark(#17201f, #e8efed));
  --accent: var(--clarigate-accent, light-dark(#0b6b5d, #5ad4bd));
  --surface: var(--clarigate-surface, light-dark(#fff, #161d1c));
  --muted: var(--clarigate-muted, light-dark(#566361, #9fb0ac));
  --line: var(--clarigate-line, light-dark(#dce3e1, #2c3836)); }
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; }
form { padding: 1em; border: 1px solid var(--accent); border-radius: .75em; background: var(--surface); }
fieldset { min-width: 0; margin: 0; padding: 0; border: 0; }
#question { display: block; margin-bottom: .6em; padding: 0; font-size: 1.08em; font-weight: 600; white-space: pre-line; }
.member { display: block; margin-top: .5em; }
.member > span { display: block; margin-bottom: .2em; font-size: .9em; }
input:not([type=radio], [type=checkbox]), select { width: 100%; min-height: 2.75em; padding: .4em .7em;
  border: 1px solid var(--muted); border-radius: .5em; background: var(--surface); color: inherit;
  font: inherit; font-size: max(1em, 16px); }
.options { display: flex; flex-wrap: wrap; gap: .5em; }
.options label { display: flex; gap: .5em; align-items: center; min-height: 2.75em; padding: .3em .9em;
  border: 1px solid var(--muted); border-radius: .5em; cursor: pointer; }
.options label:has(:checked) { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
.options input { margin: 0; accent-color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
:is(input:not([type=radio], [type=checkbox]), select):focus-visible { outline-offset: -1px; }
p { margin: 0; }
#hint { margin-top: .35em; color: var(--muted); font-size: .86em; }
#error:not(:empty) { margin-top: .4em; color: light-dark(#b3261e, #ffa79e); font-weight: 600; }
.actions { display: flex; flex-wrap: wrap; gap: .4em 1em; margin-top: .75em; }
button { min-height: 2.6em; padding: 0 1.2em; border: 1px solid transparent; border-radius: .5em;
  background: var(--accent); color: var(--surface); font: inherit; font-weight: 600; cursor: pointer; }
button[type=button] { padding: 0; background: none; color: var(--accent); font-weight: 500; text-decoration: underline; }
button[aria-disabled=true] { opacity: .6; cursor: progress; }
dl { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: .25em 1em; margin: 1em 0 0; padding-top: .9em;
  border-top: 1px solid var(--line); font-size: .88em; }
dt { color: var(--muted); }
dd { margin: 0; }
#halt:not(:empty) { margin-bottom: .8em; padding: .6em .8em; border: 1px dashed; border-radius: .5em;
  background: light-dark(#fdf3dc, #372a0e); color: light-dark(#6e4500, #f6cd7c); }
`;

/** @type {Record<string, string>} */
const INPUT_TYPES = {
  date: "date", time: "time", "date-time": "datetime-local", email: "email", uri: "url", phone: "tel",
};
/** @type {Record<string, number>} */
const MILLISECONDS = { millisecond: 1, second: 1e3, minute: 6e4, hour: 36e5, day: 864e5 };
const LONGEST_TIMER = 2 ** 31 - 1;
const MOST_RADIOS = 7;

/**
 * Strings become text nodes, so nothing that is shown can be markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | undefined>} attributes
 * @param {...(Node | string)} children
 */
function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

const inWords = (/** @type {string} */ name) =>
  name.replace(/([a-z\d])([A-Z])/g, "$1 $2").replace(/[_-]+/g, " ").toLowerCase();
const capital = (/** @type {string} */ text) => text.charAt(0).toUpperCase() + text.slice(1);
/** A name from code, such as a task's, keeps its case. */
const sentence = (/** @type {string} */ text) => (/^\S*_/.test(text) ? text : capital(text));
const is = (/** @type {Schema} */ schema, /** @type {string} */ type) => [schema.type].flat().includes(type);

/**
 * The details of a question, with the field's label in place of a name from code, such as `duration_min`.
 * @param {Report} report
 * @returns {Pending | null | undefined}
 */
function labelled({ pending, label }) {
  if (!pending || !label) return pending;
  const [name, words] = [pending.asked_field, inWords(pending.asked_field)];
  if (name === words || label.toLowerCase().includes(words)) return pending;
  const plain = (/** @type {string} */ text) => text.split(name).join(words).split(words).join(label);
  return { ...pending, why_blocking: plain(pending.why_blocking), stop_condition: plain(pending.stop_condition) };
}

/** @param {Schema} schema */
function withoutNull(schema) {
  const branches = [schema?.anyOf ?? []].flat().filter((branch) => branch?.type !== "null");
  return branches.length === 1 && !schema.properties ? { ...branches[0], ...schema } : (schema ?? {});
}

/**
 * @param {Schema} schema
 * @param {string} id
 * @returns {Control}
 */
function box(schema, id) {
  const input = make("input", { id, type: "text", autocomplete: "off" });
  const node = make("div", {}, input);
  if (is(schema, "integer") || is(schema, "number")) {
    input.type = "number";
    input.step = is(schema, "integer") ? "1" : "any";
    const margin = is(schema, "integer") ? 1 : 0;
    const min = schema.minimum ?? schema.exclusiveMinimum + margin;
    const max = schema.maximum ?? schema.exclusiveMaximum - margin;
    if (Number.isFinite(min)) input.min = String(margin ? Math.ceil(min) : min);
    if (Number.isFinite(max)) input.max = String(max);
  } else if (schema.items?.format === "email") {
    input.type = "email";
    input.multiple = true;
  } else if (schema.format === "timezone") {
    const zones = Intl.supportedValuesOf("timeZone").map((value) => make("option", { value }));
    node.append(make("datalist", { id: `${id}-zones` }, ...zones));
    input.setAttribute("list", `${id}-zones`);
  } else if (Object.hasOwn(INPUT_TYPES, schema.format)) {
    input.type = INPUT_TYPES[schema.format];
  }
  const read = () => (input.multiple ? input.value.replaceAll(",", ", ") : input.value).trim();
  // A number with too many digits would be rounded, and is left to the text.
  const number = () => (Math.abs(input.valueAsNumber) <= Number.MAX_SAFE_INTEGER ? input.valueAsNumber : undefined);
  const value = () => (input.type === "number" ? number() : ["date", "email", "url"].includes(input.type) && !input.multiple ? read() : undefined);
  return { node, read, value, isFreeText: input.type === "text" };
}

/**
 * Nothing is chosen at first: people say yes too easily to an answer that was made for them.
 * @param {Choice[]} options
 * @param {"radio" | "checkbox"} type
 * @returns {Control}
 */
function choices(options, type) {
  const inputs = options.map(({ text }) => make("input", { type, name: "choice", value: text }));
  const labels = inputs.map((input, at) => make("label", {}, input, options[at].label ?? options[at].text));
  const chosen = () => options.filter((_, at) => inputs[at].checked);
  const read = () => chosen().map(({ text }) => text).join(", ");
  const value = () => (type === "radio" ? chosen()[0]?.value : chosen().map((choice) => choice.value));
  return { node: make("div", { class: "options" }, ...labels), read, value, isPicked: true };
}

/**
 * @param {Choice[]} options
 * @param {string} prompt
 * @returns {Control}
 */
function menu(options, prompt) {
  const entries = options.map(({ text }) => make("option", { value: text }, text));
  const select = make("select", { id: "answer" }, make("option", { value: "" }, prompt), ...entries);
  const value = () => options[select.selectedIndex - 1]?.value;
  return { node: make("div", {}, select), read: () => select.value, value, isPicked: true };
}

/**
 * @param {Record<string, Schema>} properties
 * @returns {Control}
 */
function members(properties) {
  const parts = Object.entries(properties).map(([key, schema], at) => (
    { key, name: inWords(key), ...box(withoutNull(schema), `member-${at}`) }
  ));
  const labels = parts.map(({ name, node }) => make("label", { class: "member" }, make("span", {}, capital(name)), node));
  const read = () => parts.filter((part) => part.read()).map((part) => `${part.name}: ${part.read()}`).join(", ");
  const value = () => Object.fromEntries(parts.filter((part) => part.read()).map((part) => [part.key, part.value?.() ?? part.read()]));
  return { node: make("div", {}, ...labels), read, value };
}

/**
 * @param {Schema} schema
 * @param {typeof WORDS} words
 * @returns {Control}
 */
function controlFor(schema, words) {
  const listed = schema.enum ?? schema.items?.enum;
  if (Array.isArray(listed)) {
    const options = listed.filter((value) => value !== null).map((value) => ({ value, text: String(value) }));
    if (schema.enum && options.length > MOST_RADIOS) return menu(options, words.choose);
    return choices(options, schema.enum ? "radio" : "checkbox");
  }
  if (is(schema, "boolean")) {
    return choices([{ value: true, text: "Yes", label: words.yes }, { value: false, text: "No", label: words.no }], "radio");
  }
  if (Object.keys(schema.properties ?? {}).length > 0) {
    return { ...members(schema.properties), hint: schema.anyOf && words.anyOne };
  }
  return { ...box(schema, "answer"), hint: schema.items?.format === "email" ? words.severalEmails : undefined };
}

export class ClarigateQuestion extends HTMLElement {
  /** The element's own words. Assign to its members, before `show`, to translate them. */
  words = { ...WORDS };

  #root = this.attachShadow({ mode: "open" });
  #halt = make("p", { id: "halt", role: "alert" });
  #error = make("p", { id: "error", role: "alert" });
  #field = make("div");
  #ownWords = make("input", { type: "text", autocomplete: "off" });
  #ownLabel = make("span");
  #own = make("label", { class: "member" }, this.#ownLabel, this.#ownWords);
  #send = make("button", { type: "submit" });
  #offerWords = make("button", { type: "button" });
  #record = make("dl", { id: "record" });
  #form = make("form", { novalidate: "", hidden: "" }, this.#halt, this.#field, this.#own, this.#error,
    make("div", { class: "actions" }, this.#send, this.#offerWords), this.#record);

  /** @type {Control | undefined} */
  #control;
  /** @type {Report} */
  #report = {};
  #subject = "";
  #sent = "";
  #isAnswered = false;
  #haltsAt = Infinity;
  #timer = 0;
  #wantsFocus = false;
  #offersWords = true;

  constructor() {
    super();
    // A constructed sheet works under a Content-Security-Policy that forbids inline styles.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.append(this.#form);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#form.addEventListener("input", () => this.#complain(""));
    this.#offerWords.addEventListener("click", () => {
      this.#showOwnWords(true);
      this.#ownWords.focus();
    });
  }

  connectedCallback() {
    this.#watchSilence();
    if (this.#wantsFocus) this.focus();
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
  }

  /**
   * Shows a question. Text that was typed and not sent stays only if it is the same question.
   * @param {string} question The assistant's message.
   * @param {Report} [report] The reply's `clarigate` object.
   * @param {{focus?: boolean, ownWords?: boolean}} [options]
   */
  show(question, report = {}, { focus = true, ownWords = true } = {}) {
    const pending = labelled(report);
    const schema = withoutNull(report.response_schema ?? {});
    const subject = JSON.stringify([question, report.task, pending?.asked_field, schema]);
    this.#offersWords = ownWords;
    // Neither a yes nor an answer that was sent may stand ready for the question's next use.
    if (!this.#control || subject !== this.#subject || is(schema, "boolean") || (this.#sent && !this.draft)) {
      [this.#control, this.#ownWords.value, this.#sent] = [controlFor(schema, this.words), "", ""];
      this.#showOwnWords(false);
    }
    [this.#subject, this.#report, this.#isAnswered] = [subject, report, false];
    this.#draw(question, this.#control, pending);
    this.busy = false;
    const span = /(\d+) (millisecond|second|minute|hour|day)s?$/.exec(pending?.stop_condition ?? "");
    this.#haltsAt = span ? Date.now() + Number(span[1]) * MILLISECONDS[span[2]] : Infinity;
    this.#watchSilence();
    if (focus) this.focus();
  }

  /** Hides the question and stops its timer, once the conversation has gone on. */
  close() {
    [this.#control, this.#sent, this.#haltsAt, this.#form.hidden] = [undefined, "", Infinity, true];
    this.#ownWords.value = "";
    this.removeAttribute("halted");
    this.#watchSilence();
  }

  /** Announces that the silence has lasted too long. The person can still answer. */
  halt() {
    const pending = labelled(this.#report);
    const account = pending ? `: ${pending.stop_condition}. ${capital(pending.on_silence)}` : "";
    this.#haltsAt = Infinity;
    if (this.hasAttribute("halted")) return;
    const sign = make("span", { "aria-hidden": "true" }, "■ ");
    this.#halt.replaceChildren(sign, make("strong", {}, this.words.halted), `${account}. ${this.words.stillOpen}`);
    this.toggleAttribute("halted", true);
    this.dispatchEvent(new CustomEvent("clarigate-halt", { bubbles: true, composed: true }));
  }

  /**
   * Says that the answer did not get through, so that it counts as unsent again.
   * @param {string} [message]
   */
  fail(message = "") {
    [this.#sent, this.#isAnswered, this.busy] = ["", false, false];
    this.#complain(message);
    this.#watchSilence();
  }

  /** What has been typed and not sent. */
  get draft() {
    if (this.#answer() === this.#sent) return "";
    return this.#control?.isPicked ? this.#ownWords.value.trim() : this.#answer();
  }

  /** While it is true, the form keeps its text and its focus, and sends nothing. */
  get busy() {
    return this.#send.ariaDisabled === "true";
  }

  set busy(isBusy) {
    this.#send.ariaDisabled = String(isBusy);
  }

  /** @param {FocusOptions} [options] */
  focus(options) {
    this.#wantsFocus = !this.isConnected;
    const input = this.#field.querySelector("input:checked") ?? this.#field.querySelector("input, select");
    if (input instanceof HTMLElement) input.focus(options);
  }

  /**
   * @param {string} question
   * @param {Control} control
   * @param {Pending | null} [pending]
   */
  #draw(question, { node, hint }, pending) {
    const { words } = this;
    const lone = node.querySelector("#answer");
    const title = make(lone ? "label" : "legend", { id: "question", for: lone?.id }, question);
    const field = make(lone ? "div" : "fieldset", {}, title, node);
    if (hint) field.append(make("p", { id: "hint" }, hint));
    (lone ?? field).setAttribute("aria-describedby", hint ? "hint error record" : "error record");
    this.#field.replaceChildren(field);
    const rows = pending ? [
      [words.asked_field, this.#report.label ?? inWords(pending.asked_field)],
      [words.why_blocking, pending.why_blocking],
      [words.owner, pending.owner.toLowerCase() === "requester" ? words.requester : pending.owner],
      [words.on_silence, pending.on_silence],
      [words.stop_condition, pending.stop_condition],
    ] : [];
    this.#record.replaceChildren(...rows.flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, sentence(text))]));
    this.#record.hidden = !pending;
    this.#send.textContent = words.send;
    this.#offerWords.textContent = this.#ownLabel.textContent = words.inWords;
    this.#halt.replaceChildren();
    this.removeAttribute("halted");
    this.#complain("");
    this.#form.hidden = false;
  }

  /** @param {boolean} isShown */
  #showOwnWords(isShown) {
    this.#own.hidden = !isShown;
    this.#offerWords.hidden = isShown || !this.#offersWords || Boolean(this.#control?.isFreeText);
  }

  #faulty() {
    return [...this.#field.querySelectorAll("input")].find((input) => !input.validity.valid);
  }

  /** A value that is refused or half typed gives way to the person's own words. */
  #answer() {
    const own = this.#ownWords.value.trim();
    return own && this.#faulty() ? own : [this.#control?.read(), own].filter(Boolean).join(". ");
  }

  #submit() {
    if (this.busy) return;
    const text = this.#answer();
    const hasOwnWords = this.#ownWords.value.trim() !== "";
    const faulty = hasOwnWords ? undefined : this.#faulty();
    if (faulty || !text) {
      this.#complain(faulty?.validationMessage ?? this.words.empty, faulty);
      (faulty ?? this).focus();
      return;
    }
    [this.#sent, this.#isAnswered] = [text, true];
    const detail = { text, value: hasOwnWords ? undefined : this.#control?.value?.(), id: this.#report.id, field: this.#report.pending?.asked_field };
    this.dispatchEvent(new CustomEvent("clarigate-answer", { detail, bubbles: true, composed: true }));
  }

  /**
   * @param {string} message
   * @param {HTMLInputElement} [faulty]
   */
  #complain(message, faulty) {
    this.#error.textContent = message;
    for (const input of this.#field.querySelectorAll("input")) input.ariaInvalid = input === faulty ? "true" : null;
  }

  #watchSilence() {
    clearTimeout(this.#timer);
    const left = this.#haltsAt - Date.now();
    if (left === Infinity || this.#isAnswered || !this.isConnected) return;
    if (left <= 0) this.halt();
    else this.#timer = window.setTimeout(() => this.#watchSilence(), Math.min(left, LONGEST_TIMER));
  }
}

if (!customElements.get("clarigate-question")) customElements.define("clarigate-question", ClarigateQuestion);
