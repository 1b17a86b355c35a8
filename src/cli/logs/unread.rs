//! Notices what a log holds and the readers missed, so that a call is never skipped in silence.

use serde_json::Value;

use super::messages::{plain, role};
use crate::wire::Message;

/// What libraries call a tool call or a list of them, as a member or as a `type`.
const CALLS: [&str; 9] = [
    "customtoolcall",
    "functioncall",
    "functioncalls",
    "invalidtoolcalls",
    "toolcall",
    "toolcalls",
    "toolinvocation",
    "toolinvocations",
    "tooluse",
];

/// Whether anything in it looks like a tool call, in whatever form. A string counts only where it
/// is the whole value, and is JSON that was cut short.
pub fn holds_call(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with(['{', '[']) && text.split('"').any(is_call_word),
        value => has_call(value),
    }
}

fn is_call_word(word: &str) -> bool {
    word.len() < 24 && CALLS.contains(&plain(word).as_str())
}

fn has_call(value: &Value) -> bool {
    // Some providers write a call with empty members into every reply.
    let is_filled = |value: &Value| {
        value.as_array().is_some_and(|all| !all.is_empty())
            || value
                .as_object()
                .is_some_and(|all| all.values().any(|member| !member.is_null() && member != ""))
    };
    match value {
        Value::Array(entries) => entries.iter().any(has_call),
        // The member of a provider's toolset is not judged.
        Value::Object(members)
            if !members.contains_key("toolset_name") || value["toolset_name"].is_null() =>
        {
            value["type"].as_str().is_some_and(is_call_word)
                || members.iter().any(|(name, inner)| match name.as_str() {
                    "tools" | "functions" => false,
                    name => is_call_word(name) && is_filled(inner) || has_call(inner),
                })
        }
        _ => false,
    }
}

/// What a reader missed of a request's messages, given the history that it made of them.
pub fn check_history(request: &Value, history: &[Message]) -> Result<(), String> {
    let said = request.get("messages").unwrap_or(&request["input"]);
    let said = said.as_array().map_or(&[][..], Vec::as_slice);
    let is_standard = |written: &str| {
        role(written) == Some(written) || ["developer", "function"].contains(&written)
    };
    let mut roles = said
        .iter()
        .filter(|item| item["type"] != "additional_tools")
        .filter_map(|message| message["role"].as_str());
    if let Some(unknown) = roles.find(|written| !is_standard(written)) {
        return Err(format!("the role `{unknown:.40}` is not known"));
    }
    let with_calls = said
        .iter()
        .filter(|message| message["role"] != "tool" && has_call(message));
    let calls: usize = history.iter().map(|message| message.calls.len()).sum();
    if with_calls.count() > calls {
        return Err("a message holds a tool call in no known form".into());
    }
    match said
        .iter()
        .any(|message| message.get("parts").is_some() && message.get("content").is_none())
    {
        true => Err("a message has `parts` in no known form".into()),
        false => Ok(()),
    }
}

/// The member of a conversation's record that holds a call beside its messages, if one does.
pub fn call_beside(record: &Value) -> Option<&str> {
    let mut members = record.as_object()?.iter();
    let (name, _) = members.find(|(name, value)| match name.as_str() {
        "messages" | "tools" | "functions" => false,
        // In a request, this forces a function.
        "function_call" => value.get("arguments").is_some(),
        name => {
            is_call_word(name) && value.as_array().is_some_and(|all| !all.is_empty())
                || holds_call(&super::unwrapped(value))
        }
    })?;
    Some(name)
}
