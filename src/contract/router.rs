//! A tool through which other tools are called, as MCP gateways offer: `call_tool(name, arguments)`.

use serde_json::Value;

use super::infer::{Kind, Property};
use crate::text::in_words;
use crate::wire::json::{self, Object};

/// The arguments that hold the real tool's name and its arguments.
#[derive(Clone, Debug)]
pub struct Router {
    pub name: String,
    pub arguments: String,
}

impl Router {
    /// It must speak of a tool, or `create_job(name, params)` would be one.
    pub fn of(tool: &str, properties: &[Property]) -> Option<Self> {
        let names_a_tool = |name: &str| {
            in_words(name)
                .split(' ')
                .any(|w| matches!(w, "tool" | "tools"))
        };
        let is_name = |own: &&Property| match &*in_words(&own.name) {
            "tool" | "tool name" | "tool slug" | "tool id" => true,
            words => words == "name" && names_a_tool(tool),
        };
        let is_free_form = |own: &&Property| own.kind == Kind::Object && own.members.is_empty();
        // Strict mode allows no free-form object, so the arguments may come as JSON text.
        let is_text = |own: &&Property| {
            ["arg", "param", "input"]
                .iter()
                .any(|start| own.name.trim_start_matches("tool_").starts_with(start))
        };
        let arguments = properties.iter().find(is_free_form);
        Some(Self {
            name: properties.iter().find(is_name)?.name.clone(),
            arguments: arguments.or(properties.iter().find(is_text))?.name.clone(),
        })
    }

    /// The tool that a call is routed to.
    pub fn target<'v>(&self, arguments: &'v serde_json::Map<String, Value>) -> Option<&'v str> {
        arguments.get(&self.name)?.as_str()
    }

    /// The name and the arguments of the call inside a router's raw arguments.
    pub fn unwrap(&self, outer: &str) -> Option<(String, String)> {
        let outer = Object::parse(outer).ok()?;
        let inner = outer.get(&self.arguments).unwrap_or("{}");
        let inner = json::string(inner).unwrap_or_else(|| inner.to_owned());
        Some((outer.text(&self.name)?.trim().to_owned(), inner))
    }

    /// A router's raw arguments with others for the call inside.
    pub fn wrap(&self, outer: &str, inner: &str) -> String {
        let mut outer = Object::parse(outer).unwrap_or_default();
        let is_text = (outer.get(&self.arguments)).is_some_and(|raw| raw.starts_with('"'));
        outer.set(
            &self.arguments,
            if is_text {
                json::quote(inner)
            } else {
                inner.to_owned()
            },
        );
        outer.to_json()
    }
}
