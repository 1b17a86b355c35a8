//! Dates and times of day.

use jiff::civil::Date;

use super::{Add, Fit};
use crate::evidence::argument::Argument;
use crate::evidence::conversation::Conversation;
use crate::evidence::extract::day::{Day, Period, days_after, days_between, months_after};
use crate::evidence::extract::{Class, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::is_everyday;
use crate::wire::Role;

/// A day without a year that is longer past than this is next year's, for a tool that plans.
const RECENT_DAYS: i32 = 31;

pub fn find_date(
    argument: &Argument,
    days: &[Date],
    message: Indexed,
    conversation: &Conversation,
    add: Add,
) {
    for wanted in days {
        let key = f64::from(i16::from(wanted.month()) * i16::from(wanted.day()));
        let relative = message.mentions_in(Class::Date, 0.0..=0.0);
        for mention in message
            .mentions_in(Class::Date, key..=key)
            .iter()
            .chain(relative)
        {
            let Typed::Date(day) = mention.value else {
                continue;
            };
            let fit = match day {
                Day::Written { year: Some(_), .. } => {
                    day.absolute().contains(wanted).then_some(Fit::Same)
                }
                Day::Written { month, day, .. }
                    if let [which @ ("next" | "last"), "year", ..] =
                        message.trailing(&mention.span()).collect::<Vec<_>>()[..] =>
                {
                    let year = wanted.year() + if which == "next" { -1 } else { 1 };
                    let is_that_day = (month, day) == (wanted.month().into(), wanted.day().into());
                    (is_that_day
                        && conversation
                            .today()
                            .iter()
                            .any(|today| today.year() == year))
                    .then_some(Fit::Same)
                }
                // "The end of the quarter", and of a week, which may be its Friday.
                Day::Within(period)
                    if message
                        .leading(&mention.span())
                        .take(3)
                        .any(|word| word == "end") =>
                {
                    let mut periods = conversation
                        .today()
                        .iter()
                        .filter_map(|today| bounds(period, *today, *wanted));
                    let is_end =
                        periods.any(|(_, last)| (0..=2).contains(&days_between(*wanted, last)));
                    let by_range = || {
                        conversation
                            .today()
                            .iter()
                            .find_map(|today| fit(argument, day, *wanted, *today))
                    };
                    is_end.then_some(Fit::Likely).or_else(by_range)
                }
                _ => conversation
                    .today()
                    .iter()
                    .filter_map(|today| fit(argument, day, *wanted, *today))
                    .max(),
            };
            fit.into_iter().for_each(|fit| add(mention.span(), fit));
        }
        // A reply that is one number can be a day of the month.
        let day = Day::OfMonth {
            day: wanted.day().into(),
            months_ahead: None,
        };
        if is_just(message, wanted.day().into())
            && conversation
                .today()
                .iter()
                .any(|today| day.readings(*today).contains(wanted))
        {
            add(message.bytes_of(&(0..1)), Fit::Same);
        }
    }
}

fn fit(argument: &Argument, day: Day, wanted: Date, today: Date) -> Option<Fit> {
    let (purpose, ahead) = (argument.property.purpose, days_between(today, wanted));
    // One end of a range, or a day to look at: neither commits anybody to that day.
    let is_loose = argument.property.end.is_some() && !purpose.plans || purpose.reads;
    match day {
        Day::Within(period) => {
            let (first, last) = bounds(period, today, wanted)?;
            let is_bound = argument.property.end.is_some() && !argument.property.has_cue("new");
            let is_edge = [first, last]
                .iter()
                .any(|edge| days_between(*edge, wanted).abs() <= 1);
            let is_inside = (first..=last).contains(&wanted);
            let is_likely = is_bound && (is_edge || ahead == 0)
                || is_inside && (is_loose || period == Period::Weekend);
            is_likely.then_some(Fit::Likely)
        }
        _ if purpose.plans && ahead < -RECENT_DAYS => None,
        Day::Weekday { from_monday, .. }
            if from_monday != i16::from(wanted.weekday().to_monday_zero_offset()) =>
        {
            None
        }
        _ if day.readings(today).contains(&wanted) => Some(Fit::Same),
        Day::Weekday { .. } => (is_loose && (-6..0).contains(&ahead)).then_some(Fit::Likely),
        _ => None,
    }
}

/// The first and the last day of a period. Of those that recur, it is the one around `near`.
pub fn bounds(period: Period, today: Date, near: Date) -> Option<(Date, Date)> {
    let monday = |day: Date| days_after(day, -i32::from(day.weekday().to_monday_zero_offset()));
    let whole_month = |day: Date| Some((day.first_of_month(), day.last_of_month()));
    match period {
        Period::Weekend if (-7..=14).contains(&days_between(today, near)) => {
            Some((days_after(monday(near)?, 5)?, days_after(monday(near)?, 6)?))
        }
        Period::Weekend => None,
        Period::Week(weeks) => {
            let first = days_after(monday(today)?, 7 * weeks)?;
            Some((first, days_after(first, 6)?))
        }
        Period::MonthsAhead(months) => whole_month(months_after(today, months)?),
        Period::Month(month) => {
            whole_month(Date::new(near.year(), month.try_into().ok()?, 1).ok()?)
        }
        Period::Quarters => {
            whole_month(near).filter(|(first, last)| near == *first || near == *last)
        }
    }
}

fn is_just(message: Indexed, number: f64) -> bool {
    message.role == Role::User && message.word_count() == 1 && message.word(0).parse() == Ok(number)
}

pub fn find_time(minutes: i16, message: Indexed, add: Add) {
    let key = f64::from(minutes % (12 * 60));
    for mention in message.mentions_in(Class::Time, key..=key) {
        if matches!(mention.value, Typed::Time(clock) if clock.can_be(minutes)) {
            add(mention.span(), Fit::Same);
        }
    }
    // People type 6 for 6:00, and 645 or 6.45 for 6:45.
    let (hour, minute) = (
        f64::from((minutes / 60 + 11) % 12 + 1),
        f64::from(minutes % 60),
    );
    for short in [hour + minute / 100.0, hour * 100.0 + minute] {
        for mention in message.mentions_in(Class::Number, short - 1e-9..=short + 1e-9) {
            let mut after = message.trailing(&mention.span());
            let counts_nothing = after.next().is_none_or(is_everyday);
            if counts_nothing
                && message.leaves_in(&mention.span()).is_empty()
                && matches!(mention.value, Typed::Number(number) if number.unit.is_none())
            {
                add(
                    mention.span(),
                    if is_just(message, short) {
                        Fit::Same
                    } else {
                        Fit::Likely
                    },
                );
            }
        }
    }
}
