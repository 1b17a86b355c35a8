//! Keeps the byte offsets of a text that is read inside the strings of a result.

use crate::text::Span;

/// A stretch of a message, perhaps with its escapes resolved, that knows where its bytes came from.
pub struct Excerpt<'a> {
    pub text: &'a str,
    pub start: usize,
    /// After each escape: the offset in `text`, and the offset before it was resolved.
    pub shifts: &'a [[u32; 2]],
    pub parent: Option<&'a Excerpt<'a>>,
}

impl<'a> Excerpt<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self {
            text,
            start: 0,
            shifts: &[],
            parent: None,
        }
    }

    pub fn part(&'a self, span: Span) -> Self {
        let (start, parent) = match self.shifts {
            [] => (self.start + span.start, self.parent),
            _ => (span.start, Some(self)),
        };
        Self {
            start,
            parent,
            ..Self::whole(&self.text[span])
        }
    }

    /// The same text as [`resolve_escapes`] returned it.
    pub fn resolved(&'a self, text: &'a str, shifts: &'a [[u32; 2]]) -> Self {
        Self {
            text: if shifts.is_empty() { self.text } else { text },
            start: 0,
            shifts,
            parent: Some(self),
        }
    }

    fn offset(&self, at: usize) -> usize {
        let earlier = self.shifts.partition_point(|[own, _]| *own as usize <= at);
        let [own, written] = self.shifts[..earlier].last().unwrap_or(&[0, 0]);
        let at = self.start + at - *own as usize + *written as usize;
        self.parent.map_or(at, |parent| parent.offset(at))
    }

    /// Where a span of this text lies in the message.
    pub fn bytes(&self, span: Span) -> [u32; 2] {
        [self.offset(span.start) as u32, self.offset(span.end) as u32]
    }

    /// Without the white space and the quotes around it.
    pub fn trimmed(&'a self, span: Span) -> Self {
        let is_edge = |sign: char| sign.is_whitespace() || sign == '"' || sign == '\'';
        let text = self.text[span.clone()].trim_start_matches(is_edge);
        let start = span.end - text.len();
        self.part(start..start + text.trim_end_matches(is_edge).len())
    }
}

/// The text with its backslash escapes resolved, and the shifts of `Excerpt`. Both are empty
/// where it has no escape.
pub fn resolve_escapes(text: &str) -> (String, Vec<[u32; 2]>) {
    let (mut resolved, mut shifts, mut at) = (String::new(), Vec::new(), 0);
    while let Some(found) = text[at..].find('\\') {
        resolved.push_str(&text[at..at + found]);
        let rest = &text[at + found + 1..];
        let code = |digits: usize| {
            let code = u32::from_str_radix(rest.get(1..=digits)?, 16).ok()?;
            Some((char::from_u32(code).unwrap_or(' '), 1 + digits))
        };
        let escape = match rest.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some((' ', 1)),
            Some('u') => code(4),
            Some('x') => code(2),
            Some(sign @ ('"' | '\'' | '\\' | '/' | ' ')) => Some((sign, 1)),
            _ => None,
        };
        let (letter, length) = escape.unwrap_or(('\\', 0));
        resolved.push(letter);
        at += found + 1 + length;
        shifts.push([resolved.len() as u32, at as u32]);
    }
    if at > 0 {
        resolved.push_str(&text[at..]);
    }
    (resolved, shifts)
}
