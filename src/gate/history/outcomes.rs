//! What became of the questions in a history, for the ledger's events and measures.

use serde_json::Value;

use super::{History, PastQuestion, Supply};
use crate::contract::{Blocker, Task};
use crate::evidence::{Availability, Intent, Ruling, intent};
use crate::gate::{Digest, EarlierQuestion, Plan, QuestionKind, QuestionOutcome, Verdict};
use crate::wire::{Call, Role, json};

/// Earlier turns have reported the ones before these.
const RECENT_QUESTIONS: usize = 8;

pub fn earlier_questions(
    history: &History,
    plan: &Plan,
    verdict: &Verdict,
) -> Vec<EarlierQuestion> {
    let questions = &history.questions;
    let recent = &questions[questions.len().saturating_sub(RECENT_QUESTIONS)..];
    let describe = |past: &PastQuestion| {
        let reply = history.reply_to(past.message);
        let after_reply = reply.map_or(past.message, |(at, _)| at + 1);
        Some(EarlierQuestion {
            reply: Digest::position(&history.messages[..after_reply]),
            outcome: outcome(history, past, plan.task(&past.task)?, verdict)?,
            position: Digest::position(&history.messages[..past.message]),
            task: past.task.clone(),
            field: past.field.clone(),
            kind: past.kind,
        })
    };
    recent.iter().filter_map(describe).collect()
}

/// None while nothing has followed the question.
fn outcome(
    history: &History,
    past: &PastQuestion,
    task: &Task,
    verdict: &Verdict,
) -> Option<QuestionOutcome> {
    let call = next_call(history, history.plan, past);
    let end = call.map_or(history.messages.len(), |(at, _)| at);
    let between = &history.messages[past.message + 1..end];
    let mut replies = between.iter().filter(|message| message.role == Role::User);
    let has_reply = replies.clone().next().is_some();
    let asked_again = history.questions.iter().any(|later| {
        (&later.task, &later.field) == (&past.task, &past.field)
            && (past.message + 1..end).contains(&later.message)
    });
    if asked_again {
        return has_reply.then_some(QuestionOutcome::Answered);
    }
    let is_declined = past.kind == QuestionKind::Confirmation
        && call.is_none()
        && history.intent_on(past) == Some(Intent::Declines);
    if is_declined || replies.any(|reply| intent(reply.text) == Intent::Withdraws) {
        return Some(QuestionOutcome::Cancelled);
    }
    let is_settled = match task.contract.blocker_of(&past.field) {
        Some(blocker) => match call {
            Some((at, call)) => had_value(history, task, blocker, call, at, has_reply),
            None => has_value(history, task, blocker, verdict).then_some(true),
        },
        None => has_reply
            .then(|| history.intent_on(past) == Some(Intent::Agrees))
            .or(Some(false)),
    };
    // What a person answered to an escalation is not in the history.
    let handed_over = between.iter().any(|m| history.is_hand_over(m));
    match is_settled {
        Some(false) if call.is_some() && !handed_over => Some(QuestionOutcome::Ignored {
            called_at: Digest::position(&history.messages[..end]),
        }),
        _ if !has_reply => None,
        Some(true) if past.kind == QuestionKind::Confirmation => Some(QuestionOutcome::Confirmed),
        Some(true) => Some(QuestionOutcome::Filled),
        _ => Some(QuestionOutcome::Answered),
    }
}

fn next_call<'a>(
    history: &History<'a>,
    plan: &Plan,
    past: &PastQuestion,
) -> Option<(usize, &'a Call)> {
    let mut later = history.messages.iter().enumerate().skip(past.message + 1);
    later.find_map(|(at, m)| {
        Some((
            at,
            m.calls
                .iter()
                .find(|call| plan.is_call_of(call, &past.task))?,
        ))
    })
}

fn has_value(history: &History, task: &Task, blocker: &Blocker, verdict: &Verdict) -> bool {
    let is_member = |name: &str| task.contract.members(blocker).any(|f| f.name == name);
    let is_about_task = verdict.task.as_deref() == Some(task.name());
    if is_about_task
        && verdict
            .question
            .as_ref()
            .is_some_and(|q| is_member(&q.field))
    {
        return false;
    }
    is_about_task && verdict.evidence.iter().any(|cited| is_member(&cited.field))
        || matches!(history.supply(task, blocker), Supply::Usable(_))
}

/// Whether a call in the history had evidence for a blocker; none where that is in doubt.
fn had_value(
    history: &History,
    task: &Task,
    blocker: &Blocker,
    call: &Call,
    at: usize,
    has_reply: bool,
) -> Option<bool> {
    let parsed = json::exact(&history.plan.resolve(call)?.1).ok()?;
    let arguments = &task.by_field(parsed);
    let conversation = history.conversation.part(0..at);
    let inquiry = history.inquiry(&conversation, task, arguments);
    let mut had = Some(false);
    for &member in &blocker.members {
        let field = &task.contract.fields[member];
        let value = arguments.get(&field.name).unwrap_or(&Value::Null);
        match inquiry
            .findings(member, value)
            .iter()
            .map(|found| found.ruling())
            .max()
        {
            None | Some(Ruling::Given) if !value.is_null() => return Some(true),
            _ if has_reply && field.default.as_ref() == Some(value) => had = None,
            Some(Ruling::Assumed | Ruling::ReadBack) if has_reply => had = None,
            // "Tomorrow" meant another day when it was said.
            _ if has_reply
                && matches!(inquiry.availability(member), Availability::Stated { .. }) =>
            {
                had = None
            }
            _ => {}
        }
    }
    had
}
