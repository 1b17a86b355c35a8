//! Dates as people write them.

use super::day::{Day, Period, Week};
use super::numeral::Reader;
use super::quantity;
use super::time::Clock;
use crate::text::{Class, Language, Measure, Span, Text, Unit, is_filler, lexicon};

/// A two-digit year from this one on is of the last century.
const CENTURY_TURN: i16 = 45;
/// Outside English, these make a number a day of the month.
pub const BEFORE_A_DAY: [&str; 6] = ["am", "den", "le", "el", "il", "dia"];

pub fn read(reader: Reader, at: usize) -> Option<(Span, Day)> {
    let (end, day) = written(reader, at)
        .or_else(|| weekday(reader, at))
        .or_else(|| counted_from_today(reader, at))
        .or_else(|| named(reader, at))
        .or_else(|| day_of_month(reader, at))
        .or_else(|| whole_month(reader, at))?;
    Some((at..end, day))
}

fn written(reader: Reader, at: usize) -> Option<(usize, Day)> {
    in_digits(reader.text, at)
        .or_else(|| east_asian(reader, at))
        .or_else(|| month_first(reader, at))
        .or_else(|| day_first(reader, at))
}

fn month(word: &str) -> Option<i16> {
    let row = lexicon!("months").row(word)?;
    Some(row as i16 + 1)
}

fn year_at(text: &Text, at: usize) -> Option<(usize, i16)> {
    let at = at
        + usize::from(matches!(
            text.word(at),
            "," | "de" | "del" | "of" | "-" | "/"
        ));
    let year = text
        .word(at)
        .parse()
        .ok()
        .filter(|year| (1900..2200).contains(year))?;
    Some((at + 1, year))
}

/// The 91 of "2 Feb 91", which can be no day and counts nothing.
fn short_year_at(text: &Text, at: usize) -> Option<(usize, i16)> {
    let year: i16 = text.word(at).parse().ok()?;
    let stands_alone = !text.is_alphanumeric(at + 1)
        && !text.joins(at + 1, ".,:/-")
        && Unit::named(text.word(at + 1)).is_none();
    (stands_alone && (CENTURY_TURN..100).contains(&year)).then_some((at + 1, 1900 + year))
}

/// 2027-01-15, 15.01.2027, 1/15/27, 15.1. and 1/15.
fn in_digits(text: &Text, at: usize) -> Option<(usize, Day)> {
    let number = |at: usize| {
        text.word(at)
            .parse::<i16>()
            .ok()
            .filter(|_| text.word(at).len() <= 4)
    };
    let sign = text.word(at + 1);
    if !text.is(at, Class::Digits) || !text.joins(at + 1, "-/.") {
        return None;
    }
    let (first, second) = (number(at)?, number(at + 2)?);
    let third = number(at + 4).filter(|_| text.joins(at + 3, sign));
    let (end, year) = match third {
        Some(_) if text.joins(at + 5, sign) && sign != "-" => return None,
        Some(day) if text.word(at).len() == 4 => {
            return Some((at + 5, Day::written(Some(first), second, day)?));
        }
        Some(year) if text.word(at + 4).len() == 4 => (at + 5, Some(year)),
        Some(year) if text.word(at + 4).len() == 2 => (
            at + 5,
            Some(year + if year < CENTURY_TURN { 2000 } else { 1900 }),
        ),
        None if sign == "/" && Unit::named(text.word(at + 3)).is_none() => (at + 3, None),
        None if sign == "."
            && text.word(at + 3) == "."
            && matches!(text.back(at, 1), "am" | "den" | "vom" | "bis" | "zum") =>
        {
            (at + 4, None)
        }
        _ => return None,
    };
    let day = match (
        Day::written(year, second, first),
        Day::written(year, first, second),
    ) {
        (
            Some(Day::Written {
                year, month, day, ..
            }),
            Some(_),
        ) => Day::Written {
            year,
            month,
            day,
            swappable: sign != "." && month != day,
        },
        (day_first, month_first) => day_first.or(month_first)?,
    };
    Some((end, day))
}

/// 2027年1月15日, 一月十五号 and 1월 15일.
fn east_asian(reader: Reader, at: usize) -> Option<(usize, Day)> {
    if reader.text.is(at, Class::Word) {
        return None;
    }
    let part = |at: usize, marks: &[&str]| {
        let number = reader
            .simple(at)
            .filter(|number| marks.contains(&reader.text.word(number.end)))?;
        Some((number.end + 1, number.whole(1..=2200)?))
    };
    let year = part(at, &["年", "년"]);
    let month = part(year.map_or(at, |(end, _)| end), &["月", "월"]);
    let (end, day) = part(month.map_or(at, |(end, _)| end), &["日", "号", "號", "일"])?;
    match month {
        Some((_, month)) => Some((end, Day::written(year.map(|(_, year)| year), month, day)?)),
        None if matches!(reader.text.word(end), "間" | "後" | "后" | "前") || day > 31 => None,
        None => Some((
            end,
            Day::OfMonth {
                day,
                months_ahead: None,
            },
        )),
    }
}

fn month_first(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let month = month(text.word(at))?;
    let day =
        reader.simple(at + 1 + usize::from(matches!(text.word(at + 1), "." | "the" | "-")))?;
    if text.joins(day.end, ":") {
        return None;
    }
    let year = year_at(text, day.end);
    Some((
        year.map_or(day.end, |(end, _)| end),
        Day::written(year.map(|(_, year)| year), month, day.whole(1..=31)?)?,
    ))
}

fn day_first(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let day = reader.simple(at)?;
    let mut next = day.end + usize::from(text.word(day.end) == "day");
    next += usize::from(matches!(text.word(next), "of" | "de" | "." | "-" | "/"));
    // "3 to 5 March" starts on the third of March.
    let until = reader
        .simple(next + 1)
        .filter(|_| {
            matches!(text.word(next), "to" | "bis" | "au" | "al")
                && day.ordinal == reader.simple(next + 1).is_some_and(|last| last.ordinal)
        })
        .or_else(|| reader.simple(next).filter(|_| text.back(next, 1) == "-"));
    let named_at = until.map_or(next, |last| {
        last.end + usize::from(matches!(text.word(last.end), "of" | "de" | "."))
    });
    let month = month(text.word(named_at))?;
    // In "for 2 March 5th" the month has its own day.
    if !day.ordinal && reader.simple(named_at + 1).is_some_and(|own| own.ordinal) {
        return None;
    }
    let year = year_at(text, named_at + 1).or_else(|| short_year_at(text, named_at + 1));
    let end = if until.is_some() {
        day.end
    } else {
        year.map_or(named_at + 1, |(end, _)| end)
    };
    Some((
        end,
        Day::written(year.map(|(_, year)| year), month, day.whole(1..=31)?)?,
    ))
}

/// "the 8th", "11th of next month", and the 5 of "March 3-5".
fn day_of_month(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let number = reader.simple(at)?;
    let day = number.whole(1..=31)?;
    let months = lexicon!("month_relative");
    if let Some((ahead, end)) = months.at(text, number.end) {
        return Some((
            end,
            Day::OfMonth {
                day,
                months_ahead: Some(ahead as i16),
            },
        ));
    }
    let ends_phrase = !text.is(number.end, Class::Word)
        || text.word(number.end) == "thru"
        || is_filler(text.word(number.end));
    if matches!(text.back(at, 1), "-" | "to" | "through" | "thru" | "until")
        && ends_phrase
        && !text.joins(number.end, ":")
        && let Some(month) = month(text.back(at, 3)).or_else(|| month(text.back(at, 4)))
    {
        let year = year_at(text, number.end);
        return Some((
            year.map_or(number.end, |(end, _)| end),
            Day::written(year.map(|(_, year)| year), month, day)?,
        ));
    }
    let is_ranked = number.ordinal
        && (text.is(at, Class::Digits)
            || text.back(at, 1) == "the"
                && (day > 3 || matches!(text.back(at, 2), "on" | "from" | "until" | "for")));
    let is_foreign = reader.language != Language::English
        && BEFORE_A_DAY.contains(&text.back(at, 1))
        || reader.language == Language::Partly("ru")
            && (text.word(number.end) == "числа"
                || number.ordinal && (ends_phrase || text.is(at, Class::Digits)));
    (is_ranked && ends_phrase || is_foreign).then_some((
        number.end,
        Day::OfMonth {
            day,
            months_ahead: None,
        },
    ))
}

fn weekday(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let before = lexicon!("week_before_weekday");
    let after = lexicon!("week_after_weekday");
    let days = lexicon!("weekdays");
    let lead = before.at(text, at);
    let named_at = lead.map_or(at, |(_, end)| end);
    let singular = text
        .word(named_at)
        .strip_suffix('s')
        .filter(|word| word.ends_with("day"));
    let plural = || Some((days.row(singular?)?, named_at + 1));
    let (index, end) = days.at(text, named_at).or_else(plural)?;
    if matches!(text.word(named_at), "mon" | "sat" | "sun" | "wed")
        && lead.is_none()
        && (!text.tokens[named_at].capital || reader.language != Language::English)
    {
        return None;
    }
    // The date that follows a weekday says more than it does.
    let next = (end..)
        .take(3)
        .find(|at| !matches!(text.word(*at), "," | "." | "the" | "den" | "le" | "("))
        .unwrap_or(end);
    if let Some(dated) = written(reader, next).or_else(|| day_of_month(reader, next)) {
        return Some(dated);
    }
    let trail = after.at(text, end + usize::from(text.word(end) == ","));
    let weeks = [
        Week::This,
        Week::Next,
        Week::Following,
        Week::Last,
        Week::AfterNext,
    ];
    let week = trail
        .or(lead)
        .and_then(|(row, _)| weeks.get(row).copied())
        .unwrap_or(Week::This);
    Some((
        trail.map_or(end, |(_, end)| end),
        Day::Weekday {
            from_monday: index as i16,
            week,
        },
    ))
}

/// "in three days", "two weeks from now", "5 days ago".
fn counted_from_today(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let leads = lexicon!("before_a_count_of_days").has(text.word(at));
    let (span, length) = quantity::read(reader, at + usize::from(leads))?;
    let per = length
        .unit
        .filter(|unit| unit.measure == Measure::Duration)?
        .size()
        .filter(|per| *per >= Unit::DAY)?;
    let trail = lexicon!("after_a_count_of_days").at(text, span.end);
    if !leads && trail.is_none() || length.value > 5000.0 {
        return None;
    }
    let sign = if matches!(trail, Some((1, _))) { -1 } else { 1 };
    let days = (length.value * per / Unit::DAY) as i32 * sign;
    let day = match per >= 30.0 * Unit::DAY {
        true => Day::MonthsAhead(days / 30),
        false => Day::Ahead(days + i32::from(matches!(trail, Some((2, _))))),
    };
    Some((trail.map_or(span.end, |(_, end)| end), day))
}

fn named(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let (row, end) = lexicon!("named_days").at(text, at)?;
    if matches!(text.word(at), "manana" | "morgen")
        && matches!(text.back(at, 1), "la" | "guten" | "am")
    {
        return None;
    }
    Some((end, named_day(row)))
}

/// What a row of the lexicon `named_days` means.
pub fn named_day(row: usize) -> Day {
    match row {
        0..=4 => Day::Ahead(row as i32 - 2),
        5 => Day::Within(Period::Weekend),
        6 => Day::EndOfMonth,
        7..=9 => Day::Within(Period::Week(row as i32 - 8)),
        _ => Day::Within(Period::MonthsAhead(row as i32 - 11)),
    }
}

fn whole_month(reader: Reader, at: usize) -> Option<(usize, Day)> {
    let text = reader.text;
    let month = month(text.word(at))?;
    let year = year_at(text, at + 1);
    (year.is_some() || lexicon!("before_a_month").has(text.back(at, 1))).then(|| {
        (
            year.map_or(at + 1, |(end, _)| end),
            Day::Within(Period::Month(month)),
        )
    })
}

/// Python's `date(2027, 1, 15)` and `datetime(2027, 1, 15, 9, 30)`.
pub fn constructor(text: &Text, at: usize) -> Option<(Span, Day, Option<Clock>)> {
    if text.word(at + 1) != "(" || !matches!(text.word(at), "date" | "datetime") {
        return None;
    }
    let part = |place: usize| text.word(at + 2 + 2 * place).parse::<i16>().ok();
    let day = Day::written(Some(part(0)?), part(1)?, part(2)?)?;
    let hour = part(3).filter(|hour| *hour < 24);
    let clock = hour.zip(part(4).filter(|minute| *minute < 60));
    let end = at + if clock.is_some() { 11 } else { 7 };
    Some((at..end, day, clock.map(|(h, m)| Clock::at(h * 60 + m))))
}

/// Whether a whole date in digits starts here, which has as many digits as a phone number.
pub fn is_in_digits(text: &Text, at: usize) -> bool {
    in_digits(text, at).is_some_and(|(end, _)| end == at + 5 && !text.joins(end, "-./"))
}
