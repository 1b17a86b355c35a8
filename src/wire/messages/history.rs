//! A request's `system` and `messages`, read for the gate.
//!
//! They become what the same conversation is in chat completions: `system` is the first message,
//! and each tool result is a message of its own.

use std::collections::HashMap;

use super::block::Block;
use crate::wire::json::{self, Object};
use crate::wire::{Api, ApiError, CLARIFY, Message, Role};

pub fn unreadable(error: serde_json::Error) -> ApiError {
    ApiError::invalid("messages", format!("`messages` cannot be read: {error}."))
}

pub fn history(system: Option<&str>, messages: &str) -> Result<Vec<Message>, ApiError> {
    let mut history = Vec::new();
    if let Some(system) = system {
        let mut message = Message::new(Role::System, "");
        add_content(&mut message, system);
        history.push(message);
    }
    for entry in serde_json::from_str::<Vec<Object>>(messages).map_err(unreadable)? {
        let role = match entry.text("role").as_deref() {
            Some("user") => Role::User,
            Some("system") => Role::System,
            _ => Role::Assistant,
        };
        read_entry(role, entry.get("content").unwrap_or("[]"), &mut history).map_err(unreadable)?;
    }
    // The result of a client's own `clarify` tool is the person's answer.
    let mut asked = HashMap::new();
    for message in &mut history {
        for call in &message.calls {
            asked.insert(
                call.id.clone(),
                (call.name == CLARIFY).then(|| call.arguments.clone()),
            );
        }
        if let Some(arguments) = message
            .answers_call
            .as_ref()
            .and_then(|id| asked.get(id)?.as_deref())
        {
            message.mark_as_answer_to(arguments);
        }
    }
    Ok(history)
}

fn read_entry(role: Role, content: &str, history: &mut Vec<Message>) -> serde_json::Result<()> {
    let (before, mut message) = (history.len(), Message::new(role, ""));
    let is_empty = |message: &Message| {
        message.text.is_empty() && message.calls.is_empty() && !message.has_attachment
    };
    match json::string(content) {
        Some(text) => message.text = text,
        None => {
            for block in serde_json::from_str::<Vec<Object>>(content)? {
                if let Some(result) = result(&block) {
                    let so_far = std::mem::replace(&mut message, Message::new(role, ""));
                    history.extend(
                        Some(so_far)
                            .filter(|so_far| !is_empty(so_far))
                            .into_iter()
                            .chain([result]),
                    );
                } else if block
                    .text("type")
                    .is_some_and(|kind| kind.ends_with("tool_use"))
                {
                    message.calls.push(Block::new(&block).to_call(false));
                } else {
                    add_block(&mut message, &block);
                }
            }
        }
    }
    if !is_empty(&message) || history.len() == before {
        history.push(message);
    }
    Ok(())
}

/// A tool's result, whoever ran the tool, or the summary that stands for a compacted history.
pub fn result(block: &Object) -> Option<Message> {
    let kind = block
        .text("type")
        .filter(|kind| kind.ends_with("tool_result") || kind == "compaction")?;
    let mut message = Message {
        answers_call: block.text("tool_use_id"),
        is_error: block.get("is_error") == Some("true"),
        is_summary: kind == "compaction",
        ..Message::new(Role::Tool, "")
    };
    let content = block.get("content").unwrap_or("[]");
    if matches!(
        kind.as_str(),
        "tool_result" | "mcp_tool_result" | "compaction"
    ) {
        add_content(&mut message, content);
    } else {
        // A search's pages are encrypted, so a value may sit in them unseen.
        (message.text, message.has_attachment) = (
            content.to_owned(),
            content.contains("\"encrypted_content\""),
        );
    }
    Some(message)
}

fn add_content(message: &mut Message, content: &str) {
    match json::string(content) {
        Some(text) => add_text(message, text),
        None => serde_json::from_str::<Vec<Object>>(content)
            .unwrap_or_default()
            .iter()
            .for_each(|block| add_block(message, block)),
    }
}

fn add_block(message: &mut Message, block: &Object) {
    let source = block.object("source");
    match (
        block.text("type").as_deref(),
        source.text("type").as_deref(),
    ) {
        (Some("text"), _) => add_text(message, block.text("text").unwrap_or_default()),
        (Some("document"), Some("text")) => {
            add_text(message, source.text("data").unwrap_or_default())
        }
        (Some("document"), Some("content")) => {
            add_content(message, source.get("content").unwrap_or("[]"))
        }
        (Some("search_result"), _) => {
            ["source", "title", "content"]
                .iter()
                .filter_map(|name| block.get(name))
                .for_each(|raw| add_content(message, raw));
        }
        (Some("image" | "document" | "container_upload"), _) => {
            message.attach(Api::Messages, block)
        }
        // Such as a browser's open tabs.
        _ if message.role == Role::Tool => add_text(message, block.to_json()),
        _ => {}
    }
}

fn add_text(message: &mut Message, text: String) {
    // A reply's blocks are pieces of one text, and are joined as the client showed them.
    match message.role {
        Role::Assistant => message.text.push_str(&text),
        _ => message.add_block(text),
    }
}
