//! A blocker that is still to be filled, and what the conversation holds for it.

use serde_json::Value;

use super::Judge;
use super::standing::Standing;
use crate::contract::{Blocker, SchemaErrorKind, Task};
use crate::evidence::{Availability, Finding, Inquiry, Ruling};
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
    /// The call may do without the value, so the model is first told to leave it out.
    pub is_optional: bool,
}

impl<'a> Gap<'a> {
    pub fn missing(task: &'a Task, blocker: &'a Blocker) -> Self {
        let name = &task.contract.lead(blocker).name;
        let detail = format!("{name} has not been given");
        Self {
            task,
            blocker,
            violation: Violation::new(task.name(), name, ViolationKind::Missing, detail),
            guess: None,
            reason: None,
            retry_first: false,
            is_optional: false,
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
        match inquiry.availability(at) {
            Availability::Stated { location, value } => {
                let errors = value.iter().flat_map(|value| task.field_errors(at, value));
                let error = errors.min_by_key(|error| error.kind);
                let name = &task.contract.fields[at].name;
                holding = match (error, &value) {
                    (Some(error), Some(value)) if error.kind == SchemaErrorKind::Value => {
                        Holding::Unusable(wording::reason(name, value, &error))
                    }
                    (Some(_), _) => Holding::Unclear,
                    (None, _) => return Holding::Usable(scene.words_at(&location).to_owned()),
                };
            }
            Availability::Maybe if matches!(holding, Holding::Nothing) => {
                holding = Holding::Unclear
            }
            Availability::Maybe | Availability::Nothing => {}
        }
    }
    holding
}

impl<'a> Judge<'a, '_> {
    pub(super) fn gap(&self, blocker: &'a Blocker, at: usize, standing: Standing) -> Gap<'a> {
        let name = &self.task.contract.fields[at].name;
        let value = self.arguments.get(name);
        let mut gap = Gap::missing(self.task, blocker);
        gap.violation.call = self.call;
        match standing {
            Standing::Broken(error) => {
                gap.violation = self.violation(
                    name,
                    ViolationKind::Constraint,
                    format!("{name}: {}", error.detail),
                );
                gap.reason = value.map(|value| wording::reason(name, value, &error));
                gap.retry_first = error.kind == SchemaErrorKind::Spelling;
                return gap;
            }
            Standing::Undecided(finding) => {
                gap.violation = self.fault(name, ViolationKind::Undecided, &finding);
                gap.guess = value.map(|value| (at, value.clone()));
            }
            Standing::Invented(finding) => {
                gap.violation = self.fault(name, ViolationKind::NoEvidence, &finding);
                gap.guess = value.map(|value| (at, value.clone()));
                gap.is_optional = finding.optional || !self.task.contract.fields[at].stops;
            }
            Standing::Lacking(Some(finding)) => {
                gap.violation = self.fault(name, ViolationKind::Missing, &finding);
                gap.is_optional = finding.optional || !self.task.contract.fields[at].stops;
            }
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
        if gap.is_optional {
            gap.violation.detail +=
                "; leave it out, or ask for it if the call makes no sense without it";
            gap.retry_first = true;
        }
        gap
    }

    pub(super) fn fault(&self, field: &str, kind: ViolationKind, finding: &Finding) -> Violation {
        let Finding {
            path,
            rule,
            location,
            ..
        } = finding.clone();
        Violation {
            path: path.clone(),
            rule: rule.name,
            is_final: matches!(rule.ruling, Ruling::Final | Ruling::Miscopied),
            location,
            ..self.violation(field, kind, format!("{path}: {}", rule.why))
        }
    }
}
