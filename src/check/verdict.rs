//! A verdict as the libraries return it, and as the check route writes it.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::contract::Pending;
use crate::gate::{self, Assumption, NOT_CARRIED_OUT, Outcome, ViolationKind};

/// What to do with a reply's calls. They go ahead together or not at all.
///
/// It serialises as the check route's reply.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Verdict {
    /// How the check ended.
    pub outcome: Outcome,
    /// The calls may run: the outcome is `deliver` or `pass`.
    pub allowed: bool,
    /// For a held call: what to tell the person, or for `retry` what to tell the model.
    pub text: Option<String>,
    /// For a held call that stays in the history: what to record as its result. The gate knows
    /// these words again, and takes nothing in them for evidence.
    pub tool_result: Option<String>,
    /// The calls to run, with any slips of form mended. Empty where they are held.
    pub calls: Vec<ToolCall>,
    /// Why calls were held.
    pub faults: Vec<Fault>,
    /// What was asked for, on `ask` and `escalate`.
    #[serde(skip)]
    pub pending: Option<Pending>,
    /// The values that go ahead though nobody gave them.
    #[serde(skip)]
    pub assumptions: Vec<Assumption>,
    /// Where the case names a model and a second look is due: the body of that chat request, and
    /// perhaps a plainer one in case it is refused. Until it is answered, this verdict is the rules'.
    #[serde(skip)]
    pub look_requests: Vec<String>,
    /// The other members of the proxy's `clarigate` object, such as `evidence`.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// A call that passed the gate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// What ties a result to it.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// A JSON object, as text, so that no number loses a digit.
    pub arguments: String,
}

/// One reason why a call was held.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// The call's place in the reply.
    pub call: usize,
    /// The part of the argument, such as `address.zip`. Empty where the whole call is meant.
    pub path: String,
    /// The name of the rule that found it.
    pub rule: &'static str,
    /// A sentence for the developer. It may quote a value.
    pub detail: String,
}

impl Verdict {
    /// `receipt` is the ledger's id for the turn, and whether it was recorded.
    pub(crate) fn new(
        verdict: &gate::Verdict,
        receipt: Option<(&str, bool)>,
        look_requests: Vec<String>,
    ) -> Self {
        let (id, recorded) = receipt.unwrap_or(("", true));
        let report = gate::report(verdict, id, None, recorded);
        let mut details: Map<_, _> = serde_json::from_str(&report).unwrap_or_default();
        details.retain(|name, value| name != "outcome" && *value != json!(""));
        let text = verdict.message.clone();
        let allowed = text.is_none();
        let outcome = match verdict.outcome {
            // The proxy drops a call that was called off or declined. This caller must be told to.
            Outcome::Pass if !allowed => Outcome::Reject,
            outcome => outcome,
        };
        let tool_result = text.as_ref().map(|text| match outcome {
            Outcome::Retry => text.clone(),
            _ => format!("{NOT_CARRIED_OUT}make no call, and tell the person just this: {text}"),
        });
        let calls = verdict.calls.iter().filter(|_| allowed);
        let stopped = verdict.stops.iter().flat_map(|stop| &stop.faults);
        let unlisted = (verdict.violations.iter()).filter(|_| verdict.stops.is_empty());
        let faults = stopped
            .chain(unlisted)
            .filter(|fault| !allowed && fault.kind != ViolationKind::PoorQuestion);
        let escalated = verdict.escalation.as_ref().map(|to| &to.question);
        let question = verdict.question.as_ref().or(escalated);
        Self {
            outcome,
            allowed,
            text,
            tool_result,
            calls: Vec::from_iter(calls.map(|call| ToolCall {
                id: call.id.clone(),
                name: call.name.clone(),
                arguments: call.arguments.clone(),
            })),
            faults: Vec::from_iter(faults.map(|fault| Fault {
                call: fault.call,
                path: fault.path.clone(),
                rule: fault.rule.name(),
                detail: fault.detail.clone(),
            })),
            pending: question.and_then(|question| question.pending.clone()),
            assumptions: verdict.assumptions.clone(),
            look_requests,
            details,
        }
    }
}
