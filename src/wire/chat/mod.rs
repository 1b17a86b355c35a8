//! The chat-completions API.

mod amend;
pub(super) mod calls;
mod finish;
mod history;
mod read;
mod relay;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use history::history;
use serde_json::Value;

use super::json::Object;
use super::request::{flag, list, parse_body};
use super::usage::add_counts;
use super::{
    Amendment, Answer, ApiError, Audience, Ending, Exchange, Message, Progress, Reply, ReplyError,
    Request, Stamp, ToolChoice,
};
use read::Reading;

pub struct ChatExchange<'a> {
    body: Object<'a>,
    request: Request<'a>,
    messages: &'a str,
    /// The client uses `functions` and `function_call`.
    legacy: bool,
    wants_usage: bool,
    stamp: Stamp,
    reading: Reading,
    /// The first reply's top level, or that of its last chunk.
    envelope: Option<String>,
    choices: Vec<Choice>,
    /// What the client's stream has had, by choice index.
    sent: BTreeMap<u64, Sent>,
    /// Summed over the turn's replies.
    usage: Option<Value>,
    replies_read: usize,
}

/// One choice of a reply that has been read to its end.
#[derive(Default)]
struct Choice {
    index: u64,
    answer: Answer,
    /// How much of the answer's text has streamed through.
    streamed: usize,
    finish_reason: Option<String>,
    /// The choice as the provider wrote it; for a stream, its finishing part.
    raw: Option<String>,
    /// `raw` is a whole choice in the form that every client reads.
    tidy: bool,
}

#[derive(Clone, Copy, Default)]
struct Sent {
    role: bool,
    text: bool,
}

impl<'a> ChatExchange<'a> {
    pub fn new(body: &'a [u8], stamp: Stamp) -> Result<Self, ApiError> {
        let body = parse_body(body)?;
        let Some(messages) = list(&body, "messages")? else {
            let message = "`messages` must be an array with at least one message.";
            return Err(ApiError::invalid("messages", message));
        };
        let (tools, functions) = (list(&body, "tools")?, list(&body, "functions")?);
        if tools.is_some() && functions.is_some() {
            let message = "Send `tools` or the legacy `functions`, not both.";
            return Err(ApiError::invalid("functions", message));
        }
        let legacy = functions.is_some();
        let member = |object: &str, name: &str| {
            let object = Object::parse(body.original(object)?).ok()?;
            object.original(name)
        };
        let request = Request {
            model: body.text("model").unwrap_or_default(),
            stream: flag(&body, "stream")?,
            tools: tools.or(functions).unwrap_or_default(),
            choice: ToolChoice::parse(body.get(choice_key(legacy)))?,
            wants_json: member("response_format", "type").is_some_and(|t| t.starts_with("\"json")),
            several_choices: body.get("n").is_some_and(|n| n != "1"),
            user: body.text("safety_identifier").or_else(|| body.text("user")),
        };
        Ok(Self {
            wants_usage: member("stream_options", "include_usage") == Some("true"),
            body,
            request,
            messages,
            legacy,
            stamp,
            reading: Reading::new(Audience::Client, Default::default()),
            envelope: None,
            choices: Vec::new(),
            sent: BTreeMap::new(),
            usage: None,
            replies_read: 0,
        })
    }
}

/// Whether a top-level member may stay beside a held call. Longer ones, such as a provider's
/// debugging output, can spell the call out.
fn is_label(name: &str, raw: &str) -> bool {
    ["id", "model", "usage"].contains(&name) || (raw.len() <= 40 && !raw.starts_with(['{', '[']))
}

fn choice_key(legacy: bool) -> &'static str {
    if legacy {
        "function_call"
    } else {
        "tool_choice"
    }
}

impl Exchange for ChatExchange<'_> {
    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn history(&self) -> Result<Vec<Message>, ApiError> {
        history(self.messages)
    }

    fn upstream_body(&self, amendment: &Amendment) -> Option<String> {
        self.amended(amendment)
    }

    fn begin(&mut self, audience: Audience, text_tools: Option<Arc<[String]>>) {
        if audience == Audience::Client {
            self.sent.clear();
        }
        let sieve = super::sieve::Sieve::new(text_tools, self.request.wants_json);
        self.reading = Reading::new(audience, sieve);
    }

    fn read_event(&mut self, data: &str, out: &mut String) -> Result<Progress, ReplyError> {
        let relays = self.reading.audience == Audience::Client && self.request.stream;
        let (mut progress, parts) = self.reading.read_chunk(data)?;
        progress.unasked &= !self.wants_usage;
        match parts {
            Some(parts) if relays => relay::chunk(data, &parts, &mut self.sent, out)?,
            _ => progress.shown = false,
        }
        Ok(progress)
    }

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        self.reading.read_body(body, self.legacy)
    }

    fn called(&self) -> Vec<&str> {
        self.reading.called()
    }

    fn end(&mut self) -> Result<Reply, ReplyError> {
        let id_prefix = format!("call_{}{}", self.stamp.id, self.replies_read);
        let mut choices = self.reading.take_choices(&id_prefix)?;
        self.replies_read += 1;
        if self.reading.audience != Audience::Client || !self.request.stream {
            choices.iter_mut().for_each(|choice| choice.streamed = 0);
        }
        let (usage, counts) = self.reading.take_usage().unzip();
        if let Some(counts) = counts {
            add_counts(self.usage.get_or_insert(Value::Null), counts);
        }
        self.envelope = self.envelope.take().or(self.reading.envelope.take());
        let answers = choices.iter().map(|choice| choice.answer.clone()).collect();
        match self.reading.audience {
            Audience::Gate { answer } => self.replace(answer, choices.into_iter().next()),
            Audience::Client | Audience::Copied => self.choices = choices,
        }
        Ok(Reply { answers, usage })
    }

    fn finish(&mut self, endings: &[Ending]) -> String {
        if self.choices.is_empty() {
            self.choices.push(Choice::default());
        }
        if self.request.stream {
            self.last_chunks(endings)
        } else {
            self.whole_body(endings)
        }
    }

    fn error_event(&mut self, body: &str) -> String {
        let mut out = String::new();
        relay::event(body, &mut out);
        out
    }
}

impl ChatExchange<'_> {
    fn replace(&mut self, answer: usize, with: Option<Choice>) {
        let Some(mut with) = with else { return };
        match self.choices.get_mut(answer) {
            Some(choice) => {
                with.tidy &= with.index == choice.index;
                with.index = choice.index;
                *choice = with;
            }
            None => self.choices.push(with),
        }
    }
}
