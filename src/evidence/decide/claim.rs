//! Checks what a model claims about the source of a value. The model may be lying.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::case::{Case, Defect};
use super::sum::Quote;
use super::table::{CITED, CITED_MEANING, CITED_SUM, COMPOSED};
use super::{Finding, Ruling, sum, table};
use crate::contract::infer::Kind;
use crate::evidence::argument::{Argument, Shape};
use crate::evidence::compare::{Fit, calendar};
use crate::evidence::extract::day::{Day, days_between};
use crate::evidence::extract::{Class, Marks, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::evidence::{Inquiry, Location};
use crate::text::{
    Language, Measure, Span, Unit, in_words, is_function_word, lexicon, overlap, split,
};
use crate::wire::Role;

const MAX_QUOTES: usize = 8;
const LONGEST_QUOTE: usize = 2000;
/// How many places of one quote are tried.
const MAX_PLACES: usize = 16;
/// How far words such as "the Monday after" are taken to move a date, and how far weeks or months.
const MAX_SHIFT_DAYS: [i32; 2] = [7, 45];
/// "A couple" and "a dozen" mean numbers. With no unit, a larger one could be an amount or a code.
const LARGEST_WORDED_NUMBER: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Same,
    Meaning,
    Computed,
    Composed,
    Lookup,
    Guessed,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub how: How,
    pub quotes: Vec<String>,
    pub sum: String,
}

/// What a claim that passed its check makes of a finding.
#[derive(Clone)]
pub enum Review {
    Replaces(Finding),
    /// The finding stands, and the model should use a tool.
    LookUp,
}

impl Inquiry<'_> {
    /// None where the claim fails its check, and the rules' finding stands.
    pub fn review(
        &self,
        field: usize,
        value: &Value,
        finding: &Finding,
        claim: &Claim,
    ) -> Option<Review> {
        let leaves = self.leaves_of(field, value);
        let case = &Case::new(self, leaves.get(finding.leaf)?);
        let (rule, location) = match (claim.how, finding.rule.ruling) {
            (How::Lookup, Ruling::Open | Ruling::Final) => {
                return case.allows(Role::Tool).then_some(Review::LookUp);
            }
            (How::Guessed, Ruling::Given | Ruling::Assumed) => (&table::GUESSED, None),
            (How::Lookup | How::Guessed, _)
            | (_, Ruling::Final | Ruling::Miscopied | Ruling::Given) => return None,
            (How::Same, _) => (&CITED, Some(same(case, &quotes(case, claim))?)),
            (How::Meaning, _) => (&CITED_MEANING, Some(meaning(case, &quotes(case, claim))?)),
            (How::Computed, _) if finding.rule.name == "wrong_unit" => return None,
            (How::Computed, _) => (
                &CITED_SUM,
                Some(sum::check(case, &claim.sum, &quotes(case, claim))?),
            ),
            (How::Composed, _) => (may_be_composed(case, finding).then_some(&COMPOSED)?, None),
        };
        Some(Review::Replaces(Finding {
            rule,
            location,
            ..finding.clone()
        }))
    }
}

/// Where the quotes stand in allowed sources. Case, spaces and signs do not matter.
fn quotes<'a>(case: &Case<'a>, claim: &Claim) -> Vec<Quote<'a>> {
    let mut places = Vec::new();
    for quote in claim
        .quotes
        .iter()
        .take(MAX_QUOTES)
        .filter(|quote| quote.len() <= LONGEST_QUOTE)
    {
        let spelling = split(quote).concat();
        let messages = [Role::User, Role::Tool, Role::System, Role::Assistant]
            .into_iter()
            .flat_map(|role| case.messages(role));
        let answered = messages.filter(|m| {
            !spelling.is_empty()
                && (m.role != Role::Assistant || case.conversation.reply_to(m.at).is_some())
        });
        let found = answered.flat_map(|message| {
            message
                .index
                .find(&spelling)
                .map(move |words| (message, message.bytes_of(&words)))
        });
        places.extend(found.take(MAX_PLACES));
    }
    places
}

/// An identifier, address, link, amount or date, where a model's word alone must never do.
fn is_guarded(case: &Case) -> bool {
    is_code_or_amount(case) || case.argument.kind == Kind::Date
}

/// A field's name may hide what it holds, so a value that could be one of these counts as one.
fn is_code_or_amount(case: &Case) -> bool {
    let Argument {
        kind,
        written,
        property,
        shape,
        ..
    } = case.argument;
    let name = in_words(&property.name);
    let is_one_word = !written.contains(' ');
    let has_the_form = match shape {
        Shape::Number(number, unit) => match unit.measure {
            Measure::Unknown | Measure::Calendar | Measure::Label => {
                number.abs() > LARGEST_WORDED_NUMBER
            }
            measure => measure == Measure::Money,
        },
        Shape::Words(known) if known.is_empty() => {
            written.matches(char::is_numeric).count() >= 3
                || written.contains(['$', '€', '£', '@'])
                || is_one_word && written.trim_end_matches('.').contains('.')
                || is_one_word
                    && written.len() >= 6
                    && property.choices.is_empty()
                    && written
                        .chars()
                        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
        }
        _ => false,
    };
    kind.is_exact()
        || has_the_form
        || name.ends_with(" id")
        || name.split(' ').any(|word| word == "amount")
}

fn same(case: &Case, quotes: &[Quote]) -> Option<Location> {
    quotes.iter().find_map(|(message, quoted)| {
        let mut found = case
            .find_in(*message)
            .into_iter()
            .filter(|found| found.fit == Fit::Same && overlap(&found.bytes, quoted));
        found.find_map(|found| {
            let is_of_its_kind = !case.target().is_another_kind(*message, &found.bytes);
            let occurrence = case.examine(*message, found);
            let is_source = match occurrence.defect {
                None => {
                    message.role != Role::Assistant
                        || occurrence.fit == Fit::Same
                        || !is_guarded(case)
                }
                // Which field or record some words are for is a matter of meaning.
                Some(Defect::OtherRecord) => true,
                Some(Defect::OtherField) => {
                    is_of_its_kind && (message.role == Role::User || !is_guarded(case))
                }
                Some(Defect::OtherKey | Defect::NotTakenUp) => !is_guarded(case),
                Some(
                    Defect::WrongUnit
                    | Defect::OtherTool
                    | Defect::Echo
                    | Defect::Example
                    | Defect::Today,
                ) => false,
            };
            is_source.then_some(occurrence.location)
        })
    })
}

fn meaning(case: &Case, quotes: &[Quote]) -> Option<Location> {
    let means = |(message, bytes): &&Quote| {
        let words = message.words_in(bytes);
        let is_unread = message.role == Role::User && message.language == Language::Unread;
        let mut mentions = message.mentions_within(bytes.clone());
        match &case.argument.shape {
            _ if is_code_or_amount(case) => false,
            _ if message.role != Role::User
                && message.marks_of(words.start).contains(Marks::EXAMPLE) =>
            {
                false
            }
            Shape::Date(days) => {
                is_unread && message.mentions(Class::Date).is_empty()
                    || message.role == Role::User
                        && days
                            .iter()
                            .any(|day| may_mean_day(case, *message, bytes, *day))
            }
            Shape::Time(_) => {
                is_unread
                    || mentions.any(|m| {
                        matches!(
                            m.value.order().0,
                            Class::Time | Class::Number | Class::Measured
                        )
                    })
            }
            // Words that spell the value are no other words for it: that claim is `same`.
            _ if case
                .find_in(*message)
                .iter()
                .any(|found| found.fit != Fit::Likely && overlap(&found.bytes, bytes)) =>
            {
                false
            }
            _ => message.words(words).any(|word| !is_function_word(word)),
        }
    };
    quotes
        .iter()
        .find(means)
        .map(|(message, bytes)| message.locate(bytes.clone()))
}

/// Whether these words name a day in a way that the rules do not read, near enough to this one.
/// A date that they do read, with nothing to move it, means that date and no other.
fn may_mean_day(case: &Case, message: Indexed, bytes: &Span, wanted: jiff::civil::Date) -> bool {
    let today = case.conversation.date();
    let is_free = |at: &usize| {
        message
            .mention_at(&message.bytes_of(&(*at..at + 1)))
            .all(|value| matches!(value, Typed::Number(n) if n.ordinal))
    };
    let free_words = || message.words_in(bytes).filter(is_free);
    let is_moved = |mention: &Mention| {
        let words = message.words_in(&mention.span());
        let mut near =
            free_words().filter(|at| words.start.saturating_sub(4) <= *at && *at <= words.end + 1);
        near.any(|at| lexicon!("date_modifiers").has(message.word(at)))
    };
    let is_long = |word| {
        Unit::named(word)
            .is_some_and(|unit| unit.measure == Measure::Duration && unit.size() > Some(Unit::DAY))
    };
    let moves_far = message.words(message.words_in(bytes)).any(is_long)
        || !message.mentions(Class::Measured).is_empty();
    let is_near = |day: Day| match day {
        Day::Within(period) => {
            calendar::bounds(period, today, wanted).is_some_and(|(first, last)| {
                days_between(first, wanted) >= -7 && days_between(wanted, last) >= -7
            })
        }
        day => day
            .readings(today)
            .iter()
            .any(|day| days_between(*day, wanted).abs() <= MAX_SHIFT_DAYS[usize::from(moves_far)]),
    };
    let dates = message
        .mentions_within(bytes.clone())
        .filter_map(|mention| match mention.value {
            Typed::Date(day) => Some(is_moved(mention) && is_near(day)),
            _ => None,
        });
    // "Boxing Day", "the Easter week".
    let is_holiday = |at: usize| {
        let is_period = Unit::named(message.word(at)).is_some_and(|unit| {
            unit.measure == Measure::Duration && unit.size() >= Some(Unit::DAY)
        });
        let beside = [at.wrapping_sub(1), at + 2]
            .map(|near| message.marks_of(near) & (Marks::CAPITAL | Marks::OPENS_SENTENCE));
        is_period && beside.contains(&Marks::CAPITAL)
    };
    dates
        .max()
        .unwrap_or_else(|| free_words().any(is_holiday) && days_between(today, wanted).abs() <= 366)
}

fn may_be_composed(case: &Case, finding: &Finding) -> bool {
    let is_against_the_person = [
        "ruled_out",
        "replaced",
        "declined",
        "opposite",
        "wrong_unit",
    ]
    .contains(&finding.rule.name);
    let is_open = match case.argument.kind {
        Kind::Person => false,
        // An agent that has read a calendar may pick a free hour, or a room.
        Kind::Time | Kind::Place => case.is_at_work() && !is_guarded(case),
        _ => !is_guarded(case),
    };
    !case.strict && is_open && !is_against_the_person
}
