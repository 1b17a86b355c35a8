//! Makes a history that one provider wrote acceptable to the next.
//!
//! Each rewrite gives the same bytes on every turn, so prompt caches keep working.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::config::upstream::{Quirks, Reasoning};
use crate::wire::json::{Object, is_complete, quote};

/// What Google documents for a call that Gemini did not sign.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub fn is_changed_by(quirks: &Quirks) -> bool {
    quirks.one_system_message
        || quirks.short_call_ids
        || quirks.mend_arguments
        || quirks.reasoning_history != Reasoning::Keep
}

pub fn rewrite(messages: &mut Vec<Object>, quirks: &Quirks) {
    if quirks.one_system_message {
        merge_system_messages(messages);
    }
    for message in messages {
        if quirks.short_call_ids {
            shorten_id(message, "tool_call_id");
        }
        if message.text("role").as_deref() != Some("assistant") {
            continue;
        }
        fit_reasoning(message, quirks.reasoning_history);
        if quirks.mend_arguments {
            message.edit("function_call", mend_arguments);
        }
        message.edit_list("tool_calls", |calls| {
            for (position, call) in calls.iter_mut().enumerate() {
                fit_signature(call, position, quirks.reasoning_history);
                if quirks.short_call_ids {
                    shorten_id(call, "id");
                }
                if quirks.mend_arguments {
                    call.edit("function", mend_arguments);
                }
            }
        });
    }
}

fn merge_system_messages(messages: &mut Vec<Object>) {
    let mut texts = Vec::new();
    messages.retain(|message| {
        let role = message.text("role");
        let is_system = matches!(role.as_deref(), Some("system" | "developer"));
        // One with more than text in it stays, so that nothing is lost.
        let text = is_system.then(|| escaped_text(message)).flatten();
        text.map(|text| texts.push(text)).is_none()
    });
    if !texts.is_empty() {
        let mut merged = Object::default();
        merged.set("role", quote("system"));
        merged.set("content", format!("\"{}\"", texts.join("\\n\\n")));
        messages.insert(0, merged);
    }
}

/// A message's text as it stands between JSON's quotes, where even half a surrogate pair is safe.
fn escaped_text(message: &Object) -> Option<String> {
    fn inside_quotes(raw: &str) -> Option<&str> {
        raw.strip_prefix('"')?.strip_suffix('"')
    }
    if let Some(text) = inside_quotes(message.get("content")?) {
        return Some(text.to_owned());
    }
    let parts: Vec<Object> = message.read("content")?;
    let texts = parts.iter().map(|part| inside_quotes(part.get("text")?));
    Some(texts.collect::<Option<Vec<_>>>()?.join("\\n"))
}

fn fit_reasoning(message: &mut Object, wanted: Reasoning) {
    match wanted {
        Reasoning::Keep => return,
        Reasoning::Content => {
            // Kimi refuses an empty one, and DeepSeek wants one in every message of the assistant's.
            let own = ["reasoning_content", "reasoning"].map(|name| message.text(name));
            let own = own.into_iter().flatten().find(|text| !text.is_empty());
            message.set("reasoning_content", quote(own.as_deref().unwrap_or(" ")));
        }
        Reasoning::Drop | Reasoning::ThoughtSignature => message.remove("reasoning_content"),
    }
    message.remove("reasoning");
    message.remove("reasoning_details");
    if wanted != Reasoning::ThoughtSignature {
        message.remove("extra_content");
    }
}

fn fit_signature(call: &mut Object, position: usize, wanted: Reasoning) {
    match wanted {
        Reasoning::Keep => {}
        Reasoning::Drop | Reasoning::Content => call.remove("extra_content"),
        Reasoning::ThoughtSignature => {
            let extra: serde_json::Value = call.read("extra_content").unwrap_or_default();
            if position == 0 && !extra["google"]["thought_signature"].is_string() {
                let placeholder = json!({"google": {"thought_signature": UNSIGNED}});
                call.set("extra_content", placeholder.to_string());
            }
        }
    }
}

/// Nine letters or digits. A call and its result get the same ones.
fn shorten_id(object: &mut Object, member: &'static str) {
    const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let fits = |id: &String| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if let Some(id) = object.text(member).filter(|id| !fits(id)) {
        let letter = |byte: &u8| char::from(ALPHABET[usize::from(*byte) % ALPHABET.len()]);
        let short: String = Sha256::digest(id).iter().take(9).map(letter).collect();
        object.set(member, quote(&short));
    }
}

/// Arguments become the text of a JSON object. Broken ones are quoted inside one.
fn mend_arguments(function: &mut Object) {
    let is_object = |text: &str| text.trim_start().starts_with('{') && is_complete(text);
    let text = function.text("arguments");
    if text.as_deref().is_some_and(is_object) {
        return;
    }
    let raw = || function.get("arguments").map(str::to_owned);
    let text = text.or_else(raw).unwrap_or_default();
    let mended = match text.trim() {
        "" | "null" => "{}".to_owned(),
        object if is_object(object) => text,
        _ => json!({"invalid_json": text}).to_string(),
    };
    function.set("arguments", quote(&mended));
}
