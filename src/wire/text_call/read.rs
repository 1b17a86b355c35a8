//! Parses the text that `filter` held back into calls.

use serde::de::IgnoredAny;

use super::forms::{ARGUMENT_KEYS, NAME_KEYS, PARAMETER_TAGS, is_name_sign};
use crate::wire::Call;
use crate::wire::json::{self, Object, quote, take_value};
use crate::wire::message::MAX_CALLS;

/// The calls, and the text after the last one. A call that cannot be read is kept, broken, so that
/// it is held and the model repairs it.
pub fn calls_in<'t>(mut text: &'t str, tools: &[String]) -> (Vec<Call>, &'t str) {
    let mut calls = Vec::new();
    while calls.len() <= MAX_CALLS
        && let Some((at, name)) = next_start(text, tools)
    {
        let mut rest = &text[at + name.map_or(0, str::len)..];
        let read = match name {
            Some(name) => arguments(&mut rest).map(|arguments| vec![call(name, &arguments)]),
            None => take_value::<IgnoredAny>(&mut rest).map(|(_, raw)| from_object(raw, tools)),
        };
        match read {
            Some(read) if read.is_empty() => break,
            Some(read) => calls.extend(read),
            // Prose after a call may name the tool again.
            None if name.is_some() && !calls.is_empty() && !rest.contains(['{', '=']) => break,
            None => {
                let named = || next_start(&text[at + 1..], tools).and_then(|(_, name)| name);
                // An opening brace alone is never valid, whatever the unread text holds.
                calls.push(call(name.or_else(named).unwrap_or_default(), "{"));
                return (calls, "");
            }
        }
        text = rest;
    }
    (calls, text)
}

/// The next JSON object, or the next tool's name and which it is.
fn next_start<'t>(text: &str, tools: &'t [String]) -> Option<(usize, Option<&'t str>)> {
    text.char_indices().find_map(|(at, sign)| {
        let is_here = |tool: &&String| {
            text[at..].starts_with(*tool) && !text[at + tool.len()..].starts_with(is_name_sign)
        };
        match sign {
            '{' => Some((at, None)),
            _ if text[..at].ends_with(is_name_sign) => None,
            _ => Some((at, Some(tools.iter().find(is_here)?.as_str()))),
        }
    })
}

/// The arguments that follow a name, as JSON.
fn arguments(rest: &mut &str) -> Option<String> {
    if let Some(inside) = rest
        .strip_prefix('(')
        .filter(|inside| !inside.starts_with('{'))
    {
        *rest = inside;
        return keyword_arguments(rest);
    }
    let brace = rest.find('{').unwrap_or(rest.len());
    if let Some(tags) = PARAMETER_TAGS
        .iter()
        .find(|(opening, ..)| rest[..brace].contains(opening))
    {
        return tagged_arguments(rest, *tags);
    }
    *rest = &rest[brace..];
    take_value::<IgnoredAny>(rest).map(|(_, raw)| raw.to_owned())
}

/// `a="x", b=2)`, where each value is also JSON.
fn keyword_arguments(rest: &mut &str) -> Option<String> {
    let mut members = Vec::new();
    loop {
        *rest = rest.trim_start().trim_start_matches(',').trim_start();
        if let Some(after) = rest.strip_prefix(')') {
            *rest = after;
            return Some(format!("{{{}}}", members.join(",")));
        }
        let (key, value) = rest.split_once('=')?;
        *rest = value.trim_start();
        let digits = rest.find(|sign: char| !sign.is_ascii_digit() && !"-.".contains(sign))?;
        let raw = match digits {
            0 => take_value::<IgnoredAny>(rest)?.1,
            _ => {
                let (number, after) = rest.split_at(digits);
                *rest = after;
                number
            }
        };
        members.push(format!("{}:{raw}", quote(key.trim())));
    }
}

/// Every value is text here. The gate's mending gives it the type that the schema wants.
fn tagged_arguments(
    rest: &mut &str,
    (opening, middle, closing): (&str, &str, &str),
) -> Option<String> {
    let mut members = Vec::new();
    // The call's own closing tag lies between its last argument and the next call's first.
    while let Some((gap, after)) = rest
        .split_once(opening)
        .filter(|(gap, _)| members.is_empty() || !gap.contains("</"))
    {
        let (key, after) = after.split_once(middle).filter(|_| gap.len() < 400)?;
        let (value, after) = after.split_once(closing)?;
        let key = key.split(['"', '<']).next().unwrap_or_default().trim();
        members.push(format!(
            "{}:{}",
            quote(key),
            quote(value.trim_matches('\n'))
        ));
        *rest = after;
    }
    rest.contains("</")
        .then(|| format!("{{{}}}", members.join(",")))
}

fn from_object(raw: &str, tools: &[String]) -> Vec<Call> {
    let Ok(outer) = Object::parse(raw) else {
        return vec![call("", "{")];
    };
    if let Some(list) = outer.read::<Vec<Object>>("tool_calls") {
        return list
            .iter()
            .flat_map(|entry| from_object(&entry.to_json(), tools))
            .collect();
    }
    let object = outer
        .read::<Object>("function")
        .unwrap_or_else(|| outer.clone());
    let name = NAME_KEYS.iter().find_map(|key| object.text(key));
    // With a description it is a tool's definition, which a model may well be asked to show.
    let arguments = ARGUMENT_KEYS
        .iter()
        .find_map(|key| object.get(key))
        .filter(|_| !object.has("description"));
    let by_key = || {
        object
            .iter()
            .find(|(key, raw)| tools.iter().any(|tool| tool == key) && raw.starts_with('{'))
    };
    let read = name.as_deref().zip(arguments).or_else(by_key);
    read.map(|(name, arguments)| call(name, arguments))
        .into_iter()
        .collect()
}

fn call(name: &str, raw_arguments: &str) -> Call {
    Call {
        name: name.to_owned(),
        arguments: json::string(raw_arguments).unwrap_or_else(|| raw_arguments.to_owned()),
        ..Call::default()
    }
}
