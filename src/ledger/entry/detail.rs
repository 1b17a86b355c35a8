//! What a reviewer reads about one turn, as JSON of a bounded size.

use serde_json::{Value, json};

use super::{StoredStop, question_of};
use crate::config::ledger::Settings;
use crate::gate::{Assumption, Citation, Mode, Stop, Verdict, Violation};
use crate::ledger::names::{excerpt, name};
use crate::wire::{Call, Message};

const MAX_ITEMS: usize = 16;
const MAX_MESSAGES: usize = 12;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_QUOTE: usize = 500;

/// Names and kinds only. Most turns have no fault, and store nothing.
pub fn without_text(verdict: &Verdict) -> Option<String> {
    (!verdict.violations.is_empty())
        .then(|| json!({"violations": list(&verdict.violations, violation)}).to_string())
}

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
    json!({"name": name(call.name.clone()), "arguments": excerpt(&call.arguments, limit)})
}

fn violation(fault: &Violation) -> Value {
    json!({
        "task": name(fault.task.clone()),
        "field": name(fault.field.clone()),
        "kind": fault.kind,
        "call": fault.call,
        "path": name(fault.path.clone()),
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
        "field": name(cited.field.clone()),
        "message": cited.message,
        "words": excerpt(&cited.words, LONGEST_QUOTE),
        "call": cited.call,
        "path": name(cited.path.clone()),
        "rule": cited.rule,
        "start": cited.start,
        "end": cited.end,
    })
}

fn assumption(assumed: &Assumption) -> Value {
    json!({
        "field": name(assumed.field.clone()),
        "value": excerpt(&assumed.value.to_string(), LONGEST_QUOTE),
        "why": excerpt(&assumed.why, LONGEST_QUOTE),
        "call": assumed.call,
        "path": name(assumed.path.clone()),
        "rule": assumed.rule,
    })
}

/// `mode` is the whole turn's, which may only observe what a stop would have held.
pub fn stop(id: String, stop: &Stop, mode: Mode, settings: &Settings) -> StoredStop {
    let has_text = settings.store_text || settings.store_cases;
    let lines = |of: fn(&Violation) -> String| {
        stop.faults
            .iter()
            .take(MAX_ITEMS)
            .fold("\n".to_owned(), |all, fault| all + &name(of(fault)) + "\n")
    };
    // A case must hold the very call, and a page only enough of it to read.
    let longest = if settings.store_cases {
        super::case::LARGEST
    } else {
        4 * LONGEST_MESSAGE
    };
    let detail = || json!({"call": call(&stop.call, longest), "evidence": list(&stop.evidence, citation), "assumptions": list(&stop.assumptions, assumption)});
    StoredStop {
        id,
        task: name(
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
        rules: lines(|fault| fault.rule.to_owned()),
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
