//! A call that breaks a rule with `on_fail = "escalate"`, and that somebody else can approve.

use serde_json::{Map, Value};

use super::call::Judgement;
use super::gap::Route;
use crate::contract::Task;
use crate::gate::{
    Binding, Decision, EscalatedCall, Escalation, EscalationReason, KnownEscalation, Question,
    QuestionKind, TurnContext, Violation,
};

const APPROVER: &str = "approver";

#[derive(Clone)]
pub struct Unapproved {
    pub fault: Violation,
    /// The `say` of each rule that it breaks.
    pub reasons: Vec<String>,
    /// As the model wrote them.
    pub arguments: Value,
}

fn escalated(task: &Task, arguments: &Map<String, Value>) -> EscalatedCall {
    EscalatedCall {
        binding: Binding::of_approval(task, arguments),
        proposed: Some(Binding::hash(&true.into())),
        is_requested: false,
    }
}

/// What was answered when this very call was escalated, and whether that is a yes.
pub fn answer<'a>(
    context: &TurnContext<'a>,
    task: &Task,
    arguments: &Map<String, Value>,
) -> Option<(&'a KnownEscalation, bool)> {
    let answer = (context.history).answer_for(task, "", || escalated(task, arguments));
    let (escalation, decision) = answer.filter(|(it, _)| it.call.binding.is_exact())?;
    let is_yes = matches!(
        decision,
        Decision::Approval(_) | Decision::Value(Value::Bool(true))
    );
    Some((escalation, is_yes))
}

/// None where the call needs no approval, or has it.
pub fn route(context: &TurnContext, call: &Judgement) -> Option<Route> {
    let (unapproved, task, wording) = (call.unapproved.as_ref()?, call.task, context.wording());
    if let Some((declined, _)) = answer(context, task, &call.arguments) {
        return Some(Route::Declined {
            id: declined.id.clone(),
            words: context.declined(declined, Some(&call.arguments)),
        });
    }
    let after_reasons = |words: String| [&unapproved.reasons[..], &[words]].concat().join("\n\n");
    let text = after_reasons(wording.read_back(&[(task, &call.arguments)]));
    let mut question = Question::new(QuestionKind::Confirmation, text, Some(&task.contract));
    let mut pending = task.contract.pending_confirmation();
    APPROVER.clone_into(&mut pending.owner);
    pending.why_blocking = unapproved.fault.detail.clone();
    question.pending = Some(pending);
    let escalation = Escalation {
        reason: EscalationReason::Rule,
        question,
        call: escalated(task, &call.arguments),
        arguments: Some(unapproved.arguments.clone()),
        proposed: Some(true.into()),
    };
    let message = after_reasons(wording.say("needs_approval", &[]));
    Some(Route::Escalate(escalation.into(), message))
}
