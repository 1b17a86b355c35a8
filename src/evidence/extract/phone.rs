//! Phone numbers, with any grouping and with or without the country's code.

use crate::text::{Class, Span, Text};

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Phone {
    international: bool,
    /// Without a trunk or international prefix.
    digits: u64,
}

impl Phone {
    /// None where the text has too few or too many digits, or has letters.
    pub fn of(written: &str) -> Option<Self> {
        let plain = written.replace("(0)", "");
        let text = Text::new(&plain);
        let digits = text.compact(0..text.len());
        Some(Self {
            international: text.word(0) == "+" || digits.starts_with("00"),
            digits: digits.parse().ok().filter(|_| digits.len() >= 7)?,
        })
    }

    /// The digits that every way of writing the number ends with.
    pub fn ending(self) -> u64 {
        self.digits % 10_000_000
    }

    pub fn is_same(self, other: Self) -> bool {
        self.digits == other.digits || self.extends(other) || other.extends(self)
    }

    /// It is the national number with a country's code in front.
    fn extends(self, national: Self) -> bool {
        let (whole, rest) = (self.digits.to_string(), national.digits.to_string());
        let code = whole.strip_suffix(&rest).map(|c| c.trim_end_matches('0'));
        !national.international
            && rest.len() >= 8
            && code.is_some_and(|code| code.len() <= if self.international { 3 } else { 2 })
    }
}
