//! One page of a message together with its index, and the words around a place in it.

use std::ops::Deref;
use std::sync::Arc;

use crate::evidence::classify::form::is_shrug;
use crate::evidence::extract::{Index, Key, Leaf, Marks};
use crate::text::{Span, Text, is_gibberish};
use crate::wire::Role;

/// No rule looks further than this many words to either side of a value.
const REACH: usize = 40;

/// Some bytes of one message.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Location {
    pub message: usize,
    #[serde(flatten)]
    pub bytes: Span,
}

#[derive(Clone)]
pub struct Indexed<'a> {
    /// Its place in the conversation.
    pub at: usize,
    pub page: usize,
    pub role: Role,
    /// The whole message.
    pub text: &'a str,
    pub index: Arc<Index>,
}

impl Deref for Indexed<'_> {
    type Target = Index;

    fn deref(&self) -> &Index {
        &self.index
    }
}

impl<'a> Indexed<'a> {
    pub fn slice(&self, bytes: &Span) -> &'a str {
        self.text.get(bytes.clone()).unwrap_or_default()
    }

    pub fn page_text(&self) -> &'a str {
        self.slice(&self.span)
    }

    pub fn locate(&self, bytes: Span) -> Location {
        let message = self.at;
        Location { message, bytes }
    }

    pub fn whole(&self) -> Location {
        self.locate(0..self.text.len())
    }

    pub fn words(&self, words: Span) -> impl DoubleEndedIterator<Item = &str> + Clone {
        words.map(move |at| self.index.word(at))
    }

    pub fn all_words(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.words(0..self.word_count())
    }

    /// The start of a long text, which is enough to tell how it takes a question.
    pub fn opening(&self) -> &'a str {
        &self.text[..self.text.floor_char_boundary(400)]
    }

    /// It is neither a shrug nor keyboard mashing.
    pub fn says_something(&self) -> bool {
        !is_shrug(self.opening())
            && (!self.all_mentions().is_empty() || !is_gibberish(&Text::new(self.opening())))
    }

    /// The marks of the first word on these bytes.
    pub fn marks_at(&self, bytes: &Span) -> Marks {
        self.marks_of(self.words_in(bytes).start)
    }

    /// The clause or the sentence around some words. `opens` says which.
    pub fn around(&self, words: &Span, opens: Marks) -> Span {
        let is_opening = |at: &usize| self.marks_of(*at).contains(opens);
        let earliest = words.start.saturating_sub(REACH);
        let latest = self.word_count().min(words.end + REACH);
        let start = (earliest..=words.start).rfind(is_opening);
        start.unwrap_or(earliest)..(words.end..latest).find(is_opening).unwrap_or(latest)
    }

    /// The words before these bytes in their clause, nearest first.
    pub fn leading(&self, bytes: &Span) -> impl Iterator<Item = &str> + Clone + use<'a, '_> {
        let words = self.words_in(bytes);
        let clause = self.around(&words, Marks::OPENS_CLAUSE);
        self.words(clause.start..words.start).rev()
    }

    /// The words after these bytes in their clause.
    pub fn trailing(&self, bytes: &Span) -> impl Iterator<Item = &str> + use<'a, '_> {
        let words = self.words_in(bytes);
        self.words(words.end..self.around(&words, Marks::OPENS_CLAUSE).end)
    }

    pub fn marks_in(&self, words: Span) -> Marks {
        words.map(|at| self.marks_of(at)).collect()
    }

    /// The signs and spaces between a word and the one before it.
    pub fn gap(&self, word: usize) -> &'a str {
        if word == 0 || word >= self.word_count() {
            return " ";
        }
        let before = self.bytes_of(&(word - 1..word));
        self.slice(&(before.end..self.bytes_of(&(word..word + 1)).start))
    }

    /// Whether one of these ASCII `signs`, and no space, joins a word to the one before it. A dash
    /// or an ellipsis does not.
    pub fn is_joined(&self, word: usize, signs: &str) -> bool {
        let gap = self.gap(word);
        !matches!(gap, "" | ".." | "..." | "--")
            && gap.bytes().all(|sign| signs.bytes().any(|own| own == sign))
    }

    /// The bytes of each run of joined words that has a digit or an `@`, such as `A-1182`.
    pub fn codes(&self) -> impl Iterator<Item = Span> {
        let mut at = 0;
        let runs = std::iter::from_fn(move || {
            let start = at;
            at = (start + 1..=self.word_count()).find(|next| !self.is_joined(*next, "-_.@+/"))?;
            let bytes = self.bytes_of(&(start..at));
            // "bob@" is an address that was cut short.
            let is_cut = self.text.as_bytes().get(bytes.end) == Some(&b'@');
            Some(bytes.start..bytes.end + usize::from(is_cut))
        });
        runs.filter(move |bytes| {
            self.slice(bytes)
                .contains(|c: char| c.is_numeric() || c == '@')
        })
    }

    /// The leaf of a result that consists of these bytes, or little more, with its key.
    pub fn keyed_leaf(&self, bytes: &Span) -> Option<(&Leaf, &Key)> {
        let leaf = self.index.leaves_in(bytes).first()?;
        let is_one_value =
            leaf.span().len() <= bytes.len() + 16 || !self.slice(&leaf.span()).contains(' ');
        Some((leaf, self.index.key_of(leaf).filter(|_| is_one_value)?))
    }
}
