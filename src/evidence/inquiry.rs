//! One call, or one task with no call yet, held against a conversation.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Map, Value};

use super::argument::{self, Argument, Clock, Position};
use super::compare;
use super::conversation::Conversation;
use super::extract::Marks;
use super::indexed::Indexed;
use crate::contract::infer::{Naming, Property, Stake};
use crate::contract::{Field, Task};
use crate::text::{Span, overlap};
use crate::wire::{Call, Role};

/// A question longer than this is read from its end.
const QUESTION_WORDS: usize = 80;

/// An assistant message that the gate knows to be its question for a field of this task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownAsk {
    pub message: usize,
    pub field: String,
}

pub struct Inquiry<'a> {
    pub(super) conversation: &'a Conversation<'a>,
    pub(super) task: &'a Task,
    arguments: &'a Map<String, Value>,
    asked: Vec<KnownAsk>,
    /// The fields whose `when` does not hold.
    inactive: Vec<usize>,
    /// Every field may come from anybody, and is held to the standard of a written contract.
    pub(super) is_about_one_answer: bool,
    leaves: Vec<Argument<'a>>,
    /// By message: the bytes that the call's values stand on, sorted.
    used: RefCell<HashMap<usize, Rc<[Span]>>>,
}

impl<'a> Inquiry<'a> {
    /// `arguments` is empty where there is no call.
    pub fn new(
        conversation: &'a Conversation<'a>,
        task: &'a Task,
        arguments: &'a Map<String, Value>,
        asked: Vec<KnownAsk>,
    ) -> Self {
        let mut inquiry = Self {
            conversation,
            task,
            arguments,
            asked,
            inactive: Vec::new(),
            is_about_one_answer: false,
            leaves: Vec::new(),
            used: RefCell::default(),
        };
        for (field, property) in task.properties.iter().enumerate() {
            if let Some(value) = arguments
                .get(&property.name)
                .filter(|_| property.stake != Stake::Own)
            {
                let leaves = inquiry.read_leaves(field, value);
                inquiry.leaves.extend(leaves);
            }
        }
        inquiry
    }

    /// For a conversation that is only a question and its answer, whoever gave that.
    pub fn about_one_answer(mut self) -> Self {
        self.is_about_one_answer = true;
        self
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
    pub(super) fn may_supply(&self, field: usize, message: usize) -> bool {
        let (sources, role) = (
            &self.field(field).sources,
            self.conversation.messages[message].role,
        );
        let is_named = |call: &Call| sources.tools.iter().any(|tool| tool.matches(&call.name));
        let is_other_tool = role == Role::Tool
            && !sources.tools.is_empty()
            && !self.conversation.call_of(message).is_some_and(is_named);
        self.is_about_one_answer || sources.allows(role) && !is_other_tool
    }

    /// The leaves of a field's value, which need not be the call's own.
    pub(super) fn leaves_of<'v>(
        &'v self,
        field: usize,
        value: &'v Value,
    ) -> Cow<'v, [Argument<'v>]> {
        let first = self.leaves.partition_point(|leaf| leaf.field < field);
        let known = &self.leaves[first..self.leaves.partition_point(|leaf| leaf.field <= field)];
        let own = self.arguments.get(&self.task.properties[field].name);
        match !known.is_empty() && own.is_some_and(|own| std::ptr::eq(own, value)) {
            true => Cow::Borrowed(known),
            false => Cow::Owned(self.read_leaves(field, value)),
        }
    }

    fn read_leaves<'v>(&self, field: usize, value: &'v Value) -> Vec<Argument<'v>>
    where
        'a: 'v,
    {
        let property = &self.task.properties[field];
        let position = Position {
            field,
            path: property.name.clone(),
            in_list: false,
            optional: false,
        };
        let clock = Clock {
            now: self.conversation.now,
            today: &|| self.conversation.today().to_vec(),
        };
        let mut leaves = Vec::new();
        argument::collect(
            value,
            Cow::Borrowed(property),
            position,
            &clock,
            &mut leaves,
        );
        leaves
    }

    /// Every value of the call that the agent does not write itself.
    pub(super) fn leaves(&self) -> &[Argument<'a>] {
        &self.leaves
    }

    pub(super) fn has_value(&self, property: &Property) -> bool {
        self.arguments
            .get(&property.name)
            .is_some_and(|value| !value.is_null())
    }

    /// Whether any value of the call stands on these bytes.
    pub(super) fn uses(&self, message: Indexed, bytes: &Span) -> bool {
        let known = self.used.borrow().get(&message.at).cloned();
        let used = known.unwrap_or_else(|| {
            let leaves = self.leaves().iter();
            let found = leaves.flat_map(|leaf| compare::find(leaf, message, self.conversation));
            let mut used: Vec<_> = found.map(|found| found.bytes).collect();
            used.sort_unstable_by_key(|span| span.start);
            let used: Rc<[Span]> = used.into();
            self.used.borrow_mut().insert(message.at, Rc::clone(&used));
            used
        });
        let before_end = used.partition_point(|span| span.start < bytes.end);
        used[..before_end]
            .iter()
            .rev()
            .take(8)
            .any(|span| overlap(span, bytes))
    }

    /// How plainly the question that this message answers asks for a property.
    pub(super) fn asks_for(&self, reply: usize, property: &Property) -> Naming {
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
