//! Text as the deciding code reads it: tokens, words, units and the named lexicons.
//! Nothing here knows of tools or conversations.

pub mod catalogue;
mod language;
mod lexicon;
mod sentence;
mod token;
mod unit;
mod words;

use std::ops::Range;

pub use language::{
    Language, SHARED_WITH_ENGLISH, is_filler, is_function_word, is_gibberish, language_code,
};
pub(crate) use lexicon::lexicon;
pub use lexicon::{Lexicon, Table};
pub use token::{Class, Token};
pub use unit::{Measure, Unit};
pub use words::{fold, in_words, split, stem};

/// A run of tokens, words or bytes.
pub type Span = Range<usize>;

pub fn overlap(one: &Span, other: &Span) -> bool {
    one.start < other.end && other.start < one.end
}

/// A stretch of text as folded tokens that remember where they stood.
pub struct Text<'a> {
    pub raw: &'a str,
    pub tokens: Vec<Token>,
    folded: String,
}

impl<'a> Text<'a> {
    pub fn new(raw: &'a str) -> Self {
        let (mut tokens, folded) = token::tokens(raw);
        sentence::mark_sentences(&mut tokens, &folded);
        Self {
            raw,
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
    #[inline]
    pub fn joins(&self, at: usize, signs: &str) -> bool {
        self.is(at, Class::Sign)
            && self.glued(at)
            && self.glued(at + 1)
            && self.is_alphanumeric(at + 1)
            && self.is_alphanumeric(at.wrapping_sub(1))
            && signs.contains(self.word(at))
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
    pub fn slice(&self, span: &Span) -> &'a str {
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
}
