//! Builds the JSON columns that a reviewer reads: a turn's `detail`, and a stop's `faults` and
//! `detail`. Every list and text in them has a size limit.

use serde_json::{Value, json};

use super::{StoredStop, question_of};
use crate::config::ledger::Settings;
use crate::gate::{Assumption, Citation, Mode, Stop, Verdict, Violation};
use crate::ledger::text::{excerpt, stored_name};
use crate::wire::{Call, Message};

const MAX_ITEMS: usize = 16;
const MAX_MESSAGES: usize = 12;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_QUOTE: usize = 500;

/// A turn's `detail` by default: the names and kinds of its faults. `None` if it has no fault.
pub fn without_text(verdict: &Verdict) -> Option<String> {
    (!verdict.violations.is_empty())
        .then(|| json!({"violations": list(&verdict.violations, violation)}).to_string())
}

/// A turn's `detail` with `store_text`: its last messages, calls, evidence and faults.
pub fn with_text(verdict: &Verdict, transcript: Option<&[Message]>) -> String {
    let transcript = transcript.unwrap_or_default();
    let skipped = transcript.len().saturating_sub(MAX_MESSAGES);
    let question = question_of(verdict).map(|question| &question.text);
    let reply = verdict.message.as_ref().or(question);
    json!({
        "messages_left_out": skipped,
        "messages": list(&transcript[skipped..], |message| json!({
            "role": message.role,
            "text": excerpt(&message.text, LONGEST_MESSAGE),
            "calls": list(&message.calls, |made| call(made, LONGEST_QUOTE)),
        })),
        "reply": reply.map(|text| excerpt(text, LONGEST_MESSAGE)),
        "calls": list(&verdict.calls, |made| call(made, LONGEST_MESSAGE)),
        "held": list(&verdict.held, |made| call(made, LONGEST_MESSAGE)),
        "evidence": list(&verdict.evidence, citation),
        "assumptions": list(&verdict.assumptions, assumption),
        "violations": list(&verdict.violations, violation_with_text),
        "second_look": verdict.second_look,
    })
    .to_string()
}

fn list<T>(items: &[T], show: impl Fn(&T) -> Value) -> Value {
    items.iter().take(MAX_ITEMS).map(show).collect()
}

fn call(call: &Call, limit: usize) -> Value {
    json!({"name": stored_name(call.name.clone()), "arguments": excerpt(&call.arguments, limit)})
}

fn violation(fault: &Violation) -> Value {
    json!({
        "task": stored_name(fault.task.clone()),
        "field": stored_name(fault.field.clone()),
        "kind": fault.kind,
        "call": fault.call,
        "path": stored_name(fault.path.clone()),
        "rule": fault.rule,
        "final": fault.is_final,
    })
}

fn violation_with_text(fault: &Violation) -> Value {
    let mut shown = violation(fault);
    shown["detail"] = excerpt(&fault.detail, LONGEST_QUOTE).into();
    if let Some(at) = &fault.location {
        shown["message"] = at.message.into();
        (shown["start"], shown["end"]) = (at.bytes.start.into(), at.bytes.end.into());
    }
    shown
}

fn citation(cited: &Citation) -> Value {
    json!({
        "field": stored_name(cited.field.clone()),
        "message": cited.message,
        "words": excerpt(&cited.words, LONGEST_QUOTE),
        "call": cited.call,
        "path": stored_name(cited.path.clone()),
        "rule": cited.rule,
        "start": cited.start,
        "end": cited.end,
    })
}

fn assumption(assumed: &Assumption) -> Value {
    json!({
        "field": stored_name(assumed.field.clone()),
        "value": excerpt(&assumed.value.to_string(), LONGEST_QUOTE),
        "why": excerpt(&assumed.why, LONGEST_QUOTE),
        "call": assumed.call,
        "path": stored_name(assumed.path.clone()),
        "rule": assumed.rule,
    })
}

/// A stop's row. `mode` is the turn's: if that is observe, so is the stop, whatever its contract
/// says.
pub fn stop(id: String, stop: &Stop, mode: Mode, settings: &Settings) -> StoredStop {
    let has_text = settings.store_text || settings.store_cases;
    let lines = |of: fn(&Violation) -> String| {
        stop.faults
            .iter()
            .take(MAX_ITEMS)
            .fold("\n".to_owned(), |all, fault| {
                all + &stored_name(of(fault)) + "\n"
            })
    };
    // Replaying a case needs the whole arguments. Showing the stop needs only their start.
    let longest = if settings.store_cases {
        super::case::LARGEST
    } else {
        4 * LONGEST_MESSAGE
    };
    let detail = || {
        json!({
            "call": call(&stop.call, longest),
            "evidence": list(&stop.evidence, citation),
            "assumptions": list(&stop.assumptions, assumption),
        })
    };
    StoredStop {
        id,
        task: stored_name(
            stop.faults
                .first()
                .map(|fault| fault.task.clone())
                .unwrap_or_default(),
        ),
        mode: if mode == Mode::Observe {
            mode
        } else {
            stop.mode
        },
        fields: lines(|fault| format!("{}\n{}", fault.field, fault.path)),
        rules: lines(|fault| fault.rule.name().to_owned()),
        faults: list(
            &stop.faults,
            if has_text {
                violation_with_text
            } else {
                violation
            },
        )
        .to_string(),
        detail: has_text.then(|| detail().to_string()),
    }
}
