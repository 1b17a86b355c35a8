//! Writes a stream's events. Blocks are numbered here, as they go out, so that the numbers have no
//! gaps whatever was held back.

use super::block::{Block, BlockKind};
use crate::wire::json::{Object, quote};
use crate::wire::sse;

#[derive(Default)]
pub struct Events {
    has_begun: bool,
    opened: usize,
    /// The first of the reply's blocks that has not gone out whole.
    next: usize,
}

pub fn write(kind: &str, members: Object, out: &mut String) {
    let mut event = Object::default();
    event.set("type", quote(kind));
    members
        .iter()
        .filter(|(name, _)| *name != "type")
        .for_each(|(name, raw)| event.set(name, raw));
    sse::write_named(kind, &event.to_json(), out);
}

fn about(block: &Block, kind: &str, member: Option<(&str, &str)>, out: &mut String) {
    let index = block.sent.index.unwrap_or(0).to_string();
    write(
        kind,
        Object::of([("index", index.as_str())].into_iter().chain(member)),
        out,
    );
}

fn delta(block: &Block, kind: &str, name: &str, text: &str, out: &mut String) {
    let delta = format!(r#"{{"type":"{kind}","{name}":{}}}"#, quote(text));
    about(block, "content_block_delta", Some(("delta", &delta)), out);
}

impl Events {
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn begin(&mut self, mut message: Object, out: &mut String) {
        self.has_begun = true;
        for (name, raw) in [
            ("content", "[]"),
            ("stop_reason", "null"),
            ("stop_sequence", "null"),
        ] {
            message.set(name, raw);
        }
        write(
            "message_start",
            Object::of([("message", message.to_json().as_str())]),
            out,
        );
    }

    /// Sends whatever has come and need not wait for the verdict. Blocks keep their order, so one
    /// that is held holds up the rest. Returns whether anything went out.
    pub fn relay(&mut self, blocks: &mut [Block], shown_bytes: usize, out: &mut String) -> bool {
        let before = out.len();
        while let Some(block) = blocks
            .get_mut(self.next)
            .filter(|block| block.is_dropped || !block.is_for_the_client())
        {
            if block.is_dropped {
                self.withdraw(block, out);
                self.next += 1;
                continue;
            }
            let end = shown_bytes
                .saturating_sub(block.offset)
                .min(block.text.len());
            if end > 0 || block.kind != BlockKind::Text {
                self.send(block, end, out);
            }
            if !block.is_done || end < block.text.len() {
                break;
            }
            if !block.is_empty_text() {
                self.close(block, out);
            }
            self.next += 1;
        }
        out.len() > before
    }

    /// The SDKs remove a block that ends as incomplete, so the next one takes its index.
    fn withdraw(&mut self, block: &Block, out: &mut String) {
        if block.sent.index.is_some() {
            about(
                block,
                "content_block_stop",
                Some(("incomplete", "true")),
                out,
            );
            self.opened -= 1;
        }
    }

    /// Sends a block's new deltas, and its text up to `end`.
    pub fn send(&mut self, block: &mut Block, end: usize, out: &mut String) {
        if block.sent.index.is_none() {
            block.sent.index = Some(self.opened);
            self.opened += 1;
            let mut opening = block.members();
            match block.kind {
                BlockKind::Text => opening.set("text", "\"\""),
                BlockKind::Call => opening.set("input", "{}"),
                BlockKind::Action | BlockKind::Thinking | BlockKind::Other => {}
            }
            about(
                block,
                "content_block_start",
                Some(("content_block", &opening.to_json())),
                out,
            );
        }
        for raw in &block.deltas[block.sent.deltas..] {
            about(block, "content_block_delta", Some(("delta", raw)), out);
        }
        block.sent.deltas = block.deltas.len();
        if let Some(text) = block
            .text
            .get(block.sent.text..end)
            .filter(|text| !text.is_empty())
        {
            delta(block, "text_delta", "text", text, out);
            block.sent.text = end;
        }
    }

    /// Sends whatever the client lacks of a block.
    pub fn close(&mut self, block: &mut Block, out: &mut String) {
        if std::mem::replace(&mut block.sent.is_closed, true) {
            return;
        }
        self.send(block, block.text.len(), out);
        if block.kind == BlockKind::Call {
            delta(
                block,
                "input_json_delta",
                "partial_json",
                &block.to_call(false).arguments,
                out,
            );
        }
        about(block, "content_block_stop", None, out);
    }
}

/// The two events that end a stream. `last_delta` has the provider's own members of the first.
pub fn end(message: &Object, mut last_delta: Object, out: &mut String) {
    let mut delta = last_delta.object("delta");
    for name in ["stop_reason", "stop_sequence"] {
        delta.set(name, message.get(name).unwrap_or("null").to_owned());
    }
    if message.get("stop_details").is_none() {
        delta.retain(|name, raw| name != "stop_details" || raw == "null");
    }
    last_delta.set("delta", delta.to_json());
    for (name, raw) in message
        .iter()
        .filter(|(name, _)| ["usage", "clarigate"].contains(name))
    {
        last_delta.set(name.to_owned(), raw.to_owned());
    }
    write("message_delta", last_delta, out);
    write("message_stop", Object::default(), out);
}
