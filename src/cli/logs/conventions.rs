//! Where each tracer puts a model's input, its output and its tools among a span's attributes.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::messages::member;
use super::pair::tools_in;
use super::unwrapped;

/// By the attribute that says what a span is: its values for a call of a model.
const KINDS: [(&str, &[&str]); 6] = [
    ("langfuse.observation.type", &["generation"]),
    ("openinference.span.kind", &["LLM"]),
    (
        "ai.operationId",
        &["ai.generateText.doGenerate", "ai.streamText.doStream"],
    ),
    ("gen_ai.operation.name", &["chat", "generate_content"]),
    ("llm.request.type", &["chat"]),
    ("mlflow.spanType", &["\"CHAT_MODEL\"", "\"LLM\""]),
];

/// Attributes that hold a whole input and a whole output, as JSON.
const WHOLE: [(&str, &str); 4] = [
    ("langfuse.observation.input", "langfuse.observation.output"),
    ("mlflow.spanInputs", "mlflow.spanOutputs"),
    ("input.value", "output.value"),
    ("gen_ai.prompt", "gen_ai.completion"),
];

/// The spans of an agent or a chain repeat what those of its model's calls hold.
pub fn is_model_call(all: &Value) -> bool {
    let kind = KINDS
        .iter()
        .find_map(|(name, kinds)| Some(kinds.contains(&all[name].as_str()?)));
    kind.unwrap_or_else(|| member(all, &["gen_ai.request.model", "llm.model_name"]).is_some())
}

/// The input, the output and the tools, where the span is a call of a model that has its messages.
pub fn content(all: &Value) -> Option<(Value, Value, Vec<Value>)> {
    let is_other = KINDS.iter().any(|(name, _)| all.get(name).is_some()) && !is_model_call(all);
    if is_other {
        return None;
    }
    let list = |names: &[&str]| names.iter().find_map(|name| list(all, name));
    let settings = member(
        all,
        &[
            "llm.invocation_parameters",
            "langfuse.observation.model.parameters",
        ],
    );
    let tools = list(&[
        "gen_ai.tool.definitions",
        "llm.request.functions",
        "llm.tools",
        "ai.prompt.tools",
    ]);
    let tools = tools.or_else(|| tools_in(settings?)).unwrap_or_default();
    let tools = tools
        .iter()
        .map(|tool| tool.get("json_schema").unwrap_or(tool).clone())
        .collect();
    let Some(said) = list(&[
        "gen_ai.input.messages",
        "gen_ai.prompt",
        "llm.input_messages",
        "ai.prompt.messages",
    ]) else {
        let (input, output) = WHOLE.iter().find(|(input, _)| all.get(input).is_some())?;
        return is_model_call(all).then(|| (all[input].clone(), all[output].clone(), tools));
    };
    let system = all
        .get("gen_ai.system_instructions")
        .map(|parts| json!({"role": "system", "parts": unwrapped(parts)}));
    let output = list(&[
        "gen_ai.output.messages",
        "gen_ai.completion",
        "llm.output_messages",
    ])
    .map(Value::from);
    let in_parts = member(all, &["ai.response.toolCalls", "ai.response.text"]).map(
        |_| json!({"content": all["ai.response.text"], "tool_calls": all["ai.response.toolCalls"]}),
    );
    let whole = || member(all, &["gen_ai.output.messages", "output.value"]).cloned();
    Some((
        system.into_iter().chain(said).collect(),
        output.or(in_parts).or_else(whole).unwrap_or_default(),
        tools,
    ))
}

/// A list that is one attribute, or many: `gen_ai.prompt.0.role` is the `role` of its first entry.
fn list(all: &Value, name: &str) -> Option<Vec<Value>> {
    if let Some(whole) = all.get(name) {
        return unwrapped(whole).as_array().cloned();
    }
    let prefix = format!("{name}.");
    let below = all
        .as_object()?
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value)));
    nested(below.collect(), 0).as_array().cloned()
}

/// The value that these dotted paths spell.
fn nested(paths: Vec<(&str, &Value)>, depth: usize) -> Value {
    /// OpenInference puts one of these before the members of each entry.
    const WRAPPERS: [&str; 4] = ["message", "message_content", "tool", "tool_call"];
    const DEEPEST: usize = 16;
    let mut groups = BTreeMap::<(Option<usize>, &str), Vec<_>>::new();
    for (path, value) in paths {
        if path.is_empty() || depth == DEEPEST {
            return value.clone();
        }
        let wrapped = path
            .split_once('.')
            .filter(|(first, _)| WRAPPERS.contains(first));
        let path = wrapped.map_or(path, |(_, rest)| rest);
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        groups
            .entry((first.parse().ok(), first))
            .or_default()
            .push((rest, value));
    }
    let is_list = !groups.is_empty() && groups.keys().all(|(number, _)| number.is_some());
    let members = groups
        .into_iter()
        .map(|((_, name), paths)| (name.to_owned(), nested(paths, depth + 1)));
    match is_list {
        true => members.map(|(_, entry)| entry).collect(),
        false => Map::from_iter(members).into(),
    }
}
