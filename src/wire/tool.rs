//! The tools that a request declares.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{ApiError, json};

/// The tool through which a model asks.
pub const CLARIFY: &str = "clarify";

const MAX_TOOLS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub namespace: Option<String>,
    pub description: String,
    /// The arguments' JSON Schema; none for a custom tool, which takes free text.
    pub parameters: Option<Value>,
}

impl Tool {
    pub fn any_hosted(raw: &str) -> bool {
        let entries: Vec<json::Object> = serde_json::from_str(raw).unwrap_or_default();
        let mut kinds = entries.iter().filter_map(|entry| entry.text("type"));
        kinds.any(|kind| !["function", "custom", "namespace"].contains(&kind.as_str()))
    }

    /// Reads chat's nested form and the flat one of legacy `functions` and the Responses API.
    /// Tools that the provider runs itself, such as web search, have no name and are left out.
    pub fn list(raw: &str) -> Result<Vec<Self>, ApiError> {
        let invalid = |cause: String| ApiError::invalid("tools", format!("`tools`: {cause}."));
        let entries = match json::strict(raw) {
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
            let custom = entry["type"] == "custom";
            let nested = entry.get(if custom { "custom" } else { "function" });
            let is_hosted = entry["type"].as_str().is_some_and(|t| t != "function");
            if is_hosted && !custom && nested.is_none() {
                continue;
            }
            let definition = nested.unwrap_or(entry);
            let Some(name) = definition["name"].as_str().filter(|name| !name.is_empty()) else {
                return Err(invalid(format!("entry {at} has no name")));
            };
            let parameters = definition.get("parameters").filter(|p| !p.is_null());
            // A tool search declares again what the request has declared already.
            match names.insert((namespace, name), parameters) {
                Some(earlier) if earlier == parameters => continue,
                Some(_) => return Err(invalid(format!("two tools are named `{name}`"))),
                None => {}
            }
            tools.push(Self {
                name: name.to_owned(),
                namespace: namespace.map(str::to_owned),
                description: definition["description"].as_str().unwrap_or("").to_owned(),
                parameters: (!custom).then(|| parameters.cloned().unwrap_or(json!({}))),
            });
        }
        Ok(tools)
    }
}
