//! Writes a chat reply as a response, or as a response's events.

use serde_json::{Value, json};

use super::namespaces::Namespaces;
use crate::wire::chat::translate::{End, Output, TextKind};
use crate::wire::json::{self, Object};
use crate::wire::responses::envelope::{envelope, set_status};
use crate::wire::responses::events::Events;
use crate::wire::responses::ids;
use crate::wire::responses::item::{Item, ItemKind};
use crate::wire::responses::part::{ContentPart, PartKind};
use crate::wire::{GeneratedId, Usage};

pub struct ResponseOutput {
    seed: String,
    /// The response's top level.
    envelope: String,
    namespaces: Namespaces,
    events: Events,
    items: Vec<Item>,
}

impl ResponseOutput {
    pub fn new(request: &Object, namespaces: Namespaces, id: &GeneratedId) -> Self {
        Self {
            envelope: envelope(None, request, id).to_json(),
            seed: id.id.clone(),
            namespaces,
            events: Events::default(),
            items: Vec::new(),
        }
    }
}

impl Output for ResponseOutput {
    fn begin(&mut self, chunk: &Object, out: Option<&mut String>) {
        let mut response = Object::parse(&self.envelope).unwrap_or_default();
        for (name, raw) in chunk.iter() {
            let is_chats = matches!(name, "id" | "object" | "created" | "choices" | "usage");
            let is_new = name == "model" || !response.has(name);
            if is_new && !is_chats && !matches!(raw, "null" | "\"\"") {
                response.set(name, raw);
            }
        }
        if let Some(out) = out {
            self.events.begin(response.clone(), out);
        }
        self.envelope = response.to_json();
    }

    /// Each form of text has one item, however the provider interleaves them.
    fn text(&mut self, kind: TextKind, text: &str, out: Option<&mut String>) {
        let form = match kind {
            TextKind::Reasoning => PartKind::Summary,
            TextKind::Text => PartKind::Text,
            TextKind::Refusal => PartKind::Refusal,
        };
        let has_form = |item: &Item| item.parts.iter().any(|part| part.form == form);
        let at = self.items.iter().position(has_form).unwrap_or_else(|| {
            let (kind, prefix) = match form {
                PartKind::Summary => (ItemKind::Reasoning, "rs"),
                _ => (ItemKind::Message, "msg"),
            };
            let mut item = Item::new(kind, ids::own(prefix, &self.seed, self.items.len()));
            item.parts.push(ContentPart::new(form, Default::default()));
            self.items.push(item);
            self.items.len() - 1
        });
        let item = &mut self.items[at];
        item.parts[0].text.push_str(text);
        if let Some(out) = out {
            let end = item.parts[0].text.len();
            self.events.text(item, 0, end, &Object::default(), out);
        }
    }

    fn end(&mut self, end: End, out: Option<&mut String>) -> String {
        let incomplete = match end.finish_reason.as_deref() {
            Some("length") => Some(r#"{"reason":"max_output_tokens"}"#),
            Some("content_filter") => Some(r#"{"reason":"content_filter"}"#),
            Some(_) => None,
            None => Some("null"),
        };
        for mut call in end.calls {
            call.extra.retain(|(name, _)| name == "extra_content");
            self.namespaces.restore(&mut call);
            let kind = if call.custom { "ctc" } else { "fc" };
            let id = ids::own(kind, &self.seed, self.items.len());
            self.items.push(Item::of_call(id, call));
        }
        let mut response = Object::parse(&self.envelope).unwrap_or_default();
        set_status(&mut response, incomplete);
        response.set("output", json::array(self.items.iter().map(Item::to_json)));
        response.set("usage", usage(&end.usage).to_string());
        if let Some(out) = out {
            for item in &mut self.items {
                self.events.close(item, out);
            }
            self.events.end(&response, out);
        }
        response.to_json()
    }
}

fn usage(counts: &Value) -> Value {
    let Some(used) = Usage::read(counts) else {
        return Value::Null;
    };
    let (input, cached, output) = (used.input, used.cached_input, used.output);
    let written = used.cache_write + used.long_cache_write;
    let reasoning = counts["completion_tokens_details"]["reasoning_tokens"]
        .as_u64()
        .unwrap_or(0);
    json!({
        "input_tokens": input,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": reasoning},
        "total_tokens": input.saturating_add(output),
    })
}
