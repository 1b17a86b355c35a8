// The shapes of the admin address's replies, for the type checker. This file is not served.

type Child = Node | string | null | undefined | false | Child[];
type Tone = "good" | "warn" | "bad" | "denied" | "info" | "plain";
type Outcome = "pass" | "deliver" | "ask" | "escalate" | "deny" | "reject";
type Effect = "read" | "action";
type Reviewed = "stops" | "deliveries";
type Schema = Record<string, any>;
type Pending = import("./clarigate-question.js").Pending;

interface Route { id: string | undefined; query: URLSearchParams; gateway: Gateway; signal: AbortSignal }

interface Quantiles { count: number; p50: number | null; p95: number | null; p99: number | null }

interface Gateway {
  version: string;
  mode: "enforce" | "observe";
  base_url: string;
  scripted: boolean;
  mode_exceptions: string[];
  reload_fault: string | null;
  providers: { name: string; up: boolean | null; trouble: string | null }[];
  budgets: { key: string; cost: number; per: string; spent: number; resets_at: string }[];
  shared_limits_up: boolean | null;
  traffic: Record<"uptime_seconds" | "in_flight" | "requests" | "errors" | "limited" | "fallbacks", number>
    & Record<"latency_seconds" | "first_token_seconds" | "overhead_seconds", Quantiles>
    & { errors_by_code: Record<string, number> };
}

interface LedgerStatus extends Record<"store_text" | "store_cases" | "sample_actions" | "show_arguments", boolean> { up: boolean; fault: string | null; database: string; lost: number }

interface Sessions { count: number; clarifications_per_session: number | null }

type Counts = Record<"delivered" | "observed" | "stops" | "denied" | "judged" | "looks" | "awaiting_look" | "unjudged", number>;
type Calls = Counts & Record<"reviewed" | "right" | "deliveries_reviewed" | "missed", number> & { right_share: number | null };

interface TaskLine extends Calls {
  task: string;
  effect: Effect | null;
  ready: boolean;
  not_ready: "few_calls" | "unreviewed_stops" | "wrong_stops" | "unreviewed_deliveries" | "misses" | null;
  wrong_stop_share: number | null;
  missed_share: number | null;
}

interface Measures {
  proceeds_after_silence: number;
  questions_per_task: number | null;
  fields_per_question: number | null;
  fill_rate: number | null;
  answer_seconds: { median: number | null; p90: number | null };
  sessions: Sessions;
  returning_sessions: Sessions;
  turns: Record<Outcome | "total" | "observed", number>;
  questions: Record<"asked" | "open" | "halted", number>;
  escalations: { waiting: number; longest_wait_seconds: number | null };
  tokens: Record<"total" | "clarifying" | "repair", number>;
  thumbs: { up: number; down: number };
  calls: Calls & Record<"look_ups" | "actions", Counts>;
  tasks: TaskLine[];
  rules: ({ task: string; rule: string } & Record<"stops" | "denied" | "reviewed" | "right", number>)[];
  fields_left_out: { task: string; field: string; left_out: number; asked: number; filled: number }[];
  spend: { provider: string; model: string; calls: number; input_tokens: number; output_tokens: number; cost: number }[];
}

type Point = { at: string } & Record<Outcome | "asked" | "filled" | "tokens" | "clarifying_tokens", number>;
interface Series { step_seconds: number; points: Point[] }

interface Question {
  id: string;
  at: string;
  key: string;
  session: string | null;
  task: string;
  field: string;
  kind: "open" | "check" | "confirmation";
  state: string;
  reason: string | null;
  pending: Pending | null;
  text: string | null;
  answer: string | null;
  answered_by: string | null;
  answered_at: string | null;
  decision: string | null;
  response_schema: Schema | null;
  proposed: unknown;
  arguments: object | object[] | null;
  call_ids: string[] | null;
}

interface Note { at: string; turn: string; author: string | null; text: string }

interface Timeline extends Question {
  events: { at: string; kind: string; field: string; author?: string; decision?: string; answer?: string }[];
  notes: Note[];
  webhook: { attempts: number; taken_at: string | null; last_error: string | null } | null;
}

interface Call { name: string; arguments: string }
/** A place in a message, in bytes of UTF-8. */
interface Span { message?: number | null; start?: number; end?: number }
interface Finding { field: string; call?: number; path?: string; rule?: string }
interface Violation extends Finding, Span { task: string; kind: string; contract_rule?: string; detail?: string; why?: string }
interface Citation extends Finding, Span { words: string }
interface Assumption extends Finding { why: string }
interface Findings { faults?: Violation[] | null; evidence?: Citation[] | null; assumptions?: Assumption[] | null }

/** A message's text by its place in the request, where that is at hand. */
type Said = (at: number) => { role: string; text: string } | undefined;

interface Stop {
  id: string;
  at: string;
  key: string;
  session: string | null;
  task: string;
  mode: "enforce" | "observe";
  outcome: Outcome;
  effect: Effect | null;
  look: "none" | "taken" | "awaited" | null;
  faults: Violation[];
  review: "right" | "wrong" | null;
  reviewed_by: string | null;
}

interface WholeStop extends Stop, Omit<Findings, "faults"> {
  call: Call | null;
  messages: { role: string; text: string; calls?: Call[] }[] | null;
  messages_left_out: number | null;
  has_case: boolean;
  second_look: string | null;
}

interface Remedy {
  field: string;
  summary: string;
  instruction: string;
  lines: string;
  ends_this_stop: boolean | null;
  effect: Record<"wrong_ended" | "right_lost" | "unreviewed_ended", number>;
}

interface Advice { data: Remedy[]; still_stopped: boolean | null; cases: number; tools: string[] }

interface Run {
  notes: Note[];
  turns: {
    id: string;
    detail: { messages?: { role: string; text: string }[]; reply?: string | null; held?: Call[]; violations?: Violation[] } | null;
  }[];
}

interface Contract {
  task: string;
  approved_by: string | null;
  reversible_until: string | null;
  silence_seconds: number;
  max_asks: number;
  confirm: boolean;
  confirm_when: string | null;
  mode: string | null;
  effect: Effect | null;
  second_look: string | null;
  exempt: boolean;
  extends_inferred: boolean;
  on_gap: string | null;
  after: string[];
  records: { name: string; tool: string; where: string | null }[];
  rules: { name: string; check: string; field: string; say: string | null; on_fail: "ask" | "deny" | "retry" | "escalate" }[];
  any_of: string[][];
  fields: {
    name: string; stops: boolean; why: string | null; question: string | null; owner: string;
    when: string | null; sources: string[]; constraint: Schema | null; default: unknown;
  }[];
}

interface Message {
  role: string;
  content: string | null;
  refusal?: string | null;
  tool_calls?: { id: string; function: Call }[];
  tool_call_id?: string;
}

interface Preset { model: string; tools: unknown[]; openers: string[]; needs_key: boolean }

interface Claim { path: string; how: string; accepted: boolean; quotes: string[]; sum: string }

interface Verdict {
  outcome: Outcome;
  stops: (Findings & { call: Call; mode: Stop["mode"]; look: boolean })[];
  declines: string[];
  question_kind: Question["kind"] | null;
  evidence: Citation[];
  assumptions: Assumption[];
  second_look: { outcome: string; values: Claim[] } | null;
  asked_field: string | null;
}

interface PlayedTurn {
  status: number;
  verdict: Verdict | null;
  reply: {
    choices?: { message: Message }[];
    error?: { message?: string } | string;
    usage?: { total_tokens: number };
    clarigate?: import("./clarigate-question.js").Report & { outcome: Outcome };
  };
}
