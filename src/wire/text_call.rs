//! Calls that a model wrote into its text, in the forms that open models use.

use serde_json::value::RawValue;

use super::Call;
use super::json::{self, Object};
use super::message::MAX_CALLS;

/// Tags that mean a call wherever they stand. Each must be followed by the call itself, so
/// that prose about the tag stays prose.
pub const TAGS: [&str; 5] = [
    "<tool_call>{",
    "<tool_call><function=",
    "[TOOL_CALLS][{",
    "[TOOL_CALLS]{",
    "<|python_tag|>{",
];

/// Tags that stand on either side of a tool's name.
pub const NAMING_TAGS: [(&str, &str); 2] = [("<function=", ">"), ("[TOOL_CALLS]", "[ARGS]")];

/// The calls after a tag. One that can't be read is kept, broken, for the model to repair.
pub fn tagged(text: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut rest = text;
    while calls.len() <= MAX_CALLS
        && let Some(start) = next_call(rest)
    {
        rest = &rest[start..];
        let (name, body) = match named(rest) {
            Some((name, body)) => (Some(name), body),
            None => (None, rest),
        };
        let mut values = serde_json::Deserializer::from_str(body).into_iter::<&RawValue>();
        let raw = values.next().and_then(Result::ok).map(RawValue::get);
        let read = raw.and_then(|raw| match name {
            Some(name) => Some(call(name, raw)),
            None => from_object(raw),
        });
        let Some(read) = read else {
            calls.push(broken(name, body));
            break;
        };
        calls.push(read);
        rest = &body[values.byte_offset()..];
    }
    calls
}

fn named(text: &str) -> Option<(&str, &str)> {
    NAMING_TAGS.into_iter().find_map(|(tag, end)| {
        let rest = text.strip_prefix(tag)?;
        let (name, rest) = rest.split_at(rest.find(['>', '[', '{', '<'])?);
        Some((name.trim(), rest.strip_prefix(end)?))
    })
}

fn next_call(text: &str) -> Option<usize> {
    let mut starts = text.match_indices(['{', '<', '[']).map(|(at, _)| at);
    starts.find(|&at| text[at..].starts_with('{') || named(&text[at..]).is_some())
}

/// Calls of `tools` that make up the whole text, as plain or fenced JSON.
pub fn bare(text: &str, tools: &[String]) -> Option<Vec<Call>> {
    let text = text.trim();
    let text = match text.strip_prefix("```") {
        Some(fenced) => fenced.trim_start_matches("json").trim_end_matches('`'),
        None => text,
    };
    let mut calls = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        match value {
            Ok(raw) => calls.extend(from_list(raw.get())?),
            Err(error) if error.is_eof() => {
                calls.push(broken(None, text));
                break;
            }
            Err(_) => return None,
        }
    }
    let all_known = calls.iter().all(|call| tools.contains(&call.name));
    (all_known && !calls.is_empty()).then_some(calls)
}

fn from_list(raw: &str) -> Option<Vec<Call>> {
    let wrapped = Object::parse(raw)
        .ok()
        .and_then(|o| o.original("tool_calls"));
    match serde_json::from_str::<Vec<&RawValue>>(wrapped.unwrap_or(raw)) {
        Ok(items) => items.iter().map(|item| from_object(item.get())).collect(),
        Err(_) => from_object(raw).map(|call| vec![call]),
    }
}

fn from_object(raw: &str) -> Option<Call> {
    let outer = Object::parse(raw).ok()?;
    let inner = outer.original("function").map(Object::parse);
    let object = inner.and_then(Result::ok).unwrap_or(outer);
    // With a description it is a tool's definition, which a model may well be asked to show.
    let parameters = object
        .get("parameters")
        .filter(|_| !object.has("description"));
    let arguments = object.get("arguments").or(parameters)?;
    Some(call(&object.text("name")?, arguments))
}

fn call(name: &str, raw_arguments: &str) -> Call {
    Call {
        name: name.to_owned(),
        arguments: json::string(raw_arguments).unwrap_or_else(|| raw_arguments.to_owned()),
        ..Call::default()
    }
}

fn broken(name: Option<&str>, text: &str) -> Call {
    let written = || text.split_once("\"name\"")?.1.split('"').nth(1);
    Call {
        name: name.or_else(written).unwrap_or_default().to_owned(),
        // An opening brace alone is never valid, whatever the unread text holds.
        arguments: "{".into(),
        ..Call::default()
    }
}
