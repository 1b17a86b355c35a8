//! Runs the gate on one recorded call.

use super::case::{Case, Decision};
use crate::gate::{self, Outcome, Policy, Verdict, ViolationKind};
use crate::server::IndexCache;
use crate::wire::Call;

pub struct Judged {
    pub task: String,
    /// The number of messages before the call.
    pub message: usize,
    pub verdict: Decision,
    /// No reading of the conversation could lift the stop.
    pub is_final: bool,
    /// The fields that stopped the call, and the rules that did.
    pub fields: Vec<String>,
    pub rules: Vec<&'static str>,
    /// Why it was stopped, or on what it went ahead.
    pub reasons: Vec<String>,
}

pub fn judge(
    case: &Case,
    (message, call): &(usize, Call),
    policy: &Policy,
    indexes: &IndexCache,
) -> Result<Judged, String> {
    let history = &case.messages[..*message];
    let verdict = gate::replay(
        history,
        &case.tools,
        vec![call.clone()],
        policy,
        case.now,
        indexes,
    );
    let verdict = verdict.map_err(|error| error.message)?;
    let mut judged = Judged {
        task: call.name.clone(),
        message: *message,
        verdict: Decision::Deliver,
        is_final: false,
        fields: Vec::new(),
        rules: Vec::new(),
        reasons: Vec::new(),
    };
    match verdict.outcome {
        Outcome::Pass | Outcome::Deliver if verdict.message.is_none() => {
            judged.went_ahead(&verdict)
        }
        // A call of the client's own `clarify` tool is a question already.
        _ if call.name == crate::wire::CLARIFY => judged.went_ahead(&verdict),
        _ => judged.stopped(verdict),
    }
    Ok(judged)
}

impl Judged {
    fn went_ahead(&mut self, verdict: &Verdict) {
        for cited in &verdict.evidence {
            let place = cited
                .message
                .map_or_else(String::new, |at| format!(" in message {at}"));
            self.reasons.push(format!(
                "{}: {:?}{place} [{}]",
                cited.path, cited.words, cited.rule
            ));
        }
        for assumed in &verdict.assumptions {
            self.reasons.push(format!(
                "{}: assumed, since {} [{}]",
                assumed.path, assumed.why, assumed.rule
            ));
        }
        if self.reasons.is_empty() {
            self.reasons.push("no argument needs evidence".into());
        }
    }

    fn stopped(&mut self, verdict: Verdict) {
        self.verdict = Decision::Stop;
        for fault in verdict
            .violations
            .into_iter()
            .filter(|v| v.kind != ViolationKind::PoorQuestion)
        {
            self.is_final |= fault.is_final;
            if !fault.field.is_empty() && !self.fields.contains(&fault.field) {
                self.fields.push(fault.field);
            }
            if !self.rules.contains(&fault.rule) {
                self.rules.push(fault.rule);
            }
            self.reasons
                .push(format!("{} [{}]", fault.detail, fault.rule));
        }
        if self.reasons.is_empty() {
            let (rule, why) = match verdict.outcome {
                Outcome::Pass => ("called_off", "the person called the task off"),
                _ => ("confirm", "the contract wants the call confirmed"),
            };
            self.is_final = true;
            self.rules.push(rule);
            self.reasons.push(why.into());
        }
    }
}
