//! One quick pass over a page's words, which shows the dates, lengths and marks that it cannot have.
//!
//! It goes by the same word lists as the readers, and looks for the one word or sign that each
//! reader cannot do without.

use std::sync::LazyLock;

use jiff::civil::Date;

use super::Marks;
use super::date::{BEFORE_A_DAY, named_day};
use super::day::Day;
use super::numeral::ORDINAL_ENDINGS;
use crate::text::{Lexicon, Measure, SHARED_WITH_ENGLISH, Text, Unit};

/// The signs beyond ASCII that no reader takes for a letter, a unit or a hyphen.
const PUNCTUATION: &str = "‘’“”—…";
/// A text of so few words may be a bare answer, in any language, so it may hold anything.
pub const FEW_WORDS: usize = 4;

bitflags::bitflags! {
    /// What a page may hold.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Hints: u32 {
        /// One bit for each month, and then one for each day of the week.
        const MONTHS = 0xfff;
        const WEEKDAYS = 0x7f << 12;
        /// A day that may be any, such as "tomorrow" or "3/4".
        const ANY_DAY = 1 << 19;
        const PERIOD = 1 << 20;
        const MEASURE = 1 << 21;
        const CORRECTION = 1 << 22;
        const CHANGE = 1 << 23;
        const TODAY = 1 << 24;
        // These three only count beside each other.
        const NUMBER = 1 << 25;
        const BEFORE_A_DAY = 1 << 26;
        const UNIT_LETTER = 1 << 27;
    }
}

impl Hints {
    /// One of these stands wherever a single day is named.
    pub const SOME_DAY: Self = Self::MONTHS.union(Self::WEEKDAYS).union(Self::ANY_DAY);

    /// One of these stands wherever this day is named.
    pub fn of_day(day: Date) -> Self {
        let weekday = day.weekday().to_monday_zero_offset();
        Self::from_bits_retain(1 << (day.month() - 1) | 1 << (12 + weekday)) | Self::ANY_DAY
    }

    pub fn of_marks(marks: Marks) -> Self {
        let hint = |mark| match mark {
            Marks::CORRECTION => Self::CORRECTION,
            Marks::CHANGE => Self::CHANGE,
            Marks::TODAY => Self::TODAY,
            _ => Self::all(),
        };
        marks.iter().map(hint).collect()
    }
}

/// In place of a row's number, each entry has the bits of its hints.
static WORDS: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut words = Lexicon::default();
    let mut add = |entry: &str, hints: Hints| {
        let unsigned = Vec::from_iter(Text::new(entry).all_words().map(str::to_owned));
        words.add(&unsigned.join(" "), hints.bits() as usize);
    };
    let entries = |rows: Vec<Vec<&'static str>>| {
        let rows = rows.into_iter().enumerate();
        rows.flat_map(|(row, entries)| entries.into_iter().map(move |entry| (row, entry)))
    };
    for (row, month) in entries(Lexicon::rows("months")) {
        add(month, Hints::from_bits_retain(1 << row));
    }
    for (row, day) in entries(Lexicon::rows("weekdays")) {
        for day in [day, &format!("{day}s")] {
            add(day, Hints::from_bits_retain(1 << (12 + row)));
        }
    }
    for (row, entry) in entries(Lexicon::rows("named_days")) {
        match named_day(row) {
            Day::Within(_) => add(entry, Hints::PERIOD),
            _ => add(entry, Hints::ANY_DAY),
        }
    }
    for (rows, hints) in [
        (Lexicon::rows("month_relative"), Hints::ANY_DAY),
        (Lexicon::rows("after_a_count_of_days"), Hints::ANY_DAY),
        (Lexicon::rows("before_a_count_of_days"), Hints::BEFORE_A_DAY),
        (vec![BEFORE_A_DAY.into()], Hints::BEFORE_A_DAY),
        // As in "the first" and `date(2027, 1, 15)`.
        (vec![vec!["the", "date", "datetime"]], Hints::BEFORE_A_DAY),
        (Lexicon::rows("units_of_several_words"), Hints::MEASURE),
        // The letters that `quantity` takes for units.
        (vec![vec!["c", "f"]], Hints::MEASURE),
        (vec![vec!["m", "s", "d"]], Hints::UNIT_LETTER),
        (Lexicon::rows("correction"), Hints::CORRECTION),
        (Lexicon::rows("change"), Hints::CHANGE),
        (Lexicon::rows("today"), Hints::TODAY),
    ] {
        entries(rows).for_each(|(_, entry)| add(entry, hints));
    }
    let numbers = [
        Lexicon::rows("english_numerals"),
        Lexicon::rows("number_idioms"),
        Lexicon::rows("scales"),
    ];
    for word in entries(numbers.concat()).flat_map(|(_, entry)| entry.split(' ')) {
        add(word, Hints::NUMBER);
    }
    for (_, word) in entries(Lexicon::rows("units")) {
        let unit = Unit::named(Text::new(word).word(0));
        if unit.is_some_and(|unit| unit.size().is_some() && unit.measure != Measure::Money) {
            add(word, Hints::MEASURE);
        }
    }
    // Another language's numbers are on no list.
    for (_, marker) in entries(Lexicon::rows("language_markers")) {
        if !SHARED_WITH_ENGLISH.contains(&Text::new(marker).word(0)) {
            add(marker, Hints::all());
        }
    }
    words
});

pub fn skim(text: &str) -> Hints {
    let is_plain = |sign: char| sign.is_ascii() || PUNCTUATION.contains(sign);
    let has_letter = |word: &&str| word.bytes().any(|byte| byte.is_ascii_alphanumeric());
    let mut spaced = text.split_ascii_whitespace().filter(has_letter);
    if !text.is_ascii() && !text.chars().all(is_plain) || spaced.nth(FEW_WORDS).is_none() {
        return Hints::all();
    }
    let (folded, listed) = (text.to_ascii_lowercase(), &*WORDS);
    let (mut words, mut found, mut previous) = (Words(&folded), Hints::empty(), Hints::empty());
    while let Some(word) = words.next() {
        let own = match word.as_bytes() {
            [b'0'..=b'9', ..] if opens_a_date(word, words.0) => Hints::NUMBER | Hints::ANY_DAY,
            [b'0'..=b'9', ..] => Hints::NUMBER,
            _ => {
                let rows = listed.all_from(word, words);
                Hints::from_bits_retain(rows.fold(0, |all, row| all | row as u32))
            }
        };
        if previous.contains(Hints::BEFORE_A_DAY) && own.contains(Hints::NUMBER) {
            found |= Hints::ANY_DAY;
        }
        if previous.contains(Hints::NUMBER) && own.contains(Hints::UNIT_LETTER) {
            found |= Hints::MEASURE;
        }
        (found, previous) = (found | own, own);
    }
    found
}

/// The first digits of "8th", "1/15", "15.1." or "2027-01-15".
fn opens_a_date(digits: &str, rest: &str) -> bool {
    let [sign @ (b'-' | b'/' | b'.'), after @ ..] = rest.as_bytes() else {
        return ORDINAL_ENDINGS.iter().any(|end| rest.starts_with(end));
    };
    let next = after.iter().take_while(|it| it.is_ascii_digit()).count();
    digits.len() <= 4 && (1..=4).contains(&next) && (*sign == b'/' || after.get(next) == Some(sign))
}

/// The runs of letters and of digits in a text in lower case. It holds what is left of the text.
#[derive(Clone, Copy)]
struct Words<'a>(&'a str);

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let bytes = self.0.as_bytes();
        let is_word = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let start = bytes.iter().position(is_word)?;
        let run = bytes[start..].iter();
        let length = match bytes[start].is_ascii_digit() {
            true => run.take_while(|byte| byte.is_ascii_digit()).count(),
            false => run.take_while(|byte| byte.is_ascii_lowercase()).count(),
        };
        let word;
        (word, self.0) = self.0[start..].split_at(length);
        Some(word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::extract::day::Period;
    use crate::evidence::extract::{Class, Index, Typed};
    use crate::wire::Role;

    /// The hints, of which one must be there, for each thing that a close reading finds.
    fn needed(index: &Index) -> Vec<Hints> {
        let month = |month: i16| Hints::from_bits_retain(1 << (month - 1)) | Hints::ANY_DAY;
        let days = index.mentions(Class::Date).iter().map(|it| match it.value {
            Typed::Date(Day::Written { month: own, .. } | Day::Within(Period::Month(own))) => {
                month(own)
            }
            Typed::Date(Day::Weekday { from_monday, .. }) => {
                Hints::from_bits_retain(1 << (12 + from_monday))
            }
            Typed::Date(Day::Within(_)) => Hints::PERIOD,
            _ => Hints::ANY_DAY,
        });
        let lengths = index.mentions(Class::Measured).iter();
        let marks = index.marks & (Marks::CORRECTION | Marks::CHANGE | Marks::TODAY);
        (days.chain(lengths.map(|_| Hints::MEASURE)))
            .chain(marks.iter().map(Hints::of_marks))
            .collect()
    }

    #[test]
    fn skimming_misses_nothing_that_reading_finds() {
        let lists = [
            include_str!("../../text/lexicons/calendar.txt"),
            include_str!("../../text/lexicons/dialogue.txt"),
            include_str!("../../text/lexicons/numbers.txt"),
        ];
        let entries = lists.iter().flat_map(|list| list.split([',', '\n']));
        let entries = entries.map(str::trim).filter(|it| !it.starts_with('#'));
        let entries = Vec::from_iter(entries.filter(|it| it.is_ascii()));
        let common =
            "3 15 2027 1 the in am dia a two first drei und days th m s C date(2027, 5) ago";
        let common = Vec::from_iter(common.split(' '));
        let glue = [" ", " ", " ", " ", " ", "", "-", "/", ".", ", ", "’", "\n"];
        let (mut random, mut found, mut skipped) = (fastrand::Rng::with_seed(3), 0, 0);
        for _ in 0..12_000 {
            let mut text = "Kindly note parcel sent: ".to_owned();
            for _ in 0..random.usize(2..6) {
                let words = if random.u8(..4) == 0 {
                    &entries
                } else {
                    &common
                };
                text += words[random.usize(..words.len())];
                text += glue[random.usize(..glue.len())];
            }
            let hints = skim(&text);
            skipped += usize::from(!hints.intersects(Hints::SOME_DAY));
            for needed in needed(&Index::new(Role::User, &text)) {
                assert!(hints.intersects(needed), "{text:?} has {needed:?}");
                found += 1;
            }
        }
        assert!(found > 2000 && skipped > 2000, "{found} {skipped}");
    }
}
