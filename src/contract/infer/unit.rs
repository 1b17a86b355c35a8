//! The unit of a numeric property, from its name and its description.

use super::clues::Clues;
use crate::text::{Measure, Unit, is_function_word, lexicon};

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
    let described = |measure: Measure| {
        let units = clues.description.iter().filter_map(|w| Unit::named(w));
        let smallest =
            |a: &Unit, b: &Unit| a.size().unwrap_or(0.0).total_cmp(&b.size().unwrap_or(0.0));
        match measure {
            // "The USD amount, in cents."
            Measure::Money => units.filter(|u| u.measure == measure).min_by(smallest),
            // "In degrees Celsius."
            _ => units
                .filter(|unit| unit.measure == measure)
                .min_by_key(|unit| unit.size().is_none()),
        }
    };
    // "Amount in gallons" is no money.
    let stated = clues
        .description
        .windows(2)
        .filter(|pair| pair[0] == "in")
        .find_map(|pair| Unit::named(&pair[1]));
    let stated = stated.filter(|unit| {
        unit.size().is_some() && !matches!(unit.measure, Measure::Money | Measure::Duration)
    });
    match (named, measure_of(clues)) {
        (None, None | Some(Measure::Money)) if let Some(unit) = stated => unit,
        (_, Some(Measure::Age)) => Unit::of(Measure::Age),
        // The price of a ticket is money, and an amount of gigabytes is not.
        (Some(unit), Some(Measure::Money))
            if unit.size().is_none() && unit.measure != Measure::Percent =>
        {
            Unit::of(Measure::Money)
        }
        (Some(unit), _) => unit,
        (None, Some(Measure::Count)) => described(Measure::People)
            .or(described(Measure::Volume))
            .unwrap_or(Unit::of(Measure::Count)),
        // A length can be one of time.
        (None, Some(Measure::Length)) => described(Measure::Length)
            .or(described(Measure::Duration))
            .unwrap_or(Unit::of(Measure::Unknown)),
        (None, Some(measure)) => described(measure).unwrap_or(Unit::of(measure)),
        (None, None) => Unit::of(Measure::Unknown),
    }
}

fn measure_of(clues: &Clues) -> Option<Measure> {
    if clues.name.len() > 1 && lexicon!("counting").has(&clues.name[0]) {
        return measure_named(clues.head()).or(Some(Measure::Count));
    }
    let measure = measure_named(clues.head());
    let measure = measure.or_else(|| clues.name.iter().rev().find_map(|w| measure_named(w)));
    let is_described_as_money = || clues.subject().any(is_money).then_some(Measure::Money);
    let measure = measure.or_else(is_described_as_money)?;
    // "The amount of fuel" and "the number of shares" are no money.
    let of_what = clues
        .description
        .windows(3)
        .find(|words| lexicon!("counting").has(&words[0]) && words[1] == "of");
    let counts_goods =
        of_what.is_some_and(|words| !is_function_word(&words[2]) && !is_money(&words[2]));
    Some(if clues.head() == "amount" && counts_goods {
        Measure::Count
    } else {
        measure
    })
}

fn is_money(word: &str) -> bool {
    measure_named(word).or(Unit::named(word).map(|unit| unit.measure)) == Some(Measure::Money)
}

/// The measure that a noun such as "price" or "duration" stands for.
pub fn measure_named(word: &str) -> Option<Measure> {
    use Measure::*;
    let list = lexicon!("measures");
    let row = list
        .row(word)
        .or_else(|| list.row(word.strip_suffix('s')?))?;
    let measures = [Money, Duration, Length, Weight, Degrees, Age, Count];
    measures.get(row).copied()
}
