//! What can be told of a page without its index. It may say that a value could stand where it does
//! not, but never the reverse.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use super::excerpt::resolve_escapes;
use super::structure::MAX_STRING_NESTING;
use super::{Class, Index, Letters, Marks};
use crate::text::Text;
use crate::wire::Role;

pub struct Glance<'a> {
    pub role: Role,
    pub text: &'a str,
    pub letters: &'a OnceLock<Letters>,
    pub summary: Option<&'a Summary>,
}

impl Glance<'_> {
    /// Whether its words could spell this folded text.
    pub fn may_spell(&self, needle: &str) -> bool {
        let letters = self
            .letters
            .get_or_init(|| letters(self.role, self.text).into());
        letters.find(0, needle).is_some()
    }

    /// Whether it could have a code, such as `A-1182`, that passes this test.
    pub fn may_have_code(&self, test: impl Fn(&str) -> bool) -> bool {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_.@+/".contains(byte);
        let runs = self.text.as_bytes().split(|byte| !is_part(byte));
        let mut codes = runs.filter(|run| run.iter().any(u8::is_ascii_digit));
        !self.text.is_ascii()
            || self.text.contains('\\')
            || codes.any(|run| {
                let run = str::from_utf8(run).unwrap_or_default();
                let code = run.trim_matches(|sign: char| !sign.is_ascii_alphanumeric());
                test(code) || code.contains("..") || code.contains("--")
            })
    }

    pub fn may_have(&self, marks: Marks) -> bool {
        self.summary.is_none_or(|it| it.marks.intersects(marks))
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
