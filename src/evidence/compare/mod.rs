//! The second stage: where a value stands in one message, in any of its spellings.
//!
//! Each file compares one kind of value. None asks who spoke, or whether the words still hold.

pub mod argument;
pub mod calendar;
pub mod code;
mod flag;
pub mod number;
mod prefilter;
pub mod spoken;
pub mod words;
pub mod zone;

use crate::evidence::conversation::Conversation;
use crate::evidence::conversation::indexed::Indexed;
use crate::text::{Measure, Span};
use crate::wire::Role;
use argument::{Argument, Shape};

/// A long table repeats a value on every row, and each place costs work.
const MAX_MATCHES: usize = 64;

/// How well some words fit a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The same digits, in a unit that makes it another amount.
    WrongUnit,
    /// It stands there in part, or may mean something else. Only a reader can tell.
    Loose,
    /// The same value, or an equivalent one: another spelling, unit or code.
    Same,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub bytes: Span,
    pub fit: Fit,
}

/// The last places where a value stands on a page, in the order of the text.
pub fn find(argument: &Argument, message: &Indexed, conversation: &Conversation) -> Vec<Match> {
    let mut found = Vec::new();
    let add = &mut |bytes, fit| found.push(Match { bytes, fit });
    // People speak of their own clock, and a result may keep either.
    let written =
        (argument.local.is_none() || message.role == Role::Tool).then_some(&argument.shape);
    for shape in written.into_iter().chain(&argument.local) {
        match shape {
            Shape::Code => code::find(argument, message, add),
            Shape::Phone(phone) => code::find_phone(*phone, message, add),
            Shape::Number(number, unit) => {
                number::find(argument, *number, *unit, message, add);
                if unit.measure == Measure::Calendar {
                    calendar::find_part(argument, *number, message, conversation, add);
                }
            }
            Shape::Date(days) => calendar::find_date(argument, days, message, conversation, add),
            Shape::Time(minutes) => calendar::find_time(*minutes, message, add),
            Shape::Zone(zone) => {
                zone::find(&argument.spelling, zone, message, conversation.now, add)
            }
            Shape::Flag(flag) => flag::find(argument, *flag, message, add),
            Shape::Words(known) => words::find(argument, known, message, add),
        }
    }
    found.sort_unstable_by_key(|found| (found.bytes.start, found.fit));
    found.drain(..found.len().saturating_sub(MAX_MATCHES));
    found
}

/// The last places where a value stands in one message, from the last to the first.
pub fn search<'c>(
    argument: &'c Argument,
    at: usize,
    conversation: &'c Conversation,
) -> impl Iterator<Item = (Indexed<'c>, Match)> {
    let pages = conversation.search(at, |glance| prefilter::may_hold(argument, glance));
    let found = pages.flat_map(move |page| {
        let found = find(argument, &page, conversation).into_iter().rev();
        found.map(move |found| (page.clone(), found))
    });
    found.take(MAX_MATCHES)
}

/// Takes each match as it is found.
type Add<'a> = &'a mut dyn FnMut(Span, Fit);
