//! Numbers that are sums, steps, shares or counts of what the conversation holds.

use jiff::civil::Date;

use super::{Case, MAX_OPERANDS, days_said, distinct, lengths, neighbours, said, siblings};
use crate::contract::infer::Kind;
use crate::evidence::argument::Shape;
use crate::evidence::compare::{self, Fit};
use crate::evidence::decide::correction::has_rival;
use crate::evidence::extract::day::{Day, days_between};
use crate::evidence::extract::quantity::Quantity;
use crate::evidence::extract::{Class, Marks, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, Span, Unit, lexicon};
use crate::wire::Role;

const MAX_RECORD_NUMBERS: usize = 256;
/// Whole numbers up to this are all sums of each other, so a sum proves little.
const LARGEST_SMALL_COUNT: f64 = 20.0;

pub fn follows(case: &Case, wanted: f64, unit: Unit) -> bool {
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

fn numbers(values: impl Iterator<Item = Typed>) -> impl Iterator<Item = Quantity> {
    values.filter_map(|value| match value {
        Typed::Number(number) if !number.ordinal => Some(number),
        _ => None,
    })
}
