//! A policy's text as sentences, and the place of a quote among them.

use std::ops::Range;
use std::path::Path;

use unicode_normalization::UnicodeNormalization;

use crate::files::read_text;
use crate::text::lexicon;

/// In bytes. It is sent whole, and more than this is too much for one answer.
const LONGEST: usize = 64 << 10;
/// Less than this can stand in a policy by chance, unless it is a whole sentence.
const SHORTEST_QUOTE: usize = 16;

pub struct Document {
    pub text: String,
    pub sentences: Vec<Sentence>,
}

#[derive(Default)]
pub struct Sentence {
    /// The line on which it starts.
    pub line: usize,
    pub text: String,
    pub is_heading: bool,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, String> {
        let fault = |cause: &str| format!("{}: {cause}", path.display());
        let text = read_text(path).map_err(|error| match error.line {
            Some(line) => fault(&format!(
                "line {line} {}; a PDF or Word file must first be saved as text",
                error.cause
            )),
            None => fault(&error.cause),
        })?;
        if text.contains('\0') || text.starts_with("%PDF") || text.starts_with("{\\rtf") {
            return Err(fault(
                "is not plain text; save it as text or Markdown, in UTF-8",
            ));
        }
        let document = Self::new(&text);
        match document.text.len() {
            _ if document.sentences.is_empty() => Err(fault("holds no text")),
            length if length > LONGEST => Err(fault(&format!(
                "has {length} bytes, and a model is sent at most {LONGEST}; split it by tool"
            ))),
            _ => Ok(document),
        }
    }

    fn new(text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut sentences, mut is_open) = (Vec::<Sentence>::new(), false);
        for (at, line) in text.lines().enumerate() {
            let mut words = line.split_whitespace().peekable();
            let marker = words.next_if(|word| is_marker(word));
            let is_heading = marker.is_some_and(|marker| marker.starts_with('#'));
            // A sentence runs on over a line break, but not into another paragraph or item.
            is_open &= marker.is_none() && words.peek().is_some();
            for word in words.flat_map(|word| word.split_inclusive(['。', '！', '？'])) {
                match sentences.last_mut().filter(|_| is_open) {
                    Some(sentence) => sentence.text.extend([" ", word]),
                    None => sentences.push(Sentence {
                        line: at + 1,
                        text: word.into(),
                        is_heading,
                    }),
                }
                is_open = !ends_sentence(word);
            }
            is_open &= !is_heading;
        }
        sentences.retain(|sentence| !plain(&sentence.text).is_empty());
        Self { text, sentences }
    }

    /// The sentences that a quote stands in, whatever its case, punctuation and line breaks.
    pub fn find(&self, quote: &str) -> Option<Range<usize>> {
        let (mut all, mut ends) = (String::from(" "), Vec::new());
        let lines = quote.lines().map(|line| {
            let words = line.trim_start().split_once(' ');
            words
                .filter(|(first, _)| is_marker(first))
                .map_or(line, |(_, rest)| rest)
        });
        let quote: String = lines.map(plain).collect();
        for (at, sentence) in self.sentences.iter().enumerate() {
            let own = plain(&sentence.text);
            if own == quote && !sentence.is_heading {
                return Some(at..at + 1);
            }
            all += &own;
            ends.push(all.len());
        }
        let start = all
            .find(&format!(" {quote}"))
            .filter(|_| quote.len() > SHORTEST_QUOTE)?
            + 1;
        let sentence_at = |offset| ends.partition_point(|end| *end <= offset);
        Some(sentence_at(start)..sentence_at(start + quote.len() - 1) + 1)
    }
}

/// What opens a heading, an item of a list or a row of a table.
fn is_marker(word: &str) -> bool {
    let number = word
        .strip_suffix(['.', ')'])
        .filter(|rest| (1..=2).contains(&rest.len()));
    word.chars().all(|sign| "#-*+•|".contains(sign))
        || number.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn ends_sentence(word: &str) -> bool {
    let word = word.trim_end_matches(['"', '”', ')', '*', '_']);
    match word.strip_suffix('.') {
        Some(stem) => {
            let stem = stem.trim_start_matches('(').to_lowercase();
            let has_initials = stem.contains('.')
                && stem
                    .split('.')
                    .all(|part| part.len() == 1 && part.starts_with(char::is_alphabetic));
            !has_initials && !lexicon!("abbreviations").has(&stem)
        }
        None => word.ends_with(['!', '?', '。', '！', '？']),
    }
}

/// Its words in lower case, each with a space after it.
fn plain(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_lowercase();
    let words = text.split(|sign: char| !sign.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .flat_map(|word| [word, " "])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: &str = "# Refunds\r\nWe refund **up to 100** euros, e.g. for a lamp\r\nthat’s broken. No cash.\r\n\r\n\
                          1. Gifts are never refunded\r\n2. Nor are vouchers of 2.50.\r\n";

    #[test]
    fn a_sentence_runs_over_a_line_break_and_ends_with_its_item() {
        let sentences = Document::new(POLICY).sentences;
        let found: Vec<_> = sentences.iter().map(|one| (one.line, &*one.text)).collect();
        let expected = [
            (1, "Refunds"),
            (
                2,
                "We refund **up to 100** euros, e.g. for a lamp that’s broken.",
            ),
            (3, "No cash."),
            (5, "Gifts are never refunded"),
            (6, "Nor are vouchers of 2.50."),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_quote_may_differ_in_form_but_not_in_a_word() {
        let document = Document::new(POLICY);
        for (quote, place) in [
            ("we refund up to 100 euros", Some(1..2)),
            ("for a lamp that's broken. No cash", Some(1..3)),
            ("No cash.", Some(2..3)),
            (
                "1. Gifts are never refunded\n2. Nor are vouchers",
                Some(3..5),
            ),
            ("We refund up to 10", None),
            ("Gifts are refunded", None),
            ("Refunds", None),
            ("euros", None),
            ("", None),
        ] {
            assert_eq!(document.find(quote), place, "{quote}");
        }
    }
}
