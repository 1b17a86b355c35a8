//! Rules out a page before it is read closely. Each arm mirrors what its kind's `find` looks for.

use super::argument::{Argument, Shape};
use super::{calendar, code, number};
use crate::evidence::extract::{Class, Glance, Hints};
use crate::text::Measure;
use crate::wire::Role;

/// The longest ending that `stem` cuts.
const ENDING: usize = 3;

/// False only where [`find`](super::find) would find nothing.
pub fn may_hold(argument: &Argument, page: &Glance) -> bool {
    let mut shapes = [&argument.shape].into_iter().chain(&argument.local);
    let at = |class, key: f64| page.may_mention(class, key..=key);
    let any = |class| page.may_mention(class, 0.0..=f64::INFINITY);
    shapes.any(|shape| match shape {
        Shape::Code => page.may_spell(code::shortest_spelling(argument)),
        Shape::Phone(phone) => at(Class::Phone, phone.ending() as f64),
        Shape::Number(wanted, unit) => {
            *wanted == 0.0
                || unit.measure == Measure::Calendar
                || any(Class::Measured)
                || number::sizes(*wanted).any(|range| page.may_mention(Class::Number, range))
        }
        Shape::Date(days) => {
            let key = |day: &jiff::civil::Date| f64::from(day.month()) * f64::from(day.day());
            let mut hints: Hints = days.iter().copied().map(Hints::of_day).collect();
            hints.set(Hints::PERIOD, calendar::end_of_range(argument).is_some());
            (at(Class::Date, 0.0) || days.iter().any(|day| at(Class::Date, key(day))))
                && page.hints_at(hints)
        }
        Shape::Time(minutes) => {
            at(Class::Time, f64::from(minutes % (12 * 60)))
                || page.role != Role::Tool && any(Class::Number)
        }
        Shape::Flag(_) => page.role == Role::User,
        Shape::Zone(_) => true,
        Shape::Words(known) => {
            // A person may misspell a name, and a place or a version has other spellings.
            let is_plain = |sign: char| sign.is_ascii_alphanumeric() || " -_".contains(sign);
            let has_one_spelling = page.role != Role::User
                && known.is_empty()
                && argument.written.chars().all(is_plain);
            let first = argument.written.split([' ', '-', '_']).next();
            let length = first.map_or(0, str::len);
            let root = length.saturating_sub(ENDING).max(3).min(length);
            !has_one_spelling || page.may_spell(argument.spelling.get(..root).unwrap_or(""))
        }
    })
}
