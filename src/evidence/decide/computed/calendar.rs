//! Dates and times that are counted from others, or completed by them.

use jiff::civil::Date;

use super::{Case, days_said, lengths, said, siblings};
use crate::contract::infer::End;
use crate::evidence::argument::Shape;
use crate::evidence::compare::{self, Fit};
use crate::evidence::extract::day::{Day, Period, days_after, days_between};
use crate::evidence::extract::{Class, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::Unit;
use crate::wire::Role;

fn latest_has(case: &Case, test: impl Fn(&str) -> bool) -> bool {
    case.messages(Role::User)
        .take(2)
        .flat_map(Indexed::all_words)
        .any(test)
}

/// Whether any source has another date or time, to count from.
fn is_known(case: &Case, shape: Shape) -> bool {
    let base = case.argument.with_shape(shape);
    let mut messages = [Role::User, Role::Tool, Role::System, Role::Assistant]
        .into_iter()
        .flat_map(|role| case.messages(role));
    messages.any(|message| {
        compare::find(&base, message, case.conversation)
            .iter()
            .any(|m| m.fit == Fit::Same)
    })
}

pub fn date(case: &Case, wanted: Date) -> bool {
    let today = case.conversation.today();
    let is_end = case.argument.property.end.is_some();
    let counts_from = |(seconds, is_shift): (f64, bool)| {
        let days = (seconds / Unit::DAY).clamp(-36_500.0, 36_500.0) as i32;
        // A stay of three days may end on the third day, and a month is as long as the calendar says.
        let slack = if days >= 28 {
            -2..=days / 60 + 1
        } else {
            -i32::from(is_end && days > 1)..=0
        };
        let ahead = slack.map(|slack| days + slack).filter(|days| *days > 0);
        let back = ahead.clone().filter(|_| is_shift);
        // The second leg of a stay starts so many nights after the first.
        let is_inside = is_end && days_said(case).iter().any(|day| *day > wanted);
        let ahead =
            ahead.filter(|_| is_shift || is_inside || case.argument.property.end == Some(End::To));
        let mut bases = ahead
            .map(|days| -days)
            .chain(back)
            .filter_map(|days| days_after(wanted, days));
        bases.any(|base| {
            is_shift && today.contains(&base) || is_known(case, Shape::Date(vec![base]))
        })
    };
    // A part of a date, completed by another: "until the 7th", "the first Monday of February".
    let is_near = |days: i32| {
        let others = siblings(case).filter_map(|shape| {
            if let Shape::Date(days) = shape {
                days.first().copied()
            } else {
                None
            }
        });
        others
            .chain(days_said(case))
            .any(|other| (1..=days).contains(&days_between(other, wanted).abs()))
    };
    let month = i16::from(wanted.month());
    let names_month = || {
        said(case, Class::Date).any(|value| value == Typed::Date(Day::Within(Period::Month(month))))
    };
    let names_year = || {
        let year = wanted.year().to_string();
        let mut messages = [Role::User, Role::System, Role::Tool]
            .into_iter()
            .flat_map(|role| case.messages(role));
        messages.any(|message| message.find(&year).next().is_some())
            && wanted.year() != today[0].year()
    };
    // An entry for "Monday" is of the Monday that has been.
    let purpose = case.argument.property.purpose;
    let is_recorded =
        purpose.creates && !purpose.plans && (1..=6).contains(&days_between(wanted, today[0]));
    let completes = |value: Typed| match value {
        Typed::Date(Day::Written {
            year: None,
            month: m,
            day,
            ..
        }) => (m, day) == (month, wanted.day().into()) && names_year(),
        Typed::Date(Day::OfMonth { day, .. }) => {
            day == i16::from(wanted.day()) && (is_near(31) || names_month())
        }
        Typed::Date(Day::Weekday { from_monday, .. }) => {
            from_monday == i16::from(wanted.weekday().to_monday_zero_offset())
                && (names_month() || is_end && is_near(6) || is_recorded)
        }
        _ => false,
    };
    lengths(case).into_iter().any(counts_from)
        || said(case, Class::Date).any(completes)
        || is_next_try(case, wanted)
}

/// A look-up tries the day beside one that it has just tried.
fn is_next_try(case: &Case, wanted: Date) -> bool {
    let conversation = case.conversation;
    let since_said = conversation.messages[conversation.visible.clone()]
        .iter()
        .rev()
        .take_while(|message| message.role != Role::User);
    let mut tries = since_said
        .flat_map(|message| &message.calls)
        .filter(|call| call.name == case.inquiry.task.name());
    let beside = [-1, 1]
        .into_iter()
        .filter_map(|days| days_after(wanted, days));
    let beside = case.argument.with_shape(Shape::Date(beside.collect()));
    let holds = |sent: Indexed| !compare::find(&beside, sent, conversation).is_empty();
    case.argument.property.purpose.reads
        && tries.any(|call| conversation.read(Role::Tool, &call.arguments, holds))
}

pub fn time(case: &Case, wanted: i16) -> bool {
    let minutes = lengths(case)
        .into_iter()
        .filter(|(s, _)| *s < Unit::DAY)
        .map(|(s, _)| (s / 60.0).max(-1440.0) as i16);
    let mut bases = minutes
        .flat_map(|m| [m, -m])
        .map(|m| (wanted + m).rem_euclid(24 * 60));
    let is_sibling = |base: i16| {
        siblings(case).any(|shape| matches!(shape, Shape::Time(other) if *other == base))
    };
    // The end of a meeting whose length nobody gave, and the start of "the last hour".
    let is_open_end = case.argument.property.end.is_some()
        && (case.argument.property.end == Some(End::To)
            && (15..=120)
                .step_by(15)
                .any(|m| (m % 30 == 0 && m <= 60 || case.is_at_work()) && is_sibling(wanted - m))
            || !case.argument.property.purpose.plans
                && latest_has(case, |word| matches!(word, "last" | "past" | "now")));
    let names_a_zone = || {
        let mut messages = [Role::User, Role::System]
            .into_iter()
            .flat_map(|role| case.messages(role));
        let has_zone =
            |m: &Mention| matches!(m.value, Typed::Known(entry) if !entry.zones.is_empty());
        messages.any(|m| {
            !m.mentions(Class::Offset).is_empty() || m.mentions(Class::Known).iter().any(has_zone)
        })
    };
    let written = &case.argument.written;
    let is_converted = || {
        let has_offset = written.ends_with('Z') || written.contains("+00");
        has_offset
            && said(case, Class::Time)
                .any(|value| matches!(value, Typed::Time(c) if (c.minutes - wanted) % 30 == 0))
            && names_a_zone()
    };
    bases.any(|base| is_sibling(base) || is_known(case, Shape::Time(base)))
        || is_open_end
        || is_converted()
}
