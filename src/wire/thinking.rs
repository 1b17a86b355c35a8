//! Claude's newer models take a thinking block back only after the very system prompt, tools and
//! messages that it was made under. The gateway keeps its additions the same where it can. These
//! are the ways out where it cannot, as after a change to a contract.

use super::json::Object;

/// Lets a request have the provider drop the blocks that no longer fit.
pub const BETA: &str = "thinking-binding-controls-2026-08-01";

/// In the provider's error for such a block.
pub const MISMATCH: &str = "bound to a different conversation";

/// The models that bind their thinking choose its length themselves, and take no budget for it.
pub(super) fn may_be_bound(body: &Object) -> bool {
    body.object("thinking").text("type").as_deref() != Some("enabled")
}

/// A Messages request in which the provider drops what does not fit. It needs [`BETA`].
pub fn dropping_misfits(body: &[u8]) -> Option<String> {
    let mut body: Object = serde_json::from_slice(body).ok()?;
    let mut thinking = body.object("thinking");
    match thinking.text("type").as_deref() {
        None => thinking.set("type", "\"adaptive\""),
        Some("disabled") => return None,
        Some(_) => {}
    }
    thinking.set(
        "block_binding",
        r#"{"prefix_mismatch_behavior":"drop_block"}"#,
    );
    body.set("thinking", thinking.to_json());
    Some(body.to_json())
}

/// A Messages or chat request with no earlier thinking at all.
pub fn without_any(body: &[u8]) -> Option<String> {
    let mut body: Object = serde_json::from_slice(body).ok()?;
    remove(&mut body);
    Some(body.to_json())
}

pub(super) fn remove(body: &mut Object) {
    body.edit_list("messages", |messages| {
        messages.retain_mut(|message| {
            if message.get("role") != Some("\"assistant\"") {
                return true;
            }
            // OpenRouter's and LiteLLM's members for it.
            message.retain(|name, _| !["reasoning_details", "thinking_blocks"].contains(&name));
            message.edit_list("content", |blocks| {
                blocks.retain(|block| {
                    block
                        .text("type")
                        .is_none_or(|kind| !kind.ends_with("thinking"))
                })
            });
            message.get("content") != Some("[]") || message.has("tool_calls")
        })
    });
}
