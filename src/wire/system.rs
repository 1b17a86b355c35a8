//! Where the gate's words go in every API: its prompt joins the leading system message, and a note
//! joins the last message.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::json::{self, Object};

/// The first of these raw items if it is a system message, and the items after it.
pub fn split_leading(items: &str) -> Option<(Object<'_>, &str)> {
    let mut rest = items;
    let (IgnoredAny, first) = json::take_value(&mut rest)?;
    let first = Object::parse(first).ok()?;
    let is_system = matches!(first.text("role")?.as_str(), "system" | "developer");
    let rest = rest.trim_start();
    is_system.then(|| (first, rest.strip_prefix(',').unwrap_or(rest)))
}

/// Raw content, a string or an array of parts, with the prompt at its end. `part_type` is the API's word for a text part.
pub fn with_prompt(content: Option<&str>, prompt: &str, part_type: &str) -> String {
    let prompt = json::quote(prompt);
    match content.map(|content| (content, content.strip_suffix('"'))) {
        None => prompt,
        Some((_, Some(open))) => format!(r"{open}\n\n{}", &prompt[1..]),
        Some((parts, None)) => json::concat([
            json::items_of(parts),
            &format!(r#"{{"type":"{part_type}","text":{prompt}}}"#),
        ]),
    }
}

/// The raw items, with the note at the end of the last one that the person or a tool wrote. Many
/// chat templates refuse a message of its own there.
pub fn with_note<'i>(items: &'i str, note: Option<&str>, part_type: &str) -> Cow<'i, str> {
    let Some(note) = note else {
        return items.into();
    };
    let list = json::array([items]);
    let Ok(mut entries) = serde_json::from_str::<Vec<Object>>(&list) else {
        return items.into();
    };
    let last = entries.iter_mut().rev().find_map(|entry| {
        let member = match entry.text("role").or_else(|| entry.text("type"))?.as_str() {
            "user" | "tool" | "function" => "content",
            "function_call_output" | "custom_tool_call_output" => "output",
            _ => return None,
        };
        let content = entry
            .original(member)
            .filter(|raw| raw.starts_with(['"', '[']))?;
        Some((entry, member, content))
    });
    match last {
        Some((entry, member, content)) => {
            entry.set(member, with_prompt(Some(content), note, part_type))
        }
        None => {
            let mut own = Object::of([("role", "\"user\"")]);
            own.set("content", json::quote(note));
            entries.push(own);
        }
    }
    let written: Vec<_> = entries.iter().map(Object::to_json).collect();
    written.join(",").into()
}
