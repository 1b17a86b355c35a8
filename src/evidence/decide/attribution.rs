//! Which field some words are for: by their unit, their label, or the question that they answer.

use std::rc::Rc;

use crate::contract::infer::{Content, End, Kind, Naming, Property, cue};
use crate::evidence::Inquiry;
use crate::evidence::compare::{number, words};
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::day::Day;
use crate::evidence::extract::gazetteer::{Entry, Family};
use crate::evidence::extract::{Class, Marks, Mention, Typed};
use crate::text::{Lexicon, Measure, Span, Text, Unit, is_filler, lexicon, split};
use crate::wire::Role;

/// A reply with no more words than this beside a value is just an answer to its question.
const SHORT_ANSWER: usize = 6;
/// How many of a message's last values are weighed as rivals.
const MAX_RIVALS: usize = 32;

/// The field that words are sought for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub field: usize,
    pub property: &'a Property,
    pub kind: Kind,
}

impl<'a> Target<'a> {
    /// The task's other fields that the same words could fill.
    pub fn siblings(self) -> impl Iterator<Item = (usize, &'a Property)> {
        let all = self.inquiry.task.properties.iter().enumerate();
        all.filter(move |(at, other)| {
            let is_named = |kind| matches!(kind, Kind::Name | Kind::Place | Kind::Person);
            let kind = other.leaf().kind;
            *at != self.field
                && other.content == Content::Other
                && (kind.resembles(self.kind) || is_named(kind) && is_named(self.kind))
        })
    }

    /// Whether these words plainly are for something other than this field.
    pub fn is_for_another(self, message: &Indexed, bytes: &Span) -> bool {
        let takes_them = |(at, other): (usize, &Property)| {
            let own = self.pointer(message, bytes, self.property);
            let theirs = self.pointer(message, bytes, other);
            let is_theirs = || self.inquiry.users_of(message, bytes).contains(&at);
            // A bare number that another field takes is no length of time as well.
            let is_bare = own == Naming::No
                && self.property.unit.size().is_some()
                && other.unit.size().is_none()
                && self.measure(message, bytes).is_none();
            let is_other_end =
                self.kind == Kind::Place && self.property.end.is_some() && other.end.is_some();
            (theirs > own || is_bare) && is_theirs()
                || theirs > own
                    && theirs == Naming::Named
                    && (is_other_end
                        || !self.inquiry.has_value(other) && self.property.end == other.end)
        };
        // One day can be both ends of a span of time.
        let may_share = self.kind == Kind::Date && self.property.kind != Kind::Date;
        self.is_another_kind(message, bytes) || !may_share && self.siblings().any(takes_them)
    }

    /// What the number on these bytes measures, by its unit.
    fn measure(self, message: &Indexed, bytes: &Span) -> Option<Measure> {
        message.mention_at(bytes).find_map(|value| match value {
            Typed::Number(number) => number.measure(),
            _ => None,
        })
    }

    /// A date's digits are no identifier, and four stars are not four nights.
    pub fn is_another_kind(self, message: &Indexed, bytes: &Span) -> bool {
        let is_labelled = |reach| {
            message
                .leading(bytes)
                .take(reach)
                .any(|word| self.property.has_cue(cue(word)))
        };
        match self.kind {
            Kind::Identifier => message.mention_at(bytes).any(|value| match value {
                Typed::Date(_) | Typed::Time(_) => {
                    !message.slice(bytes).contains(char::is_alphabetic) && !is_labelled(2)
                }
                Typed::Number(number) => {
                    number.size().is_some()
                        && bytes.len() < 5
                        && message.slice(bytes).parse::<f64>().is_ok()
                }
                _ => false,
            }),
            Kind::Number => {
                // "Order 1182" counts nothing, where the task has an `order_id`.
                let is_an_id = |label: &str| {
                    self.siblings().any(|(_, other)| {
                        other.kind == Kind::Identifier && other.has_cue(cue(label))
                    })
                };
                let is_a_label = |word: &&str| {
                    is_an_id(word)
                        || Unit::named(word).is_some_and(|unit| unit.measure == Measure::Rooms)
                };
                let label = || {
                    message
                        .leading(bytes)
                        .next()
                        .filter(is_a_label)
                        .map(|_| Measure::Label)
                };
                let said = self.measure(message, bytes).or_else(label);
                said.is_some_and(|said| {
                    !number::can_fill(said, self.property.unit.measure) && !is_labelled(1)
                })
            }
            // A folder is nobody.
            Kind::Person => message.slice(&(0..bytes.start)).ends_with(['/', '\\']),
            _ => false,
        }
    }

    /// How plainly these words are marked as the value of a property.
    pub fn pointer(self, message: &Indexed, bytes: &Span, property: &Property) -> Naming {
        let words = message.words_in(bytes);
        let before = message.leading(bytes).take(3);
        let mut near = before
            .clone()
            .chain(message.words(words.clone()))
            .chain(message.trailing(bytes).take(1));
        let is_own_word = |word: &str| {
            let shared = |other: &Property| other.name != property.name && other.has_cue(cue(word));
            property.has_cue(cue(word)) && !self.inquiry.task.properties.iter().any(shared)
        };
        let end = before
            .filter(|word| !matches!(*word, "the" | "on" | "at"))
            .take(1)
            .find_map(|word| End::by(lexicon!("end_markers"), word));
        let is_short_answer =
            message.role == Role::User && message.word_count() <= words.len() + SHORT_ANSWER;
        if end.is_some() && end == property.end
            || self.measure(message, bytes) == Some(property.unit.measure)
        {
            Naming::Named
        } else if near.any(is_own_word) {
            if end.is_some() && property.end.is_some() {
                Naming::Hinted
            } else {
                Naming::Named
            }
        } else if is_short_answer && end.is_none() {
            self.inquiry.asks_for(message.at, property)
        } else {
            Naming::No
        }
    }

    /// Its values can be told from other words, so that `candidates` finds them all.
    pub fn has_form(self) -> bool {
        use Kind::*;
        self.kind.is_exact() || matches!(self.kind, Date | Time | DateTime | Number | TimeZone)
    }

    /// Every value of the field's kind in a message, in the order of the text.
    pub fn candidates(self, message: &Indexed) -> Vec<Span> {
        let spans = |class| message.mentions(class).iter().map(Mention::span);
        let known = |test: fn(&Entry) -> bool| {
            let mentions = message.mentions(Class::Known).iter();
            mentions
                .filter(move |m| matches!(m.value, Typed::Known(entry) if test(entry)))
                .map(Mention::span)
        };
        let codes = |test: fn(&str) -> bool| {
            message
                .codes()
                .filter(move |code| test(message.slice(code)))
        };
        let mut found: Vec<_> = match self.kind {
            Kind::Date => spans(Class::Date).collect(),
            Kind::Time => spans(Class::Time).collect(),
            Kind::DateTime => spans(Class::Date).chain(spans(Class::Time)).collect(),
            Kind::Number => spans(Class::Number).chain(spans(Class::Measured)).collect(),
            Kind::Phone => spans(Class::Phone).collect(),
            Kind::Email | Kind::Person => codes(|code| code.contains('@')).collect(),
            Kind::Url => codes(|code| code.contains('/') && code.contains('.')).collect(),
            Kind::Identifier => codes(|code| !code.contains('@')).collect(),
            Kind::TimeZone => known(|entry| !entry.zones.is_empty())
                .chain(spans(Class::Offset))
                .collect(),
            Kind::Place => known(|entry| entry.family == Family::City).collect(),
            Kind::Currency => known(|entry| entry.family == Family::Currency).collect(),
            Kind::Language => known(|entry| entry.family == Family::Language).collect(),
            Kind::Choice => {
                let listed = self
                    .property
                    .choices
                    .iter()
                    .filter_map(|choice| choice.as_str());
                let listed: Vec<_> = listed.map(|choice| split(choice).concat()).collect();
                let names = listed
                    .iter()
                    .filter(|name| !is_filler(name) && !lexicon!("yes").has(name));
                names
                    .flat_map(|name| words::inflected(message, name))
                    .map(|words| message.bytes_of(&words))
                    .collect()
            }
            Kind::Name | Kind::Category | Kind::Boolean | Kind::List | Kind::Object => Vec::new(),
        };
        if self.kind == Kind::Person && message.role == Role::User {
            found.extend(names(message));
        }
        found.sort_unstable_by_key(|span| (span.start, span.end));
        found.dedup();
        found
    }

    /// The message's other values for this very field, which the call does not use.
    pub fn rivals(self, message: &Indexed) -> Rc<[Span]> {
        let key = (
            message.at,
            message.page,
            self.kind,
            self.property.name.clone(),
        );
        let known = self.inquiry.rivals.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let mut all = self.candidates(message);
            all.drain(..all.len().saturating_sub(MAX_RIVALS));
            let rivals: Rc<[Span]> = all
                .into_iter()
                .filter(|bytes| self.is_rival(message, bytes))
                .collect();
            self.inquiry
                .rivals
                .borrow_mut()
                .insert(key, Rc::clone(&rivals));
            rivals
        })
    }

    pub fn is_rival(self, message: &Indexed, bytes: &Span) -> bool {
        let is_vague = message.mention_at(bytes).any(|value| match value {
            Typed::Date(day) => matches!(day, Day::Within(_)),
            Typed::Number(number) => {
                self.kind == Kind::Number
                    && (number.ordinal || number.implied && number.size().is_none())
            }
            _ => false,
        });
        let is_a_siblings = || {
            let own = self.pointer(message, bytes, self.property);
            self.siblings()
                .any(|(_, other)| self.pointer(message, bytes, other) > own)
        };
        !(is_vague
            || message
                .marks_at(bytes)
                .intersects(Marks::EXAMPLE | Marks::TODAY)
            || !self.inquiry.users_of(message, bytes).is_empty()
            || self.is_another_kind(message, bytes)
            || is_a_siblings()
            || is_left_out(message, bytes))
    }
}

/// It follows "not" or "instead of" at once.
fn is_left_out(message: &Indexed, bytes: &Span) -> bool {
    let before = Text::new(
        message.slice(
            &(message
                .text
                .floor_char_boundary(bytes.start.saturating_sub(16))..bytes.start),
        ),
    );
    let ends_in = |list: &Lexicon| {
        list.scan(&before)
            .last()
            .is_some_and(|(span, _)| span.end == before.len())
    };
    ends_in(lexicon!("exceptions"))
        || ends_in(lexicon!("negations")) && before.back(before.len(), 1) != "no"
}

/// Words with a capital inside a sentence that are nothing else that is known.
fn names(message: &Indexed) -> impl Iterator<Item = Span> {
    let is_name = move |at: &usize| {
        message.marks_of(*at) & (Marks::CAPITAL | Marks::OPENS_SENTENCE) == Marks::CAPITAL
            && !is_filler(message.word(*at))
    };
    let names = (0..message.word_count())
        .filter(is_name)
        .map(move |at| message.bytes_of(&(at..at + 1)));
    names.filter(move |bytes| message.mention_at(bytes).next().is_none())
}
