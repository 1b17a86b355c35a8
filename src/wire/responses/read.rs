//! Reads one upstream reply, whole or event by event, into the same items.

use serde_json::value::RawValue;

use super::ids;
use super::item::{self, Item, ItemKind};
use super::part::{ContentPart, PartKind};
use crate::wire::chat::calls::mend;
use crate::wire::exchange::check_reply_size;
use crate::wire::json::Object;
use crate::wire::message::MAX_CALLS;
use crate::wire::text_call::TextCallFilter;
use crate::wire::{Answer, ReplyError};

const MAX_ITEMS: usize = 1024;

#[derive(Default)]
pub struct ResponseReader {
    /// The provider's response as it last wrote it, less its `output`.
    pub envelope: Option<String>,
    pub items: Vec<Item>,
    pub usage: Option<String>,
    /// The raw `incomplete_details` of a reply that was cut short.
    pub incomplete: Option<String>,
    /// Every name that a call has had in any event.
    pub called: Vec<String>,
    is_complete: bool,
    /// Each part starts with a copy of it.
    filter: TextCallFilter,
    seed: String,
}

/// What an event was about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Nothing,
    Began,
    Ended,
    /// This item was added or finished.
    Item(usize),
    /// This part of this item grew.
    Text(usize, usize),
    Arguments,
    /// An event that we don't read, about this item or about none.
    Unread(Option<usize>),
}

/// The top level of a body or of an event, unless it is an error.
pub fn parse(data: &str) -> Result<Object<'_>, ReplyError> {
    if data.trim_start().starts_with('[') && data.contains("\"error\"") {
        return Err(ReplyError::Provider(data.to_owned()));
    }
    check_reply_size(data)?;
    let mut object = Object::parse(data)?;
    let error = match object.get("error") {
        Some(error) => error.to_owned(),
        None if object.get("type") == Some("\"error\"") => {
            object.remove("sequence_number");
            object.to_json()
        }
        None => return Ok(object),
    };
    // Only the error itself: the rest of a failed response may hold a call.
    Err(ReplyError::Provider(format!(r#"{{"error":{error}}}"#)))
}

impl ResponseReader {
    pub fn new(filter: TextCallFilter, seed: String) -> Self {
        Self {
            filter,
            seed,
            ..Self::default()
        }
    }

    pub fn read_body(&mut self, body: &str) -> Result<(), ReplyError> {
        let response = parse(body)?;
        if response.get("output").is_none() {
            return Err(ReplyError::Garbled("it has no `output`".into()));
        }
        self.read_response(response, false)
    }

    pub fn read_event(&mut self, kind: &str, event: &Object) -> Result<Change, ReplyError> {
        let response = || parse(event.get("response").unwrap_or("{}"));
        let text = |name| event.text(name).unwrap_or_default();
        let name = kind.strip_prefix("response.").unwrap_or(kind);
        Ok(match name {
            "created" | "queued" | "in_progress" => {
                self.keep_envelope(response()?);
                Change::Began
            }
            "completed" | "incomplete" => {
                self.read_response(response()?, name == "incomplete")?;
                Change::Ended
            }
            "failed" | "cancelled" => return response().and(Err(ReplyError::Cut)),
            "output_item.added" | "output_item.done" => {
                let raw = event.get("item").unwrap_or("{}");
                let index = number(event, "output_index");
                Change::Item(self.read_item(raw, index, name == "output_item.done")?)
            }
            "output_text.delta" | "output_text.done" | "refusal.delta" | "refusal.done" => {
                let is_refusal = name.starts_with("refusal");
                let form = if is_refusal {
                    PartKind::Refusal
                } else {
                    PartKind::Text
                };
                let at = self.find_or_add(event, ItemKind::Message)?;
                let place = self.part(at, event, form)?;
                let part = &mut self.items[at].parts[place];
                if name.ends_with("delta") {
                    part.push(&text("delta"));
                } else {
                    part.complete(&text(form.member()));
                }
                Change::Text(at, place)
            }
            "content_part.added" | "content_part.done" => self.read_part_event(event)?,
            _ if name.starts_with("function_call") || name.starts_with("custom_tool_call") => {
                let at = self.find_or_add(event, ItemKind::Call)?;
                let item = &mut self.items[at];
                match event.text(item.arguments_member()) {
                    _ if item.is_done => {}
                    Some(whole) if !whole.is_empty() => item.call.arguments = whole,
                    _ => item.call.arguments.push_str(&text("delta")),
                }
                Change::Arguments
            }
            // It would repeat what is being held.
            _ if event.has("response") || event.has("item") => Change::Nothing,
            _ if event.has("item_id") || event.has("output_index") => {
                let at = self.find(event.text("item_id"), number(event, "output_index"), |_| {
                    true
                });
                at.map_or(Change::Nothing, |at| Change::Unread(Some(at)))
            }
            _ => Change::Unread(None),
        })
    }

    fn keep_envelope(&mut self, mut response: Object) {
        response.set("output", "[]");
        self.envelope = Some(response.to_json());
    }

    fn read_response(&mut self, response: Object, is_cut: bool) -> Result<(), ReplyError> {
        let status = response.text("status").unwrap_or_default();
        match status.as_str() {
            "failed" | "cancelled" => return Err(ReplyError::Cut),
            "queued" | "in_progress" => {
                return Err(ReplyError::Garbled("it is still being made".into()));
            }
            _ => {}
        }
        if is_cut || status == "incomplete" {
            self.incomplete = Some(response.get("incomplete_details").unwrap_or("null").into());
        }
        let output: Vec<&RawValue> = serde_json::from_str(response.get("output").unwrap_or("[]"))?;
        // Some providers give an item another id or place here than in their events. So the
        // n-th item of a kind here is the n-th of that kind there.
        let mut unmatched: Vec<_> = (0..self.items.len()).collect();
        for raw in output.into_iter().map(RawValue::get) {
            let item = Object::parse(raw)?;
            let kind = ItemKind::of(&item);
            let at = match unmatched.iter().position(|&at| self.items[at].kind == kind) {
                Some(place) => unmatched.remove(place),
                None => self.add(kind, item.text("id"), None)?,
            };
            self.update(at, raw, &item, true)?;
        }
        self.usage = response.get("usage").map(str::to_owned);
        self.keep_envelope(response);
        self.is_complete = true;
        Ok(())
    }

    fn read_item(
        &mut self,
        raw: &str,
        index: Option<u64>,
        done: bool,
    ) -> Result<usize, ReplyError> {
        let item = Object::parse(raw)?;
        let (kind, id) = (ItemKind::of(&item), item.text("id"));
        let is_open = |item: &Item| item.kind == kind && !item.is_done;
        let at = match done
            .then(|| self.find(id.clone(), index, is_open))
            .flatten()
        {
            Some(at) => at,
            None => self.add(kind, id, index)?,
        };
        self.update(at, raw, &item, done)?;
        Ok(at)
    }

    fn update(
        &mut self,
        at: usize,
        raw: &str,
        given: &Object,
        done: bool,
    ) -> Result<(), ReplyError> {
        let item = &mut self.items[at];
        let call = (item.kind == ItemKind::Call).then(|| item::read_call(given));
        if let Some(call) = call
            .as_ref()
            .filter(|call| !self.called.contains(&call.name))
        {
            self.called.push(call.name.clone());
        }
        if item.is_done {
            return Ok(());
        }
        item.is_done = done;
        raw.clone_into(&mut item.raw);
        if let Some(mut call) = call {
            if call.arguments.is_empty() {
                call.arguments = std::mem::take(&mut item.call.arguments);
            }
            item.call = call;
        }
        if item.kind != ItemKind::Message {
            return Ok(());
        }
        let content = given.get("content").unwrap_or("[]");
        if content.starts_with('"') {
            return self
                .read_part(at, 0, &format!(r#"{{"text":{content}}}"#))
                .map(drop);
        }
        let parts: Vec<&RawValue> = serde_json::from_str(content)?;
        for (place, part) in parts.into_iter().enumerate() {
            self.read_part(at, place, part.get())?;
        }
        Ok(())
    }

    fn read_part_event(&mut self, event: &Object) -> Result<Change, ReplyError> {
        let raw = event.get("part").unwrap_or("{}");
        let about = self.find(event.text("item_id"), number(event, "output_index"), |_| {
            true
        });
        if about.is_some_and(|at| self.items[at].kind == ItemKind::Reasoning) {
            return Ok(Change::Unread(about));
        }
        let at = self.find_or_add(event, ItemKind::Message)?;
        Ok(Change::Text(
            at,
            self.read_part(at, content_index(event), raw)?,
        ))
    }

    fn read_part(&mut self, at: usize, place: usize, raw: &str) -> Result<usize, ReplyError> {
        let given = Object::parse(raw)?;
        let (form, item) = (PartKind::of(&given), &mut self.items[at]);
        let place = item.part_at(place, || ContentPart::new(form, self.filter.clone()))?;
        let part = &mut item.parts[place];
        let whole = given.text(form.member()).unwrap_or_default();
        part.complete(&whole);
        if part.text == whole && part.form == form {
            raw.clone_into(&mut part.raw);
        }
        Ok(place)
    }

    fn part(&mut self, at: usize, event: &Object, form: PartKind) -> Result<usize, ReplyError> {
        self.items[at].part_at(content_index(event), || {
            ContentPart::new(form, self.filter.clone())
        })
    }

    /// The latest item that an event may mean. Ids and indexes may be absent or shared.
    fn find(
        &self,
        id: Option<String>,
        index: Option<u64>,
        fits: impl Fn(&Item) -> bool,
    ) -> Option<usize> {
        let has_id = |item: &Item| id.is_some() && id == item.wire_id;
        let has_index = |item: &Item| item.wire_index == index || index.is_none() && id.is_none();
        let latest = |test: &dyn Fn(&Item) -> bool| {
            self.items.iter().rposition(|item| fits(item) && test(item))
        };
        latest(&|item| has_id(item) && has_index(item))
            .or_else(|| latest(&has_id))
            .or_else(|| latest(&has_index))
    }

    fn find_or_add(&mut self, event: &Object, kind: ItemKind) -> Result<usize, ReplyError> {
        let (id, index) = (event.text("item_id"), number(event, "output_index"));
        let fits = |item: &Item| item.kind == kind && !item.is_closed;
        match self.find(id.clone(), index, fits) {
            Some(at) => Ok(at),
            None => self.add(kind, id, index),
        }
    }

    fn add(
        &mut self,
        kind: ItemKind,
        id: Option<String>,
        index: Option<u64>,
    ) -> Result<usize, ReplyError> {
        let at = self.items.len();
        if at == MAX_ITEMS {
            let cause = format!("it has more than {MAX_ITEMS} output items");
            return Err(ReplyError::Garbled(cause));
        }
        let named = id.clone().filter(|id| !id.is_empty());
        let mut item = Item::new(
            kind,
            named.unwrap_or_else(|| ids::own("item", &self.seed, at)),
        );
        (item.wire_id, item.wire_index) = (id, index);
        self.items.push(item);
        Ok(at)
    }

    /// Filters the text and mends the calls. The items then hold just what the answer does.
    pub fn answer(&mut self) -> Result<Answer, ReplyError> {
        if !self.is_complete {
            return Err(ReplyError::Cut);
        }
        let mut answer = Answer::default();
        for part in self.items.iter_mut().flat_map(|item| &mut item.parts) {
            let extracted = part.extract_calls();
            if part.form == PartKind::Text {
                answer.text.push_str(&extracted.text);
            }
            answer.calls.extend(extracted.calls);
            answer.marker = answer.marker.or(extracted.marker);
        }
        let made = self
            .items
            .iter_mut()
            .filter(|item| item.kind == ItemKind::Call);
        let made: Vec<_> = made.map(|item| &mut item.call).collect();
        // A model that made real calls only echoes them in its text.
        if !made.is_empty() {
            answer.calls = made.iter().map(|call| (**call).clone()).collect();
        }
        if answer.calls.len() > MAX_CALLS {
            let cause = format!("it has more than {MAX_CALLS} tool calls");
            return Err(ReplyError::Garbled(cause));
        }
        let prefix = format!("call_{}", self.seed);
        mend(&mut answer.calls, self.incomplete.is_some(), &prefix);
        for (call, mended) in made.into_iter().zip(&answer.calls) {
            call.clone_from(mended);
        }
        Ok(answer)
    }
}

pub fn number(object: &Object, name: &str) -> Option<u64> {
    object.get(name)?.parse().ok()
}

fn content_index(event: &Object) -> usize {
    let index = event.get("content_index").and_then(|raw| raw.parse().ok());
    index.unwrap_or(0)
}
