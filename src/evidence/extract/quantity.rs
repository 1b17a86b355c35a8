//! A number with what it counts: "$1,200", "half an hour", "two adults".

use super::numeral::Reader;
use crate::text::{Class, Measure, Span, Unit, lexicon};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    pub value: f64,
    pub unit: Option<Unit>,
    pub ordinal: bool,
    /// Said in passing, as in "a ticket" or "the red one".
    pub implied: bool,
}

impl Quantity {
    pub fn of(value: f64) -> Self {
        Self {
            value,
            unit: None,
            ordinal: false,
            implied: false,
        }
    }

    pub fn measure(&self) -> Option<Measure> {
        self.unit.map(|unit| unit.measure)
    }

    /// In the base unit of its measure.
    pub fn size(&self) -> Option<f64> {
        Some((self.value - self.unit?.zero()) * self.unit?.size()?)
    }

    /// Its number in another unit of the same measure, else as it was said.
    pub fn in_unit(&self, unit: Unit) -> f64 {
        match (self.size(), unit.size()) {
            (Some(size), Some(per)) if self.measure() == Some(unit.measure) => {
                size / per + unit.zero()
            }
            _ => self.value,
        }
    }
}

pub fn read(reader: Reader, at: usize) -> Option<(Span, Quantity)> {
    let text = reader.text;
    let (mut span, mut quantity) = idiom(reader, at)
        .or_else(|| counted(reader, at))
        .or_else(|| lone_unit(reader, at))?;
    if quantity.measure() == Some(Measure::Duration) {
        lengthen(reader, &mut span, &mut quantity);
    }
    let follows_sign = text.back(span.start, 1) == "-"
        && text.glued(span.start)
        && !(text.glued(span.start - 1) && text.is_alphanumeric(span.start.wrapping_sub(2)));
    if follows_sign || matches!(text.back(span.start, 1), "minus" | "negative") {
        (span.start, quantity.value) = (span.start - 1, -quantity.value);
    }
    Some((span, quantity))
}

fn idiom(reader: Reader, at: usize) -> Option<(Span, Quantity)> {
    let (row, end) = lexicon!("number_idioms").at(reader.text, at)?;
    let value = *[0.5, 0.25, 0.75, 1.5, 1.0, 2.0, 6.0, 12.0].get(row)?;
    let unit = unit_at(reader, end).filter(|_| value != 1.0 || reader.simple(end).is_none());
    let quantity = Quantity {
        unit: unit.map(|(unit, _)| unit),
        implied: value == 1.0 || unit.is_none() && value == 2.0,
        ..Quantity::of(value)
    };
    // "a party of six" counts six.
    let counts = unit.is_some() && reader.text.word(end) != "party"
        || value > 2.0
        || value == 2.0 && end > at + 1;
    counts.then(|| (at..unit.map_or(end, |(_, end)| end), quantity))
}

/// Russian has no article: "на час" is for an hour.
fn lone_unit(reader: Reader, at: usize) -> Option<(Span, Quantity)> {
    let text = reader.text;
    let (value, unit) = match text.word(at) {
        "полчаса" => (0.5, "hour"),
        word if matches!(text.back(at, 1), "на" | "через") => (1.0, word),
        _ => return None,
    };
    let quantity = Quantity {
        unit: Some(Unit::named(unit).filter(|unit| unit.measure == Measure::Duration)?),
        implied: value == 1.0,
        ..Quantity::of(value)
    };
    Some((at..at + 1, quantity))
}

fn counted(reader: Reader, at: usize) -> Option<(Span, Quantity)> {
    let text = reader.text;
    let mut number = reader.full(at)?;
    if text.joins(number.end, "/")
        && let Some(below) = reader
            .simple(number.end + 1)
            .filter(|below| below.value > number.value)
        && unit_at(reader, below.end).is_some()
    {
        (number.value, number.end) = (number.value / below.value, below.end);
    }
    let currency = Unit::named(text.back(at, 1))
        .filter(|unit| unit.measure == Measure::Money && text.back(at, 1).len() <= 3);
    let unit = unit_at(reader, number.end).filter(|_| !number.ordinal && currency.is_none());
    let quantity = Quantity {
        unit: currency.or(unit.map(|(unit, _)| unit)),
        ordinal: number.ordinal,
        // "The red one" counts nothing.
        implied: text.word(at) == "one"
            && number.end == at + 1
            && unit.is_none()
            && at > 0
            && text.is(at - 1, Class::Word)
            && !lexicon!("before_number_one").has(text.back(at, 1)),
        ..Quantity::of(number.value)
    };
    Some((
        at - usize::from(currency.is_some())..unit.map_or(number.end, |(_, end)| end),
        quantity,
    ))
}

/// The unit that stands here, and the token after it.
fn unit_at(reader: Reader, at: usize) -> Option<(Unit, usize)> {
    let text = reader.text;
    let at = at
        + usize::from(
            text.joins(at, "-'")
                || matches!(
                    text.word(at),
                    "个" | "個" | "more" | "extra" | "full" | "whole"
                ),
        );
    let worded = lexicon!("units_of_several_words").at(text, at);
    if let Some((row, end)) = worded {
        let word = ["hour", "minute", "day", "people", "kph", "mph"].get(row)?;
        return Some((Unit::named(word)?, end));
    }
    let is_lone_capital = || text.tokens[at].capital && text.stands_alone(&(at..at + 1), "-_");
    let short = match text.word(at) {
        // "1.80 m"
        "m" if text.back(at, 2) == "." && text.back(at, 1).len() == 2 => "meter",
        "m" if text.glued(at) => "min",
        "s" if text.glued(at) => "sec",
        "d" if text.glued(at) => "day",
        "c" if is_lone_capital() => "celsius",
        "f" if is_lone_capital() => "fahrenheit",
        word => word,
    };
    let unit = Unit::named(short)?;
    // Metres per second are no length.
    if unit.measure == Measure::Length && matches!(text.word(at + 1), "per" | "/") {
        return None;
    }
    // In "2 $50 tickets" the sign belongs to the next number.
    if text.is(at, Class::Sign) && text.glued(at + 1) && text.is(at + 1, Class::Digits) {
        return None;
    }
    let scale = match text.word(at + 1) {
        "c" => "celsius",
        "f" => "fahrenheit",
        word => word,
    };
    if let Some(scale) = Unit::named(scale)
        .filter(|scale| (scale.measure, unit.measure) == (Measure::Degrees, Measure::Degrees))
    {
        return Some((scale, at + 2));
    }
    Some(match text.word(at + 1) {
        "old" => (Unit::of(Measure::Age), at + 2),
        _ => (unit, at + 1),
    })
}

/// Takes in the rest of "an hour and a half", "1 hour 30 minutes" and "1h30".
fn lengthen(reader: Reader, span: &mut Span, quantity: &mut Quantity) {
    let text = reader.text;
    let Some(per) = quantity.unit.and_then(Unit::size) else {
        return;
    };
    let next = span.end
        + usize::from(matches!(
            text.word(span.end),
            "and" | "und" | "et" | "y" | "e"
        ));
    let half = lexicon!("and_a_half").at(text, span.end);
    let more = half.map(|(_, end)| (end, per / 2.0)).or_else(|| {
        let (rest, smaller) = counted(reader, next)?;
        let size = smaller
            .size()
            .filter(|size| smaller.measure() == Some(Measure::Duration) && *size < per);
        Some((
            rest.end,
            size.or((per == 3600.0 && text.glued(next)).then_some(smaller.value * 60.0))?,
        ))
    });
    if let Some((end, seconds)) = more {
        (span.end, quantity.value, quantity.implied) = (end, quantity.value + seconds / per, false);
    }
}
