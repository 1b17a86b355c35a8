//! Runs the gate on one recorded call for `eval`, and words the reasons for its verdict.

use std::borrow::Cow;

use crate::cli::logs::{Case, Decision};
use crate::cli::model::Model;
use crate::contract::infer::Effect;
use crate::evidence::IndexCache;
use crate::gate::{
    Cause, Outcome, Policy, Replay, Step, Turn, Verdict, ViolationKind, forget_held, is_stopped,
    tells_of_held_call,
};
use crate::wire::{Answer, Call};

pub struct Judged {
    pub task: String,
    /// The number of messages before the call.
    pub message: usize,
    pub verdict: Decision,
    pub effect: Effect,
    /// The default setting takes a second look at it.
    pub look: bool,
    /// No reading of the conversation could lift the stop.
    pub is_final: bool,
    /// The fields that stopped the call, and the rules that did.
    pub fields: Vec<String>,
    pub rules: Vec<&'static str>,
    /// Why it was stopped, or on what it went ahead.
    pub reasons: Vec<String>,
    /// The outcome of its second look, if it had one.
    pub second_look: Option<&'static str>,
}

pub struct Judge {
    pub policy: Policy,
    pub indexes: IndexCache,
    /// Takes the second look.
    pub model: Option<Model>,
}

impl Judge {
    pub fn judge(&self, case: &Case, (message, call): &(usize, Call)) -> Result<Judged, String> {
        let plan = self
            .policy
            .plan(&case.tools)
            .map_err(|error| error.message)?;
        let mut history = Cow::from(&case.messages[..*message]);
        if history.iter().any(tells_of_held_call) {
            forget_held(history.to_mut());
        }
        let context = Replay {
            policy: &self.policy,
            indexer: &self.indexes,
            now: case.now,
            app_context: case.context.as_ref(),
        }
        .context(&plan, &history);
        let (mut turn, mut answer) = (
            Turn::replaying(&context),
            Answer {
                calls: vec![call.clone()],
                ..Answer::default()
            },
        );
        let verdict = loop {
            let Some(model) = &self.model else {
                break turn.settle(&answer);
            };
            answer = match turn.take(&answer) {
                Step::Done(verdict) => break verdict,
                Step::SecondLook(consultation) => model.consult(&consultation, &case.messages),
                Step::Call(_) => Answer::default(),
            };
        };
        let mut judged = Judged {
            task: call.name.clone(),
            message: *message,
            verdict: Decision::Deliver,
            effect: verdict
                .judged
                .first()
                .map_or(Effect::Action, |call| call.effect),
            look: verdict.judged.iter().any(|call| call.look),
            is_final: false,
            fields: Vec::new(),
            rules: Vec::new(),
            reasons: Vec::new(),
            second_look: verdict
                .second_look
                .as_ref()
                .map(|look| look.outcome.as_str()),
        };
        match is_stopped(&verdict, call) {
            true => judged.stopped(*verdict),
            false => judged.add_delivery_reasons(&verdict),
        }
        Ok(judged)
    }
}

impl Judged {
    /// It would get a second look, and there was no model to take one.
    pub fn awaits_look(&self) -> bool {
        self.look && self.second_look.is_none()
    }

    fn add_delivery_reasons(&mut self, verdict: &Verdict) {
        for cited in &verdict.evidence {
            let place = cited
                .message
                .map_or_else(String::new, |at| format!(" in message {at}"));
            self.reasons.push(format!(
                "{}: {:?}{place} [{}]",
                cited.path,
                cited.words,
                cited.rule.name()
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
            if !self.rules.contains(&fault.rule.name()) {
                self.rules.push(fault.rule.name());
            }
            self.reasons
                .push(format!("{} [{}]", fault.detail, fault.rule.name()));
        }
        if self.reasons.is_empty() {
            let (rule, why) = match verdict.outcome {
                Outcome::Pass => (Cause::CalledOff, "the person called the task off"),
                _ => (Cause::Confirm, "the contract wants the call confirmed"),
            };
            self.is_final = true;
            self.rules.push(rule.name());
            self.reasons.push(why.into());
        }
    }
}
