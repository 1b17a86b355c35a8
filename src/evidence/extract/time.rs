//! Times of day.

use super::numeral::Reader;
use crate::text::{Class, Language, Span, Text, Unit, is_filler, lexicon};

const HALF_DAY: i16 = 12 * 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// Since midnight.
    pub minutes: i16,
    /// Nothing says whether it is before or after noon.
    pub either_half: bool,
    /// A number alone, as in "at 5", which may be no time at all.
    pub bare: bool,
}

impl Clock {
    pub fn at(minutes: i16) -> Self {
        Self {
            minutes,
            either_half: false,
            bare: false,
        }
    }

    pub fn can_be(self, minutes: i16) -> bool {
        self.minutes == minutes || self.either_half && self.minutes % HALF_DAY == minutes % HALF_DAY
    }
}

pub fn read(reader: Reader, at: usize) -> Option<(Span, Clock)> {
    let text = reader.text;
    let (offset, hour_at) = offset(reader, at).unwrap_or((0, at));
    if let Some((row, end)) = lexicon!("midnight_and_noon").at(text, hour_at) {
        let minutes = (row as i16 * HALF_DAY + offset).rem_euclid(2 * HALF_DAY);
        return Some((at..end, Clock::at(minutes)));
    }
    let number = reader.simple(hour_at).filter(|number| {
        !number.ordinal || hour_at > at && reader.language == Language::Partly("ru")
    })?;
    let (hour, minute, mut end, mut marked) = match number.whole(100..=1259) {
        Some(run) if half_at(text, number.end).is_some() && run % 100 < 60 => {
            (run / 100, run % 100, number.end, true)
        }
        _ => {
            let (minute, end, marked) =
                minutes(reader, number.end).unwrap_or((0, number.end, false));
            (number.whole(0..=24)?, minute, end, marked || hour_at > at)
        }
    };
    if let Some((_, after)) = lexicon!("oclock").at(text, end) {
        (end, marked) = (after, true);
    }
    let stated = half_at(text, end);
    if let Some((_, after)) = stated {
        (end, marked) = (after, true);
    }
    // The start of "3-5pm" takes the half of its end, if that fits.
    let until = reader
        .simple(end + 1)
        .filter(|_| matches!(text.word(end), "-" | "to" | "and" | "until"));
    let opens_range = until.is_some_and(|last| {
        half_at(
            text,
            minutes(reader, last.end).map_or(last.end, |(_, end, _)| end),
        )
        .is_some()
    });
    let part = part_of_day(text, at, end, hour);
    let ends_phrase = Unit::named(text.word(end)).is_none()
        && !text.joins(end, ".,/")
        && !(text.glued(end) && text.is_alphanumeric(end))
        && (!text.is(end, Class::Word)
            || is_filler(text.word(end))
            || text.tokens[end].capital
            || reader.language != Language::English);
    let introduced = lexicon!("before_an_hour").has(text.back(at, 1))
        || part.is_some() && matches!(text.word(end), "in" | "at" | "tonight" | "this");
    if !(marked || opens_range || ends_phrase && introduced) {
        return None;
    }
    let afternoon = stated.map(|(afternoon, _)| afternoon).or(part);
    let padded = text.word(hour_at).starts_with('0') || reader.is_data;
    let hour = match afternoon {
        Some(afternoon) if (1..=12).contains(&hour) => hour % 12 + 12 * i16::from(afternoon),
        _ => hour,
    };
    let clock = Clock {
        minutes: (hour * 60 + minute + offset).rem_euclid(2 * HALF_DAY),
        either_half: afternoon.is_none() && (1..=12).contains(&hour) && !padded,
        bare: !marked && !opens_range && part.is_none(),
    };
    Some((at..end, clock))
}

/// The minutes of "quarter past" or "ten to", and the token of the hour.
fn offset(reader: Reader, at: usize) -> Option<(i16, usize)> {
    let text = reader.text;
    let worded = lexicon!("minutes_before_hour");
    if let Some((row, end)) = worded.at(text, at) {
        return Some((*[15, 30, -15, -30].get(row)?, end));
    }
    let number = reader.simple(at)?;
    let minutes = number.whole(1..=29)?;
    let with_unit = text.word(number.end) == "minutes";
    let next = number.end + usize::from(with_unit);
    match text.word(next) {
        "past" => Some((minutes, next + 1)),
        "to" if with_unit || text.is(at, Class::Word) && minutes % 5 == 0 => {
            Some((-minutes, next + 1))
        }
        _ => None,
    }
}

/// The minutes after an hour, the token after them, and whether only a time is written so.
fn minutes(reader: Reader, at: usize) -> Option<(i16, usize, bool)> {
    let text = reader.text;
    let two_digits = |at: usize| {
        text.word(at)
            .parse()
            .ok()
            .filter(|minute| text.word(at).len() == 2 && *minute < 60)
    };
    let any = |at: usize| {
        reader
            .simple(at)
            .and_then(|number| Some((number.whole(0..=59)?, number.end)))
    };
    let worded = |at| {
        lexicon!("minutes_after_hour")
            .at(text, at)
            .map(|(row, end)| (15 + 15 * row as i16, end))
    };
    let follows_at = matches!(text.back(at, 2), "a" | "as" | "vers" | "de");
    match text.word(at) {
        ":" if text.glued(at) => {
            let seconds = text.joins(at + 2, ":") && two_digits(at + 3).is_some();
            Some((two_digits(at + 1)?, at + if seconds { 4 } else { 2 }, true))
        }
        "." if text.joins(at, ".") => Some((two_digits(at + 1)?, at + 2, false)),
        "時" if text.word(at + 1) == "間" => None,
        "시" if text.word(at + 1) == "간" => None,
        "h" | "heures" | "heure"
            if !follows_at && text.back(at, 1).parse::<u8>().is_ok_and(|hour| hour < 7) =>
        {
            None
        }
        "h" | "heures" | "heure" | "uhr" | "点" | "點" | "時" | "시" => {
            let (minute, end) = worded(at + 1)
                .or_else(|| any(at + 1))
                .unwrap_or((0, at + 1));
            Some((
                minute,
                end + usize::from(matches!(text.word(end), "分" | "분")),
                true,
            ))
        }
        "час" | "часа" | "часов" | "часам" if matches!(text.back(at, 2), "в" | "к") => {
            Some(any(at + 1).map_or((0, at + 1, true), |(minute, end)| (minute, end, true)))
        }
        "oh" => any(at + 1).map(|(minute, end)| (minute, end, false)),
        _ => worded(at)
            .or_else(|| {
                any(at + usize::from(text.joins(at, "-")))
                    .filter(|(minute, _)| *minute >= 10 && text.is(at - 1, Class::Word))
            })
            .map(|(minute, end)| (minute, end, false)),
    }
}

/// Whether "am" or "pm" stands here, as true for "pm", and the token after it.
fn half_at(text: &Text, at: usize) -> Option<(bool, usize)> {
    let (row, end) = lexicon!("am_pm").at(text, at)?;
    // German "um 3 am Freitag".
    let is_preposition = row == 0 && (text.back(at, 1) == "uhr" || text.back(at, 2) == "um");
    (!is_preposition).then_some((row == 1, end))
}

/// Whether a part of the day is named nearby, as true from noon on.
fn part_of_day(text: &Text, start: usize, end: usize, hour: i16) -> Option<bool> {
    let parts = lexicon!("parts_of_day");
    let near = (end..end + 3).chain((start.saturating_sub(3)..start).rev());
    let sentence = text.tokens.get(start)?.sentence;
    let mut named = near.filter(|at| {
        text.tokens
            .get(*at)
            .is_some_and(|token| token.sentence == sentence)
            && text.back(*at, 1) != "good"
    });
    let (row, after) = named.find_map(|at| parts.at(text, at))?;
    // "2 at night" and "12 at night" are after midnight.
    let small_hours = text.back(after, 1) == "night" && hour % 12 <= 4;
    Some(row == 1 && !small_hours)
}
