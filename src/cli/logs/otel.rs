//! Rewrites OpenTelemetry's `gen_ai` spans as chat requests with their responses. They may be in
//! OTLP's JSON, or as an SDK prints them.

use serde_json::{Map, Value, json};

use super::{completion, unwrapped};

/// Each call of a model as a request with its response. None where the record is no span.
pub fn exchanges(record: &Value) -> Option<Vec<Value>> {
    let mut spans = Vec::new();
    collect(record, &mut spans);
    let is_export = ["resourceSpans", "resourceLogs", "batches"]
        .iter()
        .any(|key| record.get(key).is_some());
    (is_export || !spans.is_empty()).then(|| spans.into_iter().filter_map(exchange).collect())
}

/// Spans, their events and log records are all objects with `attributes`.
fn collect<'v>(node: &'v Value, found: &mut Vec<&'v Value>) {
    const LISTS: [&str; 8] = [
        "resourceSpans",
        "batches",
        "scopeSpans",
        "spans",
        "events",
        "resourceLogs",
        "scopeLogs",
        "logRecords",
    ];
    found.extend(node.get("attributes").map(|_| node));
    LISTS
        .iter()
        .filter_map(|key| node[key].as_array())
        .flatten()
        .for_each(|inner| collect(inner, found));
}

/// OTLP wraps each value in an object that names its type.
fn plain(value: &Value) -> Value {
    let list = |inner: &Value| inner["values"].as_array().cloned().unwrap_or_default();
    match value
        .as_object()
        .and_then(|wrapper| wrapper.iter().next())
        .map(|(kind, inner)| (kind.as_str(), inner))
    {
        Some(("arrayValue", inner)) => list(inner).iter().map(plain).collect(),
        Some(("kvlistValue", inner)) => attributes(&inner["values"]).into(),
        Some(("intValue", Value::String(digits))) => digits.parse().unwrap_or_default(),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}

fn attributes(written: &Value) -> Map<String, Value> {
    match written {
        Value::Array(pairs) => pairs
            .iter()
            .filter_map(|pair| Some((pair["key"].as_str()?.to_owned(), plain(&pair["value"]))))
            .collect(),
        other => other.as_object().cloned().unwrap_or_default(),
    }
}

fn exchange(span: &Value) -> Option<Value> {
    let all = attributes(&span["attributes"]);
    let list = |name: &str| {
        all.get(name)
            .map(unwrapped)
            .and_then(|value| value.as_array().cloned())
    };
    // An agent's span repeats what the spans of its model's calls hold.
    if all
        .get("gen_ai.operation.name")
        .and_then(Value::as_str)
        .is_some_and(|name| name.starts_with("invoke_"))
    {
        return None;
    }
    let system = all
        .get("gen_ai.system_instructions")
        .map(|parts| json!({"role": "system", "parts": unwrapped(parts)}));
    let input = list("gen_ai.input.messages").unwrap_or_else(|| numbered(&all, "gen_ai.prompt"));
    let output =
        list("gen_ai.output.messages").unwrap_or_else(|| numbered(&all, "gen_ai.completion"));
    let tools =
        list("gen_ai.tool.definitions").unwrap_or_else(|| numbered(&all, "llm.request.functions"));
    let messages: Vec<_> = system
        .iter()
        .chain(input.first().and(Some(&input))?)
        .flat_map(chat_messages)
        .collect();
    let reply = chat_messages(output.first()?)
        .into_iter()
        .rfind(|message| message["role"] == "assistant")?;
    let nanoseconds = ["startTimeUnixNano", "timeUnixNano"]
        .iter()
        .find_map(|key| span[key].to_string().trim_matches('"').parse().ok());
    let started = nanoseconds
        .and_then(|time| jiff::Timestamp::from_nanosecond(time).ok())
        .map(|time| json!(time));
    Some(json!({
        "id": span.get("spanId").or(span["context"].get("span_id")),
        "now": started.as_ref().or(span.get("start_time").filter(|time| time.is_string())),
        "request": {"messages": messages, "tools": Value::from_iter(tools.iter().map(unwrapped))},
        "response": completion(&reply),
    }))
}

/// The older form, in which `gen_ai.prompt.0.role` is the `role` of the first message.
fn numbered(attributes: &Map<String, Value>, prefix: &str) -> Vec<Value> {
    let mut items = std::collections::BTreeMap::<usize, Map<String, Value>>::new();
    for (key, value) in attributes {
        let place = key
            .strip_prefix(prefix)
            .and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
        if let Some((Ok(at), name)) = place.map(|(at, name)| (at.parse(), name)) {
            items
                .entry(at)
                .or_default()
                .insert(name.to_owned(), value.clone());
        }
    }
    let with_calls = |mut item: Map<String, Value>| {
        let calls = numbered(&item, "tool_calls");
        item.extend((!calls.is_empty()).then(|| {
            (
                "tool_calls".to_owned(),
                calls.iter().map(tool_call).collect(),
            )
        }));
        Value::Object(item)
    };
    items.into_values().map(with_calls).collect()
}

fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn tool_call(part: &Value) -> Value {
    let arguments = part
        .get("arguments")
        .filter(|arguments| !arguments.is_null())
        .map_or("{}".into(), text_of);
    json!({"id": part["id"].as_str().unwrap_or("call"), "type": "function", "function": {"name": part["name"], "arguments": arguments}})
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

/// A message of parts becomes one chat message for each result in it, and one for the rest.
pub fn chat_messages(message: &Value) -> Vec<Value> {
    let Some(parts) = message["parts"].as_array() else {
        let content = message.get("content").or(message.get("parts")).cloned();
        let role = message["role"].as_str().unwrap_or("assistant");
        return vec![
            json!({"role": role, "content": content, "tool_calls": message["tool_calls"], "tool_call_id": message["tool_call_id"]}),
        ];
    };
    let (mut messages, mut content, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    for part in parts {
        match part["type"].as_str().unwrap_or_default() {
            "text" => content.push(json!({"type": "text", "text": text_of(&part["content"])})),
            "tool_call" => calls.push(tool_call(part)),
            "tool_call_response" | "server_tool_call_response" => {
                let result = ["response", "result", "server_tool_call_response"]
                    .iter()
                    .find_map(|key| part.get(key));
                messages.push(json!({"role": "tool", "tool_call_id": part["id"], "content": result.map(text_of)}));
            }
            "blob" | "file" | "uri" => content.push(attachment(part)),
            _ => {}
        }
    }
    if messages.is_empty() || !content.is_empty() || !calls.is_empty() {
        messages.push(json!({"role": message["role"], "content": content, "tool_calls": calls}));
    }
    messages
}
