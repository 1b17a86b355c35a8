//! What a conversation holds for a field, before the model has proposed a value.

use serde_json::Value;

use super::{Target, is_negated};
use crate::contract::infer::{Kind, Naming, cue};
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::evidence::extract::day::Day;
use crate::evidence::extract::{Marks, Typed};
use crate::evidence::{Inquiry, Intent, conversation::states_today, intent};
use crate::text::{Language, Measure, Span, Text, lexicon, split};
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
            if conversation.pages.is_long(at) {
                return Availability::Maybe;
            }
            let message = &conversation.get(at);
            let mut found = target.candidates(message);
            found.retain(|bytes| is_for(target, message, bytes));
            let is_answer = raw.role == Role::User && self.asks_for(at, whole) > Naming::No;
            if let Some(stated) =
                stated(target, message, &found, whole.kind == Kind::List).filter(|_| is_current)
            {
                return stated;
            }
            // Words of any sort may be a name, or an answer in other words.
            let is_unread = || {
                !target.kind.is_exact()
                    && Language::of(&Text::new(message.opening())) == Language::Unread
            };
            let may_hold = message.says_something()
                && (is_answer || !target.has_form() && raw.role != Role::Assistant || is_unread());
            if !found.is_empty() || raw.has_attachment || may_hold {
                return Availability::Maybe;
            }
            is_current &=
                raw.role != Role::User || !is_answer && intent(raw.text) != Intent::Withdraws;
        }
        Availability::Nothing
    }
}

fn is_for(target: Target, message: &Indexed, bytes: &Span) -> bool {
    let is_example = message.marks_at(bytes).contains(Marks::EXAMPLE);
    !(message.role != Role::User && is_example
        || states_today(message, bytes)
        || target.is_for_another(message, bytes))
}

fn stated(
    target: Target,
    message: &Indexed,
    found: &[Span],
    is_list: bool,
) -> Option<Availability> {
    if message.role != Role::User || found.len() > 1 && !is_list {
        return None;
    }
    let is_plain = |bytes: &Span| {
        let pointer = target.pointer(message, bytes, target.property);
        let is_alone = target
            .siblings()
            .all(|(_, other)| other.leaf().kind != target.kind);
        let is_pointed = pointer == Naming::Named || pointer == Naming::Hinted && is_alone;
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
        // In "my order from WH-7", the call's warehouse is no order.
        let is_taken = || {
            let users = target.inquiry.users_of(message, bytes);
            let label = message.leading(bytes).next();
            target.siblings().any(|(at, _)| users.contains(&at))
                && !label.is_some_and(|word| target.property.has_cue(cue(word)))
        };
        // A value that no word ties to the field may be an aside, unless it is all that was said.
        (is_pointed
            || is_alone
                && target.kind != Kind::Number
                && target.has_form()
                && is_requested(message, bytes))
            && target.kind != Kind::Person
            && is_one_value
            && !is_negated(message, bytes)
            && !is_taken()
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

/// It stands in a clause that tells no story and sets no condition.
fn is_requested(message: &Indexed, bytes: &Span) -> bool {
    !message
        .leading(bytes)
        .any(|word| lexicon!("asides").has(word))
}

/// In the schema's type, where that is beyond doubt.
fn value_of(target: Target, message: &Indexed, bytes: &Span) -> Option<Value> {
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
