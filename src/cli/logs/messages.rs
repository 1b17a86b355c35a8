//! Rewrites a logged message in chat's form. Each library writes roles, calls and results in its
//! own way, but with much the same words.

use serde_json::{Value, json};

use super::unwrapped;

/// A word without its case and its punctuation, so that `tool_call` is `toolCall` and `tool-call`.
pub fn plain(word: &str) -> String {
    let letters = word.chars().filter(char::is_ascii_alphanumeric);
    letters.map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The first of these members that has a value.
pub fn member<'v>(holder: &'v Value, names: &[&str]) -> Option<&'v Value> {
    names
        .iter()
        .map(|name| &holder[name])
        .find(|value| !value.is_null())
}

/// Chat's word for a role.
pub fn role(written: &str) -> Option<&'static str> {
    Some(match plain(written).trim_end_matches("message") {
        "user" | "human" => "user",
        "assistant" | "ai" | "model" | "chatbot" => "assistant",
        "system" | "developer" => "system",
        "tool" | "function" => "tool",
        _ => return None,
    })
}

/// It becomes one message for each result in it, and one for the rest.
pub fn in_chat_form(message: &Value) -> Vec<Value> {
    // LangChain wraps a message that it has serialised.
    let message = member(message, &["kwargs", "data", "message"])
        .filter(|inner| inner.is_object())
        .unwrap_or(message);
    let written = member(message, &["role", "type"])
        .and_then(Value::as_str)
        .unwrap_or("assistant");
    let listed = member(message, &["tool_calls", "toolCalls"])
        .or(member(&message["additional_kwargs"], &["tool_calls"]));
    let listed = listed
        .map(unwrapped)
        .and_then(|calls| calls.as_array().cloned());
    let mut calls: Vec<_> = listed
        .iter()
        .flatten()
        .chain(member(message, &["function_call"]))
        .map(call)
        .collect();
    let (mut messages, mut parts, is_listed) = (Vec::new(), Vec::new(), !calls.is_empty());
    let content = member(message, &["parts", "content", "contents"]).unwrap_or(&Value::Null);
    let is_part = |part: &Value| part.is_string() || member(part, &["type", "text"]).is_some();
    let is_data = role(written) == Some("tool")
        && !content
            .as_array()
            .is_some_and(|all| all.iter().all(is_part));
    let content = match content {
        Value::Array(all) if !is_data => {
            for part in all {
                match plain(part["type"].as_str().unwrap_or_default()).as_str() {
                    // LangChain keeps a provider's own block beside its entry in `tool_calls`.
                    "toolcall" | "tooluse" if is_listed => {}
                    "toolcall" | "tooluse" => calls.push(call(part)),
                    "toolcallresponse" | "servertoolcallresponse" | "toolresult" => {
                        messages.push(result(part))
                    }
                    "reasoning" | "thinking" | "redactedthinking" | "servertoolcall" => {}
                    "blob" | "uri" | "file" if part.get("file").is_none() => {
                        parts.push(attachment(part))
                    }
                    _ => parts.push(text_part(part).unwrap_or_else(|| part.clone())),
                }
            }
            Value::Array(parts)
        }
        Value::Null => Value::Null,
        other => text_of(other).into(),
    };
    if messages.is_empty() || content != json!([]) || !calls.is_empty() {
        let role = role(written).unwrap_or(written);
        let answered = member(message, &["tool_call_id", "toolCallId"]);
        messages.push(json!({"role": role, "content": content, "tool_calls": calls, "tool_call_id": answered, "name": message["name"]}));
    }
    messages
}

fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn text_part(part: &Value) -> Option<Value> {
    let own = part.get("content").filter(|_| part["type"] == "text");
    let text = Some(part)
        .filter(|part| part.is_string())
        .or(member(part, &["text"]))
        .or(own)?;
    Some(json!({"type": "text", "text": text_of(text)}))
}

fn call(written: &Value) -> Value {
    if written.get("custom").is_some() {
        return written.clone();
    }
    let function = written.get("function").unwrap_or(written);
    let id = member(written, &["id", "toolCallId"]).map_or("call".into(), text_of);
    let arguments = member(function, &["arguments", "args", "input"]).map_or("{}".into(), text_of);
    json!({"id": id, "type": "function", "function": {"name": member(function, &["name", "toolName"]), "arguments": arguments}})
}

fn result(part: &Value) -> Value {
    let result = member(
        part,
        &[
            "response",
            "result",
            "output",
            "content",
            "server_tool_call_response",
        ],
    );
    json!({"role": "tool", "tool_call_id": member(part, &["id", "toolCallId", "tool_use_id"]), "content": result.map(text_of)})
}

/// In chat's form. Where the span lacks its content, it only shows that something was attached.
fn attachment(part: &Value) -> Value {
    let mime = part["mime_type"].as_str().unwrap_or_default();
    let inline = part["content"].as_str().filter(|_| !mime.is_empty());
    let url = inline.map(|data| format!("data:{mime};base64,{data}"));
    let modality = part["modality"].as_str().or(mime.split('/').next());
    match (modality, url.as_deref().or(part["uri"].as_str()), inline) {
        (Some("image"), Some(url), _) => json!({"type": "image_url", "image_url": {"url": url}}),
        (Some("audio"), _, Some(data)) => {
            let format = if mime.contains("wav") { "wav" } else { "mp3" };
            json!({"type": "input_audio", "input_audio": {"data": data, "format": format}})
        }
        (_, Some(url), Some(_)) => {
            json!({"type": "file", "file": {"filename": "attachment", "file_data": url}})
        }
        _ => json!({"type": "unrecorded"}),
    }
}

/// A tool's definition, with its schema where the gate looks for it.
pub fn tool(written: &Value) -> Value {
    let mut tool = unwrapped(written);
    let schema = member(
        &tool,
        &["parameters", "inputSchema", "parameters_json_schema"],
    )
    .map(unwrapped);
    if let Some(schema) = schema {
        tool["parameters"] = schema;
    }
    tool
}
