//! A history whose messages are read only as far as a search needs, and at most once.

use std::cell::{Cell, OnceCell};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use jiff::Timestamp;

use super::kinds::day::Today;
use super::passage::Passage;
use super::text::{Span, phrases};
use crate::contract::infer::among;
use crate::wire::{Message, Role};

/// A long message is cut into parts of about this many bytes, so that a hit costs one part's reading.
const PART_BYTES: usize = 1000;

/// How many of the newest parts the rules for paraphrases and computed values look at.
const RECENT_PARTS: usize = 24;

/// A quick test for the phrases of `states_today`.
static TODAY_CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let cues = [
        "today",
        "current d",
        "current t",
        "current_",
        "date:",
        "is now",
        "is currently",
        "now is",
        "now:",
        "now\"",
        "heute",
        "aujourd",
        "sommes",
        "hoy es",
        "今",
        "当前",
        "егодня",
        "екущая",
        "datum",
    ];
    AhoCorasick::new(cues).ok()
});

pub struct Conversation<'a> {
    pub(super) messages: &'a [Message],
    pub(super) now: Timestamp,
    /// How many leaves have been sought.
    pub(super) searches: Cell<usize>,
    /// How many of them needed the whole history read.
    pub(super) full_searches: Cell<usize>,
    parts: Vec<OnceCell<Vec<Part>>>,
    arguments: Vec<OnceCell<String>>,
    today: OnceCell<Today>,
    years: OnceCell<HashSet<i16>>,
    index: OnceCell<HashMap<String, Vec<(usize, usize)>>>,
}

pub struct Part {
    pub raw: String,
    is_data: bool,
    lower: OnceCell<String>,
    may_correct: OnceCell<bool>,
    passage: OnceCell<Box<Passage>>,
}

impl Part {
    pub fn passage(&self) -> &Passage {
        self.passage
            .get_or_init(|| Box::new(Passage::new(&self.raw, self.is_data)))
    }

    /// With its ASCII letters in lower case.
    pub fn lower(&self) -> &str {
        self.lower.get_or_init(|| self.raw.to_ascii_lowercase())
    }

    /// A quick test for words that change an earlier value.
    pub fn may_correct(&self) -> bool {
        static CUES: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
            let cues = [
                "instead",
                "actually",
                "change",
                "make it",
                "make that",
                "i meant",
                "correction",
                "rather",
                "sorry",
                "wrong",
                "switch",
                "no, ",
            ];
            AhoCorasick::new(cues).ok()
        });
        *self
            .may_correct
            .get_or_init(|| CUES.as_ref().is_none_or(|cues| cues.is_match(self.lower())))
    }
}

impl<'a> Conversation<'a> {
    pub fn new(messages: &'a [Message], now: Timestamp) -> Self {
        Self {
            messages,
            now,
            searches: Cell::new(0),
            full_searches: Cell::new(0),
            parts: messages.iter().map(|_| OnceCell::new()).collect(),
            arguments: messages.iter().map(|_| OnceCell::new()).collect(),
            today: OnceCell::new(),
            years: OnceCell::new(),
            index: OnceCell::new(),
        }
    }

    pub(super) fn parts(&self, message: usize) -> &[Part] {
        let Some((parts, message)) = self.parts.get(message).zip(self.messages.get(message)) else {
            return &[];
        };
        parts.get_or_init(|| {
            let is_data = message.role == Role::Tool
                && message.text.trim_start().starts_with(['{', '[', '"']);
            let mut rest = message.text.as_str();
            let next = || {
                let raw;
                (raw, rest) = rest.split_at(part_end(rest));
                let (lower, may_correct, passage) = Default::default();
                (!raw.is_empty()).then(|| Part {
                    raw: raw.to_owned(),
                    is_data,
                    lower,
                    may_correct,
                    passage,
                })
            };
            std::iter::from_fn(next).collect()
        })
    }

    /// The arguments of a message's calls, in lower case.
    pub(super) fn arguments(&self, message: usize) -> &str {
        let calls = self
            .messages
            .get(message)
            .map_or(&[][..], |message| &message.calls);
        let joined = || {
            // Decoded, since a model may escape what a tool returns plainly.
            let plain = |written: &str| match written.contains("\\u") {
                true => crate::wire::json::strict(written)
                    .map_or_else(|_| written.to_owned(), |value| value.to_string()),
                false => written.to_owned(),
            };
            calls
                .iter()
                .map(|call| plain(&call.arguments).to_ascii_lowercase())
                .collect()
        };
        self.arguments
            .get(message)
            .map_or("", |cell| cell.get_or_init(joined))
    }

    /// The newest passages of some roles, newest first, each with its message.
    pub(super) fn recent(
        &self,
        wanted: impl Fn(Role) -> bool,
    ) -> impl Iterator<Item = (usize, &Passage)> {
        let messages = (0..self.messages.len())
            .rev()
            .filter(move |at| wanted(self.messages[*at].role));
        let parts = messages.flat_map(|at| self.parts(at).iter().rev().map(move |part| (at, part)));
        parts
            .take(RECENT_PARTS)
            .map(|(at, part)| (at, part.passage()))
    }

    /// The assistant's last words before a person's message.
    pub(super) fn prompt_of(&self, message: usize) -> Option<usize> {
        let before = (message.saturating_sub(8)..message).rev();
        before
            .filter(|at| self.messages[*at].role == Role::Assistant)
            .find(|at| *at + 1 == message || !self.messages[*at].text.is_empty())
    }

    /// The person's next message after the assistant's.
    pub(super) fn reply_to(&self, message: usize) -> Option<usize> {
        let mut after = (message + 1..self.messages.len()).take(8);
        after
            .find(|at| self.messages[*at].role == Role::User)
            .filter(|reply| self.prompt_of(*reply) == Some(message))
    }

    /// The date that the conversation states last, else the clock's.
    pub(super) fn today(&self) -> &Today {
        self.today.get_or_init(|| {
            let may_state = |part: &&Part| {
                TODAY_CUES
                    .as_ref()
                    .is_none_or(|cues| cues.is_match(part.lower()))
                    && part.raw.contains("20")
            };
            let messages = (0..self.messages.len())
                .rev()
                .filter(|at| self.messages[*at].role != Role::Assistant);
            let mut parts = messages
                .flat_map(|at| self.parts(at).iter().map(move |part| (at, part)))
                .filter(|(_, part)| may_state(part));
            let stated = parts.find_map(|(at, part)| {
                let passage = part.passage();
                let mut dates = passage
                    .dates()
                    .filter(|(span, _)| states_today(passage, span, self.messages[at].role));
                dates.find_map(|(_, day)| Some(day.absolute()).filter(|dates| !dates.is_empty()))
            });
            stated.map_or_else(
                || Today::by_clock(self.now),
                |dates| Today {
                    dates,
                    stated: true,
                },
            )
        })
    }

    /// Whether anybody but the model wrote this year.
    pub(super) fn names_year(&self, year: i16) -> bool {
        let years = self.years.get_or_init(|| {
            self.messages
                .iter()
                .filter(|message| message.role != Role::Assistant)
                .flat_map(|message| message.text.split(|sign: char| !sign.is_ascii_digit()))
                .filter(|digits| digits.len() == 4)
                .filter_map(|digits| digits.parse().ok())
                .collect()
        });
        years.contains(&year)
    }

    /// The parts that hold a folded word, oldest first, as message and part.
    pub(super) fn holding(&self, word: &str) -> &[(usize, usize)] {
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::<String, Vec<_>>::new();
            for message in 0..self.messages.len() {
                for (part, read) in self.parts(message).iter().enumerate() {
                    for word in read.passage().text.all_words() {
                        let places = index.entry(word.to_owned()).or_default();
                        if places.last() != Some(&(message, part)) {
                            places.push((message, part));
                        }
                    }
                }
            }
            index
        });
        index.get(word).map_or(&[], Vec::as_slice)
    }
}

/// Whether a date is given as today's rather than as anybody's choice.
pub fn states_today(passage: &Passage, date: &Span, role: Role) -> bool {
    let text = &passage.text;
    let leads = phrases!(
        "today is, today's date, todays date, today:, today\":, today (, current date, current time, current datetime, current day,
         date today, it is now, it is currently, now is, now:, now\":, heute ist, aujourd'hui, nous sommes, hoy es, 今天是, 今日は,
         当前日期, 当前时间, сегодня, текущая дата, aktuelles datum, heutiges datum"
    );
    let labelled = role == Role::System
        && text.back(date.start, 1) == ":"
        && text.back(date.start, 2) == "date"
        && text.leading(date.start).count() == 1;
    let sentence = text.tokens.get(date.start).map(|token| token.sentence);
    let mut before = (date.start.saturating_sub(7)..date.start)
        .filter(|at| Some(text.tokens[*at].sentence) == sentence);
    let is_the_word =
        text.word(date.start) == "today" && matches!(text.word(date.end), "is" | "'" | ":" | "\"");
    labelled
        || is_the_word
        || before.any(|at| {
            leads.at(text, at).is_some_and(|(_, end)| {
                end <= date.start
                    && text
                        .words(end..date.start)
                        .all(|word| among!(word, "is and time the le der"))
            })
        })
}

/// Where the first part of a text ends: after a line, a sentence or a record, if one ends in reach.
fn part_end(text: &str) -> usize {
    if text.len() <= 2 * PART_BYTES {
        return text.len();
    }
    let from = text.floor_char_boundary(PART_BYTES);
    let window = &text[from..text.floor_char_boundary(2 * PART_BYTES)];
    let after = |mark: &&str| window.find(mark).map(|at| at + mark.len());
    from + ["\n", "},", ". ", "。", "\\n", ",\"", ", ", " ", ","]
        .iter()
        .find_map(after)
        .unwrap_or(window.len())
}
