//! Writes the client's response, or the last events of its stream, once the gate has a verdict. It
//! also stores the reply for later requests.

use serde_json::json;

use super::envelope::{envelope, set_status};
use super::item::{Item, ItemKind};
use super::part::PartKind;
use super::store::{Entry, Stored};
use super::{ResponsesExchange, ids, input};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Call, FinalAnswer, ReplyMode};

const NO_USAGE: &str = r#"{"input_tokens":0,"input_tokens_details":{"cached_tokens":0,"cache_write_tokens":0},"output_tokens":0,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":0}"#;

impl ResponsesExchange<'_> {
    pub(super) fn conclude(&mut self, final_answer: &FinalAnswer) -> String {
        let mut output = self.output(final_answer);
        let written: Vec<_> = output.iter().map(Item::to_json).collect();
        let last = self.follow_up.as_ref().unwrap_or(&self.first);
        let raw = self.first.envelope.as_ref().or(last.envelope.as_ref());
        let mut response = envelope(raw.map(String::as_str), &self.body, &self.generated_id);
        let id = self.streamed_id.clone();
        response.set(
            "id",
            quote(&id.unwrap_or_else(|| self.unique_id(&response))),
        );
        let mut out = String::new();
        if self.request.stream && !self.events.has_begun() {
            self.events.begin(response.clone(), &mut out);
        }
        let incomplete = last.incomplete.as_deref();
        set_status(
            &mut response,
            incomplete.filter(|_| final_answer.words.is_none()),
        );
        response.set("output", json::array(&written));
        match &self.usage {
            Some(usage) => response.set("usage", usage.to_string()),
            None if self.replies_read == 0 => response.set("usage", NO_USAGE),
            None => {}
        }
        response.set("clarigate", &final_answer.report);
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

    fn output(&mut self, final_answer: &FinalAnswer) -> Vec<Item> {
        let mut output = std::mem::take(&mut self.first.items);
        let mut calls = final_answer.calls.clone();
        if final_answer.words.is_none() && self.follow_up.is_none() {
            output.retain_mut(|item| item.kind != ItemKind::Call || take_call(item, &mut calls));
            // OpenAI refuses a history with reasoning that lacks its message, even an empty one.
            let mut follows_reasoning = false;
            output.retain(|item| {
                let is_needed =
                    std::mem::replace(&mut follows_reasoning, item.kind == ItemKind::Reasoning);
                item.index.is_some() || !item.is_blank() || is_needed
            });
        } else {
            output = kept_after_rejection(output);
        }
        output.sort_by_key(|item| item.index.unwrap_or(usize::MAX));

        let follows_text = output.iter().any(|item| item.kind == ItemKind::Message);
        let mut later = match &mut self.follow_up {
            Some(follow_up) if final_answer.words.is_none() => std::mem::take(&mut follow_up.items),
            _ => Vec::new(),
        };
        let words = final_answer.words.clone().unwrap_or_default();
        later.push(Item::of_text(String::new(), words));
        // A follow-up's reasoning may quote the held call, and it adds no second preamble.
        let mut is_needed = reasoning_of_tools(&later).into_iter();
        later.retain(|item| {
            is_needed.next() == Some(true)
                || match item.kind {
                    ItemKind::Message => !item.is_blank() && (!follows_text || calls.is_empty()),
                    ItemKind::Action | ItemKind::Other => true,
                    ItemKind::Call | ItemKind::Reasoning => false,
                }
        });
        if final_answer.words.is_some() || self.follow_up.is_some() {
            let endings = end_programs(&output, &later, &calls, &self.generated_id.id);
            later.splice(..0, endings);
        }
        let mut parts = later.iter_mut().flat_map(|item| &mut item.parts);
        if let Some(part) = parts.find(|part| follows_text && part.form == PartKind::Text) {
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
                ItemKind::Message => Some("msg"),
                ItemKind::Call => Some(if item.call.custom { "ctc" } else { "fc" }),
                _ => None,
            };
            if let Some(kind) = kind {
                item.id = ids::own(kind, &self.generated_id.id, output.len());
            }
            output.push(item);
        }
        output
    }

    /// The provider's id for a response, or a generated one if an earlier response had the same id.
    pub(super) fn unique_id(&self, response: &Object) -> String {
        let id = response.text("id").filter(|id| !self.store.has_seen(id));
        id.unwrap_or_else(|| ids::own("resp", &self.generated_id.id, 0))
    }

    /// Replaces reused ids of the messages from this position on, before the client sees them.
    pub(super) fn make_message_ids_unique(&mut self, from: usize) {
        for (at, item) in self.reader.items.iter_mut().enumerate().skip(from) {
            let is_ours_to_name =
                self.reply_mode == ReplyMode::Filtered && item.kind == ItemKind::Message;
            if is_ours_to_name && self.store.has_seen(&item.id) {
                item.id = ids::own("msg", &format!("{}x", self.generated_id.id), at);
            }
        }
    }

    /// Stores the reply under its ids, unless the client asked that it not be stored.
    pub(super) fn keep(&self, response: &Object, items: &[Item], written: &[String], copied: bool) {
        if self.body.get("store") == Some("false") {
            return;
        }
        let stored = |id: &str, items: &str| Stored {
            items: items.into(),
            is_at_provider: copied && !ids::is_own(id),
            previous: None,
        };
        for (item, written) in items.iter().zip(written) {
            self.store
                .put(Entry::Item, &item.id, stored(&item.id, written));
        }
        let is_whole = !self.input.lacks_previous && self.body.get("conversation").is_none();
        if let Some(id) = response.text("id").filter(|_| is_whole) {
            let (previous, own) = self.input.news();
            let added = stored(&id, &input::join(&[own, &written.join(",")]));
            (self.store).put(Entry::Conversation, &id, Stored { previous, ..added });
        }
    }
}

/// Gives an item the call that was judged for it, if that may go out.
fn take_call(item: &mut Item, calls: &mut Vec<Call>) -> bool {
    let judged = calls.iter().position(|call| call.id == item.call.id);
    // A retry of an approved call has the id that it got the first time.
    let judged = judged.or_else(|| calls.iter().position(|call| call.name == item.call.name));
    judged.map(|at| item.call = calls.remove(at)).is_some()
}

/// An output for each program that would otherwise wait for a held call for ever.
fn end_programs(kept: &[Item], later: &[Item], calls: &[Call], seed: &str) -> Vec<Item> {
    let ids = |kind: &str, items: &[Item]| -> Vec<String> {
        let items = items
            .iter()
            .filter(|item| item.kind == ItemKind::Other && item.is_of_type(kind));
        items
            .filter_map(|item| Object::parse(&item.raw).ok()?.text("call_id"))
            .collect()
    };
    let mut open = ids("program", kept);
    let ended = [ids("program_output", kept), ids("program_output", later)].concat();
    let callers = calls
        .iter()
        .flat_map(|call| &call.extra)
        .filter(|(name, _)| name == "caller");
    let waiting: Vec<_> = callers
        .filter_map(|(_, raw)| Object::parse(raw).ok()?.text("caller_id"))
        .collect();
    open.retain(|id| !ended.contains(id) && !waiting.contains(id));
    let ending = |(at, id): (usize, &String)| {
        let mut item = Item::new(ItemKind::Other, format!("po_{seed}{at}"));
        item.raw = json!({"type": "program_output", "call_id": id, "status": "incomplete", "result": "Not carried out."}).to_string();
        item
    };
    open.iter().enumerate().map(ending).collect()
}

/// For each item: whether it is reasoning that leads to a tool that the provider runs.
fn reasoning_of_tools(items: &[Item]) -> Vec<bool> {
    let leads_to_tool = |at: usize| {
        let next = items[at..]
            .iter()
            .find(|item| item.kind != ItemKind::Reasoning);
        items[at].kind == ItemKind::Reasoning
            && next.is_some_and(|next| next.kind == ItemKind::Other)
    };
    (0..items.len()).map(leads_to_tool).collect()
}

/// What stays of a reply that was turned down: what the client has seen, and what the provider's
/// own tools did, each with the reasoning without which the provider would not take it back.
fn kept_after_rejection(items: Vec<Item>) -> Vec<Item> {
    let mut left = Vec::new();
    for (leads_to_tool, mut item) in reasoning_of_tools(&items).into_iter().zip(items) {
        if item.index.is_none() && item.kind != ItemKind::Other && !leads_to_tool {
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
