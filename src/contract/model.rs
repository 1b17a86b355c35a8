//! What a contract says.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use wildmatch::WildMatch;

use super::constraint::Constraint;
use super::infer::Effect;
use super::{Expression, Mode, OnFail, OnGap, SecondLook, Sources};
use crate::text::catalogue::ENGLISH;

pub(super) const REQUESTER: &str = "requester";

/// Which arguments of one tool must come from somebody, and how to ask for them.
#[derive(Clone, Debug)]
pub struct Contract {
    /// A tool's name, or a pattern with `*`.
    pub(crate) task: String,
    pub(crate) label: Localized,
    /// The tool's calls pass unjudged.
    pub(crate) exempt: bool,
    pub(crate) effect: Option<Effect>,
    pub(crate) mode: Option<Mode>,
    pub(crate) second_look: Option<SecondLook>,
    pub(crate) on_gap: Option<OnGap>,
    /// Tools whose calls must have succeeded earlier in the conversation.
    pub(crate) after: Vec<String>,
    pub(crate) records: Vec<Record>,
    pub(crate) rules: Vec<Rule>,
    /// What it names of the tools, for `check --tools`.
    pub(crate) references: Vec<Reference>,
    /// The file that it was read from, for the console to suggest changes to.
    pub(crate) source: Option<Arc<super::remedy::Source>>,
    /// A person wrote it; otherwise it was inferred from the tool's schema.
    pub(crate) written: bool,
    /// What it does not name keeps its inferred treatment.
    pub(crate) extends_inferred: bool,
    pub(crate) fields: Vec<Field>,
    /// What must be given before the task goes ahead, in the order it is asked for.
    pub(crate) blockers: Vec<Blocker>,
    /// Fields that may be left out. They block where the model fills them with a guess, where
    /// the tool's schema requires them beside other arguments, or where a rule fails.
    pub(crate) optional_blockers: Vec<Blocker>,
    pub(crate) max_asks: usize,
    pub(crate) confirm: Confirm,
    pub(crate) approved_by: Option<String>,
    pub(crate) reversible_until: Option<String>,
    pub(crate) silence_window: Duration,
    pub(crate) schema_name: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Confirm {
    Never,
    Always,
    When(Expression),
}

/// A condition on the whole call, which must hold.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What metrics and the ledger call it: its `name`, or else its `check`.
    pub name: String,
    pub check: Expression,
    /// What is asked for where it fails. Only a rule that asks must have one.
    pub field: String,
    pub say: Localized,
    pub on_fail: OnFail,
}

/// The latest successful result of a certain call, which expressions know by name.
#[derive(Clone, Debug)]
pub struct Record {
    pub name: String,
    pub tool: WildMatch,
    /// Its `where`.
    pub matches: Option<Expression>,
}

/// A name in a contract that the real tools must bear out.
#[derive(Clone, Debug)]
pub struct Reference {
    pub kind: ReferenceKind,
    pub name: String,
    pub file: String,
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    Task,
    Tool,
    Argument,
}

/// One text, or one for each language. A plain text stands as the English one.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Localized(pub indexmap::IndexMap<String, String>);

impl Localized {
    /// The text in this language, else in English, else the first.
    pub fn get(&self, language: &str) -> Option<&str> {
        let text = self
            .0
            .get(language)
            .or(self.0.get(ENGLISH))
            .or(self.0.values().next());
        text.map(String::as_str)
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// A property's name, or a path such as `address.zip`.
    pub name: String,
    pub label: Localized,
    /// The name is a path, and no property of the tool.
    pub is_nested: bool,
    /// It blocks only where this holds.
    pub when: Option<Expression>,
    /// How it is treated where `when` does not hold.
    pub otherwise: Option<Box<Field>>,
    /// It is never asked for when it is left out, but a value in it is judged.
    pub holds_guesses: bool,
    /// The tool's schema requires it beside certain other arguments.
    pub is_conditional: bool,
    /// A checked synonym goes ahead without a yes.
    pub accepts_meaning: bool,
    /// The call cannot go ahead without it; otherwise it is a draft.
    pub stops: bool,
    /// The model is meant to write it. Under an inferred contract, a fact in it is judged all the same.
    pub composed: bool,
    /// A likely value needs a yes, and nothing is the agent's to choose.
    pub strict: bool,
    pub sources: Sources,
    pub why: Option<String>,
    pub question: Localized,
    pub default: Option<Value>,
    pub owner: String,
    pub constraint: Option<Arc<Constraint>>,
}

/// One field, or an `any_of` group of which one will do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    /// Indexes into the contract's fields; never empty.
    pub members: Vec<usize>,
}

impl Field {
    pub(super) fn new(name: &str, stops: bool) -> Self {
        Self {
            name: name.to_owned(),
            stops,
            composed: false,
            strict: true,
            sources: Sources::ALL,
            why: None,
            question: Localized::default(),
            label: Localized::default(),
            is_nested: false,
            when: None,
            otherwise: None,
            holds_guesses: false,
            is_conditional: false,
            accepts_meaning: false,
            default: None,
            owner: REQUESTER.to_owned(),
            constraint: None,
        }
    }

    pub fn is_requesters(&self) -> bool {
        self.owner.eq_ignore_ascii_case(REQUESTER)
    }
}

impl Contract {
    pub(crate) const SILENCE_WINDOW: Duration = Duration::from_secs(15 * 60);

    /// Each group blocks at the place of its earliest member.
    pub(super) fn new(task: &str, fields: Vec<Field>, groups: &[Vec<usize>]) -> Self {
        let mut blockers = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            match groups.iter().find(|members| members.contains(&at)) {
                Some(members) if members.iter().min() == Some(&at) => {
                    blockers.push(members.clone());
                }
                None if field.stops && !field.composed => blockers.push(vec![at]),
                _ => {}
            }
        }
        let blockers = blockers.into_iter().map(|members| Blocker { members });
        Self {
            task: task.to_owned(),
            source: None,
            written: false,
            extends_inferred: false,
            optional_blockers: Vec::new(),
            fields,
            blockers: blockers.collect(),
            max_asks: 2,
            confirm: Confirm::Never,
            label: Localized::default(),
            exempt: false,
            effect: None,
            mode: None,
            second_look: None,
            on_gap: None,
            after: Vec::new(),
            records: Vec::new(),
            rules: Vec::new(),
            references: Vec::new(),
            approved_by: None,
            reversible_until: None,
            silence_window: Self::SILENCE_WINDOW,
            schema_name: None,
        }
    }

    /// The name of the tool that this contract governs.
    pub fn task(&self) -> &str {
        &self.task
    }

    pub(crate) fn field_index(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    pub(crate) fn blocker_of(&self, name: &str) -> Option<&Blocker> {
        let at = self.field_index(name)?;
        self.all_blockers().find(|b| b.members.contains(&at))
    }

    pub(crate) fn all_blockers(&self) -> impl Iterator<Item = &Blocker> + Clone {
        self.blockers.iter().chain(&self.optional_blockers)
    }

    /// Whether a person has ruled anything beyond what would be inferred.
    pub(crate) fn is_strict(&self) -> bool {
        let is_ruled = |field: &Field| field.strict && field.stops;
        self.written
            && (!self.extends_inferred || self.may_confirm() || self.fields.iter().any(is_ruled))
    }

    /// The arguments that a condition reads, itself or through its records.
    pub(crate) fn arguments_of<'c>(&'c self, condition: &'c Expression) -> Vec<&'c str> {
        let mut conditions = vec![condition];
        // A record can name only those before it.
        for record in self.records.iter().rev() {
            if conditions
                .iter()
                .any(|own| own.records.contains(&record.name))
            {
                conditions.extend(&record.matches);
            }
        }
        let names = conditions.into_iter().flat_map(|own| &own.arguments);
        names.map(String::as_str).collect()
    }

    /// Whether any condition names this record.
    pub(crate) fn reads_record(&self, name: &str) -> bool {
        let confirm = match &self.confirm {
            Confirm::When(condition) => Some(condition),
            Confirm::Never | Confirm::Always => None,
        };
        let mut conditions = (self.rules.iter().map(|rule| &rule.check))
            .chain(self.records.iter().flat_map(|record| &record.matches))
            .chain(self.fields.iter().flat_map(|field| &field.when))
            .chain(confirm);
        conditions.any(|condition| condition.records.iter().any(|own| own == name))
    }

    pub(crate) fn may_confirm(&self) -> bool {
        !matches!(self.confirm, Confirm::Never)
    }

    /// The field that stands for a blocker: a group's first member.
    pub(crate) fn lead(&self, blocker: &Blocker) -> &Field {
        &self.fields[blocker.members[0]]
    }

    pub(crate) fn members<'a>(&'a self, blocker: &'a Blocker) -> impl Iterator<Item = &'a Field> {
        blocker.members.iter().map(|&at| &self.fields[at])
    }

    pub(crate) fn schema_name(&self) -> &str {
        self.schema_name.as_deref().unwrap_or(&self.task)
    }
}
