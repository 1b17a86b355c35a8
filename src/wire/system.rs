//! The system message that leads a conversation, which the gate's prompt joins in either API.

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
