//! A stretch of text as folded tokens that remember where they stood.

mod language;
mod phrases;
mod token;

use std::borrow::Cow;
use std::ops::Range;

pub use language::{Tongue, is_everyday, is_gibberish};
pub use phrases::Phrases;
pub(crate) use phrases::phrases;
pub use token::{Class, Token};

/// A run of tokens.
pub type Span = Range<usize>;

pub fn overlap(one: &Span, other: &Span) -> bool {
    one.start < other.end && other.start < one.end
}

pub struct Text {
    pub raw: String,
    pub tokens: Vec<Token>,
    folded: String,
}

impl Text {
    pub fn new(raw: &str) -> Self {
        Self::read(raw, false)
    }

    /// Reads JSON's backslash escapes as the characters that they stand for.
    pub fn escaped(raw: &str) -> Self {
        Self::read(raw, true)
    }

    fn read(raw: &str, escaped: bool) -> Self {
        let (tokens, folded) = token::tokens(raw, escaped);
        Self {
            raw: raw.to_owned(),
            tokens,
            folded,
        }
    }

    fn word_of(&self, token: &Token) -> &str {
        &self.folded[token.folded.clone()]
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| self.word_of(token))
    }

    /// The token so many places before `at`; empty before the start.
    pub fn back(&self, at: usize, places: usize) -> &str {
        at.checked_sub(places).map_or("", |at| self.word(at))
    }

    pub fn is(&self, at: usize, class: Class) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| token.class == class)
    }

    /// No space stands before this token.
    pub fn glued(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token.glued)
    }

    /// A word or digits, in a script that puts spaces between words.
    pub fn is_alphanumeric(&self, at: usize) -> bool {
        self.is(at, Class::Word) || self.is(at, Class::Digits)
    }

    /// Whether one of `signs` stands here with letters or digits hard on both sides.
    pub fn joins(&self, at: usize, signs: &str) -> bool {
        self.is(at, Class::Sign)
            && signs.contains(self.word(at))
            && self.glued(at)
            && self.glued(at + 1)
            && self.is_alphanumeric(at + 1)
            && self.is_alphanumeric(at.wrapping_sub(1))
    }

    /// Whether the span is no part of a longer word, nor of one held together by `signs`.
    pub fn stands_alone(&self, span: &Span, signs: &str) -> bool {
        let before = span.start.wrapping_sub(1);
        let runs_on = |left: usize, right: usize| {
            self.glued(right) && self.is_alphanumeric(left) && self.is_alphanumeric(right)
        };
        !(runs_on(before, span.start)
            || runs_on(span.end.wrapping_sub(1), span.end)
            || self.joins(before, signs)
            || self.joins(span.end, signs))
    }

    /// The span as it was written.
    pub fn slice(&self, span: &Span) -> &str {
        match self.tokens.get(span.clone()) {
            Some([first, .., last]) => &self.raw[first.start..last.end],
            Some([only]) => &self.raw[only.start..only.end],
            _ => "",
        }
    }

    /// The tokens of a span that are not signs.
    pub fn words(&self, span: Span) -> impl DoubleEndedIterator<Item = &str> {
        let tokens = self.tokens.get(span).unwrap_or(&[]).iter();
        tokens
            .filter(|token| token.class != Class::Sign)
            .map(|token| self.word_of(token))
    }

    pub fn all_words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.words(0..self.len())
    }

    /// The words of a span run together, without spaces or signs.
    pub fn compact(&self, span: Span) -> String {
        self.words(span).collect()
    }

    /// The words before a token within its clause, nearest first.
    pub fn leading(&self, at: usize) -> impl Iterator<Item = &str> {
        let clause = self.tokens.get(at).map(|token| token.clause);
        let before = self.tokens.get(..at).unwrap_or(&[]).iter().rev().take(24);
        before
            .take_while(move |token| Some(token.clause) == clause)
            .filter(|token| token.class != Class::Sign)
            .map(|token| self.word_of(token))
    }

    /// The words after a span within its clause.
    pub fn trailing(&self, span: &Span) -> impl Iterator<Item = &str> {
        let clause = self
            .tokens
            .get(span.end.wrapping_sub(1))
            .map(|token| token.clause);
        let after = self.tokens.get(span.end..).unwrap_or(&[]).iter().take(24);
        after
            .take_while(move |token| Some(token.clause) == clause)
            .filter(|token| token.class != Class::Sign)
            .map(|token| self.word_of(token))
    }

    /// The words of the sentences that ask for something.
    pub fn request(&self) -> Vec<Cow<'_, str>> {
        let sentences = self
            .tokens
            .chunk_by(|one, next| one.sentence == next.sentence);
        let asks = |sentence: &&[Token]| {
            sentence.iter().any(|token| {
                token.in_question
                    || crate::contract::infer::among!(
                        self.word_of(token),
                        "provide tell specify know give enter share what which where when"
                    )
            })
        };
        let tokens = sentences
            .filter(asks)
            .flatten()
            .filter(|token| token.class != Class::Sign);
        tokens
            .map(|token| Cow::Borrowed(self.word_of(token)))
            .collect()
    }

    /// Every span whose words, run together, spell `compact`. `skips` says which signs may lie between.
    pub fn spellings(&self, compact: &str, skips: impl Fn(&str) -> bool) -> Vec<Span> {
        let spelt_from = |start: usize| {
            let mut rest = compact;
            for (at, token) in self.tokens.iter().enumerate().skip(start) {
                match rest.strip_prefix(self.word_of(token)) {
                    Some("") => return Some(start..at + 1),
                    Some(shorter) => rest = shorter,
                    None if at > start
                        && token.class == Class::Sign
                        && skips(self.word_of(token)) => {}
                    None => return None,
                }
            }
            None
        };
        (0..self.len()).filter_map(spelt_from).collect()
    }
}
