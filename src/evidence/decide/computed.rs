//! Values that stand nowhere, but follow from ones that do.

use jiff::civil::Date;

use super::case::Case;
use super::correction::{has_rival, is_shift};
use crate::contract::infer::{End, Kind};
use crate::evidence::argument::{Argument, Shape};
use crate::evidence::compare::{self, Fit};
use crate::evidence::extract::day::{Day, Period, days_after, days_between};
use crate::evidence::extract::quantity::Quantity;
use crate::evidence::extract::{Class, Marks, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, Span, Unit, lexicon};
use crate::wire::Role;

/// With more operands than this, nearly every number would be some sum of them.
const MAX_OPERANDS: usize = 24;
const MAX_RECORD_NUMBERS: usize = 256;
/// Whole numbers up to this are all sums of each other, so a sum proves little.
const LARGEST_SMALL_COUNT: f64 = 20.0;

pub fn is_computed(case: &Case) -> bool {
    match &case.argument.shape {
        Shape::Number(wanted, unit) => number(case, *wanted, *unit),
        Shape::Date(days) => days.iter().any(|day| date(case, *day)),
        Shape::Time(minutes) => time(case, *minutes),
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

fn numbers(values: impl Iterator<Item = Typed>) -> impl Iterator<Item = Quantity> {
    values.filter_map(|value| match value {
        Typed::Number(number) if !number.ordinal => Some(number),
        _ => None,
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

fn date(case: &Case, wanted: Date) -> bool {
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

fn time(case: &Case, wanted: i16) -> bool {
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

fn number(case: &Case, wanted: f64, unit: Unit) -> bool {
    let is_between = |points: Vec<f64>, step: f64| {
        let length = wanted * unit.size().unwrap_or(step) / step;
        points.iter().any(|a| {
            points
                .iter()
                .any(|b| b > a && (b - a == length || step == Unit::DAY && b - a + 1.0 == length))
        })
    };
    let by_measure = match unit.measure {
        Measure::Duration => {
            let days = days_said(case)
                .into_iter()
                .map(|day| days_between(Date::default(), day).into());
            let times = said(case, Class::Time).filter_map(|value| match value {
                Typed::Time(clock) => Some(f64::from(clock.minutes % 720)),
                _ => None,
            });
            let times = distinct(times)
                .into_iter()
                .flat_map(|minutes| [minutes, minutes + 720.0]);
            is_between(days.collect(), Unit::DAY) || is_between(times.collect(), 60.0)
        }
        // A year, an hour or a Unix time, from a date or a time in any form.
        Measure::Calendar => {
            let years = case
                .conversation
                .today()
                .iter()
                .map(|today| f64::from(today.year()));
            let is_far_year = (1900.0..2200.0).contains(&wanted)
                && years.into_iter().all(|year| (year - wanted).abs() > 1.0);
            let has_year = |value: Typed| matches!(value, Typed::Date(Day::Written { year: Some(year), .. }) if f64::from(year) == wanted);
            said(case, Class::Date)
                .chain(said(case, Class::Time))
                .any(|value| !is_far_year || has_year(value))
                || wanted > 1e9 && !lengths(case).is_empty()
        }
        Measure::People => counts_companions(case, wanted),
        Measure::Percent => {
            wanted == 100.0
                && case
                    .messages(Role::User)
                    .take(1)
                    .any(|latest| latest.says(lexicon!("utmost")) && !has_rival(case, latest))
        }
        Measure::Length => is_feet_and_inches(case, wanted * unit.size().unwrap_or(0.01)),
        _ => false,
    };
    by_measure
        || !case.argument.is_money() && (is_step(case, wanted) || is_affordable(case, wanted))
        || case.argument.is_money() && is_at_stated_rate(case, wanted * unit.size().unwrap_or(1.0))
        || is_sum(
            case,
            wanted
                * unit
                    .size()
                    .filter(|_| case.argument.is_money())
                    .unwrap_or(1.0),
        )
}

/// "Two degrees warmer" and "keep five": the person's latest number, from the one that was last
/// sent or proposed.
fn is_step(case: &Case, wanted: f64) -> bool {
    let Some(latest) = case.messages(Role::User).next() else {
        return false;
    };
    let steps = latest.all_mentions().iter().map(|mention| mention.value);
    let steps = distinct(numbers(steps).filter(|n| !n.implied).map(|n| n.value));
    let is_relative = latest.marks.contains(Marks::ARITHMETIC)
        || latest
            .all_words()
            .any(|word| lexicon!("comparatives").has(word));
    let mut calls = case.conversation.messages[..latest.at]
        .iter()
        .rev()
        .flat_map(|message| &message.calls);
    let last = calls.clone().next();
    let sent = calls
        .find(|call| call.name == case.inquiry.task.name())
        .or(last);
    let is_base = |base: f64| {
        let base = case.argument.with_shape(Shape::Number(
            (base * 1e6).round() / 1e6,
            case.argument.property.unit,
        ));
        let holds = |message: Indexed| {
            compare::find(&base, message, case.conversation)
                .iter()
                .any(|found| found.fit == Fit::Same)
        };
        sent.is_some_and(|call| case.conversation.read(Role::Tool, &call.arguments, holds))
            || case.conversation.prompt_of(latest.at).is_some_and(holds)
    };
    (is_relative || !is_small_count(wanted))
        && steps
            .iter()
            .any(|step| is_base(wanted - step) || is_base(wanted + step))
}

/// "Five grand" and "5k" are money, though they name no currency.
fn is_round_sum(number: &Quantity) -> bool {
    number.unit.is_none() && number.value >= 100.0 && number.value % 50.0 == 0.0
}

fn is_small_count(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() <= LARGEST_SMALL_COUNT
}

/// A few times an amount that the system prompt gives as a rate, as in "$40 for each bag".
fn is_at_stated_rate(case: &Case, wanted: f64) -> bool {
    let is_rate = |prompt: Indexed, mention: &Mention| {
        let Typed::Number(rate) = mention.value else {
            return false;
        };
        let (times, after) = (wanted / rate.value, prompt.words_in(&mention.span()).end);
        rate.measure() == Some(Measure::Money)
            && times.fract() == 0.0
            && (2.0..=9.0).contains(&times)
            && prompt
                .words(after..after + 3)
                .any(|word| lexicon!("rates").has(word))
    };
    case.is_at_work()
        && case.messages(Role::System).any(|prompt| {
            prompt
                .mentions(Class::Number)
                .iter()
                .any(|mention| is_rate(prompt, mention))
        })
}

/// As many whole units as the person's sum, or half of it, buys at a price that has just been given.
fn is_affordable(case: &Case, wanted: f64) -> bool {
    // With no currency, a number with decimals may be a price.
    let is_money = |n: &Quantity| n.measure() == Some(Measure::Money);
    // Straight after the person has spoken, only that message can ask for it.
    let asking = case
        .messages(Role::User)
        .take(if case.is_at_work() { usize::MAX } else { 1 });
    let said = asking.flat_map(|message| message.index.mentions(Class::Number));
    let sums =
        numbers(said.map(|mention| mention.value)).filter(|n| is_money(n) || is_round_sum(n));
    let sums = distinct(sums.flat_map(|sum| [sum.value, sum.value / 2.0]));
    let buys = |price: Quantity| sums.iter().any(|sum| (sum / price.value).floor() == wanted);
    !sums.is_empty()
        && record_numbers(case)
            .into_iter()
            .flatten()
            .filter(|n| is_money(n) || n.unit.is_none() && n.value.fract() != 0.0)
            .any(buys)
}

/// "Just me", "my wife and I", "me and 3 friends".
fn counts_companions(case: &Case, wanted: f64) -> bool {
    case.messages(Role::User).any(|message| {
        let word = |at: usize| message.word(at);
        let is_me = |at: usize| {
            matches!(word(at), "me" | "i")
                && [word(at.saturating_add(1)), word(at.wrapping_sub(1))]
                    .iter()
                    .any(|w| matches!(*w, "and" | "plus" | "just" | "only"))
        };
        let is_named =
            (0..message.word_count()).any(|at| is_me(at) || lexicon!("companions").has(word(at)));
        let is_people = |mention: &&Mention| {
            matches!(mention.value, Typed::Number(n) if n.measure() == Some(Measure::People))
                || is_me(message.words_in(&mention.span()).start.wrapping_sub(2))
        };
        let counted = message.mentions(Class::Number).iter().filter(is_people);
        let counted: f64 = numbers(counted.map(|m| m.value)).map(|n| n.value).sum();
        let companions = message
            .all_words()
            .filter(|word| lexicon!("companions").has(word))
            .count() as f64;
        counted == wanted
            || is_named && (counted + 1.0..=counted + 1.0 + companions).contains(&wanted)
    })
}

fn is_feet_and_inches(case: &Case, metres: f64) -> bool {
    let inches = (metres / 0.0254).round();
    let spelling = format!("{}{}", (inches / 12.0).floor(), inches % 12.0);
    let mut messages = case.messages(Role::User);
    messages.any(|message| {
        message
            .find(&spelling)
            .any(|words| words.len() == 2 && message.gap(words.start + 1).contains(['\'', '’']))
    })
}

/// A sum, difference, share or multiple of the person's numbers and of this call's own records.
fn is_sum(case: &Case, wanted: f64) -> bool {
    let is_money = case.argument.is_money();
    let in_coins = |n: Quantity| {
        if n.measure() == Some(Measure::Money) {
            n.size().unwrap_or(n.value)
        } else {
            n.value
        }
    };
    let own: Vec<_> = distinct(numbers(
        said(case, Class::Number).chain(said(case, Class::Measured)),
    ));
    let latest = case.messages(Role::User).next();
    let asks = |message: Indexed| message.marks.contains(Marks::ARITHMETIC);
    if !is_money && is_small_count(wanted) && !latest.is_some_and(asks) && !case.is_at_work() {
        return false;
    }
    let records = record_numbers(case);
    let fits = |n: &Quantity| {
        n.measure().is_none_or(|m| {
            (m == Measure::Money) == is_money && m != Measure::Percent && m != Measure::Label
        })
    };
    let in_records: Vec<_> = records
        .iter()
        .flatten()
        .copied()
        .filter(fits)
        .map(in_coins)
        .collect();
    let equals = |value: f64| (value.abs() - wanted.abs()).abs() < 0.006;
    let is_total = records.iter().any(|record| {
        let parts: Vec<_> = record.iter().copied().filter(fits).map(in_coins).collect();
        !parts.contains(&wanted) && equals(parts.iter().sum())
    });
    let is_asked = case.messages(Role::User).any(asks);
    let is_involved = |n: &Quantity| {
        is_asked
            || is_money
                && !in_records.is_empty()
                && (n.measure() == Some(Measure::Money) || is_round_sum(n))
    };
    let others = siblings(case).filter_map(|shape| {
        if let Shape::Number(n, _) = shape {
            Some(*n)
        } else {
            None
        }
    });
    // Beside sums that are plainly money, a bare number is a count.
    let names_money = is_money && own.iter().any(|n| n.measure() == Some(Measure::Money));
    let stated = own
        .iter()
        .copied()
        .filter(|n| is_involved(n) && fits(n) && (!names_money || n.measure().is_some()))
        .map(in_coins);
    let amounts = distinct(
        stated
            .chain(others.filter(|_| is_money))
            .chain(in_records.iter().copied()),
    );
    let factors = own
        .iter()
        .filter(|n| is_asked && n.measure() != Some(Measure::Money))
        .flat_map(|n| match n.measure() {
            Some(Measure::Percent) => [n.value / 100.0; 2],
            _ => [n.value, 1.0 / n.value],
        });
    let shares = records
        .iter()
        .flatten()
        .filter(|n| is_money && n.measure() == Some(Measure::Percent));
    let factors: Vec<_> = factors
        .chain(distinct(shares.map(|share| share.value / 100.0)))
        .chain([1.0])
        .chain([0.5, 1.0 / 3.0, 0.25, 2.0].into_iter().filter(|_| is_asked))
        .collect();
    // "Two of the glasses broke", at the price in the call's own record.
    let mut counts = own
        .iter()
        .filter(|n| is_money && n.measure().is_none() && n.value >= 2.0 && is_small_count(n.value));
    is_total
        || counts.any(|count| in_records.iter().any(|price| equals(price * count.value)))
        || amounts.iter().any(|a| {
            factors.iter().any(|factor| {
                let term = a * factor;
                *factor != 1.0 && equals(term)
                    || amounts.iter().any(|b| {
                        (b != a || *factor != 1.0) && (equals(b + term) || equals(b - term))
                    })
            })
        })
}

/// The numbers of each record that holds one of the call's identifiers, of each small result since
/// the person last spoke, and of the assistant's latest message.
fn record_numbers(case: &Case) -> Vec<Vec<Quantity>> {
    let inside = |message: Indexed, record: Span| -> Vec<Quantity> {
        let mentions = message
            .mentions_within(record)
            .filter(|mention| mention.value.order().0 == Class::Number);
        numbers(mentions.map(|mention| mention.value))
            .take(MAX_RECORD_NUMBERS)
            .collect()
    };
    let mut subjects: Vec<_> = neighbours(case)
        .filter(|leaf| leaf.kind.is_exact() || leaf.kind == Kind::Person)
        .collect();
    // The identifier of the value's own list item comes first.
    let item = case
        .argument
        .path
        .rsplit_once('.')
        .map_or("", |(item, _)| item);
    subjects.sort_by_key(|leaf| !leaf.path.starts_with(item));
    let tied = case.messages(Role::Tool).flat_map(|result| {
        let found = subjects
            .iter()
            .flat_map(move |leaf| compare::find(leaf, result, case.conversation));
        let records = found.filter_map(move |found| {
            result
                .leaves_in(&found.bytes)
                .first()
                .map(|leaf| result.record_of(leaf))
        });
        records.map(move |record| inside(result, record))
    });
    let last_said = case
        .conversation
        .by(Role::User)
        .next()
        .map_or(0, |message| message.at);
    let latest = case
        .messages(Role::Tool)
        .enumerate()
        .take_while(|(count, result)| *count == 0 || result.at > last_said);
    let latest = latest
        .map(|(_, result)| result)
        .chain(case.messages(Role::Assistant).take(1));
    let latest = latest
        .map(|message| inside(message, 0..usize::MAX))
        .filter(|all| (1..=8).contains(&all.len()));
    latest.chain(tied).take(MAX_OPERANDS).collect()
}
