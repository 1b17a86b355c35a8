//! OpenAI's chat completions API, as an `Exchange`. The other two APIs are translated to this one
//! for providers that lack them.

mod amend;
pub(super) mod calls;
pub mod failed_call;
mod finish;
mod history;
mod read;
mod relay;
pub mod translate;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use amend::without_null_refusals;
pub use history::history;
use serde_json::Value;

use super::json::Object;
use super::request::{flag, list, parse_body};
use super::usage::add_counts;
use super::{
    Amendment, Answer, ApiError, Exchange, FinalAnswer, GeneratedId, Message, ModelUsage, Progress,
    Reply, ReplyError, ReplyMode, Request, TextCallFilter, ToolChoice,
};
use read::ChatReader;

pub struct ChatExchange<'a> {
    body: Object<'a>,
    request: Request<'a>,
    messages: &'a str,
    /// The client uses `functions` and `function_call`.
    legacy: bool,
    wants_usage: bool,
    volunteers_usage: bool,
    generated_id: GeneratedId,
    reader: ChatReader,
    /// The tools that the gate knows, while it reads a reply that it may change.
    text_tools: Option<Arc<[String]>>,
    /// The first reply's top level, or that of its last chunk.
    envelope: Option<String>,
    choices: Vec<Choice>,
    /// What has been streamed to the client, by choice index.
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
    is_canonical: bool,
    /// A marker or a call was taken out of its text.
    was_filtered: bool,
}

#[derive(Clone, Copy, Default)]
struct Sent {
    role: bool,
    text: bool,
}

impl<'a> ChatExchange<'a> {
    pub fn new(body: &'a [u8], generated_id: GeneratedId) -> Result<Self, ApiError> {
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
            tools: tools.or(functions).unwrap_or_default().into(),
            first_tools: None,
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
            generated_id,
            reader: ChatReader::new(ReplyMode::Filtered, Default::default()),
            text_tools: None,
            volunteers_usage: false,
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

    fn body(&self) -> &Object<'_> {
        &self.body
    }

    fn history(&self) -> Result<Vec<Message>, ApiError> {
        history(self.messages)
    }

    fn upstream_body(&self, amendment: &Amendment) -> Option<String> {
        self.amended(amendment)
    }

    fn begin(&mut self, reply_mode: ReplyMode, filter: TextCallFilter) {
        if reply_mode == ReplyMode::Filtered {
            self.sent.clear();
        }
        self.text_tools = filter.tools().cloned().filter(|_| !reply_mode.is_copied());

        self.reader = ChatReader::new(reply_mode, filter);
    }

    fn read_event(&mut self, data: &str, out: &mut String) -> Result<Progress, ReplyError> {
        let relays = self.reader.reply_mode == ReplyMode::Filtered && self.request.stream;
        let recovered = self
            .text_tools
            .as_ref()
            .and_then(|tools| failed_call::as_reply(data, tools));
        let data = recovered.as_deref().unwrap_or(data);
        let (mut progress, parts) = self.reader.read_chunk(data)?;
        progress.unasked &= !self.wants_usage;
        match parts {
            Some(parts) if relays => relay::chunk(data, &parts, &mut self.sent, out)?,
            _ => progress.shown = false,
        }
        Ok(progress)
    }

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        self.reader.read_body(body, self.legacy)
    }

    fn called(&self) -> Vec<&str> {
        self.reader.called()
    }

    fn end(&mut self) -> Result<Reply, ReplyError> {
        let id_prefix = format!("call_{}{}", self.generated_id.id, self.replies_read);
        let mut choices = self.reader.take_choices(&id_prefix)?;
        self.replies_read += 1;
        if self.reader.reply_mode != ReplyMode::Filtered || !self.request.stream {
            choices.iter_mut().for_each(|choice| choice.streamed = 0);
        }
        for choice in &mut choices {
            choice.answer.is_shown =
                choice.streamed > 0 && choice.streamed >= choice.answer.text.trim_end().len();
        }
        let counts = self.reader.take_usage();
        let usage = counts.as_ref().map(ModelUsage::read).unwrap_or_default();
        if let Some(counts) = counts.filter(Value::is_object) {
            add_counts(self.usage.get_or_insert(Value::Null), counts);
        }
        self.volunteers_usage |= self.reader.volunteers_usage;
        self.envelope = self.envelope.take().or(self.reader.envelope.take());
        let answers = choices.iter().map(|choice| choice.answer.clone()).collect();
        match self.reader.reply_mode {
            ReplyMode::FollowUp { answer } => self.replace(answer, choices.into_iter().next()),
            _ => self.choices = choices,
        }
        Ok(Reply {
            answers,
            usage,
            model: self.reader.model.take(),
        })
    }

    fn usage(&mut self) -> &mut Option<Value> {
        &mut self.usage
    }

    fn finish(&mut self, final_answers: &[FinalAnswer]) -> String {
        if self.choices.is_empty() {
            self.choices.push(Choice::default());
        }
        if self.request.stream {
            self.last_chunks(final_answers)
        } else {
            self.whole_body(final_answers)
        }
    }

    fn error_event(&mut self, body: &str) -> String {
        let mut out = String::new();
        super::sse::write_data(body, &mut out);
        out
    }
}

impl ChatExchange<'_> {
    fn replace(&mut self, answer: usize, with: Option<Choice>) {
        let Some(mut with) = with else { return };
        match self.choices.get_mut(answer) {
            Some(choice) => {
                with.is_canonical &= with.index == choice.index;
                with.index = choice.index;
                *choice = with;
            }
            None => self.choices.push(with),
        }
    }
}
