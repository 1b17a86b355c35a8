//! Dates and times of day.

use jiff::civil::Date;

use super::argument::Argument;
use super::{Add, Fit};
use crate::contract::infer::{Effect, End};
use crate::evidence::conversation::Conversation;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::day::{Day, Period, Week, days_after, days_between, months_after};
use crate::evidence::extract::{Class, Mention, Typed};
use crate::text::is_filler;
use crate::wire::Role;

/// A day without a year that is longer past than this may well be next year's.
const RECENT_DAYS: i32 = 31;

pub fn find_date(
    argument: &Argument,
    days: &[Date],
    message: &Indexed,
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
                _ => {
                    let today = conversation.today().iter();
                    // "3 April to 5 April 2023" names its year once, and "3 March to the 7th" its month.
                    let borrows = || match day {
                        Day::Written { .. } => {
                            day.readings(wanted.first_of_year()).contains(wanted)
                                && message.find(&wanted.year().to_string()).next().is_some()
                        }
                        Day::OfMonth { day, .. } => {
                            let is_its_month = |other: &Mention| matches!(other.value, Typed::Date(Day::Written { month, .. }) if month == i16::from(wanted.month()));
                            day == i16::from(wanted.day())
                                && message
                                    .mentions(Class::Date)
                                    .iter()
                                    .take(32)
                                    .any(is_its_month)
                        }
                        _ => false,
                    };
                    let fits = today.filter_map(|today| fit(argument, day, *wanted, *today));
                    fits.max().or_else(|| borrows().then_some(Fit::Loose))
                }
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
    let ahead = days_between(today, wanted);
    match day {
        // A period gives the ends of a range, and none of the days between them.
        Day::Within(period) => {
            let (first, last) = bounds(period, today, wanted)?;
            let edge = match end_of_range(argument)? {
                End::From => first,
                End::To => last,
            };
            (edge == wanted).then_some(Fit::Same)
        }
        Day::Weekday { from_monday, .. }
            if from_monday != i16::from(wanted.weekday().to_monday_zero_offset()) =>
        {
            None
        }
        _ if !day.readings(today).contains(&wanted) => (matches!(
            day,
            Day::Weekday {
                week: Week::This,
                ..
            }
        ) && (-6..0).contains(&ahead))
        .then_some(Fit::Loose),
        Day::Written { .. } if argument.effect == Effect::Action && ahead < -RECENT_DAYS => {
            Some(Fit::Loose)
        }
        _ => Some(Fit::Same),
    }
}

/// Which end of a range the value is, if any. A new date is none, though it is where something moves to.
pub fn end_of_range(argument: &Argument) -> Option<End> {
    (argument.property.end).filter(|_| !argument.property.has_cue("new"))
}

/// The first and the last day of a period. Of those that recur, it is the one around `near`.
fn bounds(period: Period, today: Date, near: Date) -> Option<(Date, Date)> {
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
    }
}

/// A year, a month or a day of the month as a number, or a Unix time.
pub fn find_part(
    argument: &Argument,
    wanted: f64,
    message: &Indexed,
    conversation: &Conversation,
    add: Add,
) {
    let seconds = if wanted > 1e12 {
        wanted / 1000.0
    } else {
        wanted
    };
    let moment = jiff::Timestamp::from_second(seconds as i64)
        .ok()
        .filter(|_| wanted > 1e8);
    let moment = moment.map(|at| {
        at.to_zoned_datetime(
            conversation
                .stated_zone()
                .unwrap_or(jiff::tz::TimeZone::UTC),
        )
        .date()
    });
    let has = |name, part: i16| argument.property.has_cue(name) && f64::from(part) == wanted;
    for mention in message.mentions(Class::Date) {
        let Typed::Date(day) = mention.value else {
            continue;
        };
        let days = conversation.readings(day);
        let is_part = |day: &Date| {
            has("year", day.year())
                || has("month", day.month().into())
                || has("day", day.day().into())
        };
        if days.first().is_some_and(is_part)
            || matches!(day, Day::Within(Period::Month(month)) if has("month", month))
        {
            add(mention.span(), Fit::Same);
        } else if moment.is_some_and(|day| days.contains(&day))
            || message.slice(&mention.span()).contains(&*argument.written) && wanted > 1000.0
        {
            add(mention.span(), Fit::Loose);
        }
    }
}

fn is_just(message: &Indexed, number: f64) -> bool {
    message.role == Role::User && message.word_count() == 1 && message.word(0).parse() == Ok(number)
}

pub fn find_time(minutes: i16, message: &Indexed, add: Add) {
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
            let counts_nothing = after.next().is_none_or(is_filler);
            if counts_nothing
                && message.leaves_in(&mention.span()).is_empty()
                && matches!(mention.value, Typed::Number(number) if number.unit.is_none())
            {
                add(
                    mention.span(),
                    if is_just(message, short) {
                        Fit::Same
                    } else {
                        Fit::Loose
                    },
                );
            }
        }
    }
}
