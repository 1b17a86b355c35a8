//! Reads the tools that a request declares, in any API's form, so that the gate can pair each with
//! a contract. It also names the gate's own two tools.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{ApiError, ToolName, json};

/// The tool through which a model asks.
pub const CLARIFY: &str = "clarify";

/// The tool through which a model shows its sources.
pub const CITE: &str = "cite";
const MAX_TOOLS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub namespace: Option<String>,
    pub description: String,
    /// The arguments' JSON Schema; none for a custom tool, which takes free text, and for a provider's own.
    pub parameters: Option<Value>,
    pub is_custom: bool,
    /// MCP's `readOnlyHint`.
    pub is_read_only: Option<bool>,
    /// It comes with an agent harness.
    pub is_built_in: bool,
}

impl Tool {
    pub fn full_name(&self) -> ToolName<'_> {
        ToolName::new(&self.name, self.namespace.as_deref())
    }

    /// How many of the tools the provider runs itself.
    pub fn count_hosted(raw: &str) -> usize {
        let entries: Vec<json::Object> = serde_json::from_str(raw).unwrap_or_default();
        let kinds = entries.iter().filter_map(|entry| entry.text("type"));
        kinds
            .filter(|kind| !["function", "custom", "namespace"].contains(&kind.as_str()))
            .count()
    }

    /// Reads chat's nested form and the flat one of legacy `functions` and the other APIs.
    /// Tools that the provider runs itself, such as web search, have no name and are left out.
    pub fn list(raw: &str) -> Result<Vec<Self>, ApiError> {
        let invalid = |cause: String| ApiError::invalid("tools", format!("`tools`: {cause}."));
        let entries = match serde_json::from_str(raw) {
            Ok(Value::Array(entries)) if entries.len() <= MAX_TOOLS => entries,
            Ok(Value::Array(_)) => return Err(invalid(format!("more than {MAX_TOOLS} tools"))),
            Ok(_) => return Err(invalid("it must be an array".into())),
            Err(error) => return Err(invalid(error.to_string())),
        };
        let (mut tools, mut names) = (Vec::new(), HashMap::new());
        // A namespace of the Responses API holds tools like any others.
        let entries = entries.iter().enumerate().flat_map(|(at, entry)| {
            let inner = entry["tools"]
                .as_array()
                .filter(|_| entry["type"] == "namespace");
            let tools = inner.map_or(std::slice::from_ref(entry), Vec::as_slice);
            let namespace = inner.and(entry["name"].as_str());
            tools.iter().map(move |tool| (at, namespace, tool))
        });
        for (at, namespace, entry) in entries {
            if tools.len() == MAX_TOOLS {
                return Err(invalid(format!("more than {MAX_TOOLS} tools")));
            }
            let custom = entry["type"] == "custom" && entry.get("input_schema").is_none();
            let nested = entry.get(if custom { "custom" } else { "function" });
            // Anthropic's own tools have a name and no schema, and the client carries some of them out.
            let is_built_in = nested.is_none()
                && entry["type"]
                    .as_str()
                    .is_some_and(|kind| kind != "function" && kind != "custom");
            if is_built_in && entry.get("name").is_none() {
                continue;
            }
            let definition = nested.unwrap_or(entry);
            let Some(name) = definition["name"].as_str().filter(|name| !name.is_empty()) else {
                return Err(invalid(format!("entry {at} has no name")));
            };
            let parameters = definition
                .get("parameters")
                .or(definition.get("input_schema"))
                .or(definition.get("inputSchema"))
                .filter(|p| !p.is_null());
            // A tool search declares again what the request has declared already.
            match names.insert((namespace, name), parameters) {
                Some(earlier) if earlier == parameters => continue,
                Some(_) => return Err(invalid(format!("two tools are named `{name}`"))),
                None => {}
            }
            tools.push(Self {
                is_custom: custom,
                is_built_in: false,
                is_read_only: [definition, entry]
                    .iter()
                    .find_map(|holder| holder["annotations"]["readOnlyHint"].as_bool()),
                name: name.to_owned(),
                namespace: namespace.map(str::to_owned),
                description: definition["description"].as_str().unwrap_or("").to_owned(),
                parameters: (!custom && !is_built_in)
                    .then(|| parameters.cloned().unwrap_or(json!({}))),
            });
        }
        Ok(tools)
    }
}
