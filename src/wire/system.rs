//! The system message that leads a conversation, which the gate's prompt joins in every API.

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
