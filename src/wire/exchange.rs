//! One client request and the upstream replies that answer it, in one API's format.
//!
//! The driver speaks to every API through [`Exchange`], and the gate sees only the plain types
//! here, so that all APIs, streamed or not, get the same verdicts.

use std::sync::Arc;

use serde_json::Value;

use super::request::MAX_VALUES;
use super::{
    Answer, ApiError, Call, Message, ModelUsage, Purpose, Request, TextCallFilter, Usage, json,
};

pub trait Exchange: Send {
    fn request(&self) -> &Request<'_>;

    /// The top level of the client's request.
    fn body(&self) -> &json::Object<'_>;

    fn history(&self) -> Result<Vec<Message>, ApiError>;

    /// The bytes of the stored replies that the request refers to.
    fn recalled_bytes(&self) -> usize {
        0
    }

    /// Refuses a request whose calls could reach the client unjudged.
    fn check_enforceable(&self, _has_tasks: bool) -> Result<(), ApiError> {
        Ok(())
    }

    /// Tells it what the next upstream call has added to the client's request.
    fn prepare(&mut self, _amendment: &Amendment) {}

    /// The body for an upstream call, or none where the client's own bytes will do.
    fn upstream_body(&self, amendment: &Amendment) -> Option<String>;

    /// Starts on an upstream reply. Starting again discards a reply that failed.
    /// Its text passes through `filter`.
    fn begin(&mut self, reply_mode: ReplyMode, filter: TextCallFilter);

    /// Reads one event's data, and appends to `out` what the client may see at once.
    fn read_event(&mut self, data: &str, out: &mut String) -> Result<Progress, ReplyError>;

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError>;

    /// The names of the calls read so far. One may be unfinished, or still empty.
    fn called(&self) -> Vec<&str>;

    /// The reply, once its body or its last event has been read.
    fn end(&mut self) -> Result<Reply, ReplyError>;

    /// What the provider has reported of a reply that has yet to end.
    fn early_usage(&self) -> Option<Usage> {
        None
    }

    /// The turn's usage so far, in the API's own form, for the client's reply.
    fn usage(&mut self) -> &mut Option<Value>;

    /// What the tools that the provider runs itself yielded during the turn's first reply.
    fn tool_results(&self) -> Vec<Message> {
        Vec::new()
    }

    /// The client's whole body, or the rest of its stream.
    fn finish(&mut self, final_answers: &[FinalAnswer]) -> String;

    /// What a copied reply lacks at its end, though it is complete.
    fn missing_end(&self) -> String {
        String::new()
    }

    /// An error's JSON body as the event that ends a stream.
    fn error_event(&mut self, body: &str) -> String;

    /// What goes before that event where the error is the provider's own.
    fn failure_events(&mut self, _error: &str, _has_begun: bool) -> String {
        String::new()
    }
}

/// What is done with an upstream reply while it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReplyMode {
    /// The turn's first reply, whose text streams through while its calls are held.
    Filtered,
    /// The turn's first reply, which the driver copies to the client by itself.
    Relayed,
    /// Like `Relayed`, but it passes even if it cannot be read or calls an undeclared tool.
    Observed,
    /// A forced `clarify` or a repair, which stands in for this answer of the first reply.
    FollowUp { answer: usize },
}

impl ReplyMode {
    pub fn is_copied(self) -> bool {
        matches!(self, Self::Relayed | Self::Observed)
    }
}

/// The id and the time for a reply that no provider had a part in.
#[derive(Clone, Debug, Default)]
pub struct GeneratedId {
    pub id: String,
    pub created: i64,
}

/// How an upstream call differs from the client's request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amendment {
    /// Goes at the end of the leading system message.
    pub prompt: Option<Arc<str>>,
    /// What holds for this turn alone. It goes at the conversation's end, so that the start stays the same.
    pub note: Option<String>,
    /// The `clarify` function's definition, as JSON.
    pub clarify: Option<Arc<str>>,
    /// Offer `clarify` alone, and force it.
    pub forced: bool,
    pub repairs: Vec<Repair>,
    /// Have a stream report its usage, whether or not the client asked.
    pub meter: bool,
    /// The reply's text is not streamed until it is longer than this.
    pub held_bytes: usize,
}

impl Amendment {
    pub fn changes_messages(&self) -> bool {
        self.prompt.is_some() || self.note.is_some() || !self.repairs.is_empty()
    }

    pub fn purpose(&self) -> Purpose {
        match (self.forced, self.repairs.is_empty()) {
            (true, _) => Purpose::Clarify,
            (false, false) => Purpose::Repair,
            (false, true) => Purpose::Reply,
        }
    }
}

/// A reply that was turned down, and what the model is told about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Repair {
    pub text: String,
    pub calls: Vec<Call>,
    pub reasoning: Vec<(String, String)>,
    pub feedback: String,
}

/// What reading one event changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The model produced something.
    pub token: bool,
    /// About how many bytes that was.
    pub bytes: usize,
    /// The output now holds something that a person would see, so it must be sent.
    pub shown: bool,
    /// It began a call, or added to one.
    pub about_call: bool,
    /// The event holds only usage that the client did not ask for.
    pub unasked: bool,
    pub last: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// One for each choice, and at least one.
    pub answers: Vec<Answer>,
    /// Empty where the provider reported none.
    pub usage: Vec<ModelUsage>,
    /// The model that answered, as the provider names it.
    pub model: Option<String>,
}

/// What the client gets for one answer.
#[derive(Clone, Debug, Default)]
pub struct FinalAnswer {
    /// The gate's own words, in place of the model's.
    pub words: Option<String>,
    pub calls: Vec<Call>,
    /// The `clarigate` object, as JSON.
    pub report: String,
    /// Whether this report stands for the whole reply. That is true of exactly one answer.
    pub leads: bool,
}

/// Reads a whole reply that is at hand, which is a body or the text of a stream.
pub fn read_whole(
    exchange: &mut dyn Exchange,
    reply: &str,
    filter: TextCallFilter,
) -> Result<Reply, ReplyError> {
    exchange.begin(ReplyMode::Observed, filter);
    if reply.trim_start().starts_with(['{', '[']) {
        exchange.read_body(reply)?;
    } else {
        for data in reply.lines().filter_map(|line| line.strip_prefix("data:")) {
            exchange.read_event(data.trim(), &mut String::new())?;
        }
    }
    exchange.end()
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    #[error("the stream ends before the reply does")]
    Cut,
    #[error("{0}")]
    Garbled(String),
    /// The model gave up on this one request, though the provider is sound. Holds an error's body.
    #[error("the model gave up on the request")]
    Aborted(String),
    /// The provider's own error, inside a 200.
    #[error("it is an error of the provider's")]
    Provider(String),
}

impl From<serde_json::Error> for ReplyError {
    fn from(error: serde_json::Error) -> Self {
        // The parser's own message may quote a held call.
        let cause = if error.is_data() {
            "has an unexpected shape or a repeated key"
        } else {
            "is not valid JSON"
        };
        Self::Garbled(format!("it {cause} at column {}", error.column()))
    }
}

/// Refuses a reply or an event that would take too much memory once parsed.
pub(super) fn check_reply_size(data: &str) -> Result<(), ReplyError> {
    if data.len() <= MAX_VALUES {
        return Ok(());
    }
    let checked = json::check_size(data.as_bytes(), MAX_VALUES);
    checked.map_err(|excess| ReplyError::Garbled(format!("it {excess}")))
}

pub(super) fn garbled(cause: &str) -> ReplyError {
    ReplyError::Garbled(cause.to_owned())
}
