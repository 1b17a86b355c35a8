//! Fixed lists of phrases, matched on tokens.

use super::{Class, Span, Text};
use crate::contract::infer::{Outlines, Table};

/// Phrases by their first word, each with a number of the caller's choosing.
#[derive(Default)]
pub struct Phrases {
    first_words: Outlines,
    rests: Table<String, Vec<(Vec<String>, usize)>>,
}

impl Phrases {
    /// Phrases apart by commas, in rows apart by `|`; each gets its row's number.
    pub fn parse(source: &str) -> Self {
        let mut phrases = Self::default();
        for (row, listed) in source.split('|').enumerate() {
            listed
                .split(',')
                .for_each(|phrase| phrases.add(phrase, row));
        }
        phrases
    }

    pub fn add(&mut self, phrase: &str, row: usize) {
        let text = Text::new(phrase.trim());
        let tokens = text
            .tokens
            .iter()
            .filter(|token| !is_filler(text.word_of(token)) && text.word_of(token) != "\n");
        let mut words = tokens.map(|token| text.word_of(token).to_string());
        if let Some(first) = words.next() {
            self.first_words.add(&first);
            self.rests
                .entry(first)
                .or_default()
                .push((words.collect(), row));
        }
    }

    /// Every phrase that starts at this token: its row, and the token after it.
    pub fn all_at(&self, text: &Text, at: usize) -> impl Iterator<Item = (usize, usize)> {
        let first = Some(text.word(at)).filter(|word| self.first_words.may_hold(word));
        first
            .and_then(|word| self.rests.get(word))
            .into_iter()
            .flatten()
            .filter_map(move |(rest, row)| {
                let mut next = at + 1;
                for word in rest {
                    next += usize::from(text.is(next, Class::Sign) && is_filler(text.word(next)));
                    if text.word(next) != word {
                        return None;
                    }
                    next += 1;
                }
                Some((*row, next))
            })
    }

    /// The longest phrase that starts at this token.
    pub fn at(&self, text: &Text, at: usize) -> Option<(usize, usize)> {
        if !self.first_words.may_hold(text.word(at)) {
            return None;
        }
        self.all_at(text, at)
            .min_by_key(|(_, end)| std::cmp::Reverse(*end))
    }

    /// The row and start of the longest phrase that ends just before this token.
    pub fn before(&self, text: &Text, end: usize) -> Option<(usize, usize)> {
        (end.saturating_sub(5)..end).find_map(|start| {
            self.all_at(text, start)
                .find(|found| found.1 == end)
                .map(|(row, _)| (row, start))
        })
    }

    pub fn within(&self, text: &Text, mut span: Span) -> bool {
        span.any(|at| self.at(text, at).is_some())
    }

    pub fn occur_in(&self, text: &Text) -> bool {
        self.within(text, 0..text.len())
    }

    /// The longest phrases from left to right. One that stands in several rows comes once for each.
    pub fn scan(&self, text: &Text) -> Vec<(Span, usize)> {
        let (mut found, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let end = self.at(text, at).map_or(at + 1, |(_, end)| end);
            found.extend(
                self.all_at(text, at)
                    .filter(|found| found.1 == end)
                    .map(|(row, _)| (at..end, row)),
            );
            at = end;
        }
        found
    }
}

fn is_filler(sign: &str) -> bool {
    matches!(sign, "-" | "'" | "." | "_")
}

/// A phrase list that is indexed on first use.
macro_rules! phrases {
    ($source:expr) => {{
        static PHRASES: std::sync::LazyLock<$crate::evidence::text::Phrases> =
            std::sync::LazyLock::new(|| $crate::evidence::text::Phrases::parse($source));
        &*PHRASES
    }};
}

pub(crate) use phrases;
