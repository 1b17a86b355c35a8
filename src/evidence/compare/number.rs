//! Numbers, with the units that the message and the field give them.

use super::{Add, Fit};
use crate::contract::infer::cue;
use crate::evidence::argument::Argument;
use crate::evidence::extract::quantity::Quantity;
use crate::evidence::extract::{Class, Mention, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, Unit, in_words, lexicon};
use crate::wire::Role;

/// How far a conversion between units may have been rounded.
const ROUNDING: f64 = 0.02;

pub fn close(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-12 * one.abs().max(other.abs())
}

pub fn find(argument: &Argument, wanted: f64, unit: Unit, message: Indexed, add: Add) {
    // Cents and percentages are written a hundred times larger, and "5k" a thousand times.
    let scales: &[f64] = if wanted == 0.0 {
        &[1.0]
    } else {
        &[1.0, 100.0, 0.01, 1000.0]
    };
    let near = scales.iter().flat_map(|scale| {
        let size = wanted.abs() * scale;
        message.mentions_in(Class::Number, size * (1.0 - 1e-9)..=size * (1.0 + 1e-9))
    });
    for mention in near.chain(message.mentions(Class::Measured)) {
        let Typed::Number(said) = mention.value else {
            continue;
        };
        let fit = match unit.measure {
            Measure::Money => money(argument, wanted, unit, (message, mention), said),
            _ => fit(said, wanted, unit),
        };
        fit.into_iter().for_each(|fit| add(mention.span(), fit));
    }
    // A result of 20.691 is paid as 20.69. A small whole number would be too many numbers rounded.
    let decimals = argument
        .written
        .split_once('.')
        .map_or(0, |(_, digits)| digits.len().min(9) as i32);
    let decimals = if unit.measure == Measure::Money {
        decimals.max(2)
    } else {
        decimals
    };
    if message.role == Role::Tool && (decimals > 0 || wanted >= 10.0) {
        let half = 0.5 / 10_f64.powi(decimals);
        let near = message
            .mentions_in(Class::Number, wanted - half..=wanted + half)
            .iter();
        near.filter(|mention| !close(mention.value.order().1, wanted))
            .for_each(|mention| add(mention.span(), Fit::Likely));
    }
    if wanted == 0.0 {
        // "No children" counts none.
        let nouns = argument
            .property
            .cues
            .iter()
            .flat_map(|cue| message.starting_with(cue));
        for (words, _) in nouns {
            if lexicon!("negations").has(message.word(words.start.wrapping_sub(1))) {
                add(message.bytes_of(&(words.start - 1..words.end)), Fit::Same);
            }
        }
    }
}

fn money(
    argument: &Argument,
    wanted: f64,
    unit: Unit,
    (message, mention): (Indexed, &Mention),
    said: Quantity,
) -> Option<Fit> {
    let is_money = said.measure() == Some(Measure::Money);
    let coin = |unit: Option<Unit>| unit.and_then(Unit::size).unwrap_or(1.0);
    let converted = said.value * coin(said.unit.filter(|_| is_money)) / coin(Some(unit));
    if close(converted, wanted) {
        return Some(if said.implied { Fit::Likely } else { Fit::Same });
    }
    if close(-converted, wanted) {
        // A statement shows a payment as negative.
        return message.keyed_leaf(&mention.span()).map(|_| Fit::Likely);
    }
    // A whole number with no unit of its own may be in the field's unit already.
    let key = message
        .keyed_leaf(&mention.span())
        .map(|(_, key)| in_words(message.slice(&key.span())));
    let is_its_own = key.map_or(!is_money, |key| {
        key.split(' ').any(|w| argument.property.has_cue(cue(w)))
    });
    let is_plain = said.size().is_none() && !message.slice(&mention.span()).contains('.');
    close(said.value, wanted).then_some(if is_plain && is_its_own {
        Fit::Likely
    } else {
        Fit::WrongUnit
    })
}

fn fit(said: Quantity, wanted: f64, unit: Unit) -> Option<Fit> {
    let converted = said.in_unit(unit);
    if close(converted, wanted) {
        return Some(if said.implied && said.unit.is_none() {
            Fit::Likely
        } else {
            Fit::Same
        });
    }
    // The field does not say its unit, so any usual one may be meant.
    let in_some_unit = |size: f64| {
        let units = [0.001, 1.0, 60.0, 1000.0, 3600.0, Unit::DAY];
        unit.size().is_none() && units.iter().any(|per| close(size / per, wanted))
    };
    let is_rounded =
        converted != said.value && (converted - wanted).abs() <= ROUNDING * wanted.abs();
    let is_share = said.measure().unwrap_or(unit.measure) == Measure::Percent
        && close(said.value / 100.0, wanted);
    let is_in_thousands =
        said.unit.is_none() && unit.size() == Some(1000.0) && close(said.value / 1000.0, wanted);
    if said.size().is_some_and(in_some_unit)
        || is_rounded
        || is_share
        || is_in_thousands
        || close(-converted, wanted)
    {
        return Some(Fit::Likely);
    }
    close(said.value, wanted).then_some(Fit::WrongUnit)
}

/// Whether a number of one measure can fill a field of another. An "amount" may be of goods.
pub fn can_fill(said: Measure, field: Measure) -> bool {
    use Measure::*;
    said == field
        || matches!(
            (said, field),
            (Unknown, _)
                | (Count, People | Rooms)
                | (People | Rooms, Count)
                | (Duration, Age)
                | (Weight | Length | Data | Volume, Money)
                | (Volume, Count)
                | (_, Unknown | Calendar)
        )
}
