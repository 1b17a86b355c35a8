//! A verdict in the form that this client can take.

use serde::Serialize;
use serde_json::Value;

use super::{Assumption, Citation, Outcome, Plan, Scene, Verdict, Violation, ViolationKind};
use crate::contract::Pending;
use crate::wire::marker::Marker;
use crate::wire::{ApiError, CLARIFY, Call};

pub enum Presented {
    Reply {
        /// The gate's own words, in place of the model's.
        words: Option<String>,
        calls: Vec<Call>,
    },
    Error(ApiError),
}

impl Scene<'_> {
    /// `id` is the reply's; `as_marker` puts a question in the text form.
    pub fn present(&self, verdict: &Verdict, id: &str, as_marker: bool) -> Presented {
        let Some(message) = &verdict.message else {
            let calls = verdict.calls.clone();
            return Presented::Reply { words: None, calls };
        };
        if let Some(call) = self.as_own_call(verdict, id) {
            let (words, calls) = (Some(String::new()), vec![call]);
            return Presented::Reply { words, calls };
        }
        // 422, because no SDK retries it.
        let code = match verdict.outcome {
            Outcome::Reject => "contract_violation",
            _ if self.takes_text => {
                let words = match verdict.question.as_ref().filter(|_| as_marker) {
                    Some(question) => marked(message, &question.schema_name),
                    None => message.clone(),
                };
                let (words, calls) = (Some(words), Vec::new());
                return Presented::Reply { words, calls };
            }
            Outcome::Ask => "clarification_required",
            Outcome::Escalate => "escalated",
            Outcome::Pass | Outcome::Deliver => "task_cancelled",
        };
        Presented::Error(ApiError::new(422, code, message))
    }

    fn as_own_call(&self, verdict: &Verdict, id: &str) -> Option<Call> {
        let (own, question) = (self.plan.own_clarify.as_ref()?, verdict.question.as_ref()?);
        if let Some(call) = verdict.calls.first() {
            return Some(call.clone());
        }
        Some(Call {
            id: format!("call_{id}"),
            name: CLARIFY.to_owned(),
            arguments: own.arguments(verdict.task.as_deref().unwrap_or_default(), question)?,
            ..Call::default()
        })
    }
}

/// A reason stays outside the block, so that the question in it keeps its fingerprint.
fn marked(message: &str, schema: &str) -> String {
    match message.rsplit_once("\n\n") {
        Some((reason, question)) => format!("{reason}\n\n{}", Marker::write(question, schema)),
        None => Marker::write(message, schema),
    }
}

#[derive(Serialize)]
struct Report<'a> {
    outcome: Outcome,
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pending: Option<&'a Pending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_schema: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<&'a [Citation]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumptions: Option<&'a [Assumption]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checked: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<bool>,
}

/// The `clarigate` object, as JSON. `recorded` is false where the ledger could not keep the turn.
pub fn report(verdict: &Verdict, id: &str, provider: Option<&str>, recorded: bool) -> String {
    let escalated = verdict.escalation.as_ref().map(|to| &to.question);
    let delivers = verdict.outcome == Outcome::Deliver;
    let report = Report {
        outcome: verdict.outcome,
        id,
        task: verdict.task.as_deref(),
        provider,
        pending: verdict
            .question
            .as_ref()
            .or(escalated)
            .and_then(|q| q.pending.as_ref()),
        response_schema: verdict.question.as_ref().map(|q| &q.response_schema),
        evidence: delivers.then_some(&verdict.evidence),
        assumptions: delivers.then_some(&verdict.assumptions),
        checked: verdict.schema_only.then_some("schema_only"),
        recorded: (!recorded).then_some(false),
    };
    serde_json::to_string(&report).unwrap_or_default()
}

impl Violation {
    pub fn undeclared(tool: &str) -> Self {
        let detail = format!("there is no tool `{tool:.100}` to call");
        Self::new("", "", ViolationKind::UndeclaredTool, detail)
    }

    /// The cause, with no names but those that the client declared.
    pub fn in_public(&self, plan: &Plan) -> String {
        let task = plan.task(&self.task);
        let is_declared = task.is_some_and(|t| t.contract.field_index(&self.field).is_some());
        let what = match is_declared {
            true => format!("`{}` of `{}`", self.field, self.task),
            false => format!("the call of `{}`", self.task),
        };
        match self.kind {
            ViolationKind::UndeclaredTool => {
                "it called a tool that the request does not offer".into()
            }
            ViolationKind::PoorQuestion => "it did not ask one clear question".into(),
            ViolationKind::NeedlessQuestion => format!("it asked for {what}, which is never asked"),
            ViolationKind::BrokenJson => format!("{what} has broken or unfinished JSON arguments"),
            ViolationKind::Schema | ViolationKind::Constraint => {
                format!("{what} breaks its schema")
            }
            ViolationKind::Miscopied => format!("{what} differs from what the person gave"),
            ViolationKind::Missing => format!("{what} is missing"),
            ViolationKind::NoEvidence | ViolationKind::Undecided => format!("nobody gave {what}"),
        }
    }
}
