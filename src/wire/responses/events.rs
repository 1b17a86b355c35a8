//! Writes a stream's events. Items and events are numbered here, as they go out, so that the
//! numbers have no gaps whatever was held back.

use super::item::{Item, ItemKind};
use super::part::PartKind;
use crate::wire::json::{Object, quote};
use crate::wire::sse;

#[derive(Default)]
pub struct Events {
    pub sequence: u64,
    items: usize,
}

impl Events {
    pub fn has_begun(&self) -> bool {
        self.sequence > 0
    }

    pub fn write(&mut self, kind: &str, members: &Object, out: &mut String) {
        let mut event = Object::default();
        event.set("type", quote(kind));
        event.set("sequence_number", self.sequence.to_string());
        for (name, raw) in members.iter() {
            if !matches!(name, "type" | "sequence_number") {
                event.set(name, raw);
            }
        }
        self.sequence = self.sequence.saturating_add(1);
        sse::write_named(kind, &event.to_json(), out);
    }

    /// An event that carries the whole response.
    pub fn response(&mut self, kind: &str, response: &Object, out: &mut String) {
        let mut event = Object::default();
        event.set("response", response.to_json());
        self.write(kind, &event, out);
    }

    pub fn begin(&mut self, mut response: Object, out: &mut String) {
        response.set("status", "\"in_progress\"");
        response.set("output", "[]");
        response.set("usage", "null");
        response.set("incomplete_details", "null");
        self.response("response.created", &response, out);
        self.response("response.in_progress", &response, out);
    }

    pub fn end(&mut self, response: &Object, out: &mut String) {
        let kind = match response.get("status") {
            Some("\"incomplete\"") => "response.incomplete",
            _ => "response.completed",
        };
        self.response(kind, response, out);
    }

    /// Announces an item, unless that has been done.
    pub fn open(&mut self, item: &mut Item, out: &mut String) {
        if item.index.is_none() {
            item.index = Some(self.items);
            self.items += 1;
            self.item("response.output_item.added", item, item.to_opening(), out);
        }
    }

    /// Sends a part's text up to `end`. `beside` has the other members of the provider's event.
    pub fn text(
        &mut self,
        item: &mut Item,
        at: usize,
        end: usize,
        beside: &Object,
        out: &mut String,
    ) {
        self.open(item, out);
        for earlier in 0..=at {
            self.open_part(item, earlier, out);
        }
        let part = &item.parts[at];
        let piece = part.text.get(part.sent.unwrap_or(0)..end);
        let Some(piece) = piece.filter(|piece| !piece.is_empty()) else {
            return;
        };
        let mut event = about_part(beside.clone(), item, at);
        event.set("delta", quote(piece));
        if part.form == PartKind::Text && event.get("logprobs").is_none() {
            event.set("logprobs", "[]");
        }
        self.write(&format!("{}.delta", text_event(part.form)), &event, out);
        item.parts[at].sent = Some(end);
    }

    /// Sends whatever the client lacks of an item.
    pub fn close(&mut self, item: &mut Item, out: &mut String) {
        if std::mem::replace(&mut item.is_closed, true) {
            return;
        }
        self.open(item, out);
        for at in 0..item.parts.len() {
            let end = item.parts[at].text.len();
            self.text(item, at, end, &Object::default(), out);
            self.close_part(item, at, out);
        }
        if item.kind == ItemKind::Call {
            self.arguments(item, out);
        }
        self.item("response.output_item.done", item, item.to_json(), out);
    }

    fn item(&mut self, kind: &str, item: &Item, written: String, out: &mut String) {
        let mut event = Object::default();
        event.set("output_index", item.index.unwrap_or(0).to_string());
        event.set("item", written);
        self.write(kind, &event, out);
    }

    fn open_part(&mut self, item: &mut Item, at: usize, out: &mut String) {
        let part = &item.parts[at];
        if part.sent.is_none() {
            let mut event = about_part(Object::default(), item, at);
            event.set("part", part.to_opening());
            self.write(&format!("{}.added", part_event(part.form)), &event, out);
            item.parts[at].sent = Some(0);
        }
    }

    fn close_part(&mut self, item: &Item, at: usize, out: &mut String) {
        let part = &item.parts[at];
        let mut event = about_part(Object::default(), item, at);
        if part.form != PartKind::Other {
            let mut event = event.clone();
            event.set(part.form.member(), quote(&part.text));
            if part.form == PartKind::Text {
                let raw = Object::parse(&part.raw).unwrap_or_default();
                event.set("logprobs", raw.original("logprobs").unwrap_or("[]"));
            }
            self.write(&format!("{}.done", text_event(part.form)), &event, out);
        }
        event.set("part", part.to_json());
        self.write(&format!("{}.done", part_event(part.form)), &event, out);
    }

    fn arguments(&mut self, item: &Item, out: &mut String) {
        let kind = match item.call.custom {
            true => "response.custom_tool_call_input",
            false => "response.function_call_arguments",
        };
        let arguments = quote(&item.call.arguments);
        let mut event = about(Object::default(), item);
        event.set("delta", &arguments);
        self.write(&format!("{kind}.delta"), &event, out);
        event.remove("delta");
        event.set("name", quote(&item.call.name));
        event.set(item.arguments_member(), &arguments);
        self.write(&format!("{kind}.done"), &event, out);
    }
}

/// Points an event at an item, as the client knows it.
pub fn about<'e>(mut event: Object<'e>, item: &Item) -> Object<'e> {
    event.set("item_id", quote(&item.id));
    event.set("output_index", item.index.unwrap_or(0).to_string());
    event
}

fn about_part<'e>(event: Object<'e>, item: &Item, at: usize) -> Object<'e> {
    let mut event = about(event, item);
    let name = match item.kind {
        ItemKind::Reasoning => "summary_index",
        _ => "content_index",
    };
    event.set(name, at.to_string());
    event
}

fn part_event(form: PartKind) -> &'static str {
    match form {
        PartKind::Summary => "response.reasoning_summary_part",
        _ => "response.content_part",
    }
}

fn text_event(form: PartKind) -> &'static str {
    match form {
        PartKind::Text | PartKind::Other => "response.output_text",
        PartKind::Refusal => "response.refusal",
        PartKind::Summary => "response.reasoning_summary_text",
    }
}
