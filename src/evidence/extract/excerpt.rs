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
        Self {
            start: span.start,
            parent: Some(self),
            ..Self::whole(&self.text[span])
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
