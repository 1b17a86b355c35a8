//! What a conversation holds for a field, before the model has proposed a value.

use serde_json::Value;

use super::conversation::{Part, states_today};
use super::dialogue::correction::{is_example, is_moved_from, is_ruled_out};
use super::dialogue::exception::is_left_out;
use super::dialogue::tie::{Tie, Topic, tie, topic};
use super::field::Field;
use super::kinds::day::Day;
use super::kinds::{Fit, boolean, zone};
use super::passage::Passage;
use super::text::{Span, is_gibberish, overlap, phrases};
use super::{Conversation, Given, Quote, Stance, Subject, attachment, foreign, stance};
use crate::contract::infer::{Kind, Measure, among};
use crate::wire::Role;

impl Conversation<'_> {
    pub fn given(&self, subject: &Subject) -> Given {
        let whole = Field::of(self, subject);
        let field = if subject.property.kind == Kind::List {
            whole.item()
        } else {
            whole
        };
        // An earlier call, a withdrawal or an unanswered question leaves older words in doubt.
        let mut is_current = true;
        for (at, message) in self.messages.iter().enumerate().rev() {
            is_current &= !message.calls.iter().any(|call| call.name == subject.task);
            if !field.may_come_from(message.role)
                || message.role == Role::Assistant && self.reply_to(at).is_none()
            {
                continue;
            }
            let parts = self.parts(at);
            for passage in parts
                .iter()
                .rev()
                .filter(|part| may_hold(field.property.kind, part))
                .map(Part::passage)
            {
                let said = Said {
                    field: &field,
                    message: at,
                    role: message.role,
                    passage,
                };
                let candidates = said.candidates();
                if let Some(plainly) = said
                    .plainly(&candidates)
                    .filter(|_| is_current && parts.len() == 1)
                {
                    return plainly;
                }
                if !candidates.is_empty() || said.may_imply() {
                    return Given::Maybe;
                }
            }
            if is_current && message.role == Role::User {
                is_current =
                    stance(&message.text) != Stance::Withdraws && topic(&field, at) != Topic::This;
            }
        }
        if attachment::newest(&field).is_some() {
            Given::Maybe
        } else {
            Given::Nothing
        }
    }
}

fn may_hold(kind: Kind, part: &Part) -> bool {
    match kind {
        Kind::Email => part.raw.contains(['@', '＠']) || part.lower().contains(" dot "),
        _ => true,
    }
}

struct Said<'s> {
    field: &'s Field<'s>,
    message: usize,
    role: Role,
    passage: &'s Passage,
}

impl Said<'_> {
    fn topic(&self) -> Topic {
        if self.role == Role::User {
            topic(self.field, self.message)
        } else {
            Topic::Open
        }
    }

    fn candidates(&self) -> Vec<(Span, Tie)> {
        let (field, passage, kind) = (self.field, self.passage, self.field.property.kind);
        let mut spans = field.candidates(kind, passage);
        spans.extend(if kind == Kind::Person {
            field.candidates(Kind::Email, passage)
        } else {
            Vec::new()
        });
        let is_aside = |span: &Span| {
            states_today(passage, span, self.role)
                || self.role != Role::User && is_example(&passage.text, span)
                || is_gibberish(&passage.text)
                    && matches!(
                        kind,
                        Kind::Person | Kind::Name | Kind::Category | Kind::Place
                    )
        };
        let topic = if spans.is_empty() {
            Topic::Open
        } else {
            self.topic()
        };
        let tied = spans
            .into_iter()
            .take(64)
            .filter(|span| !is_aside(span))
            .map(|span| (span.clone(), tie(field, kind, passage, &span, || topic)));
        tied.filter(|(_, tie)| *tie != Tie::Foreign).collect()
    }

    /// No candidate stands there, but its words could still yield a value.
    fn may_imply(&self) -> bool {
        let (field, passage, text) = (self.field, self.passage, &self.passage.text);
        let property = field.property;
        if self.role == Role::Assistant || is_gibberish(text) && passage.mentions().is_empty() {
            return false;
        }
        let has_free_words = || !field.unexplained(passage).is_empty();
        let is_answer = || self.topic() == Topic::This;
        let by_kind = match property.kind {
            Kind::Email => text.raw.contains(" dot "),
            Kind::Phone => false,
            Kind::Identifier | Kind::Url => {
                has_free_words()
                    && (is_answer()
                        || text.all_words().any(|word| property.has_cue(word))
                            && passage.names().iter().any(|name| name.start > 0)
                        || property.kind == Kind::Url)
            }
            Kind::Date | Kind::Time | Kind::DateTime => {
                is_answer() && !passage.mentions().is_empty()
                    || phrases!("now, asap, later, earlier, next day, day after, day before")
                        .occur_in(text)
                        && self.role == Role::User
                    || property.kind != Kind::Time
                        && passage.quantities().any(|(_, said)| {
                            said.size() >= Some(86_400.0)
                                && said.measure() == Some(Measure::Duration)
                        })
            }
            Kind::Number => match property.unit.measure {
                Measure::Duration => passage.dates().count() > 1 || passage.times().count() > 1,
                Measure::People => {
                    phrases!("me and, and me, and i, just me, only me, myself, alone, with my")
                        .occur_in(text)
                }
                Measure::Calendar | Measure::Timestamp | Measure::Coordinate => {
                    has_free_words() || !passage.mentions().is_empty()
                }
                _ => is_answer() && among!(text.word(0), "none nobody nothing no all half"),
            },
            Kind::TimeZone => is_answer() && has_free_words(),
            Kind::Boolean => is_answer(),
            _ => has_free_words() || is_answer(),
        };
        by_kind || self.role == Role::User && foreign::is_beyond_us(property.kind, passage)
    }

    fn plainly(&self, candidates: &[(Span, Tie)]) -> Option<Given> {
        let (field, text) = (self.field, &self.passage.text);
        let hedges = phrases!(
            "maybe, perhaps, or, not sure, i think, might, either, probably, possibly, dont know, if, about, around, at least, at most, up to, before, after"
        );
        if self.role != Role::User || candidates.is_empty() || hedges.occur_in(text) {
            return None;
        }
        let claimed = field.claimed(self.passage);
        let mut standing = candidates
            .iter()
            .filter(|(span, _)| !is_ruled_out(text, span) && !is_moved_from(text, span))
            .filter(|(span, _)| !is_left_out(field, field.property.kind, self.passage, span))
            .collect::<Vec<_>>();
        standing.retain(|(span, tie)| {
            *tie == Tie::Own
                || *tie != Tie::Opposite && !claimed.iter().any(|other| overlap(span, other))
        });
        let (first, last) = (standing.first()?, standing.last()?);
        if standing.len() > 1 && !field.in_list
            || !standing
                .iter()
                .all(|(span, tie)| self.is_for_this_field(span, *tie))
        {
            return None;
        }
        let values: Option<Vec<_>> = standing.iter().map(|(span, _)| self.value(span)).collect();
        let value = values.and_then(|mut values| {
            if field.in_list {
                Some(Value::Array(values))
            } else {
                values.pop()
            }
        });
        let words = text.slice(&(first.0.start..last.0.end)).to_owned();
        Some(Given::Plainly {
            quote: Quote {
                message: self.message,
                words,
            },
            value,
        })
    }

    fn is_for_this_field(&self, span: &Span, tie: Tie) -> bool {
        let (field, passage, text) = (self.field, self.passage, &self.passage.text);
        let is_alone = field.is_alone_of_its_kind();
        let is_pointed = tie >= Tie::Asked
            && (is_alone
                || tie == Tie::Own
                || field.subject.asked.iter().any(|asked| {
                    Some(asked.message) == field.conversation.prompt_of(self.message)
                }));
        let is_past = text
            .leading(span.start)
            .any(|word| among!(word, "was were placed ordered bought born since last had"));
        let is_loose = tie == Tie::Loose && is_alone && !is_past;
        match field.property.kind {
            Kind::Email => {
                is_pointed
                    || is_loose
                        && (field.property.has_cue("email")
                            || !text.leading(span.start).any(|word| word == "my"))
            }
            Kind::Url | Kind::Phone => {
                is_pointed || is_loose && field.others().all(|other| other.kind != Kind::Identifier)
            }
            Kind::Identifier => is_pointed && text.compact(span.clone()).len() >= 3,
            Kind::Date => {
                let is_one_day = passage.dates().any(|(said, day)| {
                    said == span
                        && !matches!(
                            day,
                            Day::Within(_)
                                | Day::Written {
                                    swappable: true,
                                    ..
                                }
                        )
                });
                is_one_day
                    && !is_past
                    && (is_pointed
                        || is_loose
                            && text
                                .leading(span.start)
                                .take(2)
                                .any(|word| among!(word, "for to on")))
            }
            Kind::Time => {
                passage
                    .times()
                    .any(|(said, clock)| said == span && !clock.either_half)
                    && (is_pointed || is_loose)
            }
            Kind::TimeZone => {
                is_pointed
                    || is_loose
                        && (among!(text.word(span.end), "time timezone")
                            || zone::name_at(text, span.start).is_some()
                            || text.word(span.start) == "utc")
            }
            Kind::Number => {
                is_pointed
                    && passage.quantities().any(|(said, number)| {
                        said == span
                            && (!number.implied || number.measure() == Some(Measure::Duration))
                    })
            }
            Kind::Choice => (is_pointed || is_loose) && self.value(span).is_some(),
            Kind::Boolean => is_pointed && !text.tokens[span.start].in_question,
            Kind::Place | Kind::Currency | Kind::Language => {
                is_pointed && passage.known().iter().any(|(named, _)| named == span)
            }
            _ => false,
        }
    }

    /// In the schema's type, where that is beyond doubt.
    fn value(&self, span: &Span) -> Option<Value> {
        let (property, passage, text) = (self.field.property, self.passage, &self.passage.text);
        match property.kind {
            Kind::Email => Some(text.slice(span).into()),
            Kind::Identifier => {
                let is_text = !property.schema.to_string().contains("\"integer\"")
                    && !property.schema.to_string().contains("\"pattern\"");
                is_text.then(|| text.slice(span).into())
            }
            Kind::Number => {
                let (_, said) = passage
                    .quantities()
                    .find(|(said, number)| *said == span && number.or.is_none())?;
                let number = said.in_unit(property.unit);
                let is_comparable = said.size().is_none()
                    || property.unit.size.is_some()
                    || said.measure() == Some(Measure::Money);
                let is_number = ["\"integer\"", "\"number\""]
                    .iter()
                    .any(|name| property.schema.to_string().contains(name));
                (is_comparable && is_number).then(|| {
                    if number.fract() == 0.0 && number.abs() < 9e15 {
                        (number as i64).into()
                    } else {
                        number.into()
                    }
                })
            }
            Kind::Date if property.schema.to_string().contains("\"format\":\"date\"") => {
                let (_, day) = passage.dates().find(|(said, _)| *said == span)?;
                match (day.absolute().as_slice(), day) {
                    ([date], _) => Some(date.to_string().into()),
                    // The 30th of February is what the person said, and breaks the constraint.
                    (
                        [],
                        Day::Written {
                            year: Some(year),
                            month,
                            day,
                            ..
                        },
                    ) => Some(format!("{year}-{month:02}-{day:02}").into()),
                    _ => None,
                }
            }
            Kind::Choice => {
                let is_said = |choice: &super::kinds::choice::Choice| {
                    choice
                        .occurrences(text, &[])
                        .contains(&(span.clone(), Fit::Same))
                };
                property
                    .choices
                    .get(self.field.choices().iter().position(is_said)?)
                    .cloned()
            }
            Kind::Boolean => boolean::statements(text, property)
                .into_iter()
                .find(|(said, _)| said == span)
                .map(|(_, flag)| flag.into()),
            _ => None,
        }
    }
}
