//! Writes a chat reply as a message, or as a message's events.

use serde_json::{Value, json};

use super::OWN_SIGNATURE;
use crate::wire::Usage;
use crate::wire::chat::translate::{End, Output, TextKind};
use crate::wire::json::{self, Object, quote};
use crate::wire::messages::block::{Block, BlockKind};
use crate::wire::messages::events::{self, Events};
use crate::wire::messages::thread;

pub struct MessageOutput {
    /// The message's top level.
    envelope: Value,
    /// A client that has not asked for thinking does not expect its blocks.
    shows_thinking: bool,
    has_refused: bool,
    events: Events,
    blocks: Vec<Block>,
}

impl MessageOutput {
    pub fn new(id: &str, model: &str, shows_thinking: bool) -> Self {
        let envelope = json!({"id": thread::own_id(id), "type": "message", "role": "assistant", "model": model,
            "stop_sequence": null, "usage": {"input_tokens": 0, "output_tokens": 0}});
        Self {
            envelope,
            shows_thinking,
            has_refused: false,
            events: Events::default(),
            blocks: Vec::new(),
        }
    }

    fn close_last(&mut self, out: Option<&mut String>) {
        let Some(block) = self.blocks.last_mut() else {
            return;
        };
        if block.kind == BlockKind::Thinking {
            block
                .deltas
                .push(json!({"type": "signature_delta", "signature": OWN_SIGNATURE}).to_string());
        }
        if let Some(out) = out {
            self.events.close(block, out);
        }
    }
}

impl Output for MessageOutput {
    fn begin(&mut self, chunk: &Object, out: Option<&mut String>) {
        if let Some(model) = chunk.text("model").filter(|model| !model.is_empty()) {
            self.envelope["model"] = model.into();
        }
        if let Some(out) = out {
            self.events.begin(
                Object::parse(&self.envelope.to_string()).unwrap_or_default(),
                out,
            );
        }
    }

    fn text(&mut self, kind: TextKind, text: &str, mut out: Option<&mut String>) {
        self.has_refused |= kind == TextKind::Refusal;
        let wanted = match kind {
            TextKind::Reasoning if !self.shows_thinking => return,
            TextKind::Reasoning => BlockKind::Thinking,
            TextKind::Text | TextKind::Refusal => BlockKind::Text,
        };
        if self.blocks.last().is_none_or(|last| last.kind != wanted) {
            self.close_last(out.as_deref_mut());
            self.blocks.push(match wanted {
                BlockKind::Thinking => Block::new(&Object::of([
                    ("type", "\"thinking\""),
                    ("thinking", "\"\""),
                    ("signature", "\"\""),
                ])),
                _ => Block::of_text(String::new()),
            });
        }
        let Some(block) = self.blocks.last_mut() else {
            return;
        };
        match wanted {
            BlockKind::Thinking => block
                .deltas
                .push(json!({"type": "thinking_delta", "thinking": text}).to_string()),
            _ => block.text += text,
        }
        if let Some(out) = out {
            self.events.send(block, block.text.len(), out);
        }
    }

    fn end(&mut self, end: End, mut out: Option<&mut String>) -> String {
        let reason = match end.finish_reason.as_deref() {
            None | Some("length") => "max_tokens",
            Some("content_filter") => "refusal",
            Some(_) if !end.calls.is_empty() => "tool_use",
            Some(_) if self.has_refused => "refusal",
            Some(_) => "end_turn",
        };
        for mut call in end.calls {
            call.extra.retain(|(name, _)| name == "extra_content");
            // Broken arguments go on as a string, so that they are not taken for a call with none.
            if out.is_none() && !json::is_complete(&call.arguments) {
                call.arguments = quote(&call.arguments);
            }
            self.close_last(out.as_deref_mut());
            self.blocks.push(Block::of_call(&call));
        }
        self.close_last(out.as_deref_mut());
        let envelope = self.envelope.to_string();
        let mut message = Object::parse(&envelope).unwrap_or_default();
        message.set("stop_reason", quote(reason));
        if let Some(used) = Usage::read(&end.usage) {
            let cached = used.cached_input.min(used.input);
            let written = (used.cache_write + used.long_cache_write).min(used.input - cached);
            let mut usage = json!({"input_tokens": used.input - cached - written, "cache_read_input_tokens": cached, "output_tokens": used.output});
            if written > 0 {
                usage["cache_creation_input_tokens"] = written.into();
            }
            message.set("usage", usage.to_string());
        }
        match out {
            Some(out) => events::end(&message, Object::default(), out),
            None => message.set(
                "content",
                json::array(self.blocks.iter().map(Block::to_json)),
            ),
        }
        message.to_json()
    }
}
