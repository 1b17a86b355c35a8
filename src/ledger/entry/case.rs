//! Builds a case: the request of a stopped or sampled turn, kept for replay and export.
//!
//! Messages are stored in the chat completions format, whichever API carried them.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::wire::{Call, Message, Role};

/// In bytes. A larger request is not stored.
pub const LARGEST: usize = 1 << 20;

/// An object with `now`, `messages` in chat's form, and `tools` as they came.
pub fn request(messages: &[Message], tools: &str, now: Timestamp) -> Option<String> {
    let bytes = |message: &Message| {
        message.text.len()
            + message
                .calls
                .iter()
                .map(|call| call.arguments.len())
                .sum::<usize>()
    };
    if tools.len() + messages.iter().map(bytes).sum::<usize>() > LARGEST {
        return None;
    }
    let tools: Value = if tools.is_empty() {
        json!([])
    } else {
        tools.parse().ok()?
    };
    let messages = Value::from_iter(messages.iter().map(message));
    let request = json!({"now": now.to_string(), "messages": messages, "tools": tools}).to_string();
    (request.len() <= 2 * LARGEST).then_some(request)
}

fn message(message: &Message) -> Value {
    let mut written = json!({"role": message.role, "content": message.text});
    if message.has_attachment || !message.blocks.is_empty() {
        let starts = [0].into_iter().chain(message.blocks.iter().copied());
        let ends = message
            .blocks
            .iter()
            .map(|start| start - 1)
            .chain([message.text.len()]);
        let texts = starts
            .zip(ends)
            .filter_map(|(start, end)| message.text.get(start..end));
        // The rules only note that there is an attachment, so its bytes are not kept.
        let attachment = json!({"type": "image_url", "image_url": {"url": ""}});
        let parts = texts.map(|text| json!({"type": "text", "text": text}));
        written["content"] = parts
            .chain(message.has_attachment.then_some(attachment))
            .collect();
    }
    if !message.calls.is_empty() {
        let call = |call: &Call| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            json!({"id": call.id, "type": "function", "function": function})
        };
        written["tool_calls"] = message.calls.iter().map(call).collect();
    }
    if message.role == Role::Tool {
        written["tool_call_id"] = json!(message.answers_call);
    }
    if message.is_error {
        written["status"] = "error".into();
    }
    written
}
