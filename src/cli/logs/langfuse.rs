//! Rewrites Langfuse's observations as chat requests with their responses. They may come from its
//! blob storage export, its table export or its API.

use serde_json::{Value, json};

use super::{completion, otel, unwrapped};

/// Each generation as a request with its response. None where the record is not Langfuse's.
pub fn exchanges(record: &Value) -> Option<Vec<Value>> {
    if let Some(inner) = ["data", "observations"]
        .iter()
        .find_map(|key| record[key].as_array())
    {
        return Some(inner.iter().filter_map(exchanges).flatten().collect());
    }
    let is_langfuses = ["traceId", "trace_id", "projectId", "project_id"]
        .iter()
        .any(|key| record.get(key).is_some());
    let is_generation = record["type"]
        .as_str()
        .is_none_or(|kind| kind.eq_ignore_ascii_case("generation"));
    let has_both = record.get("input").and(record.get("output")).is_some();
    (is_langfuses || has_both).then(|| {
        exchange(record)
            .filter(|_| is_generation)
            .into_iter()
            .collect()
    })
}

fn exchange(record: &Value) -> Option<Value> {
    let (input, output) = (unwrapped(&record["input"]), unwrapped(&record["output"]));
    let listed = [&input, &input["messages"], &input["input"]]
        .into_iter()
        .find_map(Value::as_array)?;
    // LangChain's handler logs each tool's definition as a message.
    let is_definition = |message: &&Value| {
        message["role"] == "tool"
            && message["content"]
                .get("function")
                .or(message["content"].get("input_schema"))
                .is_some()
    };
    let (definitions, said): (Vec<_>, Vec<_>) = listed.iter().partition(is_definition);
    let in_column = ["tool_definitions", "toolDefinitions"]
        .iter()
        .find_map(|key| unwrapped(&record[key]).as_object().cloned());
    let in_column = in_column.into_iter().flatten().map(|(name, definition)| {
        let definition = unwrapped(&definition);
        json!({"name": name, "description": definition["description"], "parameters": unwrapped(&definition["parameters"])})
    });
    let holders = [
        &input,
        &record["metadata"],
        &record["modelParameters"],
        &record["model_parameters"],
    ];
    let tools = holders.iter().find_map(|holder| {
        let holder = unwrapped(holder);
        unwrapped(holder.get("tools").or(holder.get("functions"))?)
            .as_array()
            .cloned()
    });
    let tools = tools.unwrap_or_else(|| {
        definitions
            .iter()
            .map(|message| message["content"].clone())
            .chain(in_column)
            .collect()
    });
    let messages: Vec<_> = said.into_iter().flat_map(in_chat_form).collect();
    let is_item = |value: &Value| {
        value["type"]
            .as_str()
            .is_some_and(|kind| kind.starts_with("function_call") || kind == "reasoning")
    };
    let outputs = output
        .as_array()
        .cloned()
        .unwrap_or_else(|| vec![output.clone()]);
    let (request, response) = if messages.iter().chain(&outputs).any(is_item) {
        (
            json!({"input": messages, "tools": tools, "instructions": input["instructions"]}),
            json!({"status": "completed", "output": outputs}),
        )
    } else {
        let blocks = [&output, &output["content"]].into_iter().find(|blocks| {
            blocks
                .as_array()
                .is_some_and(|all| all.iter().any(|block| block["type"] == "tool_use"))
        });
        let response = match (blocks, outputs.first()?) {
            (Some(blocks), _) => {
                json!({"type": "message", "content": blocks, "stop_reason": "tool_use"})
            }
            (None, whole) if whole.get("choices").is_some() => whole.clone(),
            (None, message @ Value::Object(_)) => completion(&in_chat_form(message).pop()?),
            (None, _) => return None,
        };
        (
            json!({"messages": messages, "tools": tools, "system": input["system"]}),
            response,
        )
    };
    let started = ["startTime", "start_time", "timestamp"]
        .iter()
        .find_map(|key| record[key].as_str());
    Some(json!({"id": record["id"], "now": started, "request": request, "response": response}))
}

/// Integrations log messages as OpenAI, LangChain or OpenTelemetry writes them.
fn in_chat_form(message: &Value) -> Vec<Value> {
    if message.get("parts").is_some() {
        return otel::chat_messages(message);
    }
    let mut message = message.clone();
    let calls = [
        &message["tool_calls"],
        &message["additional_kwargs"]["tool_calls"],
    ]
    .into_iter()
    .find(|calls| calls.is_array())
    .cloned();
    if let Some(Value::Array(calls)) = calls {
        let in_function = |call: &Value| match call.get("args") {
            Some(args) => {
                json!({"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": args.to_string()}})
            }
            None => call.clone(),
        };
        message["tool_calls"] = calls.iter().map(in_function).collect();
    }
    if message["role"] == "tool" && message["content"].is_object() {
        message["content"] = message["content"].to_string().into();
    }
    vec![message]
}
