//! One part of a message's `content`, or of a reasoning item's `summary`.

use crate::wire::Answer;
use crate::wire::json::{Object, quote};
use crate::wire::text_call::TextCallFilter;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Text,
    Refusal,
    Summary,
    /// One that we don't read.
    Other,
}

impl PartKind {
    pub fn of(part: &Object) -> Self {
        match (part.has("text"), part.has("refusal")) {
            (true, _) => Self::Text,
            (false, true) => Self::Refusal,
            (false, false) if part.get("type") == Some("\"output_text\"") => Self::Text,
            (false, false) => Self::Other,
        }
    }

    /// The member that holds its words.
    pub fn member(self) -> &'static str {
        if self == Self::Refusal {
            "refusal"
        } else {
            "text"
        }
    }
}

pub struct ContentPart {
    pub form: PartKind,
    /// The part as the provider last wrote it. `text` overrides the text in it.
    pub raw: String,
    pub text: String,
    /// How much of the text has been streamed, once the part has been announced.
    pub sent: Option<usize>,
    /// How much of the text may be shown before the verdict.
    pub released: usize,
    filter: TextCallFilter,
}

impl ContentPart {
    pub fn new(form: PartKind, filter: TextCallFilter) -> Self {
        Self {
            form,
            raw: "{}".into(),
            text: String::new(),
            sent: None,
            released: 0,
            filter,
        }
    }

    pub fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        self.released += self.filter.push(piece).len();
    }

    /// Takes the whole text. If it contradicts the deltas, they win, since the client has seen
    /// them.
    pub fn complete(&mut self, whole: &str) {
        if let Some(rest) = whole.strip_prefix(&self.text) {
            self.push(rest);
        }
    }

    pub fn is_held(&self) -> bool {
        self.released < self.text.len()
    }

    pub fn is_blank(&self) -> bool {
        self.form != PartKind::Other && self.text.is_empty()
    }

    /// Takes a marker, or calls written as text, out of the text.
    pub fn extract_calls(&mut self) -> Answer {
        let answer = std::mem::take(&mut self.filter).finish();
        self.cut(answer.text.len());
        answer
    }

    pub fn cut(&mut self, length: usize) {
        if length < self.text.len() {
            self.text.truncate(length);
            // Log probabilities spell out what was cut.
            self.raw = "{}".into();
        }
    }

    pub fn to_opening(&self) -> String {
        self.write("{}", "")
    }

    pub fn to_json(&self) -> String {
        self.write(&self.raw, &self.text)
    }

    fn write(&self, raw: &str, text: &str) -> String {
        let mut part = Object::parse(raw).unwrap_or_default();
        let kind = match self.form {
            PartKind::Text => "\"output_text\"",
            PartKind::Refusal => "\"refusal\"",
            PartKind::Summary => "\"summary_text\"",
            PartKind::Other => return self.raw.clone(),
        };
        part.set("type", kind);
        part.set(self.form.member(), quote(text));
        if self.form == PartKind::Text && part.get("annotations").is_none() {
            part.set("annotations", "[]");
        }
        part.to_json()
    }
}
