//! The tools of a conversation in which some were declared late: by a tool search, or in a message.

use std::borrow::Cow;
use std::collections::HashMap;

use memchr::memmem;

use super::json::{self, Object};

/// Whether any of the words stands in the text. It spares most requests a parse.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    words
        .iter()
        .any(|word| memmem::find(text.as_bytes(), word.as_bytes()).is_some())
}

/// The raw list `tools` with these raw definitions after it. A later definition of a name replaces
/// an earlier one. A tool that was withdrawn stays, so that a call of it is still judged.
pub fn with_later<'t>(tools: &'t str, later: &[String]) -> Cow<'t, str> {
    if later.is_empty() {
        return tools.into();
    }
    let all = json::concat([json::items_of(tools), &later.join(",")]);
    let Ok(entries) = serde_json::from_str::<Vec<Object>>(&all) else {
        return all.into();
    };
    // A namespace may be declared in several parts.
    let name = |tool: &Object| tool.text("name").filter(|_| !tool.has("tools"));
    let places = entries.iter().enumerate();
    let latest: HashMap<_, _> = places
        .clone()
        .filter_map(|(at, tool)| Some((name(tool)?, at)))
        .collect();
    let current = places.filter(|(at, tool)| name(tool).is_none_or(|name| latest[&name] == *at));
    json::array(current.map(|(_, tool)| tool.to_json())).into()
}

/// The raw list `tools` without the deferred ones, which a client may add as it goes. None where
/// that is every tool of the conversation.
pub fn first(tools: &str, has_later: bool) -> Option<String> {
    if !mentions(tools, &["\"defer_loading\""]) {
        return has_later.then(|| tools.to_owned());
    }
    let entries: Vec<Object> = serde_json::from_str(tools).ok()?;
    let loaded = entries
        .iter()
        .filter(|tool| tool.get("defer_loading") != Some("true"));
    Some(json::array(loaded.map(Object::to_json)))
}
