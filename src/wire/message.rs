//! The messages, calls and answers that the gate sees, whichever API carried them.

use serde::Serialize;
use serde_json::Value;

use super::json::{self, Object};
use super::marker::Marker;
use super::{Api, Attachment, ToolName};

/// The most calls that one answer may have.
pub const MAX_CALLS: usize = 256;

/// The prefix of the id of a call that carries one of the gate's questions.
pub const OWN_CALL_ID: &str = "call_ask_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Both `system` and `developer`.
    System,
    User,
    Assistant,
    /// A tool's result. The result of a client's own `clarify` tool is `User`.
    Tool,
}

/// One entry of the request's history, at the same index as on the wire.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    pub role: Role,
    /// The text parts, joined by newlines.
    pub text: String,
    /// Where each text part after the first starts.
    #[serde(skip)]
    pub blocks: Vec<usize>,
    /// It is a result that the client marked as a failure.
    #[serde(skip)]
    pub is_error: bool,
    /// The provider wrote it in place of a longer history.
    #[serde(skip)]
    pub is_summary: bool,
    /// It also holds an image, audio or a file, in which a value may sit unseen.
    pub has_attachment: bool,
    /// Those that another request can carry.
    #[serde(skip)]
    pub attachments: Vec<Attachment>,
    /// The calls that an assistant message made.
    pub calls: Vec<Call>,
    /// The call that a tool message answers.
    pub answers_call: Option<String>,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            text: text.into(),
            blocks: Vec::new(),
            is_error: false,
            is_summary: false,
            has_attachment: false,
            attachments: Vec::new(),
            calls: Vec::new(),
            answers_call: None,
        }
    }

    pub(super) fn add_block(&mut self, text: String) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.blocks.push(self.text.len() + 1);
            self.text.extend(["\n", &text]);
        }
    }

    /// Notes a part that the gate cannot read.
    pub(super) fn attach(&mut self, api: Api, part: &Object) {
        self.has_attachment = true;
        self.attachments.extend(Attachment::new(api, part));
    }

    /// Makes the result of a `clarify` call with these arguments the person's own words.
    ///
    /// Some clients return the question and its choices beside the answer. Those members and
    /// every key become spaces, so that the answer keeps its byte offsets.
    pub(super) fn mark_as_answer_to(&mut self, arguments: &str) {
        (self.role, self.blocks) = (Role::User, Vec::new());
        let Ok(Value::Object(sent)) = json::strict(arguments) else {
            return;
        };
        let Ok(result) = Object::parse(&self.text) else {
            if let Some(question) = sent.get("question").and_then(Value::as_str) {
                self.blank_out(question.trim());
            }
            return;
        };
        let is_echo =
            |raw: &str| json::strict(raw).is_ok_and(|value| sent.values().any(|own| *own == value));
        let mut answer = String::with_capacity(self.text.len());
        for (_, raw) in result.iter().filter(|(_, raw)| !is_echo(raw)) {
            let raw = raw.trim_matches('"');
            let start = raw.as_ptr().addr() - self.text.as_ptr().addr();
            answer.push_str(&" ".repeat(start - answer.len()));
            answer.push_str(raw);
        }
        self.text = answer;
    }

    /// Turns an echoed question into spaces. With nothing left, the answer is still to come.
    fn blank_out(&mut self, question: &str) {
        if question.is_empty() || !self.text.contains(question) {
            return;
        }
        self.text = self.text.replacen(question, &" ".repeat(question.len()), 1);
        if !self.text.contains(char::is_alphanumeric) {
            (self.role, self.text) = (Role::System, String::new());
        }
    }

    /// smolagents writes a call into the assistant's text, and its result into the next user
    /// message, before the person's own words. If that call was the gate's question, this moves the
    /// question back into the assistant's message.
    pub(super) fn move_question_to(&mut self, previous: &mut Self) {
        let echo = self
            .text
            .strip_prefix("Observation:\n")
            .and_then(|rest| rest.split_once("\nNew task:\n"));
        if let Some((question, answer)) = echo
            && (previous.role, self.role) == (Role::Assistant, Role::User)
            && previous.text.contains(OWN_CALL_ID)
        {
            previous.text = question.trim().to_owned();
            self.text = " ".repeat(self.text.len() - answer.len()) + answer;
        }
    }
}

/// One choice of a model's reply, as the gate judges it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// Without the marker and any calls written as text.
    pub text: String,
    pub calls: Vec<Call>,
    pub marker: Option<Marker>,
    /// Its text has gone to the client's stream.
    pub is_shown: bool,
    /// The reasoning that a provider wants back with these calls: names and raw JSON, in the API's own form.
    pub reasoning: Vec<(String, String)>,
}

/// A tool call, in a reply or in the history.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text exactly as the model wrote it, or a custom tool's free text.
    pub arguments: String,
    /// A call of a custom tool, which takes free text.
    #[serde(skip)]
    pub custom: bool,
    /// Members that we don't read, such as a thought signature: name and raw JSON.
    #[serde(skip)]
    pub extra: Vec<(String, String)>,
}

impl Call {
    pub fn full_name(&self) -> ToolName<'_> {
        ToolName::new(&self.name, self.namespace().as_deref())
    }

    /// The namespace of its tool, in the Responses API.
    pub fn namespace(&self) -> Option<String> {
        let (_, raw) = self.extra.iter().find(|(name, _)| name == "namespace")?;
        json::string(raw)
    }
}
