//! Writes the client's message, or the last events of its stream, once the gate has a verdict.

use super::block::{Block, BlockKind};
use super::read::MessageReader;
use super::{MessagesExchange, events, runs, thread};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Call, FinalAnswer, GeneratedId};

/// The provider's top level, with whatever clients need and it lacks.
pub fn envelope<'e>(reader: &'e MessageReader, request: &Object, id: &GeneratedId) -> Object<'e> {
    let mut message = reader
        .envelope
        .as_deref()
        .and_then(|raw| Object::parse(raw).ok())
        .unwrap_or_default();
    for (name, usual) in [
        ("id", quote(&format!("msg_{}", id.id))),
        ("type", quote("message")),
        ("role", quote("assistant")),
        ("model", quote(&request.text("model").unwrap_or_default())),
        ("stop_sequence", "null".into()),
        ("usage", r#"{"input_tokens":0,"output_tokens":0}"#.into()),
    ] {
        if message.get(name).is_none() {
            message.set(name, usual);
        }
    }
    if request.get("thread").is_some() {
        message.set("id", quote(&thread::own_id(&id.id)));
    }
    message.remove("clarigate");
    message
}

impl MessagesExchange<'_> {
    pub(super) fn conclude(&mut self, final_answer: &FinalAnswer) -> String {
        let mut blocks = self.content(final_answer);
        let last = self.follow_up.as_ref().unwrap_or(&self.first);
        let mut message = envelope(last, &self.body, &self.generated_id);
        let own_reason = last
            .stop_reason
            .as_deref()
            .filter(|_| final_answer.words.is_none());
        let reason = match (own_reason, !blocks.iter().any(Block::is_for_the_client)) {
            (None | Some("tool_use"), true) => "end_turn",
            (None | Some("end_turn" | "stop_sequence"), false) => "tool_use",
            (Some(reason), _) => reason,
        };
        message.set("stop_reason", quote(reason));
        if reason != "stop_sequence" {
            message.set("stop_sequence", "null");
        }
        let last_delta = last
            .last_delta
            .as_deref()
            .filter(|_| final_answer.words.is_none());
        let last_delta = last_delta
            .and_then(|raw| Object::parse(raw).ok())
            .unwrap_or_default();
        for (name, raw) in last_delta
            .object("delta")
            .iter()
            .filter(|(name, _)| *name != "stop_reason")
        {
            message.set(name.to_owned(), raw.to_owned());
        }
        if let Some(usage) = self
            .usage
            .as_ref()
            .filter(|sum| message.read("usage").as_ref() != Some(*sum))
        {
            message.set("usage", usage.to_string());
        }
        // It is about the provider's own reply, and may hold a token that would continue that one.
        if (final_answer.words.is_some() || self.follow_up.is_some()) && message.has("stop_details")
        {
            message.set("stop_details", "null");
        }
        message.set("clarigate", &final_answer.report);
        if !self.request.stream {
            message.set("content", json::array(blocks.iter().map(Block::to_json)));
            return message.to_json();
        }
        let mut out = String::new();
        if !self.events.has_begun() {
            let mut opening = message.clone();
            opening.remove("clarigate");
            self.events.begin(opening, &mut out);
        }
        blocks
            .iter_mut()
            .for_each(|block| self.events.close(block, &mut out));
        events::end(&message, last_delta, &mut out);
        out
    }

    fn content(&mut self, final_answer: &FinalAnswer) -> Vec<Block> {
        let first = std::mem::take(&mut self.first.blocks);
        let mut later = match (&final_answer.words, &mut self.follow_up) {
            (None, None) => return with_calls(first, &final_answer.calls),
            (None, Some(follow_up)) => std::mem::take(&mut follow_up.blocks),
            (Some(words), _) => vec![Block::of_text(words.clone())],
        };
        // A repair's thinking is bound to messages that the client never sees, so the provider
        // would refuse it in the next request. The first reply's stands in for it.
        later.retain(|block| block.kind != BlockKind::Thinking);
        let thoughts = match final_answer.words.is_none() && !final_answer.calls.is_empty() {
            true => first
                .iter()
                .take_while(|block| block.kind == BlockKind::Thinking)
                .count(),
            false => 0,
        };
        let waiting: Vec<_> = final_answer.calls.iter().filter_map(runs::caller).collect();
        let resumed = runs::resumed(&first);
        let mut blocks = kept_after_rejection(first, thoughts, &waiting);
        runs::pair(&blocks, resumed, &mut later, &waiting);
        if blocks.iter().any(|block| block.kind == BlockKind::Text) {
            // A follow-up adds no second preamble, and clients join texts with nothing between them.
            later.retain(|block| {
                block.kind != BlockKind::Text
                    || final_answer.calls.is_empty() && !block.is_empty_text()
            });
            if let Some(block) = later.iter_mut().find(|block| block.kind == BlockKind::Text) {
                block.text.insert_str(0, "\n\n");
            }
        }
        blocks.extend(with_calls(later, &final_answer.calls));
        blocks
    }
}

/// The blocks with the judged calls in the places of the model's own.
fn with_calls(blocks: Vec<Block>, calls: &[Call]) -> Vec<Block> {
    let mut calls = calls.iter().map(Block::of_call);
    let judged = |block: Block| match block.kind {
        BlockKind::Call => calls.next(),
        _ => Some(block).filter(|block| !block.is_empty_text()),
    };
    let mut blocks: Vec<_> = blocks.into_iter().filter_map(judged).collect();
    blocks.extend(calls);
    blocks
}

/// What stays of a reply that was turned down: what the client has seen, and what the provider's
/// own tools finished, with the thinking that led to it. The first `at_least` blocks stay too, and
/// so do the runs that are `waiting` for a delivered call.
fn kept_after_rejection(mut blocks: Vec<Block>, at_least: usize, waiting: &[String]) -> Vec<Block> {
    let is_result = |block: &Block| block.kind == BlockKind::Other && !block.members().has("input");
    let finished = blocks.iter().rposition(is_result).map_or(0, |at| at + 1);
    let mut places = 0..;
    blocks.retain_mut(|block| {
        if places.next() < Some(finished.max(at_least)) {
            return !block.is_for_the_client() && !block.is_empty_text();
        }
        block.text.truncate(block.sent.text);
        block.sent.index.is_some()
            || runs::started(block).is_some_and(|run| waiting.iter().any(|id| run.is(id)))
    });
    blocks
}
