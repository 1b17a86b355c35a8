//! Reduces a finished turn ([`TurnRecord`]) to what may be stored ([`Entry`]), before it is queued.
//!
//! The privacy settings and the size limits are applied here, so `write` can store all of an entry.

mod case;
pub mod counts;
mod detail;

use std::borrow::Cow;
use std::sync::Arc;

use jiff::Timestamp;

use super::ids::{combine, fingerprint_ids, hash, session_origin};
use super::text::{excerpt, stored_name};
use super::time::{DAY, RETRY_WINDOW, millis};
use crate::config::ledger::Settings;
use crate::contract::Pending;
use crate::gate::{
    Digest, EarlierQuestion, Ending, EscalatedCall, EscalationReason, JudgedCall, Mode, Outcome,
    Question, QuestionKind, QuestionOutcome, Verdict, ViolationKind,
};
use crate::wire::{Message, Purpose, Spend};

/// The most earlier questions, and the most fields, that one turn reports.
const LONGEST_LIST: usize = 64;
const LONGEST_TEXT: usize = 4096;

/// A finished turn, as the server hands it over.
pub struct TurnRecord {
    /// The reply's id, from [`new_id`](super::new_id).
    pub id: String,
    pub at: Timestamp,
    /// The gateway key's name, a hash of the client's own key, or "anonymous".
    pub key: String,
    pub session: Option<String>,
    /// The request's `user`, by which returning users are counted. Only its hash is stored.
    pub user: Option<String>,
    /// The hash of the first user message. It stands in for a session where none is named.
    pub opening: Digest,
    pub position: Digest,
    pub mode: Mode,
    pub verdict: Arc<Verdict>,
    pub earlier: Vec<EarlierQuestion>,
    pub spend: Vec<Spend>,
    /// Set where the operator has opted in to storing text.
    pub transcript: Option<Vec<Message>>,
    /// The request's raw tools, where its case is to be stored.
    pub tools: Option<String>,
    /// From [`Ledger::sample_actions`](super::Ledger::sample_actions).
    pub sampled: Vec<usize>,
    pub escalations: SessionNews,
}

/// What a turn knew and found of its session's escalations, by their ids.
#[derive(Clone, Debug, Default)]
pub struct SessionNews {
    /// The turn's [`Digest::of_turn`], as [`Digest::short`].
    pub turn: i64,
    /// Those that it took to be unanswered, and those whose answers it was judged with.
    pub waiting: Vec<String>,
    pub answered: Vec<String>,
    pub ended: Vec<(String, Ending)>,
}

/// A turn as it is stored. Times are in milliseconds.
pub struct Entry {
    pub id: String,
    pub at: i64,
    pub key: String,
    pub session: Option<String>,
    pub origin: i64,
    pub visitor: Option<i64>,
    pub position: i64,
    pub mode: Mode,
    pub outcome: Outcome,
    pub task: Option<String>,
    /// The task of each call that was delivered.
    pub delivered: Vec<String>,
    pub escalations: SessionNews,
    /// The escalations whose declines the person was told.
    pub tells_declines: Vec<String>,
    /// The answered escalations whose calls were read back to the person.
    pub reads_back: Vec<String>,
    pub stops: Vec<StoredCall>,
    pub samples: Vec<StoredCall>,
    pub counts: Vec<counts::Line<Cow<'static, str>>>,
    /// The request of a turn with a stop or a sample, where the operator keeps those.
    pub case: Option<String>,
    pub second_look: Option<&'static str>,
    /// The question or escalation that the client got.
    pub question: Option<Box<SentQuestion>>,
    pub earlier: Vec<EarlierOutcome>,
    pub assumed: Vec<String>,
    /// The task and field of each value that the person had not given.
    pub left_out: Vec<(String, String)>,
    /// The field that a call in observe mode went ahead without.
    pub proceeded_without: Option<String>,
    pub tokens: i64,
    pub clarify_tokens: i64,
    pub repair_tokens: i64,
    pub detail: Option<String>,
}

/// A question or an escalation that was sent to the client.
pub struct SentQuestion {
    pub kind: QuestionKind,
    pub field: String,
    pub field_count: i64,
    pub fingerprint: i64,
    /// Set on an escalation.
    pub reason: Option<&'static str>,
    pub pending: Option<Pending>,
    pub response_schema: Option<String>,
    pub text: Option<String>,
    pub halts_at: i64,
    /// This field and those below are set only on an escalation.
    pub call: Option<EscalatedCall>,
    pub proposed: Option<String>,
    pub arguments: Option<String>,
}

/// A row of `stops` or `deliveries`, without the columns that it shares with its turn.
pub struct StoredCall {
    pub id: String,
    pub task: String,
    pub mode: Mode,
    pub effect: &'static str,
    pub look: &'static str,
    pub fields: String,
    pub rules: String,
    pub contract_rule: Option<String>,
    pub faults: String,
    pub detail: Option<String>,
}

/// A question in the request's history, and what became of it.
pub struct EarlierOutcome {
    pub position: i64,
    pub reply_position: i64,
    pub task: String,
    pub field: String,
    pub outcome: QuestionOutcome,
}

/// What the log says of a question or a proceed that could not be recorded.
pub struct LogSummary {
    pub id: String,
    pub outcome: &'static str,
    pub session: Option<String>,
    pub task: String,
    pub field: String,
}

impl Entry {
    pub fn new(turn: TurnRecord, settings: &Settings) -> Self {
        let (verdict, store_text) = (&*turn.verdict, settings.store_text);
        let at = turn.at.as_millisecond();
        let user = turn.user.as_deref().filter(|user| !user.is_empty());
        let origin = match &turn.session {
            Some(session) => session_origin(&turn.key, session),
            None => hash([&turn.key, user.unwrap_or(""), &turn.opening.to_hex()]),
        };
        let question = question_of(verdict);
        let is_enforced = turn.mode == Mode::Enforce;
        let is_stopped = matches!(verdict.outcome, Outcome::Ask | Outcome::Escalate);
        let tokens = |wanted: fn(Purpose) -> bool| {
            let calls = turn.spend.iter().filter(|call| wanted(call.purpose));
            calls
                .map(|call| super::meter::token_count(call.usage.total()))
                .sum()
        };
        let skipped = turn.earlier.len().saturating_sub(LONGEST_LIST);
        let earlier = turn.earlier.into_iter().skip(skipped);
        let serial = turn.id.rsplit('_').next().unwrap_or_default();
        let stop = |(at, stop)| {
            let id = format!("stop_{serial}_{at}");
            detail::stop(id, stop, verdict, turn.mode, settings)
        };
        let sampled = verdict.judged.iter();
        let sampled = sampled.filter(|call| turn.sampled.contains(&call.call));
        let sample = |call: &JudgedCall| {
            let id = format!("call_{serial}_{}", call.call);
            detail::sample(id, call, verdict, turn.mode, settings)
        };
        let request = turn.transcript.as_deref().zip(turn.tools.as_deref());
        let assumptions = verdict.assumptions.iter().take(LONGEST_LIST);
        Self {
            at,
            origin,
            visitor: user.map(|user| hash(["user", &turn.key, user])),
            position: turn.position.short(),
            mode: turn.mode,
            outcome: verdict.outcome,
            task: verdict.task.clone().map(stored_name),
            delivered: verdict
                .delivered
                .iter()
                .map(|task| stored_name(task.clone()))
                .collect(),
            escalations: turn.escalations,
            tells_declines: match is_enforced {
                true => verdict.tells_declines.clone(),
                false => Vec::new(),
            },
            reads_back: (verdict.answers_used.iter())
                .filter(|_| is_enforced && verdict.outcome == Outcome::Ask)
                .map(|answer| answer.id.clone())
                .collect(),
            stops: verdict.stops.iter().enumerate().map(stop).collect(),
            samples: sampled.filter_map(sample).collect(),
            counts: counts::of(verdict, turn.mode),
            case: request.and_then(|(messages, tools)| case::request(messages, tools, turn.at)),
            second_look: verdict
                .second_look
                .as_ref()
                .map(|look| look.outcome.as_str()),
            question: question.filter(|_| is_enforced).map(|question| {
                Box::new(SentQuestion::new(
                    question, verdict, &turn.key, at, settings,
                ))
            }),
            earlier: earlier
                .map(|earlier| EarlierOutcome {
                    position: earlier.position.short(),
                    reply_position: earlier.reply.short(),
                    task: stored_name(earlier.task),
                    field: stored_name(earlier.field),
                    outcome: earlier.outcome,
                })
                .collect(),
            assumed: assumptions
                .map(|assumed| stored_name(assumed.field.clone()))
                .collect(),
            left_out: if is_stopped {
                left_out(verdict)
            } else {
                Vec::new()
            },
            proceeded_without: (is_stopped && !is_enforced && !verdict.held.is_empty()).then(
                || {
                    stored_name(
                        question
                            .map(|asked| asked.field.clone())
                            .unwrap_or_default(),
                    )
                },
            ),
            tokens: tokens(|_| true),
            clarify_tokens: tokens(|purpose| {
                matches!(purpose, Purpose::Clarify | Purpose::SecondLook)
            }),
            repair_tokens: tokens(|purpose| purpose == Purpose::Repair),
            detail: if store_text {
                Some(detail::with_text(verdict, turn.transcript.as_deref()))
            } else {
                detail::without_text(verdict)
            },
            id: turn.id,
            key: stored_name(turn.key),
            session: turn.session.map(stored_name),
        }
    }

    pub fn task(&self) -> &str {
        self.task.as_deref().unwrap_or("")
    }

    pub fn escalates(&self) -> bool {
        let question = self.question.as_ref();
        question.is_some_and(|asked| asked.reason.is_some())
    }

    pub fn changes_escalations(&self) -> bool {
        !(self.escalations.ended.is_empty()
            && self.tells_declines.is_empty()
            && self.reads_back.is_empty())
    }

    pub fn delivers(&self, task: &str) -> bool {
        self.outcome == Outcome::Deliver
            && (self.task() == task || self.delivered.iter().any(|other| other == task))
    }

    /// An id for the call of a task at a position, so that it is counted once however many turns
    /// show it.
    pub fn call_id(&self, position: i64, task: &str) -> i64 {
        combine(&[self.origin, position], &[task])
    }

    /// This turn can be a retry only of a record from this time or later.
    pub fn retry_window_start(&self) -> i64 {
        match self.session {
            Some(_) => i64::MIN,
            None => self.at - RETRY_WINDOW,
        }
    }

    /// What to log if the turn cannot be written. `None` unless it has a question, an escalation or
    /// a proceed.
    pub fn summary(&self) -> Option<LogSummary> {
        let asked = self.question.as_ref().map(|asked| &asked.field);
        Some(LogSummary {
            field: asked.or(self.proceeded_without.as_ref())?.clone(),
            id: self.id.clone(),
            outcome: self.outcome.as_str(),
            session: self.session.clone(),
            task: self.task().to_owned(),
        })
    }

    /// An estimate of its size in memory, for the backlog's bound.
    pub fn size_in_bytes(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let items = self.earlier.len()
            + self.assumed.len()
            + self.left_out.len()
            + self.counts.len()
            + self.escalations.waiting.len()
            + self.escalations.answered.len();
        let question = self.question.as_ref();
        let question = question
            .map(|q| 1024 + length(&q.text) + length(&q.response_schema) + length(&q.arguments));
        let stops: usize = self
            .stops
            .iter()
            .chain(&self.samples)
            .map(|stop| 256 + stop.faults.len() + length(&stop.detail))
            .sum();
        512 + 256 * items
            + length(&self.session)
            + length(&self.detail)
            + question.unwrap_or(0)
            + stops
            + length(&self.case)
    }
}

impl SentQuestion {
    fn new(
        question: &Question,
        verdict: &Verdict,
        key: &str,
        at: i64,
        settings: &Settings,
    ) -> Self {
        let store_text = settings.store_text;
        let mut pending = question.pending.clone();
        if let Some(pending) = &mut pending {
            for text in [
                &mut pending.asked_field,
                &mut pending.why_blocking,
                &mut pending.on_silence,
                &mut pending.owner,
                &mut pending.stop_condition,
            ] {
                *text = excerpt(text, 512);
            }
        }
        // The schema of a check or a confirmation may name the values that it is about.
        let keeps_schema = store_text || question.kind == QuestionKind::Open;
        let schema = keeps_schema.then(|| question.response_schema.to_string());
        let escalation = verdict.escalation.as_ref();
        let escalation = escalation.filter(|_| verdict.outcome == Outcome::Escalate);
        let shown = |value: Option<&serde_json::Value>| {
            let text = value
                .filter(|_| store_text || settings.show_arguments)?
                .to_string();
            (text.len() <= 4 * LONGEST_TEXT).then_some(text)
        };
        let proposed = escalation.and_then(|to| to.proposed.as_ref());
        Self {
            call: escalation.map(|to| to.call.clone()),
            proposed: shown(proposed),
            arguments: shown(escalation.and_then(|to| to.arguments.as_ref())),
            kind: question.kind,
            field: stored_name(question.field.clone()),
            field_count: i64::try_from(question.field_count).unwrap_or(1),
            fingerprint: fingerprint_ids(key)(question.fingerprint),
            reason: escalation.map(|escalation| match escalation.reason {
                EscalationReason::MaxAsks => "max_asks",
                EscalationReason::OtherOwner => "other_owner",
                EscalationReason::OnGap => "on_gap",
                EscalationReason::Rule => "rule",
            }),
            pending,
            response_schema: schema.filter(|schema| schema.len() <= LONGEST_TEXT),
            text: store_text.then(|| excerpt(&question.text, LONGEST_TEXT)),
            halts_at: at + millis(question.silence_window).min(36_500 * DAY),
        }
    }
}

fn question_of(verdict: &Verdict) -> Option<&Question> {
    match verdict.outcome {
        Outcome::Ask => verdict.question.as_ref(),
        Outcome::Escalate => verdict.escalation.as_ref().map(|to| &to.question),
        _ => None,
    }
}

/// The fields that the person had not given when the turn was stopped.
fn left_out(verdict: &Verdict) -> Vec<(String, String)> {
    let is_for_requester = |_: &&Question| {
        let reason = verdict.escalation.as_ref().map(|to| to.reason);
        !matches!(
            reason,
            Some(EscalationReason::OtherOwner | EscalationReason::Rule)
        )
    };
    let asked = question_of(verdict).filter(is_for_requester);
    let asked = asked.filter(|question| question.kind == QuestionKind::Open);
    let asked = verdict
        .task
        .as_ref()
        .zip(asked.map(|question| &question.field));
    let absent = verdict.violations.iter().filter(|violation| {
        matches!(
            violation.kind,
            ViolationKind::Missing | ViolationKind::NoEvidence
        )
    });
    absent
        .map(|violation| (&violation.task, &violation.field))
        .chain(asked)
        .filter(|(_, field)| !field.is_empty())
        .take(LONGEST_LIST)
        .map(|(task, field)| (stored_name(task.clone()), stored_name(field.clone())))
        .collect()
}
