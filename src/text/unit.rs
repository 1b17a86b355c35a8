//! What a number counts or measures.

use super::lexicon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    People,
    Rooms,
    Money,
    Duration,
    Length,
    Weight,
    Data,
    Volume,
    Speed,
    Percent,
    Degrees,
    Rating,
    Age,
    /// So many of anything else.
    Count,
    /// A day, month, year or hour of the calendar, or a Unix time.
    Calendar,
    /// The number names something, as an identifier does.
    Label,
    Unknown,
}

const FAHRENHEIT: f64 = 5.0 / 9.0;

/// Each row of the lexicon `units`: its measure, and its size in seconds, whole coins, metres,
/// grams, bytes, litres, degrees Celsius or kilometres an hour.
const UNITS: [(Measure, Option<f64>); 36] = {
    use Measure::*;
    [
        (Duration, Some(0.001)),
        (Duration, Some(1.0)),
        (Duration, Some(60.0)),
        (Duration, Some(3600.0)),
        (Duration, Some(Unit::DAY)),
        (Duration, Some(7.0 * Unit::DAY)),
        (Duration, Some(14.0 * Unit::DAY)),
        (Duration, Some(900.0)),
        (Duration, Some(30.0 * Unit::DAY)),
        (Duration, Some(360.0 * Unit::DAY)),
        (Money, Some(0.01)),
        (Money, Some(1.0)),
        (Length, Some(0.01)),
        (Length, Some(1.0)),
        (Length, Some(1000.0)),
        (Length, Some(1609.344)),
        (Length, Some(0.3048)),
        (Weight, Some(1.0)),
        (Weight, Some(1000.0)),
        (Weight, Some(453.592)),
        (Weight, Some(28.3495)),
        (Data, Some(1e6)),
        (Data, Some(1e9)),
        (Data, Some(1e12)),
        (People, None),
        (Rooms, None),
        (Percent, None),
        (Degrees, None),
        (Rating, None),
        (Degrees, Some(1.0)),
        (Degrees, Some(FAHRENHEIT)),
        (Volume, Some(0.001)),
        (Volume, Some(1.0)),
        (Volume, Some(3.785_41)),
        (Speed, Some(1.0)),
        (Speed, Some(1.609_344)),
    ]
};

/// Two bytes, because an index holds one for every number of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit {
    pub measure: Measure,
    /// Its place in `UNITS`; past the end for a measure whose unit is not known.
    row: u8,
}

impl Unit {
    pub const DAY: f64 = 86_400.0;

    pub const fn of(measure: Measure) -> Self {
        let row = u8::MAX;
        Self { measure, row }
    }

    /// The unit that a folded word names.
    pub fn named(word: &str) -> Option<Self> {
        let row = lexicon!("units").row(word)?;
        let (measure, _) = *UNITS.get(row)?;
        let row = row as u8;
        Some(Self { measure, row })
    }

    /// What this unit reads where its base unit reads nought.
    pub fn zero(self) -> f64 {
        if self.size() == Some(FAHRENHEIT) {
            32.0
        } else {
            0.0
        }
    }

    /// In the base unit of its measure.
    pub fn size(self) -> Option<f64> {
        UNITS.get(usize::from(self.row))?.1
    }
}
