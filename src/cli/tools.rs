//! A file of tool definitions.

use std::path::Path;

use serde_json::Value;

use crate::config;
use crate::contract::LoadError;

/// An array of tools, one tool, or a request or MCP listing that holds some.
pub fn read(path: &Path) -> Result<Vec<Value>, String> {
    let fault = |cause: String| format!("{}: {cause}", path.display());
    let text = config::read_text(path).map_err(|fault| LoadError::from(fault).to_string())?;
    let mut listed: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| fault(error.to_string()))?;
    let holders = ["/tools", "/functions", "/result/tools"];
    if let Some(inner) = holders.iter().find_map(|at| listed.pointer(at)) {
        listed = inner.clone();
    }
    let mut tools = match listed {
        Value::Array(tools) => tools,
        single if single.get("name").or(single.get("type")).is_some() => vec![single],
        _ => Vec::new(),
    };
    for tool in tools.iter_mut().filter_map(Value::as_object_mut) {
        let schema = tool.remove("inputSchema");
        if let Some(schema) = schema.or_else(|| tool.remove("input_schema")) {
            tool.insert("parameters".into(), schema);
        }
    }
    if tools.is_empty() {
        return Err(fault("holds no tools; give a JSON array of them".into()));
    }
    Ok(tools)
}
