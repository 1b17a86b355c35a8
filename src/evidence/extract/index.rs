//! What is kept of one page of a message, and how it is searched.
//!
//! An index can be several times as large as its page, so its parts are small and flat.

use std::ops::RangeInclusive;

use super::day::Day;
use super::gazetteer::Entry;
use super::letters::Letters;
use super::phone::Phone;
use super::quantity::Quantity;
use super::time::Clock;
use crate::contract::infer::{Content, Kind};
use crate::text::{Measure, Span, Unit};

#[derive(Default)]
pub struct Index {
    /// The page's place in its message. Every other offset counts from the message's start too.
    pub span: Span,
    pub(super) folded: Letters,
    pub(super) words: Vec<Word>,
    /// Sorted by `Typed::order`.
    pub(super) mentions: Vec<Mention>,
    /// The mentions' numbers, in the order of the text.
    in_text_order: Vec<u32>,
    /// Only a tool's result has leaves and keys.
    pub(super) leaves: Vec<Leaf>,
    pub(super) keys: Vec<Key>,
    /// The marks of all its words together.
    pub marks: Marks,
}

pub(super) struct Word {
    pub folded: u32,
    pub start: u32,
    pub length: u16,
    pub marks: Marks,
}

bitflags::bitflags! {
    /// What is known of a word from its place in its sentence.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const CAPITAL = 1;
        const OPENS_CLAUSE = 1 << 1;
        const OPENS_SENTENCE = 1 << 2;
        /// Its sentence asks for something.
        const QUESTION = 1 << 3;
        /// It follows "such as" or the like.
        const EXAMPLE = 1 << 4;
        /// It follows "today is" or the like.
        const TODAY = 1 << 5;
        // The rest mark the first word of an entry of the lexicon of that name.
        const CORRECTION = 1 << 6;
        const CHANGE = 1 << 7;
        const ADDITION = 1 << 8;
    }
}

/// A value of a known type, and the bytes of the message that state it.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub(super) bytes: [u32; 2],
    pub value: Typed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Typed {
    Number(Quantity),
    Date(Day),
    Time(Clock),
    Phone(Phone),
    /// A place, time zone, currency or language.
    Known(&'static Entry),
    /// Minutes ahead of UTC.
    Offset(i32),
}

/// The groups in which mentions are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Number,
    /// A length of time, a distance or the like, which another unit can express too.
    Measured,
    Date,
    Time,
    Phone,
    Known,
    Offset,
}

/// One value of a structured result, or one line of a result in prose.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub(super) bytes: [u32; 2],
    pub(super) key: u32,
    pub(super) record: [u32; 2],
}

/// A key of a result, and what its name says of its values.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub(super) bytes: [u32; 2],
    pub kind: Kind,
    pub unit: Unit,
    pub content: Content,
}

fn span([start, end]: [u32; 2]) -> Span {
    start as usize..end as usize
}

impl Mention {
    pub fn span(&self) -> Span {
        span(self.bytes)
    }
}

impl Leaf {
    /// The bytes of the innermost object, row or entry that holds it.
    pub fn record(&self) -> Span {
        span(self.record)
    }

    pub fn span(&self) -> Span {
        span(self.bytes)
    }
}

impl Key {
    pub fn span(&self) -> Span {
        span(self.bytes)
    }
}

impl Typed {
    /// Its class, and a number by which equal values sort next to each other.
    pub fn order(&self) -> (Class, f64) {
        match self {
            Self::Number(number) => match number.size() {
                Some(size) if number.measure() != Some(Measure::Money) => (Class::Measured, size),
                _ => (Class::Number, number.value.abs()),
            },
            Self::Date(Day::Written { month, day, .. }) => (Class::Date, f64::from(month * day)),
            Self::Date(_) => (Class::Date, 0.0),
            Self::Time(clock) => (Class::Time, f64::from(clock.minutes % (12 * 60))),
            Self::Phone(phone) => (Class::Phone, phone.ending() as f64),
            Self::Known(_) => (Class::Known, 0.0),
            Self::Offset(_) => (Class::Offset, 0.0),
        }
    }
}

impl Index {
    pub(super) fn of(span: Span) -> Self {
        Self {
            folded: String::with_capacity(span.len()).into(),
            words: Vec::with_capacity(span.len() / 4),
            span,
            ..Self::default()
        }
    }

    pub(super) fn seal(mut self) -> Self {
        self.mentions.sort_unstable_by(|a, b| {
            let (one, other) = (a.value.order(), b.value.order());
            let by_value = one.0.cmp(&other.0).then(one.1.total_cmp(&other.1));
            by_value.then(a.bytes.cmp(&b.bytes))
        });
        self.in_text_order = (0..self.mentions.len() as u32).collect();
        self.in_text_order
            .sort_by_key(|at| self.mentions[*at as usize].bytes[0]);
        self.folded.text.shrink_to_fit();
        self.words.shrink_to_fit();
        self.mentions.shrink_to_fit();
        self.leaves.shrink_to_fit();
        self
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.folded.bytes()
            + size_of_val(&*self.words)
            + size_of_val(&*self.mentions)
            + size_of_val(&*self.in_text_order)
            + size_of_val(&*self.leaves)
            + size_of_val(&*self.keys)
    }

    fn folded_at(&self, word: usize) -> usize {
        let word = self.words.get(word);
        word.map_or(self.folded.text.len(), |word| word.folded as usize)
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// These words, folded and run together.
    pub fn spelling(&self, words: &Span) -> &str {
        &self.folded.text[self.folded_at(words.start)..self.folded_at(words.end)]
    }

    /// Empty past either end.
    pub fn word(&self, at: usize) -> &str {
        self.spelling(&(at..at.saturating_add(1)))
    }

    pub fn marks_of(&self, word: usize) -> Marks {
        self.words.get(word).map_or(Marks::all(), |word| word.marks)
    }

    /// The bytes of the message that these words take up.
    pub fn bytes_of(&self, words: &Span) -> Span {
        match self.words.get(words.clone()) {
            Some(all @ [first, ..]) => {
                let last = &all[all.len() - 1];
                first.start as usize..last.start as usize + usize::from(last.length)
            }
            _ => 0..0,
        }
    }

    /// The words that overlap these bytes.
    pub fn words_in(&self, bytes: &Span) -> Span {
        let ends_before = |w: &Word| w.start as usize + usize::from(w.length) <= bytes.start;
        let starts_inside = |w: &Word| (w.start as usize) < bytes.end;
        self.words.partition_point(ends_before)..self.words.partition_point(starts_inside)
    }

    /// Every run of words whose spelling starts with `needle`, and what its last word has left over.
    pub fn starting_with<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = (Span, &'a str)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            while next < self.words.len() && !needle.is_empty() {
                let start = self.folded.find(self.folded_at(next), needle)?;
                let first = self.first_word_from(next, start);
                next = first;
                if first < self.words.len() && self.folded_at(first) == start {
                    let end = start + needle.len();
                    let after = self.first_word_from(first + 1, end);
                    next += 1;
                    return Some((first..after, &self.folded.text[end..self.folded_at(after)]));
                }
            }
            None
        })
    }

    /// The first word from `word` on that starts at this place of `folded` or later.
    fn first_word_from(&self, word: usize, folded: usize) -> usize {
        word + self.words[word..].partition_point(|own| (own.folded as usize) < folded)
    }

    /// Every run of whole words that spells `needle`.
    pub fn find<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = Span> {
        let runs = self.starting_with(needle);
        runs.filter_map(|(words, rest)| rest.is_empty().then_some(words))
    }

    /// The mentions of a class whose `Typed::order` lies in this range.
    pub fn mentions_in(&self, class: Class, range: RangeInclusive<f64>) -> &[Mention] {
        let all = &self.mentions;
        let first = all.partition_point(|m| m.value.order() < (class, *range.start()));
        let count = all[first..].partition_point(|m| m.value.order() <= (class, *range.end()));
        &all[first..first + count]
    }

    pub fn mentions(&self, class: Class) -> &[Mention] {
        self.mentions_in(class, f64::NEG_INFINITY..=f64::INFINITY)
    }

    /// The values of the mentions that hold the first of these bytes.
    pub fn mention_at(&self, bytes: &Span) -> impl Iterator<Item = Typed> + use<'_> {
        let (start, mention) = (bytes.start, |at: &u32| &self.mentions[*at as usize]);
        let earlier = self
            .in_text_order
            .partition_point(|at| mention(at).span().start <= start);
        // Few mentions overlap.
        let near = self.in_text_order[..earlier]
            .iter()
            .rev()
            .take(6)
            .map(mention);
        near.filter(move |m| m.span().end > start).map(|m| m.value)
    }

    /// The mentions that start in these bytes, in the order of the text.
    pub fn mentions_within(&self, bytes: Span) -> impl Iterator<Item = &Mention> {
        let mention = |at: &u32| &self.mentions[*at as usize];
        let first = self
            .in_text_order
            .partition_point(|at| mention(at).span().start < bytes.start);
        self.in_text_order[first..]
            .iter()
            .map(mention)
            .take_while(move |m| m.span().start < bytes.end)
    }

    pub fn all_mentions(&self) -> &[Mention] {
        &self.mentions
    }

    /// The leaves that overlap these bytes.
    pub fn leaves_in(&self, bytes: &Span) -> &[Leaf] {
        let first = self.leaves.partition_point(|l| l.span().end <= bytes.start);
        let count = self.leaves[first..].partition_point(|l| l.span().start < bytes.end);
        &self.leaves[first..first + count]
    }

    pub fn key_of(&self, leaf: &Leaf) -> Option<&Key> {
        self.keys.get(leaf.key as usize)
    }
}
