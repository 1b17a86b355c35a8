//! Reads tool definitions from a file or a log, for the commands that take them.

use std::fs::File;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

use super::logs::{FORMS, Reader, Records};

const MAX_TOOLS: usize = 1024;

/// Reads an array of tools, one tool, a request or MCP listing that holds some, or any log that
/// `eval` reads. Of several definitions of one name, the last holds.
pub fn read(path: &Path) -> Result<Vec<Value>, String> {
    let fault = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let unreadable = |error| fault(&format!("cannot be read: {error}"));
    let (mut records, mut reader) = (
        Records::new(File::open(path).map_err(unreadable)?, path),
        Reader::default(),
    );
    let (mut tools, mut first_fault) = (IndexMap::new(), None);
    while let Some(record) = records.next_record().map_err(unreadable)? {
        let found = record
            .text
            .and_then(|text| listed(&text).map_or_else(|| logged(&mut reader, &text), Ok));
        let place = if record.is_line { "line" } else { "record" };
        for mut tool in found.unwrap_or_else(|cause| {
            first_fault.get_or_insert(format!("{place} {}: {cause}", record.number));
            Vec::new()
        }) {
            if let Some(members) = tool.as_object_mut()
                && let Some(schema) = members
                    .remove("inputSchema")
                    .or_else(|| members.remove("input_schema"))
            {
                members.insert("parameters".into(), schema);
            }
            let name = tool.get("function").unwrap_or(&tool)["name"].to_string();
            if tools.len() <= MAX_TOOLS {
                tools.insert(
                    if name == "null" {
                        tool.to_string()
                    } else {
                        name
                    },
                    tool,
                );
            }
        }
    }
    match (first_fault, tools.is_empty()) {
        (Some(cause), _) => Err(fault(&cause)),
        (None, true) => Err(fault(&format!(
            "holds no tools; give a JSON array of them, or {FORMS}"
        ))),
        (None, false) => Ok(tools.into_values().collect()),
    }
}

/// The tools of a record that lists some.
pub fn listed(text: &str) -> Option<Vec<Value>> {
    let record: Value = text.parse().ok()?;
    let holders = ["/tools", "/functions", "/result/tools"];
    let is_logged = [
        "attributes",
        "input",
        "output",
        "messages",
        "request",
        "traceId",
        "trace_id",
    ]
    .iter()
    .any(|key| record.get(key).is_some());
    match holders.iter().find_map(|at| record.pointer(at)?.as_array()) {
        Some(inner) if record["type"] != "namespace" => Some(inner.clone()),
        _ => record
            .get("name")
            .or(record.get("type"))
            .filter(|_| !is_logged)
            .map(|_| vec![record.clone()]),
    }
}

fn logged(reader: &mut Reader, text: &str) -> Result<Vec<Value>, String> {
    let cases = reader.read(text, 0)?.into_iter();
    Ok(cases
        .flat_map(|case| serde_json::from_str::<Vec<Value>>(&case.tools).unwrap_or_default())
        .collect())
}
