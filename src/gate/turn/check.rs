//! A turn on a reply that the caller holds. The gate cannot call the model here, so a repair goes
//! back to the caller as the outcome `retry`.

use super::record::Record;
use super::{Phase, Step, Turn};
use crate::evidence::Rule;
use crate::gate::{Outcome, TurnContext, Verdict, Violation, ViolationKind};
use crate::wire::{Answer, Consultation, Repair};

pub enum Checked {
    Done(Box<Verdict>),
    /// Send this, and check its answer next.
    SecondLook(Consultation),
}

impl<'a> Turn<'a> {
    /// `tries` are the replies that the model has just been told to mend, which used up its repairs.
    pub fn checking(context: &'a TurnContext<'a>, tries: &[Answer], may_look: bool) -> Self {
        let mut turn = Self::new(context);
        // The caller decides whether the model hears of a denial.
        turn.has_heard_denial = true;
        for earlier in tries.iter().take(context.policy.repairs) {
            let mut replayed = Self {
                may_look: false,
                ..turn.clone()
            };
            replayed.take(earlier);
            turn.reasons = replayed.reasons;
            turn.left_out = replayed.left_out;
            turn.repairs.push(Repair {
                text: String::new(),
                calls: earlier.calls.clone(),
                reasoning: Vec::new(),
                feedback: String::new(),
            });
        }
        Self { may_look, ..turn }
    }

    /// Takes the model's reply, or the answer to the second look.
    pub fn check(&mut self, answer: &Answer) -> Checked {
        let reply = match &self.phase {
            Phase::Citing(judged) => judged.answer.clone(),
            _ => answer.clone(),
        };
        match self.take(answer) {
            Step::Done(verdict) => Checked::Done(self.without_defaults(verdict, &reply)),
            Step::SecondLook(consultation) => Checked::SecondLook(consultation),
            // With no model to word it, the question is the contract's own.
            Step::Call(amendment) if amendment.forced => self.check(&Answer::default()),
            Step::Call(mut amendment) => {
                let feedback = amendment.repairs.pop().map(|repair| repair.feedback);
                Checked::Done(self.retry(feedback.unwrap_or_default()))
            }
        }
    }

    fn retry(&mut self, feedback: String) -> Box<Verdict> {
        let mut verdict = self.record.conclude(Outcome::Retry, None);
        let mut tasks = verdict.violations.iter().map(|fault| &fault.task);
        verdict.task = tasks.find(|task| !task.is_empty()).cloned();
        verdict.message = Some(feedback);
        verdict
    }

    /// The proxy puts a contract's default in the place of a guess. This caller may well run its own
    /// copy of the call, so the model has to make the change.
    fn without_defaults(&mut self, verdict: Box<Verdict>, reply: &Answer) -> Box<Verdict> {
        let is_changed = |at: usize| {
            let arguments = |calls: &[crate::wire::Call]| Some(calls.get(at)?.arguments.clone());
            arguments(&verdict.calls) != arguments(&reply.calls)
        };
        let defaults = verdict.assumptions.iter().filter(|assumed| {
            assumed.rule == Rule::ContractDefault.name() && is_changed(assumed.call)
        });
        let faults: Vec<_> = defaults
            .map(|assumed| {
                let (task, field) = (&verdict.calls[assumed.call].name, &assumed.field);
                let detail = format!("use the default for {field}, which is {}", assumed.value);
                Violation {
                    call: assumed.call,
                    ..Violation::new(task, field, ViolationKind::NoEvidence, detail)
                }
            })
            .collect();
        if faults.is_empty() {
            return verdict;
        }
        self.record = Record::default();
        self.record.held.clone_from(&reply.calls);
        match self.repair(reply, &faults) {
            Some(_) => {
                let feedback = self.repairs.pop().map(|repair| repair.feedback);
                self.retry(feedback.unwrap_or_default())
            }
            None => self.record.reject(self.context.plan, &faults),
        }
    }
}
