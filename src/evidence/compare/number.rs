//! Numbers, with the units that the message and the field give them.

use std::ops::RangeInclusive;

use super::argument::Argument;
use super::{Add, Fit};
use crate::contract::infer::cue;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::gazetteer::Family;
use crate::evidence::extract::quantity::Quantity;
use crate::evidence::extract::{Class, Mention, Typed};
use crate::text::{Measure, Unit, in_words, lexicon};

/// How far a conversion between units may have been rounded.
const ROUNDING: f64 = 0.02;

pub fn close(one: f64, other: f64) -> bool {
    (one - other).abs() <= 1e-12 * one.abs().max(other.abs())
}

/// Cents and percentages are written a hundred times larger, and "5k" a thousand times.
pub fn sizes(wanted: f64) -> impl Iterator<Item = RangeInclusive<f64>> {
    let scales: &[f64] = match wanted {
        0.0 => &[1.0],
        _ => &[1.0, 100.0, 0.01, 1000.0, 0.001],
    };
    let sizes = scales.iter().map(move |scale| wanted.abs() * scale);
    sizes.map(|size| size * (1.0 - 1e-9)..=size * (1.0 + 1e-9))
}

pub fn find(argument: &Argument, wanted: f64, unit: Unit, message: &Indexed, add: Add) {
    let near = sizes(wanted).flat_map(|range| message.mentions_in(Class::Number, range));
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
    (message, mention): (&Indexed, &Mention),
    said: Quantity,
) -> Option<Fit> {
    let is_money = said.measure() == Some(Measure::Money);
    // The smallest coin of the yen is a whole yen.
    let named = || {
        let mut known = message.mentions(Class::Known).iter().rev();
        known.find_map(|mention| match mention.value {
            Typed::Known(entry) if entry.family == Family::Currency => Some(entry),
            _ => None,
        })
    };
    let coin = |unit: Option<Unit>| match unit.and_then(Unit::size) {
        Some(size) if size < 1.0 => argument
            .currency
            .or_else(named)
            .map_or(size, |c| c.minor_unit),
        _ => 1.0,
    };
    let converted = said.value * coin(said.unit.filter(|_| is_money)) / coin(Some(unit));
    let key = message.keyed_leaf(&mention.span()).map(|(_, key)| key);
    // A statement shows a payment as negative.
    if close(converted, wanted) || key.is_some() && close(-converted, wanted) {
        return Some(if said.implied { Fit::Loose } else { Fit::Same });
    }
    // A whole number with no unit of its own may be in the field's unit already.
    let is_its_own = key.map_or(!is_money, |key| {
        let name = in_words(message.slice(&key.span()));
        name.split(' ').any(|w| argument.property.has_cue(cue(w)))
    });
    let is_plain = said.size().is_none() && !message.slice(&mention.span()).contains('.');
    close(said.value, wanted).then_some(match is_plain && is_its_own {
        true => Fit::Loose,
        false => Fit::WrongUnit,
    })
}

fn fit(said: Quantity, wanted: f64, unit: Unit) -> Option<Fit> {
    let converted = said.in_unit(unit);
    // The field does not say its unit, so any usual one may be meant.
    let in_some_unit = |size: f64| {
        let units = [0.001, 1.0, 60.0, 1000.0, 3600.0, Unit::DAY];
        unit.size().is_none() && units.iter().any(|per| close(size / per, wanted))
    };
    let is_rounded =
        converted != said.value && (converted - wanted).abs() <= ROUNDING * wanted.abs();
    let is_share = said.measure().unwrap_or(unit.measure) == Measure::Percent
        && close(said.value / 100.0, wanted);
    if said.implied && said.unit.is_none() || wanted != 0.0 && close(-converted, wanted) {
        close(converted.abs(), wanted.abs()).then_some(Fit::Loose)
    } else if close(converted, wanted)
        || is_rounded
        || is_share
        || said.size().is_some_and(in_some_unit)
    {
        Some(Fit::Same)
    } else {
        close(said.value, wanted).then_some(Fit::WrongUnit)
    }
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
                | (Weight | Length | Data | Volume | Degrees, Money)
                | (Volume, Count)
                | (_, Unknown | Calendar)
        )
}
