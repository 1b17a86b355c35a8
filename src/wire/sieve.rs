//! Lets a reply's text through as it comes, except what may be a marker or a call.
//!
//! What is held depends on the text alone, never on where the chunks were cut.

use std::sync::Arc;

use super::marker::{self, Marker};
use super::message::MAX_CALLS;
use super::{Answer, text_call};

/// An opening that has not shown itself within this many bytes is ordinary text.
const LONGEST_OPENING: usize = 400;

/// Other keys that a call may start with. They count only where the reply starts with them.
const FIRST_KEYS: [&str; 4] = [
    r#"{"type":"function""#,
    r#"{"function":"#,
    r#"{"tool_calls":"#,
    r#"{"arguments":"#,
];

#[derive(Clone, Debug, Default)]
pub struct Sieve {
    /// The tools whose calls may be written as text; none lets everything through.
    tools: Option<Arc<[String]>>,
    /// The client asked for JSON, so untagged JSON is the answer and no call.
    json_is_text: bool,
    text: String,
    released: usize,
    held: Option<Opening>,
    /// An odd number of backticks has passed, so what follows is quoted code.
    in_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Opening {
    Marker,
    Tagged,
    Bare,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    SoFar,
    Whole,
}

impl Sieve {
    pub fn new(tools: Option<Arc<[String]>>, json_is_text: bool) -> Self {
        Self {
            tools,
            json_is_text,
            ..Self::default()
        }
    }

    /// Takes more text, and returns what may now be shown.
    pub fn push(&mut self, piece: &str) -> &str {
        let from = self.released;
        self.text.push_str(piece);
        if self.held.is_none() {
            (self.released, self.held) = self.first_opening(from);
        }
        &self.text[from..self.released]
    }

    /// How much of the text `push` has returned.
    pub fn released(&self) -> usize {
        self.released
    }

    /// Reads what was held. What proves to be no marker or call stays in the text.
    pub fn finish(mut self) -> Answer {
        let held = &self.text[self.released..];
        let tools = self.tools.as_deref().unwrap_or_default();
        let (marker, mut calls) = match self.held {
            None => (None, Vec::new()),
            Some(Opening::Marker) => (Marker::find(held), Vec::new()),
            Some(Opening::Tagged) => (None, text_call::tagged(held)),
            Some(Opening::Bare) => (None, text_call::bare(held, tools).unwrap_or_default()),
        };
        // So many can only be a model that has run away; the last one is broken, so none goes out.
        if let Some(last) = calls.get_mut(MAX_CALLS) {
            last.arguments = "{".into();
            calls.truncate(MAX_CALLS + 1);
        }
        if marker.is_some() || !calls.is_empty() {
            self.text.truncate(self.released);
        }
        let text = self.text;
        Answer {
            text,
            calls,
            marker,
        }
    }

    /// Where the first opening, or the possible start of one, lies; else the text's end.
    fn first_opening(&mut self, from: usize) -> (usize, Option<Opening>) {
        let Some(tools) = &self.tools else {
            return (self.text.len(), None);
        };
        let bytes = self.text.as_bytes();
        for at in (from..bytes.len()).filter(|&at| b"-<[{`".contains(&bytes[at])) {
            match (!self.in_code).then(|| self.opening_at(at, tools)) {
                None | Some((Fit::No, _)) => self.in_code ^= bytes[at] == b'`',
                Some((Fit::SoFar, _)) => return (at, None),
                Some((Fit::Whole, opening)) => return (at, Some(opening)),
            }
        }
        (bytes.len(), None)
    }

    fn opening_at(&self, at: usize, tools: &[String]) -> (Fit, Opening) {
        let (before, rest) = self.text.as_bytes().split_at(at);
        if rest.starts_with(b"-") {
            let opening = marker::OPENING.as_bytes();
            let fit = match (rest.starts_with(opening), opening.starts_with(rest)) {
                (true, _) => Fit::Whole,
                (false, true) => Fit::SoFar,
                (false, false) => Fit::No,
            };
            return (fit, Opening::Marker);
        }
        let at_start = before.iter().rev().all(u8::is_ascii_whitespace);
        let named = text_call::NAMING_TAGS
            .into_iter()
            .filter(|(tag, _)| fit(rest, &[tag]) != Fit::No);
        let named =
            named.flat_map(|(tag, end)| tools.iter().map(move |tool| fit(rest, &[tag, tool, end])));
        let tagged = best(named.chain(text_call::TAGS.map(|tag| fit(rest, &[tag]))));
        if self.json_is_text && !at_start {
            return (Fit::No, Opening::Tagged);
        }
        if self.json_is_text || tagged == Fit::Whole {
            return (tagged, Opening::Tagged);
        }
        // A fenced call after prose is an example, so fences count only at the very start.
        let (wrappers, keys): (&[&str], &[&str]) = if at_start {
            (
                &["", "[", "```", "```[", "```json", "```json["],
                &FIRST_KEYS,
            )
        } else {
            (&[""], &[])
        };
        let bare = wrappers.iter().map(|wrapper| {
            let keyed = best(keys.iter().map(|key| fit(rest, &[wrapper, key])));
            if fit(rest, &[wrapper, r#"{"name":""#]) == Fit::No {
                return keyed;
            }
            keyed.max(names_a_tool(rest, tools))
        });
        (best(bare).max(tagged), Opening::Bare)
    }
}

/// For text that opens with `{"name":"`, or so far could: whether that name is a tool's.
fn names_a_tool(text: &[u8], tools: &[String]) -> Fit {
    let window = &text[..text.len().min(LONGEST_OPENING)];
    let mut quoted = window.split(|&byte| byte == b'"').skip(3);
    match (quoted.next(), quoted.next()) {
        (Some(name), Some(_)) if tools.iter().any(|tool| tool.as_bytes() == name) => Fit::Whole,
        (_, None) if text.len() < LONGEST_OPENING => Fit::SoFar,
        _ => Fit::No,
    }
}

fn best(fits: impl IntoIterator<Item = Fit>) -> Fit {
    fits.into_iter().max().unwrap_or(Fit::No)
}

/// Whether the text starts with these pieces, white space aside.
fn fit(text: &[u8], pieces: &[&str]) -> Fit {
    let window = &text[..text.len().min(LONGEST_OPENING)];
    let mut seen = window.iter().filter(|byte| !byte.is_ascii_whitespace());
    for wanted in pieces.iter().flat_map(|piece| piece.bytes()) {
        match seen.next() {
            Some(&byte) if byte == wanted => {}
            None if text.len() < LONGEST_OPENING => return Fit::SoFar,
            _ => return Fit::No,
        }
    }
    Fit::Whole
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sieve() -> Sieve {
        Sieve::new(Some(Arc::from(["book".to_owned()])), false)
    }

    /// What was shown while the text came a character at a time, and the whole answer.
    fn sift(text: &str) -> (String, Answer) {
        let (mut slow, mut quick) = (sieve(), sieve());
        let shown = text.chars().map(|c| slow.push(&c.to_string()).to_owned());
        let shown: String = shown.collect();
        quick.push(text);
        let answer = slow.finish();
        assert_eq!(answer, quick.finish());
        (shown, answer)
    }

    #[test]
    fn calls_in_every_form_are_held_and_read() {
        for call in [
            "<tool_call>\n{\"name\": \"book\", \"arguments\": {\"a\": 1}}\n</tool_call>",
            r#"<function=book>{"a": 1}</function>"#,
            r#"[TOOL_CALLS]book[ARGS]{"a": 1}"#,
            r#"[TOOL_CALLS] [{"name": "book", "arguments": {"a": 1}}]"#,
            r#"<|python_tag|>{"name": "book", "parameters": {"a": 1}}"#,
            r#"{"name": "book", "arguments": "{\"a\": 1}"}"#,
            r#"{"type": "function", "function": {"name": "book", "arguments": {"a": 1}}}"#,
            "```json\n{\"name\": \"book\", \"arguments\": {\"a\": 1}}\n```",
        ] {
            let (shown, answer) = sift(call);
            assert_eq!((shown.as_str(), answer.text.as_str()), ("", ""), "{call}");
            assert_eq!(answer.calls.len(), 1, "{call}");
            assert_eq!(answer.calls[0].name, "book");
            assert_eq!(answer.calls[0].arguments, r#"{"a": 1}"#);
        }
    }

    #[test]
    fn text_before_a_call_or_marker_is_shown() {
        let (shown, answer) = sift("Sure. <tool_call>{\"name\": \"book\", \"argu");
        assert_eq!(shown, "Sure. ");
        assert_eq!(answer.calls[0].arguments, "{");
        let (shown, answer) = sift("Hm.\n----CLARIFICATION---\nquestion: When?");
        assert_eq!(shown, "Hm.\n-");
        assert_eq!(answer.marker.unwrap().question, "When?");
    }

    #[test]
    fn ordinary_text_is_shown_whole() {
        for text in [
            "a - b --- c <b>x</b> [1] {\"name\": \"Ann\"} `code` é.",
            "The <tool_call> tag starts a call.",
            "Llama writes <function=NAME> and then JSON.",
            "So:\n```\n<tool_call>{\"name\": \"book\", \"arguments\": {}}</tool_call>\n```\nSee?",
            "```json\n{\"city\": \"Oslo\"}\n``` is it.",
        ] {
            assert_eq!(sift(text).0, text);
        }
    }

    #[test]
    fn an_example_of_a_call_stays_text() {
        let text = "Like so:\n```json\n{\"name\": \"book\", \"arguments\": {}}\n```\nSee?";
        let (_, answer) = sift(text);
        assert_eq!((answer.text.as_str(), answer.calls.len()), (text, 0));
    }
}
