//! Splices the gate's prompt, tool and feedback into the client's request.
//!
//! Each goes after the client's own, so every `cache_control` stays on the block that had it.

use serde_json::json;

use super::block::Block;
use super::{MessagesExchange, thinks};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Amendment, Repair, system};

impl MessagesExchange<'_> {
    pub(super) fn amended(&self, amendment: &Amendment) -> Option<String> {
        if amendment.prompt.is_none() && amendment.clarify.is_none() && amendment.repairs.is_empty()
        {
            return None;
        }
        let mut body = self.body.clone();
        if let Some(prompt) = &amendment.prompt {
            body.set(
                "system",
                system::with_prompt(body.original("system"), prompt, "text"),
            );
        }
        if !amendment.repairs.is_empty() {
            let repairs: Vec<_> = amendment.repairs.iter().map(repair_messages).collect();
            body.set(
                "messages",
                json::concat([json::items_of(self.messages), &repairs.join(",")]),
            );
        }
        let Some(clarify) = &amendment.clarify else {
            return Some(body.to_json());
        };
        let mut tool = Object::parse(clarify).unwrap_or_default();
        tool.set("input_schema", tool.original("parameters").unwrap_or("{}"));
        tool.remove("parameters");
        let others = if amendment.forced {
            ""
        } else {
            json::items_of(&self.request.tools)
        };
        body.set("tools", json::concat([others, &tool.to_json()]));
        if amendment.forced {
            // A model that thinks cannot be forced, and is left with nothing else to call.
            let choice = if thinks(&body) { "auto" } else { "any" };
            body.set("tool_choice", json!({"type": choice}).to_string());
            body.edit("output_config", |config| config.remove("format"));
            body.retain(|name, _| !["output_format", "mcp_servers", "container"].contains(&name));
        }
        Some(body.to_json())
    }
}

/// The reply that was turned down, and the message that answers it.
fn repair_messages(
    Repair {
        text,
        calls,
        reasoning,
        feedback,
    }: &Repair,
) -> String {
    let mut said: Vec<_> = reasoning.iter().map(|(_, block)| block.clone()).collect();
    if said.is_empty() && !text.trim().is_empty() {
        said.push(Block::of_text(text.clone()).to_json());
    }
    said.extend(calls.iter().map(|call| Block::of_call(call).to_json()));
    let said = (!said.is_empty())
        .then(|| format!(r#"{{"role":"assistant","content":{}}},"#, json::array(said)));
    let results = calls.iter().map(|call| json!({"type": "tool_result", "tool_use_id": call.id, "content": feedback, "is_error": true}).to_string());
    let content = if calls.is_empty() {
        quote(feedback)
    } else {
        json::array(results)
    };
    format!(
        r#"{}{{"role":"user","content":{content}}}"#,
        said.unwrap_or_default()
    )
}
