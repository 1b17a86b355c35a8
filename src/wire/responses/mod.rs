//! OpenAI's Responses API, as an `Exchange`. `input` and `store` resolve references to earlier
//! replies, and `translate` serves the API through a provider that has only chat completions.

mod amend;
mod envelope;
mod events;
mod finish;
mod history;
mod hosted_usage;
mod ids;
mod input;
mod item;
mod native;
mod part;
mod read;
mod relay;
mod replay;
mod store;
pub mod translate;

pub use input::references;
pub use native::{for_provider, without_own_ids};
use serde_json::{Value, json};
pub use store::{Entry, MAX_CHAIN, NoStore, ResponseStore, Stored};

use super::json::{Object, quote};
use super::request::{flag, list, parse_body};
use super::text_call::TextCallFilter;
use super::usage::add_counts;
use super::{
    Amendment, ApiError, Exchange, FinalAnswer, GeneratedId, Message, ModelUsage, Progress, Reply,
    ReplyError, ReplyMode, Request, ToolChoice, declared,
};
use events::Events;
use input::Input;
use item::{Item, ItemKind};
use read::{Change, ResponseReader};
use relay::Relay;

pub struct ResponsesExchange<'a> {
    body: Object<'a>,
    request: Request<'a>,
    input: Input<'a>,
    store: &'a dyn ResponseStore,
    generated_id: GeneratedId,
    reply_mode: ReplyMode,
    reader: ResponseReader,
    first: ResponseReader,
    /// The latest forced `clarify` or repair, which stands in for the first reply.
    follow_up: Option<ResponseReader>,
    events: Events,
    /// The id with which the client's stream began.
    streamed_id: Option<String>,
    /// Summed over the turn's replies.
    usage: Option<Value>,
    replies_read: usize,
}

impl<'a> ResponsesExchange<'a> {
    /// The generated id must be hard to guess, since a later request may refer to the reply by it.
    pub fn new(
        body: &'a [u8],
        store: &'a dyn ResponseStore,
        generated_id: GeneratedId,
    ) -> Result<Self, ApiError> {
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
        flag(&body, "background")?;
        let format = || {
            let text = Object::parse(body.get("text")?).ok()?;
            Object::parse(text.get("format")?).ok()?.text("type")
        };
        let input = Input::new(&body, store)?;
        let (listed, added) = (
            list(&body, "tools")?.unwrap_or_default(),
            input.added_tools(),
        );
        let request = Request {
            model: body.text("model").unwrap_or_default(),
            stream,
            tools: declared::with_later(listed, &added),
            first_tools: declared::first(listed, !added.is_empty()),
            choice: ToolChoice::parse(body.get("tool_choice"))?,
            wants_json: format().is_some_and(|kind| kind.starts_with("json")),
            several_choices: false,
            user: body.text("safety_identifier").or_else(|| body.text("user")),
        };
        Ok(Self {
            input,
            body,
            request,
            store,
            generated_id,
            reply_mode: ReplyMode::Filtered,
            reader: ResponseReader::default(),
            first: ResponseReader::default(),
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
            let raw = self.reader.envelope.as_deref();
            let mut response = envelope::envelope(raw, &self.body, &self.generated_id);
            let id = self.unique_id(&response);
            response.set("id", quote(&id));
            self.streamed_id = Some(id);
            self.events.begin(response, out);
        }
        let (events, items) = (&mut self.events, &mut self.reader.items);
        Relay { events, items, out }.pass(change, kind, event)
    }

    fn count_usage(&mut self) -> Vec<ModelUsage> {
        let counts = self.reader.usage.as_ref().and_then(|raw| raw.parse().ok());
        let Some(counts) = counts.filter(Value::is_object) else {
            return Vec::new();
        };
        let mut usage = ModelUsage::read(&counts);
        add_counts(self.usage.get_or_insert(Value::Null), counts);
        usage.extend(hosted_usage::read(&self.reader, &self.request.tools));
        usage
    }
}

impl Exchange for ResponsesExchange<'_> {
    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn body(&self) -> &Object<'_> {
        &self.body
    }

    fn history(&self) -> Result<Vec<Message>, ApiError> {
        input::refuse_provider_state(&self.body, &self.input)?;
        history::history(self.body.text("instructions"), &self.input.to_array())
    }

    fn recalled_bytes(&self) -> usize {
        self.input.recalled_bytes
    }

    fn check_enforceable(&self, has_tasks: bool) -> Result<(), ApiError> {
        // Without a stream, its result could not even be fetched.
        match self.body.get("background") == Some("true") && (has_tasks || !self.request.stream) {
            true => Err(input::no_background()),
            false => Ok(()),
        }
    }

    fn upstream_body(&self, amendment: &Amendment) -> Option<String> {
        self.amended(amendment)
    }

    fn begin(&mut self, reply_mode: ReplyMode, filter: TextCallFilter) {
        if !matches!(reply_mode, ReplyMode::FollowUp { .. }) {
            (self.events, self.streamed_id) = Default::default();
        }

        self.reader = ResponseReader::new(
            filter,
            format!("{}{}x", self.generated_id.id, self.replies_read),
        );
        self.reply_mode = reply_mode;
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
            self.reader.called.len(),
        );
        let known = self.reader.items.len();
        let change = self.reader.read_event(&kind, &event)?;
        self.make_message_ids_unique(known);
        progress.about_call = self.reader.called.len() > named || change == Change::Arguments;
        progress.last = change == Change::Ended;
        progress.bytes = event
            .get("delta")
            .map_or(0, |raw| raw.len().saturating_sub(2));
        progress.token = match change {
            Change::Item(at) => self.reader.items[at].kind != ItemKind::Message,
            _ => kind.ends_with(".delta"),
        };
        match self.reply_mode {
            ReplyMode::Filtered if self.request.stream => {
                progress.shown = self.relay(change, &kind, &event, out);
            }
            // An error's event must follow on from the copied ones.
            mode if mode.is_copied() => {
                let number = read::number(&event, "sequence_number");
                self.events.sequence = number.unwrap_or(self.events.sequence).saturating_add(1);
            }
            _ => {}
        }
        Ok(progress)
    }

    fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        self.reader.read_body(body)?;
        self.make_message_ids_unique(0);
        Ok(())
    }

    fn called(&self) -> Vec<&str> {
        let items = self.reader.items.iter();
        let nameless =
            items.filter(|item| item.kind == ItemKind::Call && item.call.name.is_empty());
        self.reader
            .called
            .iter()
            .map(String::as_str)
            .chain(nameless.map(|_| ""))
            .collect()
    }

    fn end(&mut self) -> Result<Reply, ReplyError> {
        let items = &self.reader.items;
        let copied = self
            .reply_mode
            .is_copied()
            .then(|| items.iter().map(Item::to_json).collect::<Vec<_>>());
        let mut parts = items
            .iter()
            .flat_map(|item| &item.parts)
            .filter(|part| part.form == part::PartKind::Text);
        let is_shown = self.reply_mode == ReplyMode::Filtered
            && parts.all(|part| part.sent == Some(part.text.len()));
        let mut answer = super::Answer {
            is_shown,
            ..self.reader.answer()?
        };
        if !self.reply_mode.is_copied() {
            let is_stored = self.body.get("store") != Some("false");
            answer.reasoning = replay::keep(&self.reader.items, &answer, is_stored);
        }
        let answers = vec![answer];
        let usage = self.count_usage();
        self.replies_read += 1;
        let reader = std::mem::take(&mut self.reader);
        if let Some((written, raw)) = copied.zip(reader.envelope.as_ref()) {
            self.keep(&Object::parse(raw)?, &reader.items, &written, true);
        }
        let model = reader
            .envelope
            .as_deref()
            .and_then(|raw| Object::parse(raw).ok()?.text("model"));
        match self.reply_mode {
            ReplyMode::FollowUp { .. } => self.follow_up = Some(reader),
            _ => self.first = reader,
        }
        Ok(Reply {
            answers,
            usage,
            model,
        })
    }

    fn tool_results(&self) -> Vec<Message> {
        let hosted = self
            .first
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Other);
        let (mut results, mut programs) = (Vec::new(), history::Programs::default());
        for item in hosted.filter_map(|item| Object::parse(&item.raw).ok()) {
            results.extend(history::result(&item, &mut programs).ok().flatten());
        }
        results
    }

    fn usage(&mut self) -> &mut Option<Value> {
        &mut self.usage
    }

    fn finish(&mut self, final_answers: &[FinalAnswer]) -> String {
        self.conclude(final_answers.first().unwrap_or(&FinalAnswer::default()))
    }

    /// Codex reads the error's code here, and not in the `error` event.
    fn failure_events(&mut self, error: &str, has_begun: bool) -> String {
        let raw = self.reader.envelope.as_deref();
        let (mut response, mut out) = (
            envelope::envelope(raw, &self.body, &self.generated_id),
            String::new(),
        );
        if !has_begun {
            self.events = Events::default();
            self.events.begin(response.clone(), &mut out);
        } else if let Some(id) = &self.streamed_id {
            response.set("id", quote(id));
        }
        for (name, raw) in [("status", "\"failed\""), ("output", "[]"), ("error", error)] {
            response.set(name, raw);
        }
        self.events.response("response.failed", &response, &mut out);
        out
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
