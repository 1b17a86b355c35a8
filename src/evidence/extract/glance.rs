//! What can be told of a page without its index. It may say that a value could stand where it does
//! not, but never the reverse.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::excerpt::resolve_escapes;
use super::letters::SHORT;
use super::skim::{Hints, skim};
use super::structure::MAX_STRING_NESTING;
use super::{Class, Index, Letters, Marks};
use crate::text::Text;
use crate::wire::Role;

pub struct Glance<'a> {
    /// Its message's place in the conversation.
    pub at: usize,
    pub role: Role,
    pub text: &'a str,
    pub notes: &'a Notes,
    pub summary: Option<&'a Summary>,
}

/// What earlier glances at a page have worked out.
#[derive(Default)]
pub struct Notes {
    letters: OnceLock<Box<Letters>>,
    hints: OnceLock<Hints>,
}

impl Glance<'_> {
    /// Only in a result do escapes stand for other letters.
    fn has_escapes(&self) -> bool {
        self.role == Role::Tool && self.text.contains('\\')
    }

    /// Whether its words could spell this folded text.
    pub fn may_spell(&self, needle: &str) -> bool {
        if self.text.len() < SHORT && self.text.is_ascii() && !self.has_escapes() {
            return spells(self.text.as_bytes(), needle.as_bytes());
        }
        let fold = || Box::new(letters(self.role, self.text).into());
        let letters = self.notes.letters.get_or_init(fold);
        letters.find(0, needle).is_some()
    }

    /// Whether it could have a code, such as `A-1182`, that passes this test.
    pub fn may_have_code(&self, test: impl Fn(&str) -> bool) -> bool {
        if !self.text.is_ascii() || self.has_escapes() {
            return true;
        }
        let is_part =
            |byte: &&u8| matches!(byte, b'-'..=b'9' | b'@'..=b'Z' | b'a'..=b'z' | b'_' | b'+');
        let (bytes, mut end) = (self.text.as_bytes(), 0);
        while let Some(digit) = first_digit(&bytes[end..]) {
            let (before, after) = bytes.split_at(end + digit);
            let start = before.len() - before.iter().rev().take_while(is_part).count();
            end = before.len() + after.iter().take_while(is_part).count();
            let code = self.text[start..end].trim_matches(|it: char| !it.is_ascii_alphanumeric());
            let is_broken = |pair: &[u8]| matches!(pair, b".." | b"--");
            if test(code) || code.as_bytes().windows(2).any(is_broken) {
                return true;
            }
        }
        false
    }

    /// Whether a skim of its words shows one of these.
    pub fn hints_at(&self, hints: Hints) -> bool {
        let skim = || match self.has_escapes() {
            true => Hints::all(),
            false => skim(self.text),
        };
        self.notes.hints.get_or_init(skim).intersects(hints)
    }

    pub fn may_have(&self, marks: Marks) -> bool {
        match self.summary {
            Some(summary) => summary.marks.intersects(marks),
            None => self.hints_at(Hints::of_marks(marks)),
        }
    }

    /// Whether [`Index::mentions_in`] could find something.
    pub fn may_mention(&self, class: Class, range: RangeInclusive<f64>) -> bool {
        self.summary.is_none_or(|Summary { values: all, .. }| {
            let first = all.partition_point(|own| *own < rounded((class, *range.start())));
            all.get(first)
                .is_some_and(|own| *own <= rounded((class, *range.end())))
        })
    }
}

pub struct Summary {
    /// The different values that a page mentions, rounded and sorted.
    values: Vec<u32>,
    marks: Marks,
}

impl Summary {
    pub fn of(index: &Index) -> Self {
        let mentions = index.all_mentions().iter();
        let mut all: Vec<_> = mentions.map(|it| rounded(it.value.order())).collect();
        all.dedup();
        all.shrink_to_fit();
        Self {
            values: all,
            marks: index.marks,
        }
    }
}

/// Keeps the order, since the bits of a positive float rise with it.
fn rounded((class, value): (Class, f64)) -> u32 {
    (class as u32) << 28 | (value.max(0.0) as f32).abs().to_bits() >> 3
}

fn first_digit(text: &[u8]) -> Option<usize> {
    // A fold without an early exit is vectorised.
    let has_none = |block: &&[u8; 16]| {
        !block
            .iter()
            .fold(false, |has, it| has | it.is_ascii_digit())
    };
    let passed = 16 * text.as_chunks().0.iter().take_while(has_none).count();
    Some(passed + text[passed..].iter().position(u8::is_ascii_digit)?)
}

/// Whether the needle stands among the letters and digits of an ASCII text, in any case.
fn spells(text: &[u8], needle: &[u8]) -> bool {
    // A digit is rarer than a letter.
    let anchor = needle.iter().position(u8::is_ascii_digit).unwrap_or(0);
    let (head, tail) = needle.split_at(anchor);
    let Some(&first) = tail.first() else {
        return true;
    };
    let fold = |byte: &u8| (byte.is_ascii_alphanumeric()).then(|| byte.to_ascii_lowercase());
    memchr::memchr2_iter(first, first.to_ascii_uppercase(), text).any(|at| {
        let mut before = text[..at].iter().rev().filter_map(fold);
        let mut after = text[at..].iter().filter_map(fold);
        head.iter().rev().all(|own| before.next() == Some(*own))
            && tail.iter().all(|own| after.next() == Some(*own))
    })
}

/// The text's words, folded and run together. A result's follow again as each layer of escapes is resolved.
fn letters(role: Role, text: &str) -> String {
    let (mut all, mut text) = (folded(text), Cow::Borrowed(text));
    for _ in 0..MAX_STRING_NESTING {
        if role != Role::Tool || !text.contains('\\') {
            break;
        }
        text = resolve_escapes(&text).0.into();
        let more = folded(&text);
        if !all.ends_with(&more) {
            all.extend([" ", &more]);
        }
    }
    all.shrink_to_fit();
    all
}

fn folded(text: &str) -> String {
    if text.is_ascii() {
        // Each byte is written, and kept only if the next one does not take its place. That spares a branch.
        let (mut out, mut length) = (text.as_bytes().to_ascii_lowercase(), 0);
        for at in 0..out.len() {
            let byte = out[at];
            out[length] = byte;
            length += usize::from(byte.is_ascii_lowercase() | byte.is_ascii_digit());
        }
        out.truncate(length);
        return String::from_utf8(out).unwrap_or_default();
    }
    let mut out = String::with_capacity(text.len());
    for word in text.split(|sign: char| sign.is_ascii() && !sign.is_ascii_alphanumeric()) {
        match word.is_ascii() {
            true => out.push_str(word),
            false => out.extend(Text::new(word).all_words()),
        }
    }
    out.make_ascii_lowercase();
    out
}
