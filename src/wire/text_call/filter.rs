//! Lets a reply's text through as it arrives, except what may be a question marker or a call.
//!
//! What is held depends on the text alone, never on where the chunks were cut.

use std::sync::Arc;

use super::forms::{self, Match, Opening};
use super::read::calls_in;
use crate::wire::Answer;
use crate::wire::marker::{self, Marker};
use crate::wire::message::MAX_CALLS;

#[derive(Clone, Debug, Default)]
pub struct TextCallFilter {
    /// The tools whose calls may be written as text, sorted; none lets everything through.
    tools: Option<Arc<[String]>>,
    /// The client asked for JSON, so untagged JSON is the answer and no call.
    json_is_text: bool,
    text: String,
    /// Up to here the text is known to be no marker and no call.
    released: usize,
    /// Nothing is shown until the text is longer than this.
    held_bytes: usize,
    shown: usize,
    held: Option<Held>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Held {
    Marker,
    Call(Opening),
}

impl TextCallFilter {
    pub fn new(tools: Option<Arc<[String]>>, json_is_text: bool) -> Self {
        Self {
            tools,
            json_is_text,
            ..Self::default()
        }
    }

    /// Takes more text, and returns what may now be shown.
    pub fn push(&mut self, piece: &str) -> &str {
        self.text.push_str(piece);
        if self.held.is_none() {
            (self.released, self.held) = self.first_opening(self.released);
        }
        let until = if self.released > self.held_bytes {
            self.released
        } else {
            0
        };
        &self.text[std::mem::replace(&mut self.shown, until)..until]
    }

    /// How much of the text `push` has returned.
    pub fn shown(&self) -> usize {
        self.shown
    }

    pub fn holding(self, held_bytes: usize) -> Self {
        Self { held_bytes, ..self }
    }

    pub fn tools(&self) -> Option<&Arc<[String]>> {
        self.tools.as_ref()
    }

    /// Reads what was held. What proves to be no marker or call stays in the text.
    pub fn finish(mut self) -> Answer {
        let (mut marker, mut calls) = (None, Vec::new());
        let tools = self.tools.clone().unwrap_or_default();
        // An example may be followed by a real call, so the search goes on after it.
        while self.released < self.text.len() && marker.is_none() && calls.is_empty() {
            let (before, held) = self.text.split_at(self.released);
            let mut next = self.released + held.chars().next().map_or(0, char::len_utf8);
            match self.held {
                Some(Held::Marker) => marker = Marker::find(held),
                Some(Held::Call(opening)) => {
                    let (found, after) = calls_in(held, &tools);
                    let is_known = found
                        .iter()
                        .all(|call| tools.iter().any(|tool| call.name.ends_with(tool)));
                    if (is_known || opening == Opening::Tagged)
                        && !is_example(before, held, after, opening)
                    {
                        calls = found;
                    }
                    next = next.max(self.text.len() - after.len());
                }
                None => {}
            }
            if marker.is_none() && calls.is_empty() {
                (self.released, self.held) = self.first_opening(next);
            }
        }
        // This many calls mean a runaway model. Breaking the last one keeps all of them from
        // delivery.
        if let Some(last) = calls.get_mut(MAX_CALLS) {
            last.arguments = "{".into();
            calls.truncate(MAX_CALLS + 1);
        }
        self.text.truncate(self.released);
        let text = self.text;
        Answer {
            text,
            calls,
            marker,
            ..Answer::default()
        }
    }

    /// Where the first opening, or the possible start of one, lies; else the text's end.
    fn first_opening(&self, from: usize) -> (usize, Option<Held>) {
        let Some(tools) = &self.tools else {
            return (self.text.len(), None);
        };
        let bytes = self.text.as_bytes();
        let starts_line =
            |at: usize| at == 0 || bytes[at - 1] == b'\n' || bytes[..at].ends_with(b"</think>");
        for at in (from..bytes.len())
            .filter(|&at| starts_line(at) || bytes[at] == b'-' || forms::may_open(bytes[at]))
        {
            let (before, rest) = self.text.split_at(at);
            let found = match forms::starts_with(rest, marker::OPENING) {
                Match::Yes(()) if !before.ends_with('`') => return (at, Some(Held::Marker)),
                Match::SoFar => return (at, None),
                _ if self.json_is_text && !before.trim_end().is_empty() => continue,
                _ => forms::opening(rest, starts_line(at), tools),
            };
            match found {
                Match::Yes(Opening::Bare) if self.json_is_text => {}
                Match::Yes(opening) => return (at, Some(Held::Call(opening))),
                Match::SoFar => return (at, None),
                Match::No if starts_line(at) && !self.json_is_text => {
                    match forms::named_call(rest, tools) {
                        Match::Yes(()) if follows_code_fence(before) => {}
                        Match::Yes(()) => return (at, Some(Held::Call(Opening::Bare))),
                        Match::SoFar => return (at, None),
                        Match::No => {}
                    }
                }
                Match::No => {}
            }
        }
        (bytes.len(), None)
    }
}

/// In a program that the model writes, a function may have a tool's name.
fn follows_code_fence(before: &str) -> bool {
    before[before.ceil_char_boundary(before.len().saturating_sub(4096))..].contains("```")
}

/// A call with prose on both sides is shown to the person, unless it is tagged and not quoted.
fn is_example(before: &str, held: &str, after: &str, opening: Opening) -> bool {
    let said = before
        .rsplit_once("</think>")
        .map_or(before, |(_, said)| said);
    let is_prose = |line: &str| !line.starts_with("```") && line.contains(char::is_alphabetic);
    let mut outside_tags = after
        .split('<')
        .map(|part| part.split_once('>').map_or(part, |(_, rest)| rest));
    let is_quoted = held.starts_with('`') || after.contains('`') && before.contains('`');
    (opening == Opening::Bare || is_quoted)
        && said.lines().any(is_prose)
        && outside_tags.any(|text| text.contains(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What was shown while the text came a character at a time, and the whole answer.
    fn filter(text: &str) -> (String, Answer) {
        let new =
            || TextCallFilter::new(Some(["bash".to_owned(), "book".to_owned()].into()), false);
        let (mut slow, mut quick) = (new(), new());
        let shown: String = text
            .chars()
            .map(|c| slow.push(&c.to_string()).to_owned())
            .collect();
        quick.push(text);
        let answer = slow.finish();
        assert_eq!(answer, quick.finish(), "{text}");
        (shown, answer)
    }

    const OBJECT: &str = r#"{"name": "book", "arguments": {"day": "zq"}}"#;

    #[test]
    fn calls_in_every_form_are_held_and_read() {
        for form in [
            "<tool_call>\nOBJECT\n</tool_call>",
            "It`s easy.\n<tool_call>[OBJECT]</tool_call>",
            "```xml\n<tools>OBJECT</tools>\n```",
            "<TOOLCALL>[OBJECT]</TOOLCALL> Done.",
            "<|action_start|><|plugin|>\nOBJECT<|action_end|>",
            "[TOOL_CALLS] [OBJECT]",
            "functools[OBJECT]",
            "OBJECT<|eom_id|>",
            "OBJECT\nDone!",
            "<think>So.</think>\n```json\nOBJECT\n```\nDone!",
            "Here goes:\n```json\nOBJECT\n```",
            r#"{"type": "function", "function": {"name": "book", "arguments": "{\"day\": \"zq\"}"}}"#,
            r#"{"arguments": ARGUMENTS, "name": "book"}"#,
            r#"<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "book", "parameters": ARGUMENTS}]"#,
            r#"<|tools_prefix|>[{"book": ARGUMENTS}]<|tools_suffix|>"#,
            "<function=book>ARGUMENTS</function>",
            "<function=bookARGUMENTS</function>",
            "[TOOL_CALLS]book[CALL_ID]k3j2h1g0f[ARGS]ARGUMENTS",
            "<｜tool▁call▁begin｜>function<｜tool▁sep｜>book\n```json\nARGUMENTS\n```",
            "<|channel|>commentary to=functions.book <|constrain|>json<|message|>ARGUMENTS<|call|>",
            "<|tool_call_begin|>functions.book:0<|tool_call_argument_begin|>ARGUMENTS",
            "✿FUNCTION✿: book\n✿ARGS✿: ARGUMENTS",
            ">>>book\nARGUMENTS",
            "Thought: go.\nAction: book\nAction Input: ARGUMENTS",
            "<tool_call><function=book>\n<parameter=day>\nzq\n</parameter>\n</function></tool_call>",
            "<tool_call>book\n<arg_key>day</arg_key>\n<arg_value>zq</arg_value>\n</tool_call>",
            "<minimax:tool_call><invoke name=\"book\"><parameter name=\"day\">zq</parameter></invoke>",
            "[book(day=\"zq\")]",
            "book(day=\"zq\")",
            "\nbook(day=\"zq\")",
            "<think>So.</think>book(day=\"zq\")",
            "I will book it.\nbook(day=\"zq\")",
            "Call: book(day=\"zq\")",
            "book\nARGUMENTS",
            "bookARGUMENTS",
            "book[ARGS]ARGUMENTS",
            "analysisSo.assistantcommentary to=functions.book jsonARGUMENTS",
            r#"{"parameters": ARGUMENTS, "name": "book"}"#,
            "```tool_code\nprint(default_api.book(day=\"zq\"))\n```",
            "```tool_code\nprint(book(day=\"zq\"))\n```",
        ] {
            let text = form
                .replace("OBJECT", OBJECT)
                .replace("ARGUMENTS", r#"{"day": "zq"}"#);
            let (shown, answer) = filter(&text);
            assert!(
                !shown.contains("zq") && !answer.text.contains("zq"),
                "{text}"
            );
            let read = answer
                .calls
                .iter()
                .map(|call| (call.name.as_str(), call.arguments.replace(' ', "")));
            assert_eq!(
                Vec::from_iter(read),
                [("book", r#"{"day":"zq"}"#.to_owned())],
                "{text}"
            );
        }
    }

    #[test]
    fn a_call_that_cannot_be_read_is_held_as_a_broken_one() {
        for text in [
            "Sure. <tool_call>{\"name\": \"book\", \"argu",
            "Sure. <tool_call>{'name': 'book', 'arguments': {'day': 'zq'}}</tool_call>",
            "Sure. [book(day='zq')]",
            "Sure. <start_function_call>call:book{day:<escape>zq<escape>}",
        ] {
            let (shown, answer) = filter(text);
            assert_eq!(
                (shown.as_str(), answer.text.as_str()),
                ("Sure. ", "Sure. "),
                "{text}"
            );
            assert_eq!(
                (&*answer.calls[0].name, &*answer.calls[0].arguments),
                ("book", "{")
            );
        }
    }

    #[test]
    fn several_calls_are_all_read() {
        let tagged = "<function=book><parameter=a>1</parameter></function>".repeat(2);
        for text in [
            format!("{OBJECT}; {OBJECT}"),
            "[book(a=1), bash(b=2.5)]".into(),
            tagged,
        ] {
            assert_eq!(filter(&text).1.calls.len(), 2, "{text}");
        }
    }

    #[test]
    fn text_before_a_marker_is_shown() {
        let (shown, answer) = filter("Hm.\n----CLARIFICATION---\nquestion: When?");
        assert_eq!(shown, "Hm.\n-");
        assert_eq!(answer.marker.unwrap().question, "When?");
    }

    #[test]
    fn ordinary_text_is_shown_as_it_comes() {
        for text in [
            "a - b --- c <b>x</b> [1] {\"name\": \"Ann\"} `code` é.",
            "The <tool_call> tag starts a call.",
            "Llama writes <function=NAME> and then JSON.",
            "```json\n{\"city\": \"Oslo\"}\n``` is it.",
            "Run:\n```bash\nls -l\n```\nThen see [the book](b.html) and [tools](t.html).",
            "book a table (any).",
            "Try:\nbook\nor x=functions.y.",
            "```python\nimport shop.a\nbook(day=1)\n```\nThat is all.",
        ] {
            assert_eq!(filter(text).0, text);
        }
    }

    #[test]
    fn an_example_stays_text_and_hides_no_later_call() {
        for form in [
            "Like so:\n```json\nOBJECT\n```\nSee?",
            "So:\n```\n<tool_call>OBJECT</tool_call>\n```\nSee?",
        ] {
            let text = form.replace("OBJECT", OBJECT);
            let (_, answer) = filter(&text);
            assert_eq!(
                (answer.text.as_str(), answer.calls.len()),
                (text.as_str(), 0)
            );
            let (_, answer) = filter(&format!("{text} <tool_call>{OBJECT}</tool_call>"));
            assert!(!answer.calls.is_empty(), "{text}");
        }
    }
}
