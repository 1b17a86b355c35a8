//! Writes what the client gets once the verdict is in.

use super::archive::Kept;
use super::envelope::{envelope, set_status};
use super::item::{Item, Kind};
use super::part::Form;
use super::{ResponsesExchange, ids, input};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Audience, Call, Ending};

const NO_USAGE: &str = r#"{"input_tokens":0,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens":0,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":0}"#;

impl ResponsesExchange<'_> {
    pub(super) fn conclude(&mut self, ending: &Ending) -> String {
        let mut output = self.output(ending);
        let written: Vec<_> = output.iter().map(Item::to_json).collect();
        let last = self.follow_up.as_ref().unwrap_or(&self.first);
        let raw = self.first.envelope.as_ref().or(last.envelope.as_ref());
        let mut response = envelope(raw.map(String::as_str), &self.body, &self.stamp);
        let id = self.streamed_id.clone();
        response.set("id", quote(&id.unwrap_or_else(|| self.free_id(&response))));
        let mut out = String::new();
        if self.request.stream && !self.events.has_begun() {
            self.events.begin(response.clone(), &mut out);
        }
        let incomplete = last.incomplete.as_deref();
        set_status(&mut response, incomplete.filter(|_| ending.words.is_none()));
        response.set("output", json::array(&written));
        match &self.usage {
            Some(usage) => response.set("usage", usage.to_string()),
            None if self.replies_read == 0 => response.set("usage", NO_USAGE),
            None => {}
        }
        response.set("clarigate", &ending.report);
        self.keep(&response, &output, &written, false);
        if !self.request.stream {
            return response.to_json();
        }
        for item in &mut output {
            self.events.close(item, &mut out);
        }
        self.events.end(&response, &mut out);
        out
    }

    fn output(&mut self, ending: &Ending) -> Vec<Item> {
        let mut output = std::mem::take(&mut self.first.items);
        let mut calls = ending.calls.clone();
        if ending.words.is_none() && self.follow_up.is_none() {
            output.retain_mut(|item| item.kind != Kind::Call || take_call(item, &mut calls));
            output.retain(|item| item.index.is_some() || !item.is_blank());
        } else {
            output = left_of(output);
        }
        output.sort_by_key(|item| item.index.unwrap_or(usize::MAX));

        let follows_text = output.iter().any(|item| item.kind == Kind::Message);
        let mut later = match &mut self.follow_up {
            Some(follow_up) if ending.words.is_none() => std::mem::take(&mut follow_up.items),
            _ => Vec::new(),
        };
        let words = ending.words.clone().unwrap_or_default();
        later.push(Item::of_text(String::new(), words));
        // A follow-up's reasoning may quote the held call, and it adds no second preamble.
        later.retain(|item| match item.kind {
            Kind::Message => !item.is_blank() && (!follows_text || calls.is_empty()),
            Kind::Action | Kind::Other => true,
            Kind::Call | Kind::Reasoning => false,
        });
        let mut parts = later.iter_mut().flat_map(|item| &mut item.parts);
        if let Some(part) = parts.find(|part| follows_text && part.form == Form::Text) {
            // Clients join a response's texts with nothing between them.
            part.text.insert_str(0, "\n\n");
        }
        later.extend(
            calls
                .into_iter()
                .map(|call| Item::of_call(String::new(), call)),
        );
        for mut item in later {
            let kind = match item.kind {
                Kind::Message => Some("msg"),
                Kind::Call => Some(if item.call.custom { "ctc" } else { "fc" }),
                _ => None,
            };
            if let Some(kind) = kind {
                item.id = ids::own(kind, &self.stamp.id, output.len());
            }
            output.push(item);
        }
        output
    }

    /// The provider's id for a response, unless it has given that to an earlier one as well.
    pub(super) fn free_id(&self, response: &Object) -> String {
        let id = response.text("id").filter(|id| !self.shelf.has_seen(id));
        id.unwrap_or_else(|| ids::own("resp", &self.stamp.id, 0))
    }

    /// The same for the messages from this place on, before the client learns their ids.
    pub(super) fn free_message_ids(&mut self, from: usize) {
        for (at, item) in self.reading.items.iter_mut().enumerate().skip(from) {
            let is_ours_to_name = self.audience == Audience::Client && item.kind == Kind::Message;
            if is_ours_to_name && self.shelf.has_seen(&item.id) {
                item.id = ids::own("msg", &format!("{}x", self.stamp.id), at);
            }
        }
    }

    /// Files the reply under its ids, unless the client asked that it not be stored.
    pub(super) fn keep(&self, response: &Object, items: &[Item], written: &[String], copied: bool) {
        if self.body.get("store") == Some("false") {
            return;
        }
        let kept = |id: &str, items: &str| Kept {
            items: items.into(),
            is_at_provider: copied && !ids::is_own(id),
        };
        for (item, written) in items.iter().zip(written) {
            self.shelf.keep_item(&item.id, kept(&item.id, written));
        }
        let is_whole = !self.input.lacks_previous && self.body.get("conversation").is_none();
        if let Some(id) = response.text("id").filter(|_| is_whole) {
            let all = input::join(&[&self.input.items, &written.join(",")]);
            self.shelf.keep_conversation(&id, kept(&id, &all));
        }
    }
}

/// Gives an item the call that was judged for it, if that may go out.
fn take_call(item: &mut Item, calls: &mut Vec<Call>) -> bool {
    let judged = calls.iter().position(|call| call.id == item.call.id);
    judged.map(|at| item.call = calls.remove(at)).is_some()
}

/// What stays of a reply that was turned down: what the client has seen, and what the provider's
/// own tools did, each with the reasoning without which the provider would not take it back.
fn left_of(items: Vec<Item>) -> Vec<Item> {
    let mut left = Vec::new();
    let mut items = items.into_iter().peekable();
    while let Some(mut item) = items.next() {
        let leads_to_tool = item.kind == Kind::Reasoning
            && items.peek().is_some_and(|next| next.kind == Kind::Other);
        if item.index.is_none() && item.kind != Kind::Other && !leads_to_tool {
            continue;
        }
        if !item.is_closed {
            item.parts.retain(|part| part.sent.is_some());
            for part in &mut item.parts {
                part.cut(part.sent.unwrap_or(0));
            }
        }
        left.push(item);
    }
    left
}
