//! Splices the gate's prompt, tool and feedback into the client's request.
//!
//! Each goes after the client's own, so every `cache_control` stays on the block that had it.

use serde_json::json;

use super::block::Block;
use super::read::{BLOCK, CONTAINER};
use super::{MessagesExchange, thinks};
use crate::wire::json::{self, Object, quote};
use crate::wire::{Amendment, Purpose, Repair, system, thinking};

impl MessagesExchange<'_> {
    pub(super) fn amended(&self, amendment: &Amendment) -> Option<String> {
        if !amendment.changes_messages() && amendment.clarify.is_none() {
            return None;
        }
        let mut body = self.body.clone();
        if let Some(prompt) = &amendment.prompt {
            body.set(
                "system",
                system::with_prompt(body.original("system"), prompt, "text"),
            );
        }
        if amendment.note.is_some() || !amendment.repairs.is_empty() {
            let own = system::with_note(
                json::items_of(self.messages),
                amendment.note.as_deref(),
                "text",
            );
            let repairs: Vec<_> = amendment.repairs.iter().map(repair_messages).collect();
            body.set("messages", json::concat([&*own, &repairs.join(",")]));
        }
        if amendment.purpose() != Purpose::Reply {
            body.remove("thread");
            // These tokens are good only for the request that the client made.
            body.remove("fallback_credit_token");
            body.edit("resumption", |resumption| resumption.remove("token"));
        }
        // Code that waits for a call's result is found by its container.
        let kept = amendment
            .repairs
            .iter()
            .flat_map(|repair| &repair.reasoning);
        if let Some((_, id)) = kept.rev().find(|(name, _)| name == CONTAINER) {
            match body
                .get("container")
                .is_some_and(|raw| raw.starts_with('{'))
            {
                true => body.edit("container", |container| container.set("id", id.clone())),
                false => body.set("container", id),
            }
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
            json::items_of(self.body.original("tools").unwrap_or_default())
        };
        body.set("tools", json::concat([others, &tool.to_json()]));
        if amendment.forced {
            // A model that thinks cannot be forced, and is left with nothing else to call.
            let choice = if thinks(&body) { "auto" } else { "any" };
            body.set("tool_choice", json!({"type": choice}).to_string());
            body.edit("output_config", |config| config.remove("format"));
            body.retain(|name, _| !["output_format", "mcp_servers", "container"].contains(&name));
            // It was made beside other tools than this one.
            if thinking::may_be_bound(&body) {
                thinking::remove(&mut body);
            }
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
    let mut said: Vec<_> = reasoning
        .iter()
        .filter(|(name, _)| name == BLOCK)
        .map(|(_, block)| block.clone())
        .collect();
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
