//! A tool through which a client puts a question to the person: a `clarify` of its own, or a
//! harness's. Its arguments have the client's names.

use serde_json::{Map, Value, json};

use crate::contract::{Budget, Schema};
use crate::gate::question::wording::Wording;
use crate::gate::{Question, QuestionKind};
use crate::wire::{Call, Tool, json};

const QUESTION_KEYS: [&str; 7] = [
    "question",
    "questions",
    "prompt",
    "message",
    "text",
    "query",
    "title",
];
const FIELD_KEYS: [&str; 4] = ["field", "missing_field", "field_name", "parameter"];

/// What harnesses allow a question's heading.
const LONGEST_HEADER: usize = 12;

pub struct AskTool {
    pub name: String,
    namespace: Option<String>,
    parameters: Value,
    schema: Schema,
}

impl AskTool {
    pub fn new(tool: &Tool, parameters: &Value, budget: &mut Budget) -> Result<Self, String> {
        let (parameters, schema) = Schema::of_tool(parameters, budget)?;
        Ok(Self {
            name: tool.name.clone(),
            namespace: tool.namespace.clone(),
            parameters,
            schema,
        })
    }

    pub fn accepts(&self, arguments: &str) -> bool {
        json::strict(arguments).is_ok_and(|value| self.schema.errors(&value).is_empty())
    }

    /// The call without its id. None where the client's schema cannot carry this question.
    pub fn call(&self, task: &str, question: &Question, wording: Wording) -> Option<Call> {
        let form = Form {
            task,
            question,
            wording,
        };
        let arguments = form.object(&self.parameters)?.to_string();
        let namespace = (self.namespace.iter()).map(|name| ("namespace".into(), json::quote(name)));
        self.accepts(&arguments).then(|| Call {
            name: self.name.clone(),
            arguments,
            extra: namespace.collect(),
            ..Call::default()
        })
    }
}

/// Fills in an ask tool's arguments.
struct Form<'f> {
    task: &'f str,
    question: &'f Question,
    wording: Wording<'f>,
}

impl Form<'_> {
    fn object(&self, schema: &Value) -> Option<Value> {
        let standard = json!({"field": {}, "question": {}});
        let declared = schema.get("properties").unwrap_or(&standard).as_object()?;
        let other_text = || {
            let texts = declared.iter().filter(|(_, own)| own["type"] == "string");
            let mut names = texts.map(|(name, _)| name.as_str());
            names.find(|name| !FIELD_KEYS.contains(name) && *name != "task")
        };
        let known_key = QUESTION_KEYS
            .into_iter()
            .find(|key| declared.contains_key(*key));
        let question_key = known_key.or_else(other_text)?;
        let (required, text) = (schema["required"].as_array(), &self.question.text);
        let mut arguments = Map::new();
        for (name, own) in declared {
            let value = match name.as_str() {
                name if name == question_key => match (&own["type"], &own["items"]) {
                    (_, each) if each.get("properties").is_some() => json!([self.object(each)?]),
                    (kind, _) if kind == "array" => json!([text]),
                    _ => json!(text),
                },
                name if FIELD_KEYS.contains(&name) => json!(self.question.field),
                "task" => json!(self.task),
                _ if required.is_some_and(|names| names.contains(&json!(name))) => {
                    self.filler(name, own)
                }
                _ => continue,
            };
            arguments.insert(name.clone(), value);
        }
        Some(arguments.into())
    }

    /// Something true for a required member.
    fn filler(&self, name: &str, schema: &Value) -> Value {
        let Question {
            label,
            pending,
            response_schema,
            ..
        } = self.question;
        let heading = if label.is_empty() {
            self.wording.say("question", &[])
        } else {
            label.clone()
        };
        match (schema.get("default"), schema["type"].as_str(), name) {
            (Some(default), ..) => default.clone(),
            (_, Some("string"), "header") => heading
                .chars()
                .take(LONGEST_HEADER)
                .collect::<String>()
                .into(),
            (_, Some("string"), "id") => "question".into(),
            (_, Some("string"), _) => json!(pending.as_ref().map_or("", |own| &own.why_blocking)),
            (_, Some("array"), _) if schema["items"]["properties"]["label"].is_object() => {
                let option = |label| match schema["items"]["properties"].get("description") {
                    Some(_) => json!({"label": label, "description": ""}),
                    None => json!({"label": label}),
                };
                self.options().into_iter().map(option).collect()
            }
            (_, Some("array"), _) if schema["minItems"].as_u64() > Some(0) => json!(self.options()),
            (_, Some("array"), _) => response_schema.get("enum").cloned().unwrap_or(json!([])),
            (_, Some("boolean"), _) => json!(false),
            _ => Value::Null,
        }
    }

    /// A harness wants a few options, and adds one for free text. None of ours may suggest a value.
    fn options(&self) -> Vec<String> {
        let schema = &self.question.response_schema;
        let is_yes_or_no = self.question.kind != QuestionKind::Open || schema["type"] == "boolean";
        let keys = if is_yes_or_no {
            ["yes", "no"]
        } else {
            ["do_not_know", "never_mind"]
        };
        let text = |choice: &Value| {
            choice
                .as_str()
                .map_or_else(|| choice.to_string(), str::to_owned)
        };
        match schema["enum"].as_array() {
            Some(choices) if (2..=4).contains(&choices.len()) => choices.iter().map(text).collect(),
            _ => keys.map(|key| self.wording.say(key, &[])).into(),
        }
    }
}

/// The question in the arguments of any `clarify` call, ours or the client's.
pub fn question_in(arguments: &str) -> Option<String> {
    let arguments = json::strict(arguments).ok()?;
    let text = |value: &Value| match value {
        Value::Array(items) => {
            let words = |item: &'_ Value| {
                let member = QUESTION_KEYS.iter().find_map(|key| item.get(key));
                member.unwrap_or(item).as_str().map(str::to_owned)
            };
            let texts: Vec<_> = items.iter().filter_map(words).collect();
            Some(texts.join(" "))
        }
        other => other.as_str().map(str::to_owned),
    };
    let known = QUESTION_KEYS
        .iter()
        .find_map(|key| text(arguments.get(key)?));
    let mut texts = arguments.as_object()?.values().filter_map(text);
    let question =
        known.or_else(|| texts.find(|text| crate::gate::question::guard::question_marks(text) > 0));
    question.filter(|question| !question.trim().is_empty())
}

pub fn field_in(arguments: &Value) -> Option<&str> {
    FIELD_KEYS.iter().find_map(|key| arguments[key].as_str())
}
