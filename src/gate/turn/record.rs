//! What a turn has found so far, and the verdict that it becomes.

use crate::contract::Task;
use crate::gate::verdict::SecondLookReport;
use crate::gate::{
    Citation, Escalation, JudgedCall, Outcome, Plan, Question, Stop, UsedAnswer, Verdict,
    Violation, ViolationKind,
};
use crate::wire::Call;

const MAX_VIOLATIONS: usize = 64;
const MAX_STOPS: usize = 16;

#[derive(Clone, Default)]
pub struct Record {
    violations: Vec<Violation>,
    stops: Vec<Stop>,
    /// The calls of the model's latest try.
    pub held: Vec<Call>,
    pub judged: Vec<JudgedCall>,
    pub evidence: Vec<Citation>,
    pub second_look: Option<SecondLookReport>,
    pub answers_used: Vec<UsedAnswer>,
    /// The model's text that the client's stream has had.
    pub shown: String,
}

impl Record {
    pub fn add_violation(&mut self, violation: &Violation) {
        let place = |v: &Violation| (v.task.clone(), v.call, v.path.clone(), v.kind);
        if self.violations.len() < MAX_VIOLATIONS
            && !self
                .violations
                .iter()
                .any(|known| place(known) == place(violation))
        {
            self.violations.push(violation.clone());
        }
    }

    /// A call that the model makes again after a repair is the same stop. Its twin in one reply is not.
    pub fn add_stop(&mut self, stop: Stop) {
        let is_same =
            |call: &&Call| (&call.name, &call.arguments) == (&stop.call.name, &stop.call.arguments);
        let place = stop.faults.first().map_or(0, |fault| fault.call);
        let twins_before = self.held.iter().take(place).filter(is_same).count();
        let mut known = self.stops.iter().filter(|known| is_same(&&known.call));
        // The first of two twins may be sound, so a place is stopped only once.
        let is_known = known.clone().count() > twins_before
            || known.any(|known| known.faults.first().map(|fault| fault.call) == Some(place));
        if self.stops.len() < MAX_STOPS && !is_known {
            self.stops.push(stop);
        }
    }

    pub fn conclude(&mut self, outcome: Outcome, task: Option<&Task>) -> Box<Verdict> {
        let Self {
            violations,
            stops,
            held,
            judged,
            evidence,
            second_look,
            answers_used,
            ..
        } = std::mem::take(self);
        let task = task.map(|task| task.name().to_owned());
        Box::new(Verdict {
            outcome,
            task,
            held,
            judged,
            evidence,
            violations,
            stops,
            second_look,
            answers_used,
            ..Verdict::default()
        })
    }

    pub fn ask(&mut self, task: Option<&Task>, question: Question) -> Box<Verdict> {
        let shown: Vec<_> = self.shown.split_whitespace().collect();
        let is_shown = !shown.is_empty()
            && shown.ends_with(&question.text.split_whitespace().collect::<Vec<_>>());
        let mut verdict = self.conclude(Outcome::Ask, task);
        (verdict.message, verdict.is_shown) = (Some(question.text.clone()), is_shown);
        verdict.question = Some(question);
        verdict
    }

    pub fn escalate(
        &mut self,
        task: Option<&Task>,
        escalation: Escalation,
        message: String,
    ) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Escalate, task);
        (verdict.message, verdict.escalation) = (Some(message), Some(escalation));
        verdict
    }

    /// Drops the call, and asks nothing.
    pub fn say(&mut self, task: &Task, words: String) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Pass, Some(task));
        verdict.message = Some(words);
        verdict
    }

    pub fn deny(&mut self, task: &Task, denial: &Violation, words: String) -> Box<Verdict> {
        let mut verdict = self.conclude(Outcome::Deny, Some(task));
        (verdict.message, verdict.denied_by) = (Some(words), denial.contract_rule.clone());
        verdict
    }

    pub fn reject(&mut self, plan: &Plan, faults: &[Violation]) -> Box<Verdict> {
        let mut verdict = self.conclude(
            Outcome::Reject,
            faults.iter().find_map(|fault| plan.task(&fault.task)),
        );
        verdict.message = Some(public_cause(plan, faults));
        verdict
    }
}

/// Why a reply was held back. It has only names that the client declared: not one byte of a held
/// call may reach the client.
pub fn public_cause(plan: &Plan, faults: &[Violation]) -> String {
    let cause = |fault: &Violation| {
        let is_declared = plan
            .task(&fault.task)
            .is_some_and(|t| t.contract.field_index(&fault.field).is_some());
        let what = match is_declared {
            true => format!("`{}` of `{}`", fault.field, fault.task),
            false => format!("the call of `{}`", fault.task),
        };
        match fault.kind {
            ViolationKind::UndeclaredTool => {
                "it called a tool that the request does not offer".into()
            }
            ViolationKind::PoorQuestion => "it did not ask one clear question".into(),
            ViolationKind::NeedlessQuestion if fault.task.is_empty() => {
                "it asked a question, and nobody is there to answer".into()
            }
            ViolationKind::NeedlessQuestion => format!("it asked for {what}, which is never asked"),
            ViolationKind::BrokenJson => format!("{what} has broken or unfinished JSON arguments"),
            ViolationKind::Schema | ViolationKind::Constraint => {
                format!("{what} breaks its schema")
            }
            ViolationKind::Miscopied => format!("{what} differs from what the person gave"),
            ViolationKind::Missing => format!("{what} is missing"),
            ViolationKind::NoEvidence | ViolationKind::Undecided => format!("nobody gave {what}"),
            ViolationKind::Unconfirmed => format!("nobody confirmed {what}"),
            ViolationKind::Objection => format!("{what} may not be what was asked for"),
            ViolationKind::Unapproved => format!("nobody approved {what}"),
            // These are worded from the contract alone.
            ViolationKind::OutOfOrder
            | ViolationKind::Expression
            | ViolationKind::Denied
            | ViolationKind::Rule
            | ViolationKind::InCode => fault.detail.clone(),
        }
    };
    let mut causes: Vec<_> = faults.iter().take(8).map(cause).collect();
    causes.dedup();
    format!("The model's reply was held back: {}.", causes.join("; "))
}
