//! A `clarify` tool that the client declared itself, whose arguments have the client's names.

use serde_json::{Map, Value, json};

use crate::contract::{Budget, Schema};
use crate::gate::Question;
use crate::wire::json;

const QUESTION_KEYS: [&str; 6] = [
    "question",
    "questions",
    "prompt",
    "message",
    "text",
    "query",
];
const FIELD_KEYS: [&str; 4] = ["field", "missing_field", "field_name", "parameter"];

pub struct OwnClarify {
    parameters: Value,
    schema: Schema,
}

impl OwnClarify {
    pub fn new(parameters: &Value, budget: &mut Budget) -> Result<Self, String> {
        let (parameters, schema) = Schema::of_tool(parameters, budget)?;
        Ok(Self { parameters, schema })
    }

    pub fn accepts(&self, arguments: &str) -> bool {
        json::strict(arguments).is_ok_and(|value| self.schema.errors(&value).is_empty())
    }

    /// None where the client's schema cannot carry this question.
    pub fn arguments(&self, task: &str, question: &Question) -> Option<String> {
        let standard = json!({"field": {}, "question": {}});
        let declared = self
            .parameters
            .get("properties")
            .unwrap_or(&standard)
            .as_object()?;
        let is_text = |(_, schema): &(&String, &Value)| schema["type"] == "string";
        let other_text = || {
            let mut texts = declared
                .iter()
                .filter(is_text)
                .map(|(name, _)| name.as_str());
            texts.find(|name| !FIELD_KEYS.contains(name) && *name != "task")
        };
        let known_key = QUESTION_KEYS
            .into_iter()
            .find(|key| declared.contains_key(*key));
        let question_key = known_key.or_else(other_text)?;
        let required = self.parameters["required"].as_array();
        let mut arguments = Map::new();
        for (name, schema) in declared {
            let value = match name.as_str() {
                name if name == question_key && schema["type"] == "array" => json!([question.text]),
                name if name == question_key => json!(question.text),
                name if FIELD_KEYS.contains(&name) => json!(question.field),
                "task" => json!(task),
                _ if required.is_some_and(|names| names.contains(&json!(name))) => {
                    filler(schema, question)
                }
                _ => continue,
            };
            arguments.insert(name.clone(), value);
        }
        Some(Value::Object(arguments).to_string()).filter(|arguments| self.accepts(arguments))
    }
}

/// Something true for a required member that we know nothing about.
fn filler(schema: &Value, question: &Question) -> Value {
    if let Some(default) = schema.get("default") {
        return default.clone();
    }
    match schema["type"].as_str() {
        Some("string") => json!(question.pending.as_ref().map_or("", |p| &p.why_blocking)),
        Some("array") => question
            .response_schema
            .get("enum")
            .cloned()
            .unwrap_or(json!([])),
        Some("boolean") => json!(false),
        _ => Value::Null,
    }
}

/// The question in the arguments of any `clarify` call, ours or the client's.
pub fn question_in(arguments: &str) -> Option<String> {
    let arguments = json::strict(arguments).ok()?;
    let text = |value: &Value| match value {
        Value::Array(items) => {
            let texts: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            Some(texts.join(" "))
        }
        other => other.as_str().map(str::to_owned),
    };
    let known = QUESTION_KEYS
        .iter()
        .find_map(|key| text(arguments.get(key)?));
    let mut texts = arguments.as_object()?.values().filter_map(text);
    let question = known.or_else(|| texts.find(|text| super::guard::question_marks(text) > 0));
    question.filter(|question| !question.trim().is_empty())
}

pub fn field_in(arguments: &Value) -> Option<&str> {
    FIELD_KEYS.iter().find_map(|key| arguments[key].as_str())
}
