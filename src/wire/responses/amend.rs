//! Splices the gate's prompt, tool and feedback into the client's request.

use serde_json::{Value, json};

use super::{ResponsesExchange, replay};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Amendment, CLARIFY, system};

impl ResponsesExchange<'_> {
    pub(super) fn amended(&self, amendment: &Amendment) -> Option<String> {
        if !amendment.changes_messages()
            && amendment.clarify.is_none()
            && !self.input.differs_at_provider
        {
            return None;
        }
        let mut body = self.body.clone();
        let items = system::with_note(&self.input.items, amendment.note.as_deref(), "input_text");
        let (mut leading, mut rest) = (String::new(), &*items);
        // Many chat templates refuse or ignore a second system message, so the prompt joins the
        // client's own, wherever that is.
        if let Some(prompt) = &amendment.prompt {
            match body.original("instructions") {
                Some(own) => body.set(
                    "instructions",
                    system::with_prompt(Some(own), prompt, "input_text"),
                ),
                None => match in_leading_message(rest, prompt) {
                    Some(split) => (leading, rest) = split,
                    None => body.set("instructions", quote(prompt)),
                },
            }
        }
        let mut repairs = Vec::new();
        for repair in &amendment.repairs {
            replay::write(repair, &self.generated_id.id, &mut repairs);
        }
        let repairs = repairs.join(",");
        body.set("input", json::concat([&leading, rest, &repairs]));
        if !self.input.lacks_previous {
            body.remove("previous_response_id");
        }
        if let Some(clarify) = &amendment.clarify {
            self.offer(clarify, amendment.forced, &mut body);
        }
        Some(body.to_json())
    }

    fn offer(&self, clarify: &str, forced: bool, body: &mut Object) {
        let mut tool = Object::parse(clarify).unwrap_or_default();
        tool.set("type", "\"function\"");
        if !tool.has("strict") {
            // This API is strict unless told otherwise, and chat completions are not.
            tool.set("strict", "false");
        }
        let tool = tool.to_json();
        if forced {
            body.set("tools", json::array([tool]));
            body.set("tool_choice", "\"required\"");
            if let Some(Ok(mut text)) = body.original("text").map(Object::parse) {
                text.remove("format");
                body.set("text", text.to_json());
            }
            return;
        }
        body.set(
            "tools",
            json::concat([
                json::items_of(self.body.original("tools").unwrap_or_default()),
                &tool,
            ]),
        );
        if let Some(Ok(mut choice)) = body.get("tool_choice").map(json::strict)
            && let Some(Value::Array(allowed)) = choice.get_mut("tools")
        {
            allowed.push(json!({"type": "function", "name": CLARIFY}));
            body.set("tool_choice", choice.to_string());
        }
    }
}

/// The leading system message with the prompt in it, and the items after it.
fn in_leading_message<'i>(items: &'i str, prompt: &str) -> Option<(String, &'i str)> {
    let (mut first, rest) = system::split_leading(items)?;
    first.set(
        "content",
        system::with_prompt(first.original("content"), prompt, "input_text"),
    );
    Some((first.to_json(), rest))
}
