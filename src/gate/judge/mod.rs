//! One call against its contract.

mod gap;
mod standing;

pub use gap::{Gap, Holding, holding};
use serde_json::{Map, Value};
use standing::Standing;
pub use standing::is_blank;

use super::{Assumption, Citation, Scene, Violation, ViolationKind};
use crate::contract::{Blocker, SchemaError, SchemaErrorKind, Task};
use crate::evidence::{Finding, Inquiry, Ruling};
use crate::wire::json::{self, Object};

const MAX_VALUES: usize = 100_000;
const MAX_UNKNOWN: usize = 64;

#[derive(Default)]
pub struct Judgement<'a> {
    /// With integers beyond 64 bits as strings, so that they stay exact.
    pub arguments: Map<String, Value>,
    /// The arguments to deliver, where a default took a guess's place.
    pub with_defaults: Option<String>,
    pub evidence: Vec<Citation>,
    pub assumptions: Vec<Assumption>,
    /// What only the model can mend.
    pub slips: Vec<Violation>,
    /// What the person may have to be asked, in contract order.
    pub gaps: Vec<Gap<'a>>,
}

/// Takes the call's place in the reply, and its arguments. `may_retry` says that the model can still be given another try.
pub fn judge<'a>(
    scene: &Scene<'a>,
    task: &'a Task,
    (call, arguments): (usize, &str),
    may_retry: bool,
) -> Judgement<'a> {
    let first = judge_as_written(scene, task, call, arguments);
    let Some(Ok(mut patched)) = (!first.gaps.is_empty()).then(|| Object::parse(arguments)) else {
        return first;
    };
    let mut defaulted = false;
    for gap in first
        .gaps
        .iter()
        .filter(|gap| !(gap.retry_first && may_retry))
    {
        if let Some((field, default)) = scene.due_default(task, gap.blocker) {
            task.contract
                .members(gap.blocker)
                .for_each(|member| patched.remove(&member.name));
            patched.set(field, default.to_string());
            defaulted = true;
        }
    }
    if !defaulted {
        return first;
    }
    let patched = patched.to_json();
    let mut second = judge_as_written(scene, task, call, &patched);
    second.with_defaults = Some(patched);
    second
}

fn judge_as_written<'a>(
    scene: &Scene<'a>,
    task: &'a Task,
    call: usize,
    text: &str,
) -> Judgement<'a> {
    let mut result = Judgement::default();
    let parsed = match parse(text) {
        Ok(parsed) => parsed,
        Err(cause) => {
            let detail = format!("the arguments are not one whole JSON object ({cause})");
            let slip = Violation::new(task.name(), "", ViolationKind::BrokenJson, detail);
            result.slips.push(Violation { call, ..slip });
            return result;
        }
    };
    let exact = json::quote_long_integers(text).and_then(|text| json::strict(&text).ok());
    let Value::Object(arguments) = exact.unwrap_or_else(|| parsed.clone()) else {
        return result;
    };
    let mut judge = Judge {
        scene,
        task,
        call,
        inquiry: scene.inquiry(&scene.conversation, task, &arguments),
        parsed: &parsed,
        arguments: &arguments,
        errors: task.schema.errors(&parsed),
        result,
    };
    if !scene.extracts {
        for blocker in &task.contract.blockers {
            judge.blocker(blocker);
        }
        for blocker in &task.contract.optional_blockers {
            let name = &task.contract.lead(blocker).name;
            if arguments.get(name).is_some_and(|value| !is_blank(value)) {
                judge.blocker(blocker);
            }
        }
        judge.other_fields();
    }
    for error in std::mem::take(&mut judge.errors) {
        let field = error.member.unwrap_or_default();
        judge.slip(&field, ViolationKind::Schema, error.detail);
    }
    let result = judge.result;
    Judgement {
        arguments,
        ..result
    }
}

fn parse(arguments: &str) -> Result<Value, String> {
    json::check_size(arguments.as_bytes(), MAX_VALUES).map_err(|excess| format!("it {excess}"))?;
    let parsed = json::strict(arguments).map_err(|error| error.to_string())?;
    parsed
        .is_object()
        .then_some(parsed)
        .ok_or_else(|| "found another type".into())
}

struct Judge<'a, 'j> {
    scene: &'j Scene<'a>,
    task: &'a Task,
    call: usize,
    inquiry: Inquiry<'j>,
    parsed: &'j Value,
    arguments: &'j Map<String, Value>,
    /// The breaches of the tool's schema that nothing has accounted for yet.
    errors: Vec<SchemaError>,
    result: Judgement<'a>,
}

impl<'a> Judge<'a, '_> {
    fn violation(&self, field: &str, kind: ViolationKind, detail: String) -> Violation {
        let violation = Violation::new(self.task.name(), field, kind, detail);
        Violation {
            call: self.call,
            ..violation
        }
    }

    fn slip(&mut self, field: &str, kind: ViolationKind, detail: String) {
        self.result.slips.push(self.violation(field, kind, detail));
    }

    fn assume(&mut self, field: &str, path: String, rule: &'static str, why: &str) {
        self.result.assumptions.push(Assumption {
            field: field.to_owned(),
            value: self.arguments.get(field).cloned().unwrap_or_default(),
            why: why.to_owned(),
            call: self.call,
            path,
            rule,
        });
    }

    fn blocker(&mut self, blocker: &'a Blocker) {
        let members = blocker.members.iter();
        let mut standings: Vec<_> = members
            .map(|&at| (at, self.standing(blocker, at)))
            .collect();
        standings.sort_by_key(|(_, standing)| standing.rank());
        let mut standings = standings.into_iter();
        let Some((at, best)) = standings.next() else {
            return;
        };
        if !best.will_do() {
            self.unfilled(blocker, at, best);
            return;
        }
        for (at, standing) in [(at, best)].into_iter().chain(standings) {
            let name = &self.task.contract.fields[at].name;
            match standing {
                Standing::Evidenced(citations) => self.result.evidence.extend(citations),
                Standing::Assumed { path, rule, why } => self.assume(name, path, rule, why),
                // Strict mode makes a model send something even for the member that it lacks.
                _ if self.arguments.get(name).is_none_or(is_blank) => {
                    self.errors
                        .retain(|b| !(b.is_of_format && b.member.as_ref() == Some(name)));
                }
                _ => {
                    let detail =
                        format!("the conversation does not give this {name}; leave it out");
                    self.slip(name, ViolationKind::NoEvidence, detail);
                }
            }
        }
    }

    fn unfilled(&mut self, blocker: &'a Blocker, at: usize, standing: Standing) {
        let contract = &self.task.contract;
        let name = &contract.fields[at].name;
        let is_member = |name: &String| contract.members(blocker).any(|f| f.name == *name);
        self.errors
            .retain(|error| !error.member.as_ref().is_some_and(is_member));
        match standing {
            Standing::Miscopied(finding) => {
                let words = finding.location.as_ref().map(|at| self.scene.words_at(at));
                let detail = format!(
                    "{} is miscopied: the conversation says {:?}",
                    finding.path,
                    words.unwrap_or_default()
                );
                let slip = self.fault(name, ViolationKind::Miscopied, &finding);
                self.result.slips.push(Violation { detail, ..slip });
            }
            Standing::Broken(error) if error.kind == SchemaErrorKind::Shape => {
                self.slip(
                    name,
                    ViolationKind::Schema,
                    format!("{name}: {}", error.detail),
                );
            }
            standing => {
                let gap = self.gap(blocker, at, standing);
                self.result.gaps.push(gap);
            }
        }
    }

    /// Drafts and composed fields, which are never asked for.
    fn other_fields(&mut self) {
        let contract = &self.task.contract;
        let is_unknown = |name: &&String| {
            contract.written && !contract.extends_inferred && contract.field_index(name).is_none()
        };
        for name in self.arguments.keys().filter(is_unknown).take(MAX_UNKNOWN) {
            self.assume(
                name,
                name.clone(),
                "undeclared",
                "neither the contract nor the tool names it",
            );
        }
        for (at, field) in contract.fields.iter().enumerate() {
            if contract.blocker_of(&field.name).is_some() {
                continue;
            }
            let name = &field.name;
            let value = self.arguments.get(name).filter(|value| !value.is_null());
            if field.stops && value.is_none() {
                self.slip(name, ViolationKind::Missing, format!("{name} is required"));
            }
            let Some(value) = value.filter(|value| field.stops || !is_blank(value)) else {
                continue;
            };
            for error in self.task.constraint_errors(at, &self.parsed[name]) {
                self.slip(
                    name,
                    ViolationKind::Schema,
                    format!("{name}: {}", error.detail),
                );
            }
            let is_free = field.composed || self.task.properties[at].default() == Some(value);
            if field.stops || (is_free && !field.strict) {
                continue;
            }
            let findings = self.inquiry.findings(at, value);
            let is_given = |finding: &Finding| finding.rule.ruling == Ruling::Given;
            if !findings.iter().all(is_given) || findings.is_empty() && field.strict {
                let why = if field.strict {
                    "a draft that nobody gave"
                } else {
                    "optional, and nobody gave it"
                };
                self.assume(name, name.clone(), "draft", why);
            }
        }
    }
}
