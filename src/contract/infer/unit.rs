//! The unit of a numeric property, from its name and its description.

use super::clues::Clues;
use crate::text::{Measure, Unit, lexicon};

pub fn infer(clues: &Clues) -> Unit {
    let is_rate = clues.name.iter().any(|word| word == "per");
    let is_calendar = !is_rate && lexicon!("calendar_parts").has(clues.head());
    if is_calendar || clues.named(lexicon!("unix_time")) || clues.described(lexicon!("unix_time")) {
        return Unit::of(Measure::Calendar);
    }
    // In `min_price` it is a bound, in `duration_min` a unit.
    let is_bound = clues.name.len() > 1 && matches!(clues.name[0].as_str(), "min" | "second");
    let words = clues.name.iter().skip(is_bound.into());
    let words = words.take_while(|word| *word != "per");
    let named = words.filter_map(|word| Unit::named(word)).last();
    let units = || {
        clues.description.iter().filter_map(|word| match &**word {
            "minor" | "smallest" => Unit::named("cents"),
            word => Unit::named(word),
        })
    };
    // "The USD amount, in cents" is in cents, and "in degrees Celsius" in Celsius.
    let finest = |measure: Measure| {
        let size = |unit: &Unit| match measure {
            Measure::Money => unit.size().unwrap_or(1.0),
            _ => f64::from(unit.size().is_none()),
        };
        let of_it = units().filter(|unit| unit.measure == measure);
        of_it.min_by(|a, b| size(a).total_cmp(&size(b)))
    };
    let after_in = clues.description.windows(2).filter(|pair| pair[0] == "in");
    let stated = after_in.filter_map(|pair| Unit::named(&pair[1])).next();
    let stated = stated.and_then(|unit| finest(unit.measure));
    match (named, measure_of(clues)) {
        (_, Some(Measure::Age)) => Unit::of(Measure::Age),
        // The price of a ticket is money, and an amount of gigabytes is not.
        (Some(unit), Some(Measure::Money)) if unit.measure == Measure::People => {
            Unit::of(Measure::Money)
        }
        (Some(unit), _) => unit,
        (None, Some(Measure::Count)) => finest(Measure::People).unwrap_or(Unit::of(Measure::Count)),
        // An "amount" may be of anything.
        (None, Some(Measure::Money)) if clues.head() == "amount" => finest(Measure::Money)
            .or(stated)
            .or(finest(Measure::Degrees))
            .unwrap_or(Unit::of(Measure::Money)),
        (None, Some(measure)) => finest(measure).unwrap_or(Unit::of(measure)),
        (None, None) => stated.unwrap_or(Unit::of(Measure::Unknown)),
    }
}

fn measure_of(clues: &Clues) -> Option<Measure> {
    if clues.name.len() > 1 && lexicon!("counting").has(&clues.name[0]) {
        return measure_named(clues.head()).or(Some(Measure::Count));
    }
    let is_money = |word: &&str| measure_named(word) == Some(Measure::Money);
    let described = || {
        clues
            .subject()
            .iter()
            .any(is_money)
            .then_some(Measure::Money)
    };
    measure_named(clues.head())
        .or_else(|| clues.name.iter().rev().find_map(|w| measure_named(w)))
        .or_else(described)
}

/// The measure that a noun such as "price" or "duration" stands for.
fn measure_named(word: &str) -> Option<Measure> {
    use Measure::*;
    let list = lexicon!("measures");
    let row = list
        .row(word)
        .or_else(|| list.row(word.strip_suffix('s')?))?;
    let measures = [Money, Duration, Length, Weight, Degrees, Age, Count];
    measures.get(row).copied()
}
