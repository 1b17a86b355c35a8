//! One call, or one task with no call yet, held against a conversation.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::{Map, Value};

use crate::contract::infer::{Effect, Kind, Naming, Property, Purpose, Stake};
use crate::contract::{Field, Task};
use crate::evidence::classify::form;
use crate::evidence::compare;
use crate::evidence::compare::argument::{self, Argument, Position};
use crate::evidence::conversation::Conversation;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::Marks;
use crate::evidence::extract::gazetteer::{self, Entry, Family};
use crate::text::{Span, fold, overlap};
use crate::wire::{Call, Role, ToolName};

/// A question longer than this is read from its end.
const QUESTION_WORDS: usize = 80;

/// An assistant message that the gate knows to be its question for a field of this task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownAsk {
    pub message: usize,
    pub field: String,
}

/// Lists that are worked out once for a call.
type Memo<K, T> = RefCell<foldhash::HashMap<K, Rc<[T]>>>;

pub struct Inquiry<'a> {
    pub(in crate::evidence) conversation: &'a Conversation<'a>,
    pub(in crate::evidence) task: &'a Task,
    arguments: &'a Map<String, Value>,
    asked: Vec<KnownAsk>,
    /// The fields whose `when` does not hold.
    inactive: Vec<usize>,
    pub purpose: Purpose,
    currency: Option<&'static Entry>,
    leaves: Vec<Argument<'a>>,
    /// By message and page: the bytes that the call's values stand on, sorted, each with its field.
    used: Memo<(usize, usize), (Span, usize)>,
    /// By message, page, kind and property: the other values of that kind.
    pub(in crate::evidence) rivals: Memo<(usize, usize, Kind, String), Span>,
}

impl<'a> Inquiry<'a> {
    /// `arguments` is empty where there is no call.
    pub fn new(
        conversation: &'a Conversation<'a>,
        task: &'a Task,
        arguments: &'a Map<String, Value>,
        asked: Vec<KnownAsk>,
    ) -> Self {
        let filled = task.properties.iter().enumerate();
        let filled = filled
            .filter(|(_, own)| !task.is_routing(&own.name))
            .filter_map(|(at, own)| Some((at, own, arguments.get(&own.name)?)));
        let currency = |(_, property, value): (_, &Property, &Value)| {
            let name = value.as_str().filter(|_| property.kind == Kind::Currency)?;
            let mut known = gazetteer::lookup(&fold(name)).into_iter();
            known.find(|entry| entry.family == Family::Currency)
        };
        let mut inquiry = Self {
            conversation,
            task,
            arguments,
            asked,
            inactive: Vec::new(),
            purpose: Purpose {
                effect: task.effect(arguments),
                makes: Effect::makes(task.name()),
                is_built_in: task.is_built_in,
                is_technical: task.is_built_in
                    || filled
                        .clone()
                        .any(|(_, own, value)| form::is_technical(own, value)),
            },
            currency: filled.clone().find_map(currency),
            leaves: Vec::new(),
            used: RefCell::default(),
            rivals: RefCell::default(),
        };
        inquiry.leaves = filled
            .flat_map(|(at, _, value)| inquiry.read_leaves(at, value))
            .collect();
        inquiry
    }

    /// For a call in which the `when` of these fields does not hold.
    pub fn with_inactive(mut self, fields: Vec<usize>) -> Self {
        self.inactive = fields;
        self
    }

    /// What the contract says of a field, for this call.
    pub fn field(&self, at: usize) -> &'a Field {
        let field = &self.task.contract.fields[at];
        field
            .otherwise
            .as_deref()
            .filter(|_| self.inactive.contains(&at))
            .unwrap_or(field)
    }

    /// Whether a message may supply a field's value.
    pub(in crate::evidence) fn may_supply(&self, field: usize, message: usize) -> bool {
        let (field, part) = (self.field(field), &self.conversation.messages[message]);
        let sources = &field.sources;
        let is_named = |call: &Call| {
            let name = part
                .routed_to
                .map_or_else(|| call.full_name(), |name| ToolName::new(name, None));
            sources.tools.iter().any(|tool| name.matches(tool))
        };
        match part.role {
            _ if part.is_relayed => sources.allows_relay() && !field.strict,
            Role::Tool if !sources.tools.is_empty() => part.call.is_some_and(is_named),
            // A person could type a harness's marker.
            Role::System | Role::Tool if part.whole.role == Role::User && !sources.user => false,
            role => sources.allows(role),
        }
    }

    pub(in crate::evidence) fn is_relayed(&self, message: usize) -> bool {
        self.conversation.messages[message].is_relayed
    }

    /// The leaves of a field's value, which need not be the call's own.
    pub(in crate::evidence) fn leaves_of<'v>(
        &'v self,
        field: usize,
        value: &'v Value,
    ) -> Cow<'v, [Argument<'v>]> {
        let first = self.leaves.partition_point(|leaf| leaf.field < field);
        let known = &self.leaves[first..self.leaves.partition_point(|leaf| leaf.field <= field)];
        let own = self.arguments.get(&self.task.properties[field].name);
        match !known.is_empty() && own.is_some_and(|own| std::ptr::eq(own, value) || own == value) {
            true => Cow::Borrowed(known),
            false => Cow::Owned(self.read_leaves(field, value)),
        }
    }

    fn read_leaves<'v>(&self, field: usize, value: &'v Value) -> Vec<Argument<'v>>
    where
        'a: 'v,
    {
        let (own, property) = (
            &self.task.contract.fields[field],
            &self.task.properties[field],
        );
        if self.task.is_routing(&own.name) && !own.strict {
            return Vec::new();
        }
        let is_required = self.task.requires(&own.name) && !property.is_nullable();
        let position = Position {
            conversation: self.conversation,
            purpose: self.purpose,
            currency: self.currency,
            is_named: own.strict,
            field,
            path: property.name.clone(),
            in_list: false,
            optional: !(is_required || own.stops || own.is_conditional),
        };
        let mut leaves = Vec::new();
        argument::collect(value, Cow::Borrowed(property), position, &mut leaves);
        leaves
    }

    /// The facts of another call, as far as its members' names and their forms show them.
    pub(in crate::evidence) fn facts_of<'v>(&self, arguments: &'v Value) -> Vec<Argument<'v>> {
        let position = Position {
            conversation: self.conversation,
            purpose: Purpose {
                effect: Effect::Read,
                is_technical: false,
                is_built_in: false,
                makes: false,
            },
            currency: None,
            is_named: false,
            field: usize::MAX,
            path: String::new(),
            in_list: false,
            optional: true,
        };
        let mut leaves = Vec::new();
        argument::collect(
            arguments,
            Cow::Owned(Property::of_key("")),
            position,
            &mut leaves,
        );
        leaves.retain(|leaf| leaf.stake == Stake::Fact && !leaf.written.is_empty());
        leaves
    }

    /// The values that make the call what it is, without the agent's own texts.
    pub fn subject(&self) -> Vec<(&str, &str)> {
        self.leaves
            .iter()
            .map(|leaf| (leaf.path.as_str(), leaf.spelling.as_str()))
            .collect()
    }

    pub fn has_amount(&self) -> bool {
        self.leaves.iter().any(Argument::is_money)
    }

    pub fn has_recipient(&self) -> bool {
        self.leaves.iter().any(Argument::is_recipient)
    }

    /// Every value of the call that the agent does not write itself.
    pub(in crate::evidence) fn leaves(&self) -> &[Argument<'a>] {
        &self.leaves
    }

    pub(in crate::evidence) fn has_value(&self, property: &Property) -> bool {
        self.arguments
            .get(&property.name)
            .is_some_and(|value| !value.is_null())
    }

    /// The lengths of the call's lists, which a sum may use as counts.
    pub(in crate::evidence) fn list_lengths(&self) -> impl Iterator<Item = usize> {
        self.arguments
            .values()
            .filter_map(Value::as_array)
            .map(Vec::len)
    }

    /// The fields whose values stand on these bytes.
    pub(in crate::evidence) fn users_of(&self, message: &Indexed, bytes: &Span) -> Vec<usize> {
        let known = self.used.borrow().get(&(message.at, message.page)).cloned();
        let used = known.unwrap_or_else(|| {
            let places = |leaf: &Argument| {
                let (found, field) = (compare::find(leaf, message, self.conversation), leaf.field);
                found.into_iter().map(move |found| (found.bytes, field))
            };
            let mut seen = HashSet::new();
            let distinct = self
                .leaves
                .iter()
                .filter(|leaf| seen.insert((leaf.field, leaf.kind, &leaf.written)));
            let mut used: Vec<_> = distinct.flat_map(places).collect();
            used.sort_unstable_by_key(|(span, field)| (span.start, *field));
            used.dedup();
            let used: Rc<[_]> = used.into();
            self.used
                .borrow_mut()
                .insert((message.at, message.page), Rc::clone(&used));
            used
        });
        let before_end = used.partition_point(|(span, _)| span.start < bytes.end);
        let near = used[..before_end].iter().rev().take(8);
        near.filter(|(span, _)| overlap(span, bytes))
            .map(|(_, field)| *field)
            .collect()
    }

    /// Whether a message of the assistant's ends in a question of the gate's.
    pub(in crate::evidence) fn is_own_question(&self, message: usize) -> bool {
        self.asked.iter().any(|asked| asked.message == message)
    }

    /// Whether a text that is no message holds this value for a field, in any spelling.
    pub fn stands_in(&self, text: &str, field: usize, value: &Value) -> bool {
        self.conversation.read(Role::User, text, |text| {
            let leaves = self.leaves_of(field, value);
            leaves
                .iter()
                .any(|leaf| !compare::find(leaf, text, self.conversation).is_empty())
        })
    }

    /// Whether a text is this value for a field, in any spelling, and says nothing else.
    pub fn is_all_of(&self, text: &str, field: usize, value: &Value) -> bool {
        self.conversation.read(Role::User, text, |text| {
            let same = |leaf| {
                compare::find(leaf, text, self.conversation)
                    .into_iter()
                    .find(|found| found.fit == compare::Fit::Same)
            };
            let leaves = self.leaves_of(field, value);
            let places: Option<Vec<_>> = leaves.iter().map(same).collect();
            places.is_some_and(|places| {
                (0..text.word_count()).all(|at| {
                    places
                        .iter()
                        .any(|found| overlap(&found.bytes, &text.bytes_of(&(at..at + 1))))
                })
            })
        })
    }

    /// How plainly the question that this message answers asks for a property.
    pub(in crate::evidence) fn asks_for(&self, reply: usize, property: &Property) -> Naming {
        let Some(prompt) = self.conversation.prompt_of(reply) else {
            return Naming::No;
        };
        let mut own = self
            .asked
            .iter()
            .filter(|a| a.message == prompt.at)
            .peekable();
        if own.peek().is_some() {
            return match own.any(|asked| asked.field == property.name) {
                true => Naming::Named,
                false => Naming::No,
            };
        }
        let count = prompt.word_count();
        let words = count.saturating_sub(QUESTION_WORDS)..count;
        let words = words.filter(|at| prompt.marks_of(*at).contains(Marks::QUESTION));
        let words: Vec<_> = words.map(|at| Cow::Borrowed(prompt.word(at))).collect();
        property.named_by(&words)
    }
}
