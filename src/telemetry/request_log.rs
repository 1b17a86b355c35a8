//! Writes the one log line of a finished request. It holds a user's words only with `log_text`.

use std::time::Duration;

use super::label_values::{truncate, truncate_to};
use super::{Report, Trace};
use crate::gate::{Verdict, ViolationKind};
use crate::wire::Call;

const LONGEST_TEXT: usize = 2000;
const LONGEST_LIST: usize = 16;

/// Every text goes in as a `&str` field, which both formats quote and escape.
pub fn write(trace: &Trace, report: &Report<'_>, log_text: bool) {
    let verdict = report.verdict;
    let opted_in = verdict.filter(|_| log_text);
    let question = verdict.and_then(|verdict| {
        let escalated = verdict.escalation.as_ref().map(|one| &one.question);
        verdict.question.as_ref().or(escalated)
    });
    let tokens = (!report.spend.is_empty()).then(|| report.tokens());
    let cost: f64 = report.spend.iter().map(|spend| spend.cost).sum();
    tracing::info!(
        target: "clarigate::request",
        request_id = trace.request_id(),
        trace_id = trace.trace_id().as_deref(),
        route = report.route,
        status = report.status,
        error = report.error_code().map(truncate),
        limited = report.limited,
        key = name(report.key),
        model = name(report.model),
        stream = report.is_inference().then_some(report.stream),
        mode = verdict.map(|_| report.mode.as_str()),
        outcome = verdict.map(|verdict| verdict.outcome.as_str()),
        task = verdict.and_then(|verdict| name(verdict.task.as_deref()?)),
        field = question.and_then(|question| name(&question.field)),
        violations = verdict.and_then(violations).as_deref(),
        rule = verdict.and_then(|verdict| name(verdict.denied_by.as_deref()?)),
        reply_id = report.reply_id.map(truncate),
        provider = report.provider,
        faults = faults(report).as_deref(),
        input_tokens = tokens.map(|(input, _)| input),
        output_tokens = tokens.map(|(_, output)| output),
        cost = (cost > 0.0).then(|| (cost * 1e9).round() / 1e9),
        duration_ms = milliseconds(report.duration),
        first_token_ms = report.first_token.map(milliseconds),
        overhead_ms = verdict.map(|_| milliseconds(report.overhead)),
        question = opted_in.and(question).map(|one| truncate_to(&one.text, LONGEST_TEXT)),
        held = opted_in.and_then(|verdict| calls(&verdict.held)).as_deref(),
        delivered = opted_in.and_then(|verdict| calls(&verdict.calls)).as_deref(),
        "{}",
        if verdict.is_some() { "turn" } else { "request" },
    );
    // The operator must mend these, and their words quote no value.
    let stops = verdict.into_iter().flat_map(|verdict| &verdict.stops);
    let mut faults = stops.flat_map(|stop| &stop.faults);
    if let Some(fault) = faults.find(|fault| fault.kind == ViolationKind::Expression) {
        tracing::warn!(
            request_id = trace.request_id(),
            task = truncate(&fault.task),
            cause = truncate_to(&fault.detail, LONGEST_TEXT),
            "a contract could not be applied to a call",
        );
    }
}

fn name(name: &str) -> Option<&str> {
    (!name.is_empty()).then(|| truncate(name))
}

fn milliseconds(span: Duration) -> f64 {
    span.as_micros() as f64 / 1000.0
}

fn violations(verdict: &Verdict) -> Option<String> {
    let all = verdict.violations.iter();
    list(all.map(|one| (truncate(&one.field), one.kind.as_str())))
}

fn faults(report: &Report<'_>) -> Option<String> {
    let all = report.tries.iter();
    list(all.filter_map(|one| Some((one.provider, one.fault?))))
}

fn calls(calls: &[Call]) -> Option<String> {
    let all = calls.iter();
    list(all.map(|call| {
        (
            truncate(&call.name),
            truncate_to(&call.arguments, LONGEST_TEXT),
        )
    }))
}

/// Writes pairs as `a:b c:d`.
fn list<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let mut text = String::new();
    for (subject, fact) in pairs.take(LONGEST_LIST) {
        let gap = if text.is_empty() { "" } else { " " };
        let colon = if subject.is_empty() { "" } else { ":" };
        text.extend([gap, subject, colon, fact]);
    }
    (!text.is_empty()).then_some(text)
}
