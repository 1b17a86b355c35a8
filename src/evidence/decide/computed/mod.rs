//! Values that stand nowhere, but follow from ones that do. This file gathers the operands.

mod calendar;
mod number;

use jiff::civil::Date;

use super::case::Case;
use super::correction::is_shift;

use crate::evidence::argument::{Argument, Shape};
use crate::evidence::extract::{Class, Typed};
use crate::text::{Measure, Unit};
use crate::wire::Role;

/// With more operands than this, nearly every number would be some sum of them.
const MAX_OPERANDS: usize = 24;

pub fn is_computed(case: &Case) -> bool {
    match &case.argument.shape {
        Shape::Number(wanted, unit) => number::follows(case, *wanted, *unit),
        Shape::Date(days) => days.iter().any(|day| calendar::date(case, *day)),
        Shape::Time(minutes) => calendar::time(case, *minutes),
        Shape::Code => case
            .argument
            .written
            .parse()
            .is_ok_and(|number| is_in_range(case, number)),
        _ => false,
    }
}

/// "Issues 301 through 305" names 302 as well.
fn is_in_range(case: &Case, wanted: u32) -> bool {
    case.messages(Role::User).take(1).any(|message| {
        let number = |at: usize| message.word(at).parse::<u32>().ok();
        (0..message.word_count()).any(|at| {
            let is_range = matches!(message.word(at + 1), "through" | "thru")
                || message.word(at + 1) == "to" && message.word(at.wrapping_sub(1)).ends_with('s');
            let ends = number(at).zip(number(at + 2)).filter(|_| is_range);
            ends.is_some_and(|(first, last)| (first..last).contains(&wanted) && last - first <= 100)
        })
    })
}

/// The person's mentions of a class, newest first.
fn said<'a>(case: &Case<'a>, class: Class) -> impl Iterator<Item = Typed> + use<'a> {
    let messages = case.messages(Role::User);
    messages.flat_map(move |message| {
        message
            .index
            .mentions(class)
            .iter()
            .map(|mention| mention.value)
    })
}

/// The lengths of time that the person named, in seconds. The flag says that words such as "later"
/// stand beside it, so that it moves a date or a time either way.
fn lengths(case: &Case) -> Vec<(f64, bool)> {
    distinct(case.messages(Role::User).flat_map(|message| {
        let counted = message
            .index
            .mentions(Class::Measured)
            .iter()
            .filter_map(move |mention| match mention.value {
                Typed::Number(n) if n.measure() == Some(Measure::Duration) => {
                    Some((n.size()?, is_shift(message, &mention.span())))
                }
                _ => None,
            });
        let days = ["day", "night", "morning", "evening"]
            .into_iter()
            .flat_map(|word| message.index.find(word));
        let next_day = days.filter(move |words| {
            let bytes = message.bytes_of(words);
            is_shift(message, &bytes) && message.mention_at(&bytes).next().is_none()
        });
        counted.chain(next_day.map(|_| (Unit::DAY, true)))
    }))
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) && seen.len() < MAX_OPERANDS {
            seen.push(value);
        }
    }
    seen
}

/// The other values of the call.
fn siblings<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Shape> + use<'a> {
    let own = case.argument;
    neighbours(case)
        .filter(move |leaf| leaf.path != own.path)
        .map(|leaf| &leaf.shape)
}

/// The values that stand nearest to this one in the call, so that a long list changes nothing.
fn neighbours<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Argument<'a>> + use<'a> {
    let leaves = case.inquiry.leaves();
    let first = leaves
        .element_offset(case.argument)
        .unwrap_or(0)
        .saturating_sub(MAX_OPERANDS / 2);
    leaves[first..].iter().take(MAX_OPERANDS)
}

fn days_said(case: &Case) -> Vec<Date> {
    let today = case.conversation.today();
    distinct(said(case, Class::Date).flat_map(|value| {
        match value {
            Typed::Date(day) => today
                .iter()
                .flat_map(|today| day.readings(*today))
                .collect(),
            _ => Vec::new(),
        }
    }))
}
