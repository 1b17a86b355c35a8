//! What a conversation holds for a field, before the model has proposed a value.

use serde_json::Value;

use super::decide::{Target, candidates, is_ruled_out};
use super::extract::day::Day;
use super::extract::{Class, Marks, Typed};
use super::indexed::{Indexed, Location};
use super::{Inquiry, Intent, conversation::states_today, intent};
use crate::contract::infer::{Kind, Naming, cue};
use crate::text::{Language, Measure, Span, Text, is_gibberish, lexicon, split};
use crate::wire::Role;

#[derive(Clone, Debug, PartialEq)]
pub enum Availability {
    /// Certainly no value of its kind.
    Nothing,
    Maybe,
    /// One clear, current value for this very field. It is in the schema's type where that is certain.
    Stated {
        location: Location,
        value: Option<Value>,
    },
}

impl Inquiry<'_> {
    /// Whether the person has just answered this field's question with "you pick" or the like.
    pub fn is_left_to_agent(&self, field: usize) -> bool {
        let property = &self.task.properties[field];
        let is_delegated = |reply: Indexed| {
            reply.marks.contains(Marks::DELEGATION)
                && self.asks_for(reply.at, property) > Naming::No
        };
        !property.leaf().is_the_persons_alone()
            && self
                .conversation
                .by(Role::User)
                .next()
                .is_some_and(is_delegated)
    }

    /// The values of a field's kind in the latest message, whatever the words around them say.
    pub fn candidates_in_latest(&self, field: usize) -> Vec<Option<Value>> {
        let property = self.task.properties[field].leaf();
        let target = Target {
            inquiry: self,
            field,
            property,
            kind: property.kind,
        };
        let Some(message) = self.conversation.by(Role::User).next() else {
            return Vec::new();
        };
        let mut found = candidates(target, "", message);
        found.retain(|bytes| !target.is_another_kind(message, bytes));
        // "20 dollars" holds a number and an amount, which are one value.
        found.dedup_by(|later, earlier| {
            later.start < earlier.end || message.slice(later) == message.slice(earlier)
        });
        found
            .iter()
            .map(|bytes| value_of(target, message, bytes))
            .collect()
    }

    pub fn availability(&self, field: usize) -> Availability {
        let (conversation, whole) = (self.conversation, &self.task.properties[field]);
        let property = whole.leaf();
        let target = Target {
            inquiry: self,
            field,
            property,
            kind: property.kind,
        };
        // An earlier call, a withdrawal or an unanswered question leaves older words in doubt.
        let mut is_current = true;
        for at in conversation.visible.clone().rev() {
            let raw = &conversation.messages[at];
            is_current &= raw.calls.iter().all(|call| call.name != self.task.name());
            let is_unanswered = raw.role == Role::Assistant && conversation.reply_to(at).is_none();
            if is_unanswered || !self.may_supply(field, at) {
                continue;
            }
            let message = conversation.get(at);
            let mut found = candidates(target, "", message);
            found.retain(|bytes| is_for(target, message, bytes));
            let is_answer = raw.role == Role::User && self.asks_for(at, whole) > Naming::No;
            if let Some(stated) =
                stated(target, message, &found, whole.kind == Kind::List).filter(|_| is_current)
            {
                return stated;
            }
            if !found.is_empty() || raw.has_attachment || may_imply(target, message, is_answer) {
                return Availability::Maybe;
            }
            is_current &=
                raw.role != Role::User || !is_answer && intent(&raw.text) != Intent::Withdraws;
        }
        Availability::Nothing
    }
}

fn is_for(target: Target, message: Indexed, bytes: &Span) -> bool {
    let is_example = message
        .marks_of(message.words_in(bytes).start)
        .contains(Marks::EXAMPLE);
    !(message.role != Role::User && is_example
        || states_today(message, bytes)
        || target.is_for_another(message, bytes))
}

/// No value of the kind stands there, but the words could still yield one.
fn may_imply(target: Target, message: Indexed, is_answer: bool) -> bool {
    let opening = Text::new(&message.text[..message.text.floor_char_boundary(400)]);
    if message.role == Role::Assistant
        || is_gibberish(&opening) && message.all_mentions().is_empty()
    {
        return false;
    }
    let has_free_words = message.content_beside(&(0..0)) > 0;
    let has = |class| !message.mentions(class).is_empty();
    let is_by_person = message.role == Role::User;
    let is_unread = is_by_person && message.language == Language::Unread && !target.kind.is_exact();
    is_unread
        || message.marks.contains(Marks::DELEGATION) && is_answer
        || match (target.kind, target.property.unit.measure) {
            (Kind::Email | Kind::Phone, _) => message
                .all_words()
                .any(|w| w == "dot" || is_answer && lexicon!("spoken_digits").has(w)),
            (Kind::Identifier | Kind::Url | Kind::TimeZone, _) => is_answer && has_free_words,
            (Kind::Date | Kind::Time | Kind::DateTime, _) => {
                is_answer && has(Class::Number)
                    || is_by_person && has(Class::Measured) && target.kind != Kind::Time
            }
            (Kind::Number, Measure::Duration) => {
                message.mentions(Class::Date).len() > 1 || message.mentions(Class::Time).len() > 1
            }
            (Kind::Number, Measure::People) => message
                .all_words()
                .any(|word| lexicon!("companions").has(word)),
            (Kind::Number, Measure::Calendar) => has(Class::Date) || has(Class::Time),
            (Kind::Number, _) => is_answer && message.marks.contains(Marks::ARITHMETIC),
            (Kind::Boolean, _) => {
                is_answer
                    || message
                        .all_words()
                        .any(|word| target.property.has_cue(cue(word)))
            }
            _ => is_answer || has_free_words,
        }
}

fn stated(target: Target, message: Indexed, found: &[Span], is_list: bool) -> Option<Availability> {
    let is_hedged = message.all_words().any(|word| lexicon!("hedges").has(word));
    if message.role != Role::User || is_hedged || found.len() > 1 && !is_list {
        return None;
    }
    let is_plain = |bytes: &Span| {
        let pointer = target.pointer(message, bytes, target.property);
        let is_alone = target
            .siblings()
            .all(|(_, other)| other.leaf().kind != target.kind);
        let is_pointed = pointer == Naming::Named || pointer == Naming::Hinted && is_alone;
        let is_aside = message
            .leading(bytes)
            .any(|word| lexicon!("past").has(word) || word == "my" && !is_pointed);
        let is_one_value = message.mention_at(bytes).all(|value| match value {
            Typed::Date(day) => !matches!(
                day,
                Day::Within(_)
                    | Day::Written {
                        swappable: true,
                        ..
                    }
            ),
            Typed::Time(clock) => !clock.either_half,
            Typed::Number(number) => !number.implied || number.size().is_some(),
            _ => true,
        });
        let may_be_unlabelled = matches!(
            target.kind,
            Kind::Email | Kind::Phone | Kind::Url | Kind::Date | Kind::Time | Kind::Choice
        ) || target.kind == Kind::TimeZone
            && (message.trailing(bytes).next() == Some("time")
                || message.slice(bytes).contains('/'));
        (is_pointed || is_alone && may_be_unlabelled)
            && target.kind != Kind::Person
            && is_one_value
            && !is_aside
            && !is_ruled_out(target, message, bytes)
    };
    let bytes = found.first()?.start..found.last()?.end;
    let values: Option<Vec<_>> = found
        .iter()
        .map(|bytes| value_of(target, message, bytes))
        .collect();
    let value = values.and_then(|mut all| if is_list { Some(all.into()) } else { all.pop() });
    found.iter().all(is_plain).then(|| Availability::Stated {
        location: message.locate(bytes),
        value,
    })
}

/// In the schema's type, where that is beyond doubt.
fn value_of(target: Target, message: Indexed, bytes: &Span) -> Option<Value> {
    let (property, written) = (target.property, message.slice(bytes));
    let schema_has = |part: &str| property.schema.to_string().contains(part);
    match (target.kind, message.mention_at(bytes).next()) {
        (Kind::Email, _) => Some(written.into()),
        (Kind::Identifier, _) if !schema_has("\"integer\"") && !schema_has("\"pattern\"") => {
            Some(written.into())
        }
        (Kind::Choice, _) => {
            let is_said = |choice: &&Value| {
                choice
                    .as_str()
                    .is_some_and(|name| split(name) == split(written))
            };
            property.choices.iter().find(is_said).cloned()
        }
        (Kind::Number, Some(Typed::Number(said)))
            if schema_has("\"integer\"") || schema_has("\"number\"") =>
        {
            let is_comparable = said.size().is_none()
                || property.unit.size().is_some()
                || said.measure() == Some(Measure::Money);
            let number = is_comparable.then(|| said.in_unit(property.unit))?;
            Some(if number.fract() == 0.0 && number.abs() < 9e15 {
                (number as i64).into()
            } else {
                number.into()
            })
        }
        // The 30th of February is what the person said, and breaks the constraint.
        (
            Kind::Date,
            Some(Typed::Date(Day::Written {
                year: Some(year),
                month,
                day,
                ..
            })),
        ) if schema_has("\"format\":\"date\"") => {
            Some(format!("{year}-{month:02}-{day:02}").into())
        }
        _ => None,
    }
}
