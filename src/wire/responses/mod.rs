//! The Responses API.

mod amend;
mod archive;
mod envelope;
mod events;
mod finish;
mod history;
mod ids;
mod input;
mod item;
mod native;
mod part;
mod read;
mod relay;
pub mod translate;

use std::sync::Arc;

pub use archive::{Archive, Shelf};
pub use native::without_own_ids;
use serde_json::{Value, json};

use super::json::{Object, quote};
use super::request::{flag, list, parse_body};
use super::sieve::Sieve;
use super::usage::add_counts;
use super::{
    Amendment, ApiError, Audience, Ending, Exchange, Message, Progress, Reply, ReplyError, Request,
    Stamp, ToolChoice, Usage,
};
use events::Events;
use input::Input;
use item::{Item, Kind};
use read::{Change, Reading};
use relay::Relay;

pub struct ResponsesExchange<'a> {
    body: Object<'a>,
    request: Request<'a>,
    input: Input<'a>,
    shelf: Shelf<'a>,
    stamp: Stamp,
    audience: Audience,
    reading: Reading,
    first: Reading,
    /// The latest forced `clarify` or repair, which stands in for the first reply.
    follow_up: Option<Reading>,
    events: Events,
    /// The id with which the client's stream began.
    streamed_id: Option<String>,
    /// Summed over the turn's replies.
    usage: Option<Value>,
    replies_read: usize,
}

impl<'a> ResponsesExchange<'a> {
    /// The stamp's id must be hard to guess, since a later request may recall the reply by it.
    pub fn new(body: &'a [u8], shelf: Shelf<'a>, stamp: Stamp) -> Result<Self, ApiError> {
        let body = parse_body(body)?;
        for name in ["instructions", "previous_response_id"] {
            if body.get(name).is_some_and(|raw| !raw.starts_with('"')) {
                return Err(ApiError::invalid(
                    name,
                    format!("`{name}` must be a string."),
                ));
            }
        }
        let stream = flag(&body, "stream")?;
        if flag(&body, "background")? && !stream {
            return Err(input::no_background());
        }
        let format = || {
            let text = Object::parse(body.get("text")?).ok()?;
            Object::parse(text.get("format")?).ok()?.text("type")
        };
        let request = Request {
            model: body.text("model").unwrap_or_default(),
            stream,
            tools: list(&body, "tools")?.unwrap_or_default(),
            choice: ToolChoice::parse(body.get("tool_choice"))?,
            wants_json: format().is_some_and(|kind| kind.starts_with("json")),
            several_choices: false,
            user: body.text("safety_identifier").or_else(|| body.text("user")),
        };
        Ok(Self {
            input: Input::new(&body, shelf)?,
            body,
            request,
            shelf,
            stamp,
            audience: Audience::Client,
            reading: Reading::default(),
            first: Reading::default(),
            follow_up: None,
            events: Events::default(),
            streamed_id: None,
            usage: None,
            replies_read: 0,
        })
    }

    fn relay(&mut self, change: Change, kind: &str, event: &Object, out: &mut String) -> bool {
        if matches!(change, Change::Nothing | Change::Ended) {
            return false;
        }
        if !self.events.has_begun() {
            if change == Change::Unread(None) {
                return false;
            }
            let raw = self.reading.envelope.as_deref();
            let mut response = envelope::envelope(raw, &self.body, &self.stamp);
            let id = self.free_id(&response);
            response.set("id", quote(&id));
            self.streamed_id = Some(id);
            self.events.begin(response, out);
        }
        let (events, items) = (&mut self.events, &mut self.reading.items);
        Relay { events, items, out }.pass(change, kind, event)
    }

    fn count_usage(&mut self) -> Option<Usage> {
        let counts: Value = serde_json::from_str(self.reading.usage.as_ref()?).ok()?;
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let usage = Usage {
            input: count(counts.get("input_tokens")?),
            cached_input: count(&counts["input_tokens_details"]["cached_tokens"]),
            output: count(&counts["output_tokens"]),
        };
        add_counts(self.usage.get_or_insert(Value::Null), counts);
        Some(usage)
    }
}

impl Exchange for ResponsesExchange<'_> {
    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn history(&self) -> Result<Vec<Message>, ApiError> {
        input::check_in_sight(&self.body, &self.input)?;
        history::history(self.body.text("instructions"), &self.input.to_array())
    }

    fn upstream_body(&self, amendment: &Amendment) -> Option<String> {
        self.amended(amendment)
    }

    fn begin(&mut self, audience: Audience, text_tools: Option<Arc<[String]>>) {
        if !matches!(audience, Audience::Gate { .. }) {
            (self.events, self.streamed_id) = Default::default();
        }
        let sieve = Sieve::new(text_tools, self.request.wants_json);
        self.reading = Reading::new(sieve, format!("{}{}x", self.stamp.id, self.replies_read));
        self.audience = audience;
    }

    fn read_event(&mut self, data: &str, out: &mut String) -> Result<Progress, ReplyError> {
        let mut progress = Progress::default();
        if matches!(data.trim(), "" | "[DONE]") {
            progress.last = !data.trim().is_empty();
            return Ok(progress);
        }
        let event = read::parse(data)?;
        let (kind, named) = (
            event.text("type").unwrap_or_default(),
            self.reading.called.len(),
        );
        let known = self.reading.items.len();
        let change = self.reading.read_event(&kind, &event)?;
        self.free_message_ids(known);
        progress.about_call = self.reading.called.len() > named || change == Change::Arguments;
        progress.last = change == Change::Ended;
        progress.token = match change {
            Change::Item(at) => self.reading.items[at].kind != Kind::Message,
            _ => kind.ends_with(".delta"),
        };
        match self.audience {
            Audience::Client if self.request.stream => {
                progress.shown = self.relay(change, &kind, &event, out);
            }
            // An error's event must follow on from the copied ones.
            Audience::Copied => {
                let number = read::number(&event, "sequence_number");
                self.events.sequence = number.unwrap_or(self.events.sequence).saturating_add(1);
            }
            _ => {}
        }
        Ok(progress)
    }

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        self.reading.read_body(body)?;
        self.free_message_ids(0);
        Ok(())
    }

    fn called(&self) -> Vec<&str> {
        let items = self.reading.items.iter();
        let nameless = items.filter(|item| item.kind == Kind::Call && item.call.name.is_empty());
        self.reading
            .called
            .iter()
            .map(String::as_str)
            .chain(nameless.map(|_| ""))
            .collect()
    }

    fn end(&mut self) -> Result<Reply, ReplyError> {
        let items = &self.reading.items;
        let copied = (self.audience == Audience::Copied)
            .then(|| items.iter().map(Item::to_json).collect::<Vec<_>>());
        let answers = vec![self.reading.answer()?];
        let usage = self.count_usage();
        self.replies_read += 1;
        let reading = std::mem::take(&mut self.reading);
        if let Some((written, raw)) = copied.zip(reading.envelope.as_ref()) {
            self.keep(&Object::parse(raw)?, &reading.items, &written, true);
        }
        match self.audience {
            Audience::Gate { .. } => self.follow_up = Some(reading),
            Audience::Client | Audience::Copied => self.first = reading,
        }
        Ok(Reply { answers, usage })
    }

    fn tool_results(&self) -> Vec<Message> {
        let hosted = self
            .first
            .items
            .iter()
            .filter(|item| item.kind == Kind::Other);
        let result = |item: &Item| history::result(&Object::parse(&item.raw).ok()?).ok()?;
        hosted.filter_map(result).collect()
    }

    fn finish(&mut self, endings: &[Ending]) -> String {
        self.conclude(endings.first().unwrap_or(&Ending::default()))
    }

    /// OpenAI's reference has the error's members at the top level; its SDKs raise on `error`.
    fn error_event(&mut self, body: &str) -> String {
        let given: Value = serde_json::from_str(body).unwrap_or_default();
        let mut event = Object::parse(body).unwrap_or_default();
        let code = match &given["error"]["code"] {
            Value::Number(code) => json!(code.to_string()),
            code => code.clone(),
        };
        event.set("code", code.to_string());
        for name in ["message", "param"] {
            event.set(name, given["error"][name].to_string());
        }
        let mut out = String::new();
        self.events.write("error", &event, &mut out);
        out
    }
}
