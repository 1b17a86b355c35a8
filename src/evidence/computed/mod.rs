//! Values that follow from what was said by a small calculation.

mod calendar;
mod number;

use jiff::civil::Date;

use super::field::Field;
use super::kinds::day::{Day, Period, Week, days_between};
use super::kinds::known::Family;
use super::kinds::quantity::{Quantity, close};
use super::kinds::zone;
use super::passage::Passage;
use super::sought::{Shape, Sought};
use super::text::{Span, Text, Tongue, is_everyday, overlap, phrases};
use crate::contract::infer::{End, Kind, Measure, Unit, among, split};
use crate::wire::Role;

/// Only so many of the newest numbers, dates and times are combined.
const MAX_OPERANDS: usize = 12;

pub fn why(field: &Field, sought: &Sought) -> Option<&'static str> {
    let recent = |wanted: fn(Role) -> bool| {
        field
            .conversation
            .recent(move |role| wanted(role) && field.may_come_from(role))
            .map(|(_, passage)| passage)
    };
    if !matches!(
        sought.kind,
        Kind::Number | Kind::Date | Kind::Time | Kind::Identifier
    ) {
        return None;
    }
    let sums = Sums {
        field,
        spoken: recent(|role| role == Role::User).collect(),
        reported: recent(|role| role == Role::Tool).take(4).collect(),
        told: recent(|role| role == Role::Assistant).next(),
    };
    let follows = match &sought.shape {
        Shape::Number(number, unit) => sums.number(*number, *unit) || sums.is_described(sought),
        Shape::Date { dates, .. } => dates.iter().any(|date| sums.date(*date)),
        Shape::Time(minutes) => sums.time(*minutes, &sought.written),
        _ => sums.is_described(sought),
    };
    follows.then_some("it seems to be worked out from what was said")
}

struct Sums<'s> {
    field: &'s Field<'s>,
    spoken: Vec<&'s Passage>,
    reported: Vec<&'s Passage>,
    /// The assistant's latest words.
    told: Option<&'s Passage>,
}

impl Sums<'_> {
    fn says(&self, phrases: &super::text::Phrases) -> bool {
        // The "after" of "the day after tomorrow" is spent.
        let outside_dates =
            |passage: &Passage, at: usize| !passage.dates().any(|(span, _)| span.contains(&at));
        self.spoken.iter().any(|passage| {
            (0..passage.text.len())
                .any(|at| phrases.at(&passage.text, at).is_some() && outside_dates(passage, at))
        })
    }

    fn quantities(&self) -> impl Iterator<Item = Quantity> {
        self.spoken
            .iter()
            .flat_map(|passage| passage.quantities())
            .map(|(_, quantity)| quantity)
            .take(MAX_OPERANDS)
    }

    /// In seconds.
    fn durations(&self) -> impl Iterator<Item = f64> {
        self.quantities()
            .filter(|said| said.measure() == Some(Measure::Duration))
            .filter_map(|said| said.size())
    }

    fn dates(&self, passages: &[&Passage]) -> Vec<Date> {
        let days = passages
            .iter()
            .flat_map(|passage| passage.dates())
            .take(4 * MAX_OPERANDS);
        days.flat_map(|(_, day)| {
            self.field
                .conversation
                .today()
                .dates
                .iter()
                .flat_map(move |today| day.readings(*today))
        })
        .collect()
    }

    fn minutes(&self) -> Vec<i16> {
        let clocks = self
            .spoken
            .iter()
            .flat_map(|passage| passage.times())
            .take(MAX_OPERANDS);
        clocks
            .flat_map(|(_, clock)| {
                [
                    clock.minutes,
                    (clock.minutes + if clock.either_half { 720 } else { 0 }) % 1440,
                ]
            })
            .collect()
    }
}
