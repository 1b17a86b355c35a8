//! Streams a chat chunk on to the client, without the parts that must wait for the verdict.

use std::collections::BTreeMap;

use super::Sent;
use super::read::{ChoiceDelta, raw_choices};
use crate::wire::json::{self, Object, quote};
use crate::wire::sse::write_data;

pub(super) fn chunk(
    data: &str,
    parts: &[ChoiceDelta],
    sent: &mut BTreeMap<u64, Sent>,
    out: &mut String,
) -> serde_json::Result<()> {
    // The SDKs need each choice's role exactly once.
    let role_is_right =
        |part: &ChoiceDelta| sent.get(&part.index).is_some_and(|s| s.role) != part.has_role;
    if parts.iter().all(|p| !p.needs_rewrite && role_is_right(p)) {
        for part in parts {
            let sent = sent.entry(part.index).or_default();
            sent.role = true;
            sent.text |= part.has_text;
        }
        write_data(data, out);
        return Ok(());
    }
    let mut choices = Vec::new();
    for (raw, part) in raw_choices(data)?.into_iter().zip(parts) {
        choices.extend(rewrite(raw, part, sent.entry(part.index).or_default())?);
    }
    if !choices.is_empty() {
        let mut envelope = Object::parse(data)?;
        envelope.set("choices", json::array(choices));
        envelope.remove("usage");
        if parts.iter().any(|part| part.holds_call) {
            envelope.retain(|name, raw| name == "choices" || super::is_label(name, raw));
        }
        write_data(&envelope.to_json(), out);
    }
    Ok(())
}

/// None where nothing is left to send.
fn rewrite(raw: &str, part: &ChoiceDelta, sent: &mut Sent) -> serde_json::Result<Option<String>> {
    let mut choice = Object::parse(raw)?;
    let mut delta = Object::parse(choice.original("delta").unwrap_or("{}"))?;
    let has_calls = delta.get("tool_calls").or(delta.get("function_call"));
    if has_calls.is_some() || part.text.is_some() {
        // Log probabilities spell out the tokens that are being held.
        choice.set("logprobs", "null");
    }
    for held in ["tool_calls", "function_call", "role", "reasoning_details"] {
        delta.remove(held);
    }
    if let Some(text) = &part.text {
        delta.set("content", quote(text));
    }
    if !std::mem::replace(&mut sent.role, true) {
        delta.set("role", "\"assistant\"");
    }
    if delta.iter().all(|(_, raw)| raw == "null" || raw == "\"\"") {
        return Ok(None);
    }
    sent.text |= part.has_text;
    choice.remove("message");
    choice.set("index", part.index.to_string());
    choice.set("delta", delta.to_json());
    choice.set("finish_reason", "null");
    Ok(Some(choice.to_json()))
}
