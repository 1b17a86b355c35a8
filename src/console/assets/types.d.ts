// The shapes of the admin address's replies, for the type checker. This file is not served.

type Child = Node | string | null | undefined | false | Child[];
type Tone = "good" | "warn" | "bad" | "info" | "plain";
type Outcome = "pass" | "deliver" | "ask" | "escalate" | "reject";
type Schema = Record<string, any>;
type Pending = import("./clarigate-question.js").Pending;

interface Route { id: string | undefined; query: URLSearchParams; gateway: Gateway; signal: AbortSignal }

interface Quantiles { count: number; p50: number | null; p95: number | null; p99: number | null }

interface Gateway {
  version: string;
  mode: "enforce" | "observe";
  base_url: string;
  scripted: boolean;
  providers: { name: string; up: boolean }[];
  shared_limits_up: boolean | null;
  traffic: Record<"uptime_seconds" | "in_flight" | "requests" | "errors" | "limited" | "fallbacks", number>
    & Record<"latency_seconds" | "first_token_seconds" | "overhead_seconds", Quantiles>
    & { errors_by_code: Record<string, number> };
}

interface LedgerStatus { up: boolean; fault: string | null; database: string; store_text: boolean; unrecorded: number }

interface Sessions { count: number; clarifications_per_session: number | null }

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
  tasks: { task: string; attempts: number; delivered: number; asked: number; questions_per_task: number | null }[];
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
}

interface Note { at: string; author: string | null; text: string }

interface Timeline extends Question {
  events: { at: string; kind: string; field: string }[];
  notes: Note[];
  webhook: { attempts: number; taken_at: string | null; last_error: string | null } | null;
}

interface Call { name: string; arguments: string }
interface Violation { task: string; field: string; kind: string; detail?: string }

interface Run {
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
  any_of: string[][];
  fields: {
    name: string; stops: boolean; why: string | null; question: string | null; owner: string;
    sources: string[]; constraint: Schema | null; default: unknown;
  }[];
}

interface Message {
  role: string;
  content: string | null;
  tool_calls?: { id: string; function: Call }[];
  tool_call_id?: string;
}

interface Preset { model: string; tools: unknown[]; openers: string[]; needs_key: boolean }

interface Verdict {
  outcome: Outcome;
  held: Call[];
  violations: Violation[];
  evidence: { field: string; message: number | null; words: string }[];
  assumptions: { field: string; why: string }[];
  asked_field: string | null;
}

interface PlayedTurn {
  status: number;
  verdict: Verdict | null;
  reply: {
    choices?: { message: Message }[];
    error?: { message: string; code?: string };
    usage?: { total_tokens: number };
    clarigate?: import("./clarigate-question.js").Report & { outcome: Outcome };
  };
}
