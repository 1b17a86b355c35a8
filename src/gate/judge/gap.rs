//! A blocker that is still to be filled, and what the conversation holds for it.

use serde_json::Value;

use super::standing::Standing;
use super::{Judge, violation};
use crate::contract::{Blocker, BreachKind, Task};
use crate::evidence::Given;
use crate::gate::scene::Inquiry;
use crate::gate::{Scene, Violation, ViolationKind, wording};

#[derive(Clone)]
pub struct Gap<'a> {
    pub task: &'a Task,
    pub blocker: &'a Blocker,
    pub violation: Violation,
    /// The member that the model filled, and with what.
    pub guess: Option<(usize, Value)>,
    /// Why the person's own value won't do.
    pub reason: Option<String>,
    /// The person may well have given it, so the model tries again before they are bothered.
    pub retry_first: bool,
}

impl<'a> Gap<'a> {
    pub fn missing(task: &'a Task, blocker: &'a Blocker) -> Self {
        let name = &task.contract.lead(blocker).name;
        let detail = format!("{name} has not been given");
        Self {
            task,
            blocker,
            violation: violation(task, name, ViolationKind::Missing, detail),
            guess: None,
            reason: None,
            retry_first: false,
        }
    }
}

pub enum Holding {
    /// Certainly no candidate.
    Nothing,
    Unclear,
    /// These words give a value that will do.
    Usable(String),
    /// The person's value breaks a rule; this says which.
    Unusable(String),
}

/// What the conversation holds for a blocker, with no value in hand.
pub fn holding(scene: &Scene, inquiry: &Inquiry, task: &Task, blocker: &Blocker) -> Holding {
    if let Some(answer) = scene.owner_answer(task, &task.contract.lead(blocker).name) {
        return Holding::Usable(answer.text.clone());
    }
    let mut holding = Holding::Nothing;
    for &at in &blocker.members {
        match inquiry.given(at) {
            Given::Plainly { quote, value } => {
                let breaches = value
                    .iter()
                    .flat_map(|value| task.field_breaches(at, value));
                let breach = breaches.min_by_key(|breach| breach.kind);
                let name = &task.contract.fields[at].name;
                holding = match (breach, &value) {
                    (Some(breach), Some(value)) if breach.kind == BreachKind::Value => {
                        Holding::Unusable(wording::reason(name, value, &breach))
                    }
                    (Some(_), _) => Holding::Unclear,
                    (None, _) => return Holding::Usable(quote.words),
                };
            }
            Given::Maybe if matches!(holding, Holding::Nothing) => holding = Holding::Unclear,
            Given::Maybe | Given::Nothing => {}
        }
    }
    holding
}

impl<'a> Judge<'a, '_> {
    pub(super) fn gap(&self, blocker: &'a Blocker, at: usize, standing: Standing) -> Gap<'a> {
        let name = &self.task.contract.fields[at].name;
        let value = self.arguments.get(name);
        let mut gap = Gap::missing(self.task, blocker);
        let mut because = |kind, why: &str| {
            gap.violation = violation(self.task, name, kind, format!("{name}: {why}"));
            gap.guess = value.map(|value| (at, value.clone()));
        };
        match standing {
            Standing::Broken(breach) => {
                because(ViolationKind::Constraint, &breach.detail);
                gap.guess = None;
                gap.reason = value.map(|value| wording::reason(name, value, &breach));
                gap.retry_first = breach.kind == BreachKind::Spelling;
                return gap;
            }
            Standing::Undecided(why) => because(ViolationKind::Undecided, &why),
            Standing::Invented(why) => because(ViolationKind::NoEvidence, &why),
            _ => {}
        }
        let is_undecided = gap.violation.kind == ViolationKind::Undecided;
        let is_answered = self.scene.owner_answer(self.task, name).is_some();
        if is_undecided && !is_answered {
            return gap;
        }
        match holding(self.scene, &self.inquiry, self.task, blocker) {
            Holding::Usable(words) => {
                gap.violation.detail += &format!("; the conversation says {words:?}");
                gap.retry_first = true;
            }
            Holding::Unusable(reason) => gap.reason = Some(reason),
            Holding::Nothing | Holding::Unclear => {}
        }
        gap
    }
}
