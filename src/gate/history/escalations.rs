//! Which of the session's escalations still stand, and which call each is about.

use serde_json::{Map, Value};

use super::{Decision, History, KnownEscalation};
use crate::contract::{Blocker, Field, Task};
use crate::evidence::{Availability, Ruling};
use crate::gate::verdict::binding::is_reworded;
use crate::gate::{Binding, EscalatedCall};
use crate::wire::json::{self, Object};
use crate::wire::{Call, Role};

/// How many words of the history are searched for the values of an escalated call.
const MAX_WORDS: usize = 4000;
const LONGEST_WORD: usize = 128;

/// A call's arguments by field, with long integers as strings so that they stay exact.
fn arguments_of(task: &Task, text: &str) -> Map<String, Value> {
    task.by_field(json::exact(text).unwrap_or_default())
}

/// The words of a text that may each be a whole value.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|sign: char| sign.is_whitespace() || r#"",;:()[]{}"#.contains(sign))
        .map(|word| word.trim_matches(|sign: char| !sign.is_alphanumeric()))
        .filter(|word| (1..=LONGEST_WORD).contains(&word.len()))
}

impl KnownEscalation {
    /// Whether this is its call: with the value that was asked for, one that was granted, or any
    /// value where the field was only a gap.
    pub fn is_about(&self, task: &Task, arguments: &Map<String, Value>) -> bool {
        if self.task != task.name() {
            return false;
        }
        if self.field.is_empty() {
            return self.call.binding == Binding::of_read_back(&[(task, arguments)])
                || self.call.binding == Binding::of_approval(task, arguments);
        }
        let is_its_value = |hash: String| {
            self.call.proposed.as_ref() == Some(&hash)
                || self.decision.as_ref().is_some_and(|it| it.grants(&hash))
        };
        let value = arguments.get(&self.field).filter(|value| !value.is_null());
        self.has_other_arguments(task, arguments)
            && (!self.call.is_requested || value.map(Binding::hash).is_none_or(is_its_value))
    }

    fn has_other_arguments(&self, task: &Task, arguments: &Map<String, Value>) -> bool {
        let binding = Binding::of_call(task, arguments, &self.field);
        self.call.binding.agrees_with(&binding)
    }

    /// The texts that differ from those of the call that its owner saw and approved, each with the
    /// approved one.
    fn changed_texts(
        &self,
        task: &Task,
        arguments: &Map<String, Value>,
    ) -> Vec<(String, Option<&Value>)> {
        let is_approved = (self.decision.as_ref().zip(self.call.proposed.as_ref()))
            .is_some_and(|(decision, proposed)| decision.grants(proposed));
        let Some(seen) = self.arguments.as_ref().filter(|_| is_approved) else {
            return Vec::new();
        };
        let names = task.contract.fields.iter().filter(|field| !field.is_nested);
        let changed = |field: &Field| {
            let (old, new) = (seen.get(&field.name), arguments.get(&field.name));
            let mut either = old.into_iter().chain(new);
            let is_text = either.any(|value| is_reworded(task, &field.name, value));
            (is_text && old != new && field.name != self.field).then(|| (field.name.clone(), old))
        };
        names.filter_map(changed).collect()
    }
}

impl<'a> History<'a> {
    /// Sorts the ledger's escalations into those that stand and those that were withdrawn.
    pub(super) fn sort_escalations(&mut self, all: &'a [KnownEscalation]) {
        if all.is_empty() {
            return;
        }
        let said = self.latest_said();
        for escalation in all {
            let is_declined = matches!(escalation.decision, Some(Decision::Decline { .. }));
            if !is_declined && self.is_withdrawn(escalation, &said) {
                self.withdrawn.push(escalation);
            } else if self.still_stands(escalation) {
                self.escalations.push(escalation);
            }
        }
    }

    /// An escalation that is not tied to a whole call lapses once the conversation has moved on.
    fn still_stands(&self, escalation: &KnownEscalation) -> bool {
        let since = self.hand_over.or(self.last_user_message()).unwrap_or(0);
        let has_moved_on = self.after_last_call(&escalation.task) > since
            || self.restarted.contains(&&*escalation.task);
        escalation.call.binding.is_exact() || !has_moved_on
    }

    /// The answered escalations of this field, the latest answer first.
    fn answers_for(
        &self,
        task: &Task,
        field: &str,
    ) -> impl Iterator<Item = (&'a KnownEscalation, &'a Decision)> + Clone {
        self.answers()
            .filter(move |(it, _)| it.task == task.name() && it.field == field)
    }

    pub fn answers(&self) -> impl Iterator<Item = (&'a KnownEscalation, &'a Decision)> + Clone {
        let escalations = self.escalations.iter();
        escalations.filter_map(|it| Some((*it, it.decision.as_ref()?)))
    }

    /// A model words its texts anew on each turn. This puts back those that the owner approved, and
    /// names them, unless the person has since dictated others.
    pub fn as_approved(&self, task: &Task, text: &str) -> Option<(String, Vec<String>)> {
        let mut shown = self.answers().filter(|(it, _)| it.arguments.is_some());
        let arguments = shown.clone().next().map(|_| arguments_of(task, text))?;
        let (approval, _) = shown.find(|(it, _)| it.is_about(task, &arguments))?;
        let is_dictated = |name: &str| {
            let mut since = self.messages.iter().skip(self.hand_over.unwrap_or(0));
            let text = arguments.get(name).and_then(Value::as_str);
            text.filter(|text| !text.is_empty()).is_some_and(|text| {
                since.any(|message| message.is_persons() && message.text.contains(text))
            })
        };
        let (mut call, mut names) = (Object::parse(text).ok()?, Vec::new());
        for (name, approved) in approval.changed_texts(task, &arguments) {
            match approved {
                _ if is_dictated(&name) => return None,
                Some(approved) => call.set(name.clone(), approved.to_string()),
                None => call.remove(&name),
            }
            names.push(name);
        }
        (!names.is_empty()).then(|| (call.to_json(), names))
    }

    /// What was granted for this field of this very call. An answer that was given with no call, or
    /// with gaps in it, does not hold for an identifier that only came up afterwards.
    pub fn answer_for_call(
        &self,
        task: &Task,
        field: &str,
        arguments: &Map<String, Value>,
    ) -> Option<&'a KnownEscalation> {
        let is_for_it = |(it, decision): &(&KnownEscalation, &Decision)| match decision {
            Decision::Decline { .. } => false,
            Decision::Text(_) => it.has_other_arguments(task, arguments),
            _ => it.is_about(task, arguments) && it.changed_texts(task, arguments).is_empty(),
        };
        let grants = |decision: &Decision| {
            let value = arguments.get(field);
            value.is_some_and(|value| decision.grants(&Binding::hash(value)))
        };
        let answers = self.answers_for(task, field).filter(is_for_it);
        let (answer, _) = answers.min_by_key(|(_, decision)| !grants(decision))?;
        let Some(hand_over) = self.hand_over.filter(|_| !answer.call.binding.is_exact()) else {
            return Some(answer);
        };
        let (before, no_call) = (self.conversation.part(0..hand_over + 1), Map::new());
        let (earlier, now) = (
            self.inquiry(&before, task, &no_call),
            self.inquiry(&self.conversation, task, arguments),
        );
        let is_new = |(at, own): (usize, &Field)| {
            let is_subject = own.name != field && task.properties[at].leaf().kind.is_exact();
            let Some(value) = arguments.get(&own.name).filter(|_| is_subject) else {
                return false;
            };
            let was_plain = || {
                matches!(earlier.availability(at), Availability::Stated { .. })
                    && earlier
                        .findings(at, value)
                        .iter()
                        .all(|found| found.ruling() == Ruling::Given)
            };
            let mut places = now
                .findings(at, value)
                .into_iter()
                .filter_map(|found| found.location);
            places.any(|place| place.message > hand_over) && !was_plain()
        };
        (!task.contract.fields.iter().enumerate().any(is_new)).then_some(answer)
    }

    /// The latest answer for this field of a call that would otherwise be escalated.
    pub fn answer_for(
        &self,
        task: &Task,
        field: &str,
        call: impl FnOnce() -> EscalatedCall,
    ) -> Option<(&'a KnownEscalation, &'a Decision)> {
        let mut answers = self.answers_for(task, field).peekable();
        let call = answers.peek().map(|_| call())?;
        answers.find(|(it, _)| it.call.covers(&call))
    }

    /// The values that tell an escalation's call from others, as far as they are known: from `call`
    /// if the model has made it again, from the ledger, or from the words of the conversation.
    pub fn values_of(
        &self,
        task: &Task,
        escalation: &KnownEscalation,
        call: Option<&Map<String, Value>>,
    ) -> Map<String, Value> {
        let KnownEscalation { field, .. } = escalation;
        let whole = call.cloned().map(Value::Object);
        if let Some(whole) = whole.or_else(|| escalation.arguments.clone()) {
            let mut values = task.by_field(whole);
            values.retain(|name, value| match name == field {
                true => escalation.call.is_requested,
                false => !is_reworded(task, name, value),
            });
            return values;
        }
        let by = |role| self.messages.iter().rev().filter(move |m| m.role == role);
        let said = by(Role::User).chain(by(Role::Tool));
        let mut values = Map::new();
        for word in said.flat_map(|m| words(m.text)).take(MAX_WORDS) {
            let hash = Some(Binding::hash(&word.into()));
            let bound = escalation.call.binding.values.iter();
            let requested = (field, &escalation.call.proposed);
            let known = bound.chain(escalation.call.is_requested.then_some(requested));
            for (name, _) in known.filter(|(_, known)| **known == hash) {
                let number = word.parse::<i64>().map(Value::from);
                values.insert(name.clone(), number.unwrap_or_else(|_| word.into()));
            }
        }
        values
    }

    /// Whether any of these calls is the one that an escalation is about.
    pub fn is_among(&self, escalation: &KnownEscalation, calls: &[Call]) -> bool {
        calls.iter().any(|call| {
            let target = self.plan.resolve(call);
            target.is_some_and(|(task, sent)| escalation.is_about(task, &arguments_of(task, &sent)))
        })
    }

    /// What the conversation plainly gives for a task's other fields, where the model made no call.
    pub fn binding_without_call(&self, task: &Task, blocker: &Blocker) -> Binding {
        let others = task
            .contract
            .blockers
            .iter()
            .filter(|other| *other != blocker);
        let stated =
            others.filter_map(|other| self.plainly_in(0..self.messages.len(), task, other));
        let hashed = stated.filter_map(|(at, _, value)| {
            Some((
                task.contract.fields[at].name.clone(),
                Some(Binding::hash(&value?)),
            ))
        });
        Binding {
            values: hashed.collect(),
            is_whole: false,
        }
    }

    /// Whether the person has since turned to, say, another order.
    pub(super) fn has_new_subject(&self, task: &Task, hand_over: usize) -> bool {
        let (before, no_call) = (self.conversation.part(0..hand_over + 1), Map::new());
        let earlier = self.inquiry(&before, task, &no_call);
        task.contract.blockers.iter().any(|blocker| {
            let Some((at, location, value)) =
                self.plainly_in(hand_over + 1..self.messages.len(), task, blocker)
            else {
                return false;
            };
            let findings = earlier.findings(
                at,
                &value.unwrap_or_else(|| self.words_at(&location).into()),
            );
            earlier.availability(at) != Availability::Nothing
                && findings.iter().any(|found| found.ruling() != Ruling::Given)
        })
    }
}
