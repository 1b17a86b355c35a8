//! Phone numbers, with any grouping and with or without the country's code.

use crate::evidence::text::{Class, Span, Text};

/// Every run of digit groups that is long enough to be a phone number.
pub fn all(text: &Text) -> Vec<Span> {
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let start = at;
        at += 1;
        if !text.is(start, Class::Digits) {
            continue;
        }
        let is_gap =
            |at: usize| matches!(text.word(at), "-" | "(" | ")" | "/") || text.joins(at, ".");
        while let Some(next) = (at..at + 3)
            .find(|next| !is_gap(*next))
            .filter(|next| text.is(*next, Class::Digits))
        {
            at = next + 1;
        }
        if (7..=17).contains(&text.compact(start..at).len())
            && text.stands_alone(&(start..at), "-_")
        {
            spans.push(start - usize::from(matches!(text.back(start, 1), "+" | "("))..at);
        }
    }
    spans
}

pub fn same(one: &str, other: &str) -> bool {
    let (one, other) = (Number::of(one), Number::of(other));
    one.digits == other.digits || one.extends(&other) || other.extends(&one)
}

struct Number {
    international: bool,
    /// Without a trunk or international prefix.
    digits: String,
}

impl Number {
    fn of(written: &str) -> Self {
        let plain = written.replace("(0)", "");
        let text = Text::new(&plain);
        let digits = text.compact(0..text.len());
        Self {
            international: text.word(0) == "+" || digits.starts_with("00"),
            digits: digits.trim_start_matches('0').to_owned(),
        }
    }

    /// It is the national number with a country's code in front.
    fn extends(&self, national: &Self) -> bool {
        let code = self
            .digits
            .strip_suffix(&national.digits)
            .map(|code| code.trim_end_matches('0'));
        !national.international
            && national.digits.len() >= 8
            && code.is_some_and(|code| code.len() <= if self.international { 3 } else { 2 })
    }
}
