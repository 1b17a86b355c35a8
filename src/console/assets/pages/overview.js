// The Overview page: health, stops and their reviews, questions, cost and traffic.

import { get } from "../api.js";
import { bars, meter } from "../chart.js";
import { h } from "../dom.js";
import { MODES, compact, cost, counted, exactly, inWords, moment, number, percent, span } from "../format.js";
import { badge, card, code, empty, facts, heading, notice, table, toPlayground } from "../parts.js";
import { rules, unjudged } from "./rules.js";
import { effects, tasks } from "./tasks.js";
import { keepFresh, redraw } from "../refresh.js";

/** Each span of time, with the step of its charts. @type {Record<string, [label: string, step: string]>} */
const RANGES = { "1h": ["Hour", "2m"], "24h": ["Day", "1h"], "7d": ["Week", "6h"], "30d": ["Month", "1d"] };
const MOST_ROWS = 8;
const CLARIFICATIONS_AIM = 1.5;

/** @param {Route} route */
export async function overview({ query, gateway, signal }) {
  const asked = query.get("since") ?? "";
  const since = Object.hasOwn(RANGES, asked) ? asked : gateway.scripted ? "1h" : "24h";
  const alert = h("div", { role: "alert" });
  const body = h("div", { class: "stack" }, await figures(since, gateway));
  keepFresh(signal, alert, async () => redraw(body, await figures(since, await get("console/gateway"))));
  const ranges = h("nav", { class: "segments", "aria-label": "Span of time" }, Object.entries(RANGES).map(([range, [label]]) =>
    h("a", { href: `#/overview?since=${range}`, "aria-current": range === since && "true" }, label)));
  return [heading("Overview", `What the gate did in the last ${RANGES[since][0].toLowerCase()}.`, ranges), alert, body];
}

/**
 * @param {string} since
 * @param {Gateway} gateway
 * @returns {Promise<Child>}
 */
async function figures(since, gateway) {
  /** @type {[LedgerStatus, [Measures, Series] | Error]} */
  const [ledger, read] = await Promise.all([
    get("status"),
    Promise.all([get("measures", { since }), get("series", { since, step: RANGES[since][1] })]).catch((error) => error),
  ]);
  const top = health(gateway, ledger);
  if (read instanceof Error) {
    return [top, notice("bad", `The gate still judges, but its records cannot be read: ${read.message}`), traffic(gateway)];
  }
  const [measures, series] = read;
  if (measures.turns.total === 0 && measures.escalations.waiting === 0) {
    const isUnused = measures.spend.length === 0;
    const noTask = notice("info", "No request in this span of time offered a tool, so the gate had nothing to judge.");
    return [top, isUnused ? firstSteps(gateway) : [noTask, spending(series, measures)], budgets(gateway), traffic(gateway)];
  }
  return [
    top,
    measures.turns.observed > 0 && notice("info",
      `${counted(measures.turns.observed, "turn")} ran in observe mode. They count as what the gate would have done; nothing was held back.`),
    tiles(measures),
    h("div", { class: "columns wide-first" }, outcomes(series), leftOut(measures)),
    effects(measures, since),
    tasks(measures, gateway, since),
    rules(measures, since),
    unjudged(measures),
    h("div", { class: "columns" }, asking(series, measures), spending(series, measures)),
    h("div", { class: gateway.budgets.length > 0 && "columns" }, traffic(gateway), budgets(gateway)),
  ];
}

/**
 * @param {Gateway} gateway
 * @param {LedgerStatus} ledger
 */
function health(gateway, ledger) {
  const part = (/** @type {string} */ name, /** @type {boolean} */ isUp, otherwise = "down") =>
    badge(isUp ? "plain" : "bad", h("span", { class: `dot ${isUp ? "good" : "bad"}` }), `${name} is ${isUp ? "up" : otherwise}`);
  const failing = (/** @type {string | null} */ trouble) => (trouble === "silent" ? "not answering" : `failing: ${inWords(trouble ?? "down")}`);
  return [
    h("div", { class: "row" },
      gateway.providers.map(({ name, up, trouble }) => (up === null
        ? badge("plain", h("span", { class: "dot plain" }), `Provider ${name} has answered no call yet`)
        : part(`Provider ${name}`, up, failing(trouble)))),
      part("The ledger", ledger.up),
      gateway.shared_limits_up !== null && part("Valkey", gateway.shared_limits_up)),
    gateway.mode_exceptions.length > 0 && notice("info", `${MODES[gateway.mode]}, except for ${gateway.mode_exceptions.join(", ")}.`),
    ledger.fault && notice("bad", `The ledger fails: ${ledger.fault}`),
    ledger.lost > 0 && notice("warn", `${counted(ledger.lost, "record")} could not be written, so the figures are too low.`),
  ];
}

/** @param {Gateway} gateway */
const firstSteps = (gateway) => empty("overview", "No turns in this span of time",
  "Point an OpenAI client at the gateway. Its turns appear here within seconds.",
  h("pre", {}, `OPENAI_BASE_URL=${gateway.base_url}`), toPlayground());

/** @param {Measures} measures */
function tiles({ turns, calls, questions, sessions, escalations, fill_rate: fillRate, proceeds_after_silence: proceeds }) {
  /** @type {(name: Child, value: string, remark: string, tone?: Tone | false) => HTMLElement} */
  const tile = (name, value, remark, tone) =>
    h("div", { class: `card tile ${tone || ""}` }, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("span", {}, remark)));
  const perSession = sessions.clarifications_per_session;
  const isOverAim = (perSession ?? 0) > CLARIFICATIONS_AIM;
  return h("dl", { class: "tiles" },
    tile(h("a", { href: "#/stops" }, "Calls stopped"), compact(calls.stops),
      calls.reviewed > 0 ? `${percent(calls.right_share)} right, of ${number(calls.reviewed)} reviewed` : "none reviewed"),
    tile("Calls delivered", compact(calls.delivered + calls.observed), `in ${counted(turns.total, "turn")}`),
    tile("Questions filled", percent(fillRate), `of ${number(questions.asked)} asked`),
    tile("Questions per session", number(perSession), `${isOverAim ? "over the aim of" : "the aim is under"} ${CLARIFICATIONS_AIM}`, isOverAim && "warn"),
    tile(h("a", { href: "#/escalations" }, "Escalations"), compact(escalations.waiting),
      escalations.waiting > 0 ? `waiting up to ${span(escalations.longest_wait_seconds)}` : "waiting", escalations.waiting > 0 && "warn"),
    turns.observed > 0
      ? tile("Proceeds after silence", compact(proceeds), "expected in observe mode")
      : tile("Proceeds after silence", compact(proceeds), proceeds > 0 ? "halt the rollout" : "the aim is 0", proceeds > 0 && "bad"));
}

/** @param {Series} series */
const outcomes = (series) => card("Turns by outcome", bars("Turns by outcome", series, [
  { label: "Delivered", tone: "good", of: (point) => point.deliver },
  { label: "Asked", tone: "warn", of: (point) => point.ask },
  { label: "Escalated", tone: "info", of: (point) => point.escalate },
  { label: "Denied", tone: "denied", of: (point) => point.deny },
  { label: "Rejected", tone: "bad", of: (point) => point.reject },
  { label: "Passed", tone: "plain", of: (point) => point.pass },
]));

/** @param {Measures} measures */
function leftOut({ fields_left_out: fields }) {
  const line = (/** @type {Measures["fields_left_out"][0]} */ { task, field, left_out: count, asked }) => h("li", {},
    h("a", { href: `#/${asked > 0 ? "questions" : "stops"}?${new URLSearchParams({ task: exactly(task), field: exactly(field) })}` }, code(field)),
    h("span", { class: "muted" }, task), h("b", {}, number(count)), meter(count / fields[0].left_out));
  return card("Fields most often left out", fields.length > 0
    ? h("ol", { class: "ranking" }, fields.slice(0, 5).map(line))
    : h("p", { class: "muted" }, "Nobody has left out a blocking field."));
}

/**
 * @param {Series} series
 * @param {Measures} measures
 */
const asking = (series, measures) => card("Questions asked and filled",
  bars("Questions asked and filled", series, [
    { label: "Asked", tone: "warn", of: (point) => point.asked },
    { label: "Filled", tone: "good", of: (point) => point.filled },
  ], "paired"),
  facts([
    ["Time to answer, median", span(measures.answer_seconds.median)],
    ["Time to answer, 90th percentile", span(measures.answer_seconds.p90)],
    ["Questions per task", number(measures.questions_per_task)],
    ["Fields per question", number(measures.fields_per_question)],
    ["Questions per session, returning users", number(measures.returning_sessions.clarifications_per_session)],
    ["Thumbs", `${number(measures.thumbs.up)} up, ${number(measures.thumbs.down)} down`],
  ]));

/**
 * @param {Series} series
 * @param {Measures} measures
 */
function spending(series, { tokens, spend }) {
  /** @type {Map<string, {calls: number, tokens: number, cost: number}>} */
  const models = new Map();
  for (const line of spend) {
    const name = `${line.provider} / ${line.model}`;
    const sum = models.get(name) ?? { calls: 0, tokens: 0, cost: 0 };
    models.set(name, { calls: sum.calls + line.calls, tokens: sum.tokens + line.input_tokens + line.output_tokens, cost: sum.cost + line.cost });
  }
  const total = spend.reduce((sum, line) => sum + line.cost, 0);
  const rows = [...models].slice(0, MOST_ROWS).map(([name, sum]) => [name, number(sum.calls), compact(sum.tokens), cost(sum.cost || null)]);
  return card("Tokens and cost",
    tokens.total > 0 && bars("Tokens", series, [
      { label: "Replies and repairs", tone: "info", of: (point) => point.tokens - point.clarifying_tokens },
      { label: "Clarifying", tone: "warn", of: (point) => point.clarifying_tokens },
    ]),
    facts([
      ["Share spent on clarifying", tokens.total > 0 && percent(tokens.clarifying / tokens.total)],
      ["Cost", total > 0 ? cost(total) : ["No ", code("[[price]]"), " applies"]],
    ]),
    rows.length > 0 && table(["Model", "Calls", "Tokens", "Cost"], rows, "figures"),
    models.size > MOST_ROWS && h("p", { class: "muted" }, `The ${MOST_ROWS} costliest of ${counted(models.size, "model")}.`));
}

/** @param {Gateway} gateway */
const budgets = ({ budgets: all }) => all.length > 0 && card("Budgets", h("ol", { class: "ranking" }, all.map((line) => h("li", {},
  h("span", {}, code(line.key), " ", line.spent >= line.cost && badge("bad", "Spent")), h("span", { class: "muted" }, `resets ${moment(line.resets_at)}`),
  h("b", {}, `${cost(line.spent)} of ${cost(line.cost)} a ${line.per}`), line.spent >= line.cost ? meter(1, "bad") : meter(line.spent / line.cost)))));

/** @param {Gateway} gateway */
function traffic({ traffic: now }) {
  const row = (/** @type {string} */ name, /** @type {Quantiles} */ { p50, p95, p99 }) => [name, span(p50), span(p95), span(p99)];
  const errors = Object.entries(now.errors_by_code).filter(([, count]) => count > 0).map(([name, count]) => `${name}: ${number(count)}`);
  return card(["This replica", h("span", { class: "muted" }, `since it started, ${span(now.uptime_seconds)} ago`)],
    table(["Time", "Median", "95%", "99%"], [
      row("Whole request", now.latency_seconds),
      row("To the first token", now.first_token_seconds),
      row("Added by the gateway", now.overhead_seconds),
    ], "figures"),
    facts([
      ["Requests", `${number(now.requests)}, with ${number(now.in_flight)} under way`],
      ["Errors", errors.join(", ") || "0"],
      ["Refused by a limit", number(now.limited)],
      ["Fallbacks", number(now.fallbacks)],
    ]));
}
