//! How a turn ends, and why.

pub mod binding;
pub mod digest;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::contract::infer::Effect;
use crate::contract::{Contract, Mode, Pending};
use crate::evidence::{How, Location, Rule};
use crate::gate::{Digest, EscalatedCall};
use crate::wire::Call;

/// How a turn ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// No call needed judging.
    #[default]
    Pass,
    /// The calls go ahead.
    Deliver,
    /// The person is asked one question.
    Ask,
    /// Somebody other than the person has to answer.
    Escalate,
    /// The model is to try again. Only a check ends so, since the proxy calls the model itself.
    Retry,
    /// A rule of the contract refused the call.
    Deny,
    /// The model could not mend its call.
    Reject,
}

impl Outcome {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Deliver => "deliver",
            Self::Ask => "ask",
            Self::Escalate => "escalate",
            Self::Retry => "retry",
            Self::Deny => "deny",
            Self::Reject => "reject",
        }
    }
}

/// Task and field names in here come from the client's tools; all other text may be a user's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub task: Option<String>,
    /// Set on `Ask`.
    pub question: Option<Question>,
    /// Set on `Escalate`.
    pub escalation: Option<Escalation>,
    /// The gate's own words for the person, or the cause of a `Reject`.
    pub message: Option<String>,
    /// The calls that go to the client.
    pub calls: Vec<Call>,
    /// The calls that were held back.
    pub held: Vec<Call>,
    pub evidence: Vec<Citation>,
    pub assumptions: Vec<Assumption>,
    /// Every fault that the turn met, those that a repair mended too.
    pub violations: Vec<Violation>,
    /// The call was taken to be extracting data, and got the schema check only.
    pub schema_only: bool,
    /// The task of each call that was judged and goes to the client.
    pub delivered: Vec<String>,
    /// Each call of a task in the model's last try.
    pub judged: Vec<JudgedCall>,
    /// The calls that go to the client and could not be judged, such as code.
    pub unjudged: Vec<Unjudged>,
    /// On `Deny`: the name of the rule that refused.
    pub denied_by: Option<String>,
    /// Each call that was held, or would have been, in any of the model's tries.
    pub stops: Vec<Stop>,
    pub mended: Vec<Mended>,
    pub second_look: Option<SecondLookReport>,
    /// The client's stream has had `message` already, as the model's own text.
    pub is_shown: bool,
    /// The escalations whose declines `message` passes on.
    pub tells_declines: Vec<String>,
    /// The answers that the model's last calls rest on. Each must be claimed before they leave.
    pub answers_used: Vec<UsedAnswer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsedAnswer {
    /// The escalation's id.
    pub id: String,
    pub answered_at: Option<i64>,
    /// The places of its calls in the reply. Only a confirmation can cover more than one.
    pub calls: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JudgedCall {
    /// The call's place in the reply.
    pub call: usize,
    pub task: String,
    /// The `task` of the written contract that it matched.
    pub contract: Option<String>,
    pub effect: Effect,
    pub mode: Mode,
    pub is_stopped: bool,
    /// It got a second look, or would under the default setting.
    pub look: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unjudged {
    /// The call's place in the reply.
    pub call: usize,
    pub tool: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stop {
    pub call: Call,
    pub effect: Effect,
    /// It got a second look, or would under the default setting.
    pub look: bool,
    /// In `Observe`, the call went ahead all the same.
    pub mode: Mode,
    pub faults: Vec<Violation>,
    pub evidence: Vec<Citation>,
    pub assumptions: Vec<Assumption>,
}

/// A slip with one possible meaning, which the gate put right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Mended {
    /// The call's place in the reply.
    pub call: usize,
    /// `name`, `arguments`, or one argument's name.
    pub part: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SecondLookReport {
    pub outcome: SecondLookOutcome,
    pub values: Vec<CheckedClaim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SecondLookOutcome {
    /// It lifted the stop.
    Cleared,
    /// The rules' verdict stands.
    Upheld,
    /// It stopped a call that the rules let through.
    Stopped,
    /// It was late, refused or unreadable, and the rules' verdict stands.
    Failed,
}

impl SecondLookOutcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cleared => "cleared",
            Self::Upheld => "upheld",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckedClaim {
    pub call: usize,
    pub path: String,
    pub how: How,
    /// It passed the gate's own check.
    pub accepted: bool,
    /// What it rests on. Only the playground shows these.
    #[serde(skip)]
    pub quotes: Vec<String>,
    #[serde(skip)]
    pub sum: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QuestionKind {
    /// Asks for a value.
    Open,
    /// Asks yes or no about one value that the evidence left undecided.
    Check,
    /// Reads a whole call back before it goes ahead.
    Confirmation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub kind: QuestionKind,
    /// Empty for a confirmation, and for a question that could not be tied to a field.
    pub field: String,
    /// The field in the person's words.
    pub label: String,
    /// How many fields an answer can fill: 1, or the size of an `any_of` group.
    pub field_count: usize,
    pub text: String,
    /// By which the text is recognised when a client echoes it.
    pub fingerprint: Digest,
    pub pending: Option<Pending>,
    pub response_schema: Value,
    /// The name of the answer's type, for the text marker.
    pub schema_name: String,
    pub silence_window: Duration,
}

impl Question {
    /// A question that is tied to no field yet.
    pub(super) fn new(kind: QuestionKind, text: String, contract: Option<&Contract>) -> Self {
        let answer = if kind == QuestionKind::Open {
            "string"
        } else {
            "boolean"
        };
        Self {
            kind,
            field: String::new(),
            label: String::new(),
            field_count: 1,
            fingerprint: Digest::of_question(&text),
            text,
            pending: None,
            response_schema: json!({"type": answer}),
            schema_name: contract.map_or("text", Contract::schema_name).to_owned(),
            silence_window: contract.map_or(Contract::SILENCE_WINDOW, |c| c.silence_window),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Escalation {
    pub reason: EscalationReason,
    /// The question for whoever takes over. Its `pending` names the field and the owner.
    pub question: Question,
    /// The call that an answer will be good for.
    pub call: EscalatedCall,
    /// The held call's arguments, if the model made one.
    pub arguments: Option<Value>,
    /// The model's value for the field, which can be approved.
    pub proposed: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EscalationReason {
    /// The field was asked `max_asks` times and has no default.
    MaxAsks,
    /// The field's owner is not the requester.
    OtherOwner,
    /// `on_gap` says that nobody is there to ask.
    OnGap,
    /// The call breaks a rule that somebody can waive.
    Rule,
}

/// The words that a blocking value came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Citation {
    pub field: String,
    /// The index in the request's messages; none for the context, and for an answer to an escalation.
    pub message: Option<usize>,
    /// The index among the history's parts.
    #[serde(skip)]
    pub part: Option<usize>,
    pub words: String,
    /// The call's place in the reply.
    pub call: usize,
    /// The leaf of the argument, such as `address.zip`.
    pub path: String,
    pub rule: Rule,
    /// The byte offsets of `words` in the message's text.
    pub start: usize,
    pub end: usize,
}

/// A value that went ahead without evidence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Assumption {
    /// The argument's name.
    pub field: String,
    /// The value that was delivered.
    pub value: Value,
    /// Why it was let through.
    pub why: String,
    /// The call's place in the reply.
    pub call: usize,
    /// The part of the argument that is assumed, such as `address.zip`.
    pub path: String,
    /// The name of the rule that let it through.
    pub rule: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    pub task: String,
    /// Empty where the fault is the whole call's.
    pub field: String,
    pub kind: ViolationKind,
    /// A sentence for the model or the operator. It may quote a value.
    pub detail: String,
    /// The call's place in the reply.
    pub call: usize,
    /// The leaf of the argument, such as `address.zip`.
    pub path: String,
    pub rule: Cause,
    /// The name of the contract's rule that it breaks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract_rule: Option<String>,
    /// No reading of the conversation could let the call through.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// The words that speak against the value, if any do.
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// What found a fault. Replies, metrics and the ledger show its name as the `rule`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Finding(Rule),
    Objection(ObjectionKind),
    /// A `[[rule]]` of the contract.
    ContractRule,
    Confirm,
    CalledOff,
    /// Its kind says it all.
    Kind(ViolationKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ObjectionKind {
    OtherValue,
    NotAsked,
    Repeated,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Finding(rule) => rule.name(),
            Self::Objection(ObjectionKind::OtherValue) => "other_value",
            Self::Objection(ObjectionKind::NotAsked) => "not_asked",
            Self::Objection(ObjectionKind::Repeated) => "repeated",
            Self::ContractRule => "contract_rule",
            Self::Confirm => "confirm",
            Self::CalledOff => "called_off",
            Self::Kind(kind) => kind.as_str(),
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Violation {
    pub fn new(task: &str, field: &str, kind: ViolationKind, detail: impl Into<String>) -> Self {
        Self {
            task: task.to_owned(),
            field: field.to_owned(),
            kind,
            detail: detail.into(),
            call: 0,
            path: field.to_owned(),
            rule: Cause::Kind(kind),
            contract_rule: None,
            is_final: true,
            location: None,
        }
    }

    pub fn undeclared(tool: &str) -> Self {
        let detail = format!("there is no tool `{tool:.100}` to call");
        Self::new("", "", ViolationKind::UndeclaredTool, detail)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ViolationKind {
    /// Left out, null, blank or a placeholder.
    Missing,
    NoEvidence,
    Undecided,
    /// The person's own value breaks the constraint.
    Constraint,
    /// The model left out or miscopied what the person gave.
    Miscopied,
    Schema,
    BrokenJson,
    UndeclaredTool,
    /// A question about a draft field, or one already given.
    NeedlessQuestion,
    /// The model's question did not pass the guard.
    PoorQuestion,
    /// A tool that the contract wants called first has not succeeded.
    OutOfOrder,
    /// A rule refuses the call.
    Denied,
    /// It breaks a rule that the model is to put right.
    Rule,
    /// A rule wants somebody's approval of the call.
    Unapproved,
    /// Code names a task that has a written contract.
    InCode,
    /// A condition of the contract cannot be evaluated.
    Expression,
    /// The person has not said yes to the call, or has called it off.
    Unconfirmed,
    /// A second look objects to the call, or it repeats an earlier one.
    Objection,
}

impl ViolationKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::NoEvidence => "no_evidence",
            Self::Undecided => "undecided",
            Self::Constraint => "constraint",
            Self::Miscopied => "miscopied",
            Self::Schema => "schema",
            Self::BrokenJson => "broken_json",
            Self::UndeclaredTool => "undeclared_tool",
            Self::NeedlessQuestion => "needless_question",
            Self::PoorQuestion => "poor_question",
            Self::OutOfOrder => "out_of_order",
            Self::Denied => "denied",
            Self::Rule => "rule",
            Self::Unapproved => "unapproved",
            Self::InCode => "in_code",
            Self::Expression => "expression",
            Self::Unconfirmed => "unconfirmed",
            Self::Objection => "objection",
        }
    }
}
