//! Reads running text into an index: its words, their marks, and its typed mentions.

use std::cell::Cell;
use std::sync::LazyLock;

use super::excerpt::Excerpt;
use super::index::{Index, Marks, Mention, Typed, Word};
use super::numeral::Reader;
use super::phone::{self, Phone};
use super::quantity::{self, Quantity};
use super::{date, day::Day, gazetteer, time, zone};
use crate::text::{Class, Language, Lexicon, Span, Text, Unit, is_filler, lexicon};

/// Tokens take many times the memory of their text, so a long text is read in parts of this size.
const PART: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// What the person, the assistant or the system prompt says.
    Speech,
    /// A leaf of a result. If it is one number, that has the unit of its key.
    Data(Option<Unit>),
}

pub fn read(excerpt: &Excerpt, form: Form, index: &mut Index) {
    for bytes in parts(excerpt.text) {
        let part = excerpt.part(bytes);
        let text = Text::new(part.text);
        let language = Language::of(&text);
        add_words(&part, &text, form, index);
        let reader = Reader {
            text: &text,
            language,
            is_data: form != Form::Speech && !text.raw.contains(' '),
            is_bare: form == Form::Speech && text.len() <= 4 && !text.all_words().any(is_filler),
            latest: &Cell::default(),
        };
        for (tokens, mut value) in mentions(reader) {
            if let (Form::Data(unit), Typed::Number(number)) = (form, &mut value) {
                number.unit = number.unit.or(unit.filter(|_| tokens.len() == text.len()));
            }
            let (first, last) = (&text.tokens[tokens.start], &text.tokens[tokens.end - 1]);
            let bytes = part.bytes(first.start..last.end);
            index.mentions.push(Mention { bytes, value });
        }
    }
}

pub fn read_words(excerpt: &Excerpt, index: &mut Index) {
    for bytes in parts(excerpt.text) {
        let part = excerpt.part(bytes);
        add_words(&part, &Text::new(part.text), Form::Data(None), index);
    }
}

pub fn parts(text: &str) -> impl Iterator<Item = Span> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end += first_part(&text[start..]);
        (start < end).then_some(start..end)
    })
}

/// The length of the first part, which ends between sentences if it can.
fn first_part(text: &str) -> usize {
    if text.len() <= PART {
        return text.len();
    }
    let part = &text[..text.floor_char_boundary(PART)];
    let mut breaks = ["\n", ". ", " ", ","].into_iter();
    let end = breaks.find_map(|sign| part.rfind(sign).filter(|at| *at > PART / 2));
    end.map_or(part.len(), |at| at + 1)
}

fn add_words(part: &Excerpt, text: &Text, form: Form, index: &mut Index) {
    let mut at = 0;
    let mut clause = None;
    for sentence in text.tokens.chunk_by(|a, b| a.sentence == b.sentence) {
        let span = at..at + sentence.len();
        at = span.end;
        let asks = sentence[0].in_question
            || form == Form::Speech && lexicon!("requests").within(text, span.clone());
        // `lasting` goes on to the end of the sentence; `next` is for the next word alone.
        let mut lasting = if asks {
            Marks::QUESTION
        } else {
            Marks::empty()
        };
        let mut next = Marks::OPENS_SENTENCE;
        for (at, token) in span.zip(sentence) {
            if form == Form::Speech {
                next |= cues_at(text, at);
                lasting |= next & (Marks::EXAMPLE | Marks::TODAY);
            }
            if token.class == Class::Sign {
                if text.word(at) == ")" {
                    lasting -= Marks::EXAMPLE;
                }
                continue;
            }
            let [start, end] = part.bytes(token.start..token.end);
            let runs_on = token.glued && text.is_alphanumeric(at) && text.is_alphanumeric(at - 1);
            if !runs_on {
                let mut marks = std::mem::take(&mut next) | lasting;
                marks.set(Marks::CAPITAL, token.capital);
                marks.set(
                    Marks::OPENS_CLAUSE,
                    clause.replace(token.clause) != Some(token.clause),
                );
                index.marks |= marks;
                let folded = index.folded.text.len() as u32;
                index.words.push(Word {
                    folded,
                    start,
                    length: 0,
                    marks,
                });
            }
            if let Some(word) = index.words.last_mut() {
                word.length = u16::try_from(end - word.start).unwrap_or(u16::MAX);
            }
            index.folded.text.push_str(text.word(at));
        }
        index.marks |= next - Marks::OPENS_SENTENCE;
    }
}

fn cues_at(text: &Text, at: usize) -> Marks {
    static CUES: LazyLock<(Lexicon, [Marks; 5])> = LazyLock::new(|| {
        let cues = [
            (lexicon!("example"), Marks::EXAMPLE),
            (lexicon!("today"), Marks::TODAY),
            (lexicon!("correction"), Marks::CORRECTION),
            (lexicon!("change"), Marks::CHANGE),
            (lexicon!("addition"), Marks::ADDITION),
        ];
        (
            Lexicon::union(cues.map(|(list, _)| list)),
            cues.map(|(_, mark)| mark),
        )
    });
    let (cues, marks) = &*CUES;
    cues.all_at(text, at).map(|(row, _)| marks[row]).collect()
}

/// Every typed value of a text, with its tokens. The digits of a date or a time are no numbers.
pub fn mentions(reader: Reader) -> Vec<(Span, Typed)> {
    let text = reader.text;
    let known = gazetteer::scan(text).into_iter();
    let mut found: Vec<_> = known
        .map(|(span, entry)| (span, Typed::Known(entry)))
        .collect();
    for span in phone::all(text)
        .into_iter()
        .filter(|span| !date::is_in_digits(text, span.start))
    {
        found.extend(Phone::of(text.slice(&span)).map(|phone| (span, Typed::Phone(phone))));
    }
    let mut at = 0;
    while at < text.len() {
        let end = may_start_value(reader, at).then(|| read_at(reader, at, &mut found));
        at = end.flatten().unwrap_or(0).max(at + 1);
    }
    found
}

/// Most words of an English sentence begin no value, and one look-up spares them every reader.
fn may_start_value(reader: Reader, at: usize) -> bool {
    static FIRST_WORDS: LazyLock<Lexicon> = LazyLock::new(|| {
        Lexicon::union([
            lexicon!("months"),
            lexicon!("weekdays"),
            lexicon!("week_before_weekday"),
            lexicon!("named_days"),
            lexicon!("before_a_count_of_days"),
            lexicon!("midnight_and_noon"),
            lexicon!("minutes_before_hour"),
            lexicon!("english_numerals"),
            lexicon!("number_idioms"),
        ])
    });
    let (text, word) = (reader.text, reader.text.word(at));
    let is_plain_word = reader.language == Language::English
        && !reader.is_bare
        && text.is(at, Class::Word)
        && word.is_ascii();
    !is_plain_word
        || FIRST_WORDS.may_start_with(word)
        || word.ends_with("days")
        || matches!(text.word(at + 1), "+" | "-" | "(")
        || !text.back(at, 1).is_ascii()
}

/// Adds what starts at this token, and returns the token after it.
fn read_at(reader: Reader, at: usize, found: &mut Vec<(Span, Typed)>) -> Option<usize> {
    let text = reader.text;
    if text.is(at, Class::Sign) {
        return None;
    }
    if let Some((span, minutes)) = zone::offset_at(text, at, false) {
        found.retain(|(other, _)| other.start != at);
        found.push((span.clone(), Typed::Offset(minutes)));
        return Some(span.end);
    }
    if let Some((span, day, clock)) = date::constructor(text, at) {
        found.push((span.clone(), Typed::Date(day)));
        found.extend(clock.map(|clock| (span.clone(), Typed::Time(clock))));
        return Some(span.end);
    }
    // In "2027-01-15T09:00" and "x3" a letter stands between two values.
    let follows_letter = text.glued(at) && text.is_alphanumeric(at.wrapping_sub(1));
    if follows_letter
        && !matches!(text.back(at, 1), "t" | "x")
        && Unit::named(text.back(at, 1)).is_none()
    {
        return None;
    }
    if let Some((span, day)) = date::read(reader, at) {
        found.push((span.clone(), Typed::Date(day)));
        // "In three days" is a length of time too, and "this evening" may begin a time.
        if !matches!(day, Day::Ahead(_) | Day::MonthsAhead(_)) {
            return Some(span.end);
        }
        found.extend(
            span.clone()
                .find_map(|at| number_at(reader, at))
                .map(|(span, n)| (span, Typed::Number(n))),
        );
        return Some(span.end);
    }
    if let Some((span, clock)) = time::read(reader, at) {
        // The offset in "09:00:00+01:00" is no time of day.
        let follows_seconds = text.back(at, 5) == ":" && matches!(text.back(at, 3), ":" | ".");
        let is_offset =
            text.joins(at.wrapping_sub(1), "+-") && (follows_seconds || text.back(at, 5) == "t");
        found.extend((!is_offset).then_some((span.clone(), Typed::Time(clock))));
        // "For 4 tonight" may count people.
        if span.len() > 1 || text.back(at, 1) == "at" {
            return Some(span.end);
        }
    }
    let (span, number) = number_at(reader, at)?;
    found.push((span.clone(), Typed::Number(number)));
    let numeral = (span.len() > 2).then(|| reader.full(at)).flatten();
    if let Some(value) = numeral.and_then(|numeral| numeral.or) {
        found.push((span.clone(), Typed::Number(Quantity { value, ..number })));
    }
    Some(span.end)
}

/// A number that is no part of a code such as "A-30" or "14A". A unit may touch it, as in "40mg".
fn number_at(reader: Reader, at: usize) -> Option<(Span, Quantity)> {
    let text = reader.text;
    let (span, number) = quantity::read(reader, at)?;
    let is_digits = text.is(at, Class::Digits);
    let in_code = text.joins(at.wrapping_sub(1), "-_") && text.is(at - 2, Class::Word) && is_digits
        || text.joins(span.end, "_@");
    let suffix = (text.glued(span.end) && text.is(span.end, Class::Word))
        .then(|| text.slice(&(span.end..span.end + 1)));
    let is_unit = |suffix: &str| {
        let is_symbol = suffix.contains(char::is_lowercase) || matches!(suffix, "F" | "C" | "L");
        let runs_on = text.glued(span.end + 1) && text.is_alphanumeric(span.end + 1);
        suffix.len() <= 3 && is_symbol && !runs_on
    };
    (!in_code && suffix.is_none_or(is_unit)).then_some((span, number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_word_that_begins_a_value_is_skipped() {
        let lists = [
            include_str!("../../text/lexicons/calendar.txt"),
            include_str!("../../text/lexicons/numbers.txt"),
        ];
        let entries = lists.iter().flat_map(|list| list.split([',', '\n']));
        for entry in entries.chain(["mondays", "utc+2", "date(2027, 1, 5)"]) {
            for after in ["", "3 days", "5 2027", "friday", "past 4", "hour"] {
                let written = format!("so it is for {entry} {after}");
                let text = &Text::new(&written);
                let reader = Reader {
                    text,
                    language: Language::English,
                    is_data: false,
                    is_bare: false,
                    latest: &Cell::default(),
                };
                for at in (0..text.len()).filter(|at| !may_start_value(reader, *at)) {
                    assert_eq!(read_at(reader, at, &mut Vec::new()), None, "{written}");
                }
            }
        }
    }
}
