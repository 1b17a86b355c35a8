//! What a number counts or measures.

use super::clues::Clues;
use super::{among, row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    People,
    Rooms,
    Money,
    Duration,
    Length,
    Weight,
    Data,
    Percent,
    Degrees,
    Rating,
    Age,
    /// So many of anything else.
    Count,
    /// A day, month, year or hour of the calendar.
    Calendar,
    Timestamp,
    Coordinate,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub measure: Measure,
    /// In seconds, metres, grams, bytes or whole coins; none where it isn't known.
    pub size: Option<f64>,
}

impl Unit {
    pub const DAY: f64 = 86_400.0;

    pub const fn of(measure: Measure) -> Self {
        Self {
            measure,
            size: None,
        }
    }

    /// The unit that a folded word names.
    pub fn named(word: &str) -> Option<Self> {
        use Measure::*;
        const SIZED: [(Measure, f64); 23] = [
            (Duration, 0.001),
            (Duration, 1.0),
            (Duration, 60.0),
            (Duration, 3600.0),
            (Duration, Unit::DAY),
            (Duration, 7.0 * Unit::DAY),
            (Duration, 14.0 * Unit::DAY),
            (Duration, 30.0 * Unit::DAY),
            (Duration, 360.0 * Unit::DAY),
            (Money, 0.01),
            (Money, 1.0),
            (Length, 0.01),
            (Length, 1.0),
            (Length, 1000.0),
            (Length, 1609.344),
            (Length, 0.3048),
            (Weight, 1.0),
            (Weight, 1000.0),
            (Weight, 453.592),
            (Weight, 28.3495),
            (Data, 1e6),
            (Data, 1e9),
            (Data, 1e12),
        ];
        let row = row!(
            word,
            "ms millisecond milliseconds millis
            |sec secs second seconds sekunden secondes segundos secondi секунд 秒 초
            |min mins minute minutes minuten minuto minutos minuti minuut minut dakika phút menit минут минуты минуту 分 분
            |h hr hrs hour hours stunde stunden std heure heures hora horas ora ore час часа часов
            |day days night nights tag tage tagen nacht nächte jour jours nuit nuits día días noche noches
             noites giorno giorni notti dagen nachten день дня дней ночь ночи ночей сутки суток 天 晚 泊 박
            |week weeks woche wochen semaine semaines semana semanas settimana settimane weken неделю недели недель 周 週
            |fortnight
            |month months monat monate monaten mois mes meses mesi maanden месяц месяца месяцев
            |year years yr yrs jahr jahre jahren ans año años anni
            |cent cents pence centavos centimes
            |$ € £ ¥ ₹ ₩ ₽ dollar dollars buck bucks usd euro euros eur gbp quid yen jpy yuan rupee rupees
             inr chf francs cad aud pesos dólares reais рублей рубль рубля руб долларов доллара евро 元 块 円 원
            |cm centimeters centimetres|meter meters metre metres|km kilometer kilometers kilometre kilometres
            |mi mile miles|ft foot feet|gram grams|kg kilo kilos kilogram kilograms|lb lbs|oz ounce ounces
            |mb megabytes|gb gigabytes|tb terabytes
            |people person persons adult adults child children kid kids guest guests passenger passengers
             traveler travelers traveller travellers rider riders ticket tickets seat seats attendees diners
             participants pax friends colleagues party personen personnes personas pessoas persone человек человека взрослых гостей 人 位 名 명
            |room rooms zimmer chambres habitaciones
            |% percent percentage pct prozent
            |° degree degrees celsius fahrenheit grad
            |star stars rating"
        )?;
        Some(match SIZED.get(row) {
            Some(&(measure, size)) => Self {
                measure,
                size: Some(size),
            },
            None => Self::of(*[People, Rooms, Percent, Degrees, Rating].get(row - SIZED.len())?),
        })
    }

    pub(super) fn infer(clues: &Clues) -> Self {
        let described = |word: &str| clues.description.iter().any(|other| other == word);
        if clues.named(|word| among!(word, "lat latitude lon lng longitude coordinates")) {
            return Self::of(Measure::Coordinate);
        }
        if clues.named(|word| among!(word, "timestamp epoch"))
            || described("unix")
            || described("epoch")
        {
            return Self::of(Measure::Timestamp);
        }
        if among!(clues.head(), "day month year hour minute") && !clues.named(|word| word == "per")
        {
            return Self::of(Measure::Calendar);
        }
        // In `min_price` it is a bound, in `duration_min` a unit.
        let bounded = clues.name.len() > 1 && among!(&clues.name[0], "min second");
        let by_unit = clues
            .name
            .iter()
            .skip(bounded.into())
            .rev()
            .find_map(|word| Self::named(word));
        let by_name = clues.name.iter().rev().find_map(|word| measure_named(word));
        let in_description = |wanted: Option<Measure>| {
            let units = clues
                .description
                .iter()
                .filter_map(|word| Self::named(word));
            units
                .into_iter()
                .find(|unit| wanted.is_none_or(|measure| unit.measure == measure))
        };
        match (by_unit, by_name) {
            (Some(unit), Some(Measure::Money))
                if !matches!(unit.measure, Measure::Money | Measure::Percent) =>
            {
                Self::of(Measure::Money)
            }
            (_, Some(Measure::Age)) => Self::of(Measure::Age),
            (Some(unit), _) => unit,
            (None, Some(Measure::Money))
                if clues.head() == "amount"
                    && clues
                        .described(|word| among!(word, "number quantity units portion time"))
                    && !clues.described(|word| {
                        among!(word, "money currency pay payment dollars cents")
                    }) =>
            {
                Self::of(Measure::Count)
            }
            (None, Some(Measure::Count)) => {
                in_description(Some(Measure::People)).unwrap_or(Self::of(Measure::Count))
            }
            (None, Some(Measure::Length)) => {
                in_description(None).unwrap_or(Self::of(Measure::Unknown))
            }
            (None, Some(measure)) => in_description(Some(measure)).unwrap_or(Self {
                measure,
                size: (measure == Measure::Money).then_some(1.0),
            }),
            (None, None) if described("number") => {
                in_description(Some(Measure::People)).unwrap_or(Self::of(Measure::Unknown))
            }
            (None, None) => Self::of(Measure::Unknown),
        }
    }
}

/// The measure that a noun such as "price" or "duration" stands for.
pub fn measure_named(word: &str) -> Option<Measure> {
    use Measure::*;
    let row = row!(
        word,
        "amount price cost budget fee salary fare balance payment rent tip income deposit principal
        |duration timeout delay interval time stay wait
        |length distance radius height width|weight|temperature|age|quantity qty count number num"
    )?;
    [Money, Duration, Length, Weight, Degrees, Age, Count]
        .get(row)
        .copied()
}
