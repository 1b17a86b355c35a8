//! Numbers in digits and in words, without what they count.

use std::cell::Cell;
use std::sync::LazyLock;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use text2num::{Language as Numerals, text2digits};

use crate::text::{Class, Language, Measure, Text, Unit, lexicon};

/// No number in words is longer.
const MAX_WORDS: usize = 12;
pub const ORDINAL_ENDINGS: [&str; 6] = ["st", "nd", "rd", "th", "er", "o"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numeral {
    /// The token after it.
    pub end: usize,
    pub value: f64,
    /// A second reading: "1.500" is one and a half, or fifteen hundred.
    pub or: Option<f64>,
    pub ordinal: bool,
}

impl Numeral {
    fn plain(value: f64, end: usize) -> Self {
        Self {
            end,
            value,
            or: None,
            ordinal: false,
        }
    }

    pub fn whole(&self, range: std::ops::RangeInclusive<i16>) -> Option<i16> {
        let whole = self.value as i16;
        (f64::from(whole) == self.value && range.contains(&whole)).then_some(whole)
    }
}

/// A text and what is needed to read its numbers.
#[derive(Clone, Copy)]
pub struct Reader<'t> {
    pub text: &'t Text<'t>,
    pub language: Language,
    /// It is one value of a result, in which 9:30 is in the morning.
    pub is_data: bool,
    /// It is so short that it shows no language, as with the answer "dreißig".
    pub is_bare: bool,
    /// The latest number that `simple` read, with its token. Every reader of values begins by asking for it.
    pub latest: &'t Cell<Option<(usize, Numeral)>>,
}

impl Reader<'_> {
    /// One run of digits or a number in words, as in a date or a time.
    pub fn simple(&self, at: usize) -> Option<Numeral> {
        if let Some((_, numeral)) = self.latest.get().filter(|(token, _)| *token == at) {
            return Some(numeral);
        }
        let numeral = self.read_simple(at)?;
        self.latest.set(Some((at, numeral)));
        Some(numeral)
    }

    fn read_simple(&self, at: usize) -> Option<Numeral> {
        let text = self.text;
        match text.tokens.get(at)?.class {
            Class::Digits => {
                let ordinal = text.glued(at + 1) && ORDINAL_ENDINGS.contains(&text.word(at + 1));
                let value = text.word(at).parse().ok()?;
                if text.joins(at + 1, "-") && matches!(text.word(at + 2), "го" | "е" | "ое") {
                    return Some(Numeral {
                        ordinal: true,
                        ..Numeral::plain(value, at + 3)
                    });
                }
                Some(Numeral {
                    ordinal,
                    ..Numeral::plain(value, at + 1 + usize::from(ordinal))
                })
            }
            Class::Word if self.language == Language::Partly("ru") && !text.word(at).is_ascii() => {
                let (end, value, ordinal) = super::russian::number(text, at)?;
                Some(Numeral {
                    ordinal,
                    ..Numeral::plain(value, end)
                })
            }
            Class::Word => self.spelt(at),
            Class::Unspaced => self.han(at),
            Class::Sign => None,
        }
    }

    /// A number with its separators, fraction and scale: "1,234.5", "two and a half", "1.5 million".
    pub fn full(&self, at: usize) -> Option<Numeral> {
        let text = self.text;
        let mut number = self.simple(at)?;
        if number.ordinal {
            return Some(number);
        }
        if text.is(at, Class::Digits) {
            number = self.grouped(at).unwrap_or(number);
        } else if text.word(number.end) == "point" {
            let digit = |at| self.simple(at).and_then(|digit| digit.whole(0..=99));
            let digits: Vec<_> = (number.end + 1..)
                .take(6)
                .map_while(digit)
                .map(|digit| digit.to_string())
                .collect();
            if let Ok(fraction) = format!(".{}", digits.concat()).parse::<f64>() {
                number = Numeral::plain(number.value + fraction, number.end + 1 + digits.len());
            }
        }
        if [
            text.word(number.end),
            text.word(number.end + 1),
            text.word(number.end + 2),
        ] == ["and", "a", "half"]
        {
            number = Numeral::plain(number.value + 0.5, number.end + 3);
        }
        if matches!(text.word(number.end), "个" | "個") && text.word(number.end + 1) == "半" {
            number = Numeral::plain(number.value + 0.5, number.end + 2);
        }
        let after_currency =
            Unit::named(text.back(at, 1)).is_some_and(|unit| unit.measure == Measure::Money);
        let scale = lexicon!("scales")
            .row(text.word(number.end))
            .and_then(|row| [12.0, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9].get(row).copied())
            .or((after_currency && text.word(number.end) == "m").then_some(1e6));
        Some(match scale {
            Some(scale) if !text.glued(number.end + 1) || !text.is_alphanumeric(number.end + 1) => {
                Numeral::plain(number.value * scale, number.end + 1)
            }
            _ => number,
        })
    }

    fn grouped(&self, at: usize) -> Option<Numeral> {
        let text = self.text;
        let comma_is_decimal = !matches!(self.language, Language::English | Language::Partly("zh"));
        let is_list = matches!(text.back(at, 1), "(" | "[") || text.joins(at.wrapping_sub(1), ",");
        if !text.is(at + 1, Class::Digits) && !text.is(at + 2, Class::Digits) {
            return self.after_bare_point(at);
        }
        let (mut groups, mut signs, mut end) = (vec![text.word(at)], Vec::new(), at + 1);
        while groups.len() < 8 {
            if text.joins(end, if is_list { "." } else { ".,'" }) && text.is(end + 1, Class::Digits)
            {
                signs.push(text.word(end));
                end += 1;
            } else if text.is(end, Class::Digits)
                && text.word(end).len() == 3
                && groups[0].len() <= 3
                && (comma_is_decimal
                    || text.word(end).starts_with('0')
                    || text.joins(end + 1, ",")
                    || Unit::named(text.word(end + 1))
                        .is_some_and(|unit| unit.measure == Measure::Money))
            {
                signs.push(" ");
            } else {
                break;
            }
            groups.push(text.word(end));
            end += 1;
        }
        let whole = |groups: &[&str]| {
            let (last, rest) = groups.split_last()?;
            let grouped = rest.is_empty()
                || last.len() == 3
                    && rest[0].len() <= 3
                    && rest[0] != "0"
                    && rest[1..].iter().all(|group| matches!(group.len(), 2 | 3));
            grouped.then(|| groups.concat())
        };
        let Some((&last, earlier)) = signs.split_last() else {
            return self.after_bare_point(at);
        };
        let as_whole = whole(&groups)
            .filter(|_| earlier.iter().all(|sign| *sign == last))
            .and_then(|digits| digits.parse().ok());
        let as_decimal = whole(&groups[..groups.len() - 1])
            .filter(|_| matches!(last, "." | ",") && !earlier.contains(&last))
            .and_then(|digits| {
                format!("{digits}.{}", groups[groups.len() - 1])
                    .parse()
                    .ok()
            });
        let (value, or) = match (as_whole, as_decimal, last, comma_is_decimal) {
            (Some(whole), Some(_), ",", false) | (Some(whole), Some(_), ".", true)
                if !matches!(self.language, Language::Unread | Language::Partly("ru")) =>
            {
                (whole, None)
            }
            (Some(whole), Some(decimal), ..) => (decimal, Some(whole)),
            _ => (as_whole.or(as_decimal)?, None),
        };
        Some(Numeral {
            or,
            ..Numeral::plain(value, end)
        })
    }

    /// The digits of ".5".
    fn after_bare_point(&self, at: usize) -> Option<Numeral> {
        let text = self.text;
        let is_bare = text.back(at, 1) == "."
            && text.glued(at)
            && !(text.glued(at - 1) && text.is_alphanumeric(at.wrapping_sub(2)));
        let value = is_bare
            .then(|| format!(".{}", text.word(at)))?
            .parse()
            .ok()?;
        Some(Numeral::plain(value, at + 1))
    }

    fn spelt(&self, at: usize) -> Option<Numeral> {
        static ENGLISH: LazyLock<Numerals> = LazyLock::new(Numerals::english);
        static OTHERS: LazyLock<Vec<(&str, Numerals)>> = LazyLock::new(|| {
            let codes = ["de", "fr", "es", "it", "pt", "nl"].into_iter();
            codes
                .filter_map(|code| Some((code, text2num::get_interpreter_for(code)?)))
                .collect()
        });
        let word = self.text.word(at);
        if is_english_numeral(word) {
            return self.spelt_in(&ENGLISH, at, |word| {
                is_english_numeral(word) || word == "and"
            });
        }
        let is_bare = self.is_bare && word.len() > 3;
        if self.language == Language::English && !is_bare || lexicon!("articles_like_one").has(word)
        {
            return None;
        }
        let mut languages = OTHERS
            .iter()
            .filter(|(code, _)| is_bare || self.language == Language::Partly(code));
        languages.find_map(|(_, language)| {
            self.spelt_in(language, at, |word| word.starts_with(char::is_alphabetic))
        })
    }

    fn spelt_in(
        &self,
        language: &Numerals,
        at: usize,
        may_follow: fn(&str) -> bool,
    ) -> Option<Numeral> {
        let text = self.text;
        let (mut words, mut longest, mut failures) = (String::new(), None, 0);
        for next in (at..text.len())
            .take(MAX_WORDS)
            .filter(|next| !text.joins(*next, "-"))
        {
            // "thirty second" is a length of time more often than a rank.
            if !may_follow(text.word(next))
                || failures == 2
                || next > at && text.word(next) == "second" && text.word(at) != "twenty"
            {
                break;
            }
            words.push(' ');
            words.push_str(text.slice(&(next..next + 1)));
            let read = text2digits(&words, language).ok().and_then(|digits| {
                let number = digits.trim_end_matches(|last: char| !last.is_ascii_digit());
                Some(Numeral {
                    ordinal: number.len() < digits.len(),
                    ..Numeral::plain(number.parse().ok()?, next + 1)
                })
            });
            failures = if read.is_some() { 0 } else { failures + 1 };
            longest = read.or(longest);
            longest?;
        }
        longest
    }

    fn han(&self, at: usize) -> Option<Numeral> {
        let is_numeral = |at: &usize| lexicon!("han_numerals").has(self.text.word(*at));
        let end = (at..).take(MAX_WORDS).take_while(is_numeral).last()? + 1;
        let written = self
            .text
            .compact(at..end)
            .replace(['两', '兩'], "二")
            .replace('〇', "零");
        let value: u64 = written
            .to_number(ChineseCountMethod::TenThousand)
            .or_else(|_| written.to_number_naive())
            .ok()?;
        Some(Numeral::plain(value as f64, end))
    }
}

fn is_english_numeral(word: &str) -> bool {
    lexicon!("english_numerals").has(word)
}
