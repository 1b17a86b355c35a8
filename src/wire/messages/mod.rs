//! Anthropic's Messages API, as an `Exchange`. `translate` serves it through a provider that has
//! only chat completions.

mod amend;
mod block;
mod error;
mod events;
mod finish;
mod history;
mod read;
mod runs;
mod thread;
mod tools;
pub mod translate;

pub use error::{error_body, from_provider_error};
use serde_json::Value;

use super::json::Object;
use super::request::{flag, list, parse_body};
use super::{
    Amendment, ApiError, Exchange, FinalAnswer, GeneratedId, Message, ModelUsage, Progress, Reply,
    ReplyError, ReplyMode, Request, TextCallFilter, ToolChoice, Usage, add_counts, declared,
    thinking,
};
use block::BlockKind;
use events::Events;
use read::MessageReader;
use tools::Toolsets;

pub struct MessagesExchange<'a> {
    body: Object<'a>,
    request: Request<'a>,
    messages: &'a str,
    generated_id: GeneratedId,
    reply_mode: ReplyMode,
    /// The reply's thinking would be bound to a note that the next request lacks.
    drops_thinking: bool,
    reader: MessageReader,
    first: MessageReader,
    /// The latest forced `clarify` or repair, which stands in for the first reply.
    follow_up: Option<MessageReader>,
    events: Events,
    /// Summed over the turn's replies.
    usage: Option<Value>,
    replies_read: usize,
}

impl<'a> MessagesExchange<'a> {
    pub fn new(body: &'a [u8], generated_id: GeneratedId) -> Result<Self, ApiError> {
        let body = parse_body(body)?;
        if thread::continues_own(&body) {
            return Err(thread::lost());
        }
        let messages = list(&body, "messages")?.ok_or_else(|| {
            ApiError::invalid(
                "messages",
                "`messages` must be an array with at least one message.",
            )
        })?;
        let (listed, added) = (
            list(&body, "tools")?.unwrap_or_default(),
            tools::added(messages),
        );
        let request = Request {
            model: body.text("model").unwrap_or_default(),
            stream: flag(&body, "stream")?,
            tools: declared::with_later(listed, &added),
            first_tools: declared::first(listed, !added.is_empty()),
            choice: ToolChoice::parse(body.get("tool_choice"))?,
            wants_json: output_format(&body).is_some(),
            several_choices: false,
            user: body.object("metadata").text("user_id"),
        };
        Ok(Self {
            body,
            request,
            messages,
            generated_id,
            reply_mode: ReplyMode::Filtered,
            drops_thinking: false,
            reader: MessageReader::default(),
            first: MessageReader::default(),
            follow_up: None,
            events: Events::default(),
            usage: None,
            replies_read: 0,
        })
    }
}

/// The schema that the reply's text must fit, under its present name or that of its beta.
fn output_format<'a>(body: &Object<'a>) -> Option<&'a str> {
    body.object("output_config")
        .original("format")
        .or(body.original("output_format"))
}

pub(super) fn thinks(body: &Object) -> bool {
    body.object("thinking")
        .text("type")
        .is_some_and(|kind| kind != "disabled")
}

impl Exchange for MessagesExchange<'_> {
    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn body(&self) -> &Object<'_> {
        &self.body
    }

    fn history(&self) -> Result<Vec<Message>, ApiError> {
        if thread::previous(&self.body).is_some() {
            return Err(thread::lost());
        }
        history::history(self.body.get("system"), self.messages)
    }

    fn prepare(&mut self, amendment: &Amendment) {
        self.drops_thinking = amendment.note.is_some() && thinking::may_be_bound(&self.body);
    }

    fn upstream_body(&self, amendment: &Amendment) -> Option<String> {
        self.amended(amendment)
    }

    fn begin(&mut self, reply_mode: ReplyMode, filter: TextCallFilter) {
        if !matches!(reply_mode, ReplyMode::FollowUp { .. }) {
            self.events = Events::default();
        }
        self.reply_mode = reply_mode;
        self.reader = MessageReader::new(
            filter,
            Toolsets::new(&self.request.tools),
            self.drops_thinking,
        );
    }

    fn read_event(&mut self, data: &str, out: &mut String) -> Result<Progress, ReplyError> {
        let mut progress = self.reader.read_event(data)?;
        if self.reply_mode == ReplyMode::Filtered
            && self.request.stream
            && self.reader.envelope.is_some()
        {
            if !self.events.has_begun() {
                self.events.begin(
                    finish::envelope(&self.reader, &self.body, &self.generated_id),
                    out,
                );
            }
            let shown_bytes = self.reader.shown_bytes();
            progress.shown = self.events.relay(&mut self.reader.blocks, shown_bytes, out);
        }
        Ok(progress)
    }

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        self.reader.read_body(body)
    }

    fn called(&self) -> Vec<&str> {
        let calls = self
            .reader
            .blocks
            .iter()
            .filter(|block| block.kind == BlockKind::Call);
        calls.map(|block| block.name.as_str()).collect()
    }

    fn end(&mut self) -> Result<Reply, ReplyError> {
        let answer = self.reader.answer(&format!(
            "toolu_{}{}",
            self.generated_id.id, self.replies_read
        ))?;
        self.replies_read += 1;
        let reader = std::mem::take(&mut self.reader);
        let counts = Value::from(reader.usage.clone());
        let usage = ModelUsage::read(&counts);
        let model = reader
            .envelope
            .as_deref()
            .and_then(|raw| Object::parse(raw).ok()?.text("model"));
        if !usage.is_empty() {
            add_counts(self.usage.get_or_insert_default(), counts);
        }
        match self.reply_mode {
            ReplyMode::FollowUp { .. } => self.follow_up = Some(reader),
            _ => self.first = reader,
        }
        Ok(Reply {
            answers: vec![answer],
            usage,
            model,
        })
    }

    fn early_usage(&self) -> Option<Usage> {
        Usage::read(&self.reader.usage.clone().into())
    }

    fn usage(&mut self) -> &mut Option<Value> {
        &mut self.usage
    }

    fn tool_results(&self) -> Vec<Message> {
        let hosted = self
            .first
            .blocks
            .iter()
            .filter(|block| block.kind == BlockKind::Other);
        hosted
            .filter_map(|block| history::result(&Object::parse(&block.to_json()).ok()?))
            .collect()
    }

    fn finish(&mut self, final_answers: &[FinalAnswer]) -> String {
        self.conclude(final_answers.first().unwrap_or(&FinalAnswer::default()))
    }

    /// The SDKs take a stream without `message_stop` for a broken one.
    fn missing_end(&self) -> String {
        let mut out = String::new();
        if !self.first.is_complete {
            events::write("message_stop", Object::default(), &mut out);
        }
        out
    }

    fn error_event(&mut self, body: &str) -> String {
        let mut out = String::new();
        let body = from_provider_error(502, body.as_bytes()).unwrap_or_else(|| body.to_owned());
        events::write("error", Object::parse(&body).unwrap_or_default(), &mut out);
        out
    }
}
