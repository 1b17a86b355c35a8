//! A tool through which other tools are called, as MCP gateways offer: `call_tool(name, arguments)`.

use serde_json::Value;

use super::infer::{Kind, Property};
use crate::text::in_words;

/// The arguments that hold the real tool's name and its arguments.
#[derive(Clone, Debug)]
pub struct Router {
    pub name: String,
    pub arguments: String,
}

impl Router {
    /// It must speak of a tool, or `create_job(name, params)` would be one.
    pub fn of(tool: &str, properties: &[Property]) -> Option<Self> {
        let names_a_tool = |name: &str| in_words(name).split(' ').any(|w| w == "tool");
        let is_name = |own: &&Property| match &*in_words(&own.name) {
            "tool" | "tool name" => true,
            words => words == "name" && names_a_tool(tool),
        };
        let is_free_form = |own: &&Property| own.kind == Kind::Object && own.members.is_empty();
        Some(Self {
            name: properties.iter().find(is_name)?.name.clone(),
            arguments: properties.iter().find(is_free_form)?.name.clone(),
        })
    }

    /// The tool that a call is routed to.
    pub fn target<'v>(&self, arguments: &'v serde_json::Map<String, Value>) -> Option<&'v str> {
        arguments.get(&self.name)?.as_str()
    }
}
