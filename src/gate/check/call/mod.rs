//! Holds one call against its contract. `fields` checks each argument, `rules` what must have come
//! before it and each `[[rule]]`, and `whole` the rest.

mod fields;
mod rules;
mod whole;

use serde_json::{Map, Value};

use super::approval::Unapproved;
use super::conditions::{Conditions, Unmet};
use super::value::{Look, Notes, is_blank};
use super::{Gap, confirm, mend, objection};
use crate::contract::infer::Effect;
use crate::contract::{Expression, Field, SchemaError, Task, path};
use crate::evidence::{Inquiry, Intent, Rule};
use crate::gate::history::EarlierCalls;
use crate::gate::{
    Assumption, Citation, Digest, KnownEscalation, TurnContext, Violation, ViolationKind,
};
use crate::wire::Call;
use crate::wire::json::{self, Object};

const MAX_VALUES: usize = 100_000;
const MAX_UNKNOWN: usize = 64;

#[derive(Clone)]
pub struct Judgement<'a> {
    pub task: &'a Task,
    /// The call's place in the reply.
    pub call: usize,
    /// By field, with integers beyond 64 bits as strings so that they stay exact.
    pub arguments: Map<String, Value>,
    /// The arguments to deliver, where they were mended or a default took a guess's place.
    pub rewritten: Option<String>,
    pub mended: Vec<String>,
    pub evidence: Vec<Citation>,
    pub assumptions: Vec<Assumption>,
    /// What only the model can mend.
    pub slips: Vec<Violation>,
    /// What a person may have to be asked, in contract order.
    pub gaps: Vec<Gap<'a>>,
    /// The rule that refuses it, and what the person is told.
    pub denial: Option<(Violation, String)>,
    pub unapproved: Option<Unapproved>,
    pub notes: Notes<'a>,
    /// Why it must be read back first: an objection, facts whose source cannot be checked, or its contract.
    pub objection: Option<Violation>,
    pub unchecked: Vec<Violation>,
    pub unconfirmed: Option<Violation>,
    pub effect: Effect,
    /// Hashes of what it is about, and of what it would do twice if it were made again.
    pub subject: Digest,
    pub deed: Option<Digest>,
    /// The answers to escalations on which it rests.
    pub answers_used: Vec<&'a KnownEscalation>,
}

impl Judgement<'_> {
    pub fn faults(&self) -> impl Iterator<Item = &Violation> {
        self.gaps
            .iter()
            .map(|gap| &gap.violation)
            .chain(&self.slips)
            .chain(self.denial.iter().map(|(fault, _)| fault))
            .chain(self.unapproved.iter().map(|it| &it.fault))
    }

    pub fn reasons_for_yes(&self) -> impl Iterator<Item = &Violation> {
        self.objection
            .iter()
            .chain(&self.unchecked)
            .chain(&self.unconfirmed)
    }

    pub fn needs_yes(&self) -> bool {
        self.reasons_for_yes().next().is_some()
    }

    /// It is held for a reason that a second look bears on.
    pub fn is_in_doubt(&self) -> bool {
        !self.gaps.is_empty() || !self.unchecked.is_empty() || self.objection.is_some()
    }

    /// An answer is good for one call, so this holds the call if it uses one that an earlier call does.
    pub fn hold_if_repeated(&mut self, earlier: &[Self]) {
        let mut used = earlier.iter().flat_map(|call| &call.answers_used);
        if let Some(answer) = used.find(|used| self.answers_used.contains(used)) {
            let granted = Some(&*answer.field).filter(|field| !field.is_empty());
            let detail = format!(
                "the {} was granted for one call only",
                granted.unwrap_or("approval")
            );
            self.slips.push(Violation {
                call: self.call,
                ..Violation::new(
                    self.task.name(),
                    &answer.field,
                    ViolationKind::NoEvidence,
                    detail,
                )
            });
        }
    }

    /// Nothing is left of the call but blanks.
    pub fn is_empty(&self) -> bool {
        self.arguments.values().all(is_blank)
    }
}

/// What stays the same for every call of one reply.
#[derive(Clone, Copy)]
pub struct Judge<'a, 'j> {
    pub context: &'j TurnContext<'a>,
    pub look: &'j Look<'a>,
    /// The model can still be given another try.
    pub may_retry: bool,
    pub earlier: &'j EarlierCalls<'a>,
    /// The calls before this one in its reply.
    pub before: &'j [Call],
}

impl<'a> Judge<'a, '_> {
    pub fn judge(self, task: &'a Task, call: usize, arguments: &str) -> Judgement<'a> {
        let Some((approved, texts)) = self.context.history.as_approved(task, arguments) else {
            return self.with_mending(task, call, arguments);
        };
        let mut judgement = self.with_mending(task, call, &approved);
        judgement.rewritten.get_or_insert(approved);
        judgement.mended.extend(texts);
        judgement
    }

    /// Judges the call as it is, and again if mending or a due default changes it.
    fn with_mending(self, task: &'a Task, call: usize, arguments: &str) -> Judgement<'a> {
        let (mut judgement, broken) = self.as_written(task, call, arguments);
        let broken: Vec<_> = broken
            .iter()
            .filter_map(|path| path.split(['.', '[']).next())
            .collect();
        if let Some((text, parts)) = (!broken.is_empty())
            .then(|| mend::values(task, arguments, &broken))
            .flatten()
        {
            judgement = Judgement {
                rewritten: Some(text.clone()),
                mended: parts,
                ..self.as_written(task, call, &text).0
            };
        }
        let due = judgement
            .gaps
            .iter()
            .filter(|gap| !(gap.retry_first && self.may_retry));
        let defaults: Vec<_> = due
            .filter_map(|gap| {
                Some((
                    gap.blocker,
                    self.context.history.due_default(task, gap.blocker)?,
                ))
            })
            .collect();
        let text = judgement.rewritten.as_deref().unwrap_or(arguments);
        let Some(Ok(mut patched)) = (!defaults.is_empty()).then(|| Object::parse(text)) else {
            return judgement;
        };
        for (blocker, (field, default)) in defaults {
            task.contract
                .members(blocker)
                .for_each(|member| patched.remove(&member.name));
            let is_nested = task
                .contract
                .members(blocker)
                .any(|member| member.name == field && member.is_nested);
            set_at(
                &mut patched,
                &if is_nested {
                    field.split('.').collect()
                } else {
                    vec![field]
                },
                default,
            );
        }
        let text = patched.to_json();
        Judgement {
            rewritten: Some(text.clone()),
            mended: judgement.mended.clone(),
            ..self.as_written(task, call, &text).0
        }
    }

    /// Also returns the paths that break the tool's schema.
    fn as_written(self, task: &'a Task, call: usize, text: &str) -> (Judgement<'a>, Vec<String>) {
        let mut result = Judgement {
            task,
            call,
            arguments: Map::new(),
            rewritten: None,
            mended: Vec::new(),
            evidence: Vec::new(),
            assumptions: Vec::new(),
            slips: Vec::new(),
            gaps: Vec::new(),
            denial: None,
            unapproved: None,
            notes: Notes::default(),
            objection: None,
            unchecked: Vec::new(),
            unconfirmed: None,
            effect: task.effect(&Map::new()),
            subject: Digest::of([]),
            deed: None,
            answers_used: Vec::new(),
        };
        let parsed = match parse(text) {
            Ok(parsed) => parsed,
            Err(cause) => {
                let detail = format!("the arguments are not one whole JSON object ({cause})");
                result.slips.push(Violation {
                    call,
                    ..Violation::new(task.name(), "", ViolationKind::BrokenJson, detail)
                });
                return (result, Vec::new());
            }
        };
        let exact = json::quote_long_integers(text).and_then(|text| json::strict(&text).ok());
        let rounded = exact.is_some().then(|| task.by_field(parsed.clone()));
        let exact = exact.as_ref().unwrap_or(&parsed);
        let arguments = task.by_field(exact.clone());
        let (history, errors) = (&self.context.history, task.errors(&parsed));
        let broken = errors.iter().map(|error| error.path.clone()).collect();
        let inquiry = history.inquiry(&history.conversation, task, &arguments);
        result.effect = inquiry.purpose.effect;
        result.subject = objection::subject(&inquiry);
        result.deed = objection::deed(&inquiry, &arguments).filter(|_| !self.context.extracts);
        let mut check = CallCheck {
            judge: self,
            conditions: Conditions::new(self, task, exact),
            read_back: confirm::answer_to(self.context, (task, &arguments)),
            inquiry,
            parsed: &parsed,
            exact,
            typed: rounded.as_ref().unwrap_or(&arguments),
            arguments: &arguments,
            errors,
            result,
        };
        if !self.context.extracts {
            check = check.with_conditions();
            check.fields();
        }
        let result = check.rest();
        (
            Judgement {
                arguments,
                ..result
            },
            broken,
        )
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

fn set_at(object: &mut Object, path: &[&str], value: &Value) {
    match path {
        [] => {}
        [name] => object.set((*name).to_owned(), value.to_string()),
        [name, rest @ ..] if let Some(list) = name.strip_suffix("[]") => {
            let mut items: Vec<Object> = object.read(list).unwrap_or_default();
            items
                .iter_mut()
                .filter(|item| rest.first().is_some_and(|name| item.get(name).is_none()))
                .for_each(|item| set_at(item, rest, value));
            let items = json::array(items.iter().map(Object::to_json));
            object.set(list.to_owned(), items);
        }
        [name, rest @ ..] => {
            let mut inner: Object = object.read(name).unwrap_or_default();
            set_at(&mut inner, rest, value);
            let inner = inner.to_json();
            object.set((*name).to_owned(), inner);
        }
    }
}

struct CallCheck<'a, 'j> {
    judge: Judge<'a, 'j>,
    conditions: Conditions<'a, 'j>,
    inquiry: Inquiry<'j>,
    /// The person's yes or no to a read-back of this very call.
    read_back: Option<Intent>,
    /// The arguments as the model wrote them.
    parsed: &'j Value,
    /// The same, with integers beyond 64 bits as strings.
    exact: &'j Value,
    /// By field, with every number a number.
    typed: &'j Map<String, Value>,
    arguments: &'j Map<String, Value>,
    /// The errors against the tool's schema that nothing has accounted for yet.
    errors: Vec<SchemaError>,
    result: Judgement<'a>,
}

impl<'a> CallCheck<'a, '_> {
    fn violation(&self, field: &str, kind: ViolationKind, detail: String) -> Violation {
        Violation {
            call: self.result.call,
            ..Violation::new(self.result.task.name(), field, kind, detail)
        }
    }

    /// What the contract says of a field, for this call.
    fn field(&self, at: usize) -> &'a Field {
        let own = &self.result.task.contract.fields[at];
        own.otherwise
            .as_deref()
            .filter(|otherwise| std::ptr::eq(*otherwise, self.inquiry.field(at)))
            .unwrap_or(own)
    }

    fn slip(&mut self, field: &str, kind: ViolationKind, detail: String) {
        let slip = self.violation(field, kind, detail);
        if !self.result.slips.contains(&slip) {
            self.result.slips.push(slip);
        }
    }

    fn assume(&mut self, field: &str, leaf: &str, rule: Rule) {
        let value = self.arguments.get(field).cloned().unwrap_or_default();
        let (call, path) = (self.result.call, path::in_call(field, leaf));
        self.result.assumptions.push(Assumption {
            field: field.to_owned(),
            value,
            why: rule.why().to_owned(),
            call,
            path,
            rule: rule.name(),
        });
    }

    /// None where it cannot be evaluated, which holds the call.
    fn keeps(&mut self, rule: &Expression) -> Option<bool> {
        let result = self.conditions.keeps(rule);
        result.map_err(|unmet| self.unmet(unmet)).ok()
    }

    /// The same for a `when` or a `confirm`.
    fn meets(&mut self, condition: &Expression) -> Option<bool> {
        let result = self.conditions.meets(condition);
        result.map_err(|unmet| self.unmet(unmet)).ok()
    }

    fn unmet(&mut self, unmet: Unmet) {
        match unmet {
            Unmet::Broken(cause) => self.slip("", ViolationKind::Expression, cause),
            Unmet::Lookup(record) => self.call_first(&record.tool.to_string()),
        }
    }

    /// Notes the fields whose `when` does not hold.
    fn with_conditions(mut self) -> Self {
        let fields = self.result.task.contract.fields.iter().enumerate();
        let inactive = fields.filter(|(_, field)| {
            field
                .when
                .as_ref()
                .is_some_and(|when| self.meets(when) != Some(true))
        });
        let inactive = inactive.map(|(at, _)| at).collect();
        Self {
            inquiry: self.inquiry.with_inactive(inactive),
            ..self
        }
    }
}
