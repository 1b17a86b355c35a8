//! Finds the models that a request lets the provider call beside its own, such as a fallback or an
//! advisor. A key's `models` and its budget hold for those too.

use serde_json::Value;

use super::json::Object;

/// `tools` is the raw list of all that the request declares. An empty name stands for a model of
/// the provider's choice.
pub fn other_models(body: &[u8], tools: Option<&str>) -> Vec<String> {
    let text = str::from_utf8(body).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let Ok(body) = Object::parse(text) else {
        // A form names no other model, but an object with a repeated key may.
        return Vec::from_iter(text.starts_with('{').then(String::new));
    };
    let mut found = Vec::new();
    // OpenRouter has `models`, Anthropic `fallbacks`, and LiteLLM several kinds of those.
    for (name, raw) in body.iter() {
        // Some servers read a key in any case.
        let name = name.to_ascii_lowercase();
        if name == "models" || name.ends_with("fallbacks") {
            match serde_json::from_str(raw) {
                Ok(Value::String(_)) | Err(_) => found.push(String::new()),
                Ok(list) => add_names(&list, &mut found),
            }
        }
    }
    let lists = [tools.or(body.get("tools")), body.get("plugins")];
    for list in lists.into_iter().flatten() {
        let entries: Vec<Object> = serde_json::from_str(list).unwrap_or_default();
        for entry in entries.iter().filter(|entry| is_the_providers(entry)) {
            add_settings(&entry.to_json().parse().unwrap_or_default(), &mut found);
        }
    }
    found.sort();
    found.dedup();
    found
}

/// In the schema of a client's own tool, `model` is just the name of an argument.
fn is_the_providers(tool: &Object) -> bool {
    let kind = tool.text("type").or_else(|| tool.text("id"));
    kind.is_some_and(|kind| !["function", "custom", "namespace"].contains(&kind.as_str()))
}

/// A name, an entry with a `model`, or a list or a map of those.
fn add_names(value: &Value, found: &mut Vec<String>) {
    match value {
        Value::String(name) => found.push(name.clone()),
        Value::Array(entries) => entries.iter().for_each(|entry| add_names(entry, found)),
        Value::Object(entry) if entry.contains_key("model") => add_settings(value, found),
        Value::Object(map) => map.values().for_each(|entry| add_names(entry, found)),
        _ => {}
    }
}

fn add_settings(settings: &Value, found: &mut Vec<String>) {
    for (name, value) in settings.as_object().into_iter().flatten() {
        let names_models = name.ends_with("model") || name.ends_with("models");
        match names_models && !value.is_object() {
            true => add_names(value, found),
            false => add_settings(value, found),
        }
    }
}
