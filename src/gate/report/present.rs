//! A verdict in the form that this client can take.

use serde::Serialize;
use serde_json::{Value, json};

use crate::contract::Pending;
use crate::gate::plan::ask_tool::AskTool;
use crate::gate::verdict::{Mended, Unjudged};
use crate::gate::{Assumption, Citation, Mode, Outcome, TurnContext, Verdict};
use crate::wire::OWN_CALL_ID;
use crate::wire::marker::Marker;
use crate::wire::{ApiError, Call};

pub enum Presented {
    Reply {
        /// The gate's own words, in place of the model's.
        words: Option<String>,
        calls: Vec<Call>,
    },
    Error(ApiError),
}

/// `id` is the reply's; `as_marker` puts a question in the text form.
pub fn present(context: &TurnContext, verdict: &Verdict, id: &str, as_marker: bool) -> Presented {
    let Some(message) = &verdict.message else {
        return Presented::Reply {
            words: None,
            calls: verdict.calls.clone(),
        };
    };
    if let Some(call) = as_call(context, verdict, message, id) {
        return Presented::Reply {
            words: Some(String::new()),
            calls: vec![call],
        };
    }
    let code = match verdict.outcome {
        Outcome::Reject | Outcome::Retry => "contract_violation",
        _ if context.takes_text => {
            let words = match verdict.question.as_ref().filter(|_| as_marker) {
                Some(question) => marked(message, &question.schema_name),
                None if verdict.is_shown => String::new(),
                None => message.clone(),
            };
            return Presented::Reply {
                words: Some(words),
                calls: Vec::new(),
            };
        }
        Outcome::Ask => "clarification_required",
        Outcome::Escalate => "escalated",
        Outcome::Deny => "denied",
        Outcome::Pass | Outcome::Deliver => "task_cancelled",
    };
    Presented::Error(ApiError::held(code, message))
}

/// The message as a call of the client's own ask tool, or of its tool for a final answer.
fn as_call(context: &TurnContext, verdict: &Verdict, message: &str, id: &str) -> Option<Call> {
    let (plan, choice) = (context.plan, &context.choice);
    let with_id = |call| Call {
        id: format!("{OWN_CALL_ID}{}", id.rsplit('_').next().unwrap_or(id)),
        ..call
    };
    let asks = verdict.question.as_ref().and_then(|question| {
        let is_usable =
            |tool: &&AskTool| choice.allows(&tool.name) && !context.history.has_failed_ask();
        let tool = (plan.own_clarify.as_ref()).or(plan.ask_tool.as_ref().filter(is_usable))?;
        let task = verdict.task.as_deref().unwrap_or_default();
        let written = || tool.call(task, question, context.wording()).map(with_id);
        verdict.calls.first().cloned().or_else(written)
    });
    asks.or_else(|| {
        let tool = plan.answer_tool(choice);
        let tool = tool.filter(|_| !context.takes_text && verdict.outcome != Outcome::Reject)?;
        Some(with_id(Call {
            name: tool.name().to_owned(),
            arguments: json!({&tool.properties[0].name: message}).to_string(),
            ..Call::default()
        }))
    })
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
    label: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<&'a [Citation]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumptions: Option<&'a [Assumption]>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    mended: &'a [Mended],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unjudged: &'a [Unjudged],
    /// The rule that denied the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
    /// The faults of delivered calls whose task is only observed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    observed: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_look: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checked: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<bool>,
}

/// The `clarigate` object, as JSON. `recorded` is false where the ledger could not keep the turn.
pub fn report(verdict: &Verdict, id: &str, provider: Option<&str>, recorded: bool) -> String {
    let escalated = verdict.escalation.as_ref().map(|to| &to.question);
    let delivers = verdict.outcome == Outcome::Deliver;
    let observed = verdict
        .stops
        .iter()
        .filter(|stop| delivers && stop.mode == Mode::Observe)
        .flat_map(|stop| &stop.faults);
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
        label: verdict
            .question
            .as_ref()
            .map(|q| &q.label)
            .filter(|label| !label.is_empty()),
        evidence: delivers.then_some(&verdict.evidence),
        assumptions: delivers.then_some(&verdict.assumptions),
        mended: &verdict.mended,
        unjudged: &verdict.unjudged,
        rule: verdict.denied_by.as_deref(),
        observed: observed
            .map(|fault| json!({"call": fault.call, "path": fault.path, "rule": fault.rule}))
            .collect(),
        // A path may hold names that the model wrote, which are part of a held call.
        second_look: verdict.second_look.as_ref().map(|look| {
            if delivers {
                json!(look)
            } else {
                json!({"outcome": look.outcome})
            }
        }),
        checked: verdict.schema_only.then_some("schema_only"),
        recorded: (!recorded).then_some(false),
    };
    serde_json::to_string(&report).unwrap_or_default()
}
