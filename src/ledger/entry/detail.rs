//! Builds the JSON columns that a reviewer reads: a turn's `detail`, and the `faults` and
//! `detail` of a stop or a sampled call. Every list and text in them has a size limit.

use serde_json::{Value, json};

use super::counts::{is_denied, look_name, mode_of, rule_of, task_of};
use super::{StoredCall, question_of};
use crate::config::ledger::Settings;
use crate::gate::{Assumption, Citation, JudgedCall, Mode, Outcome, Stop, Verdict, Violation};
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
    let mut shown = json!({
        "task": stored_name(fault.task.clone()),
        "field": stored_name(fault.field.clone()),
        "kind": fault.kind,
        "call": fault.call,
        "path": stored_name(fault.path.clone()),
        "rule": fault.rule,
        "final": fault.is_final,
    });
    if let Some(rule) = &fault.contract_rule {
        shown["contract_rule"] = stored_name(rule.clone()).into();
    }
    shown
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

/// Names with a line break around each, for filtering.
fn lines(names: impl Iterator<Item = String>) -> String {
    let names = names.take(MAX_ITEMS);
    names.fold("\n".to_owned(), |all, name| all + &stored_name(name) + "\n")
}

/// Replaying a case needs the whole arguments. Showing the call needs only their start.
fn call_detail(
    made: &Call,
    (evidence, assumptions): (&[Citation], &[Assumption]),
    has_case: bool,
) -> String {
    let longest = match has_case {
        true => super::case::LARGEST,
        false => 4 * LONGEST_MESSAGE,
    };
    json!({
        "call": call(made, longest),
        "evidence": list(evidence, citation),
        "assumptions": list(assumptions, assumption),
    })
    .to_string()
}

/// A stop's row. `mode` is the turn's.
pub fn stop(
    id: String,
    stop: &Stop,
    verdict: &Verdict,
    mode: Mode,
    settings: &Settings,
) -> StoredCall {
    let has_text = settings.store_text || settings.store_cases;
    let (faults, sources) = (stop.faults.iter(), (&*stop.evidence, &*stop.assumptions));
    let shown = match has_text {
        true => violation_with_text,
        false => violation,
    };
    // The filter on rules also finds a contract's rule by its name, and every denial.
    let denied = is_denied(stop).then(|| "denied".to_owned());
    let rules = faults.clone().map(|fault| fault.rule.name().to_owned());
    let rules = rule_of(stop).into_iter().chain(denied).chain(rules);
    StoredCall {
        id,
        task: stored_name(task_of(stop).to_owned()),
        mode: mode_of(stop.mode, mode),
        effect: stop.effect.as_str(),
        look: look_name(stop.look, verdict),
        fields: lines(faults.map(|it| format!("{}\n{}", it.field, it.path))),
        rules: lines(rules),
        contract_rule: rule_of(stop),
        faults: list(&stop.faults, shown).to_string(),
        detail: has_text.then(|| call_detail(&stop.call, sources, settings.store_cases)),
    }
}

/// The row of a sampled action. Its fields and rules are those that it went ahead on.
pub fn sample(
    id: String,
    judged: &JudgedCall,
    verdict: &Verdict,
    mode: Mode,
    settings: &Settings,
) -> Option<StoredCall> {
    let made = match verdict.outcome {
        Outcome::Deliver => verdict.calls.get(judged.call)?,
        _ => verdict.held.get(judged.call)?,
    };
    let evidence = verdict.evidence.iter().filter(|it| it.call == judged.call);
    let assumed = verdict
        .assumptions
        .iter()
        .filter(|it| it.call == judged.call);
    let evidence: Vec<_> = evidence.take(MAX_ITEMS).cloned().collect();
    let assumed: Vec<_> = assumed.take(MAX_ITEMS).cloned().collect();
    let grounds = (evidence.iter().map(|it| (&it.field, it.rule.name())))
        .chain(assumed.iter().map(|it| (&it.field, it.rule)));
    Some(StoredCall {
        id,
        task: stored_name(judged.task.clone()),
        mode: mode_of(judged.mode, mode),
        effect: judged.effect.as_str(),
        look: look_name(judged.look, verdict),
        fields: lines(grounds.clone().map(|(field, _)| field.clone())),
        rules: lines(grounds.map(|(_, rule)| rule.to_owned())),
        contract_rule: None,
        faults: "[]".into(),
        detail: Some(call_detail(
            made,
            (&evidence, &assumed),
            settings.sample_actions,
        )),
    })
}
