//! Groq validates the model's call itself, and reports a bad one as an error that quotes it.

use serde_json::{Value, json};

use crate::wire::Call;
use crate::wire::text_call::calls_in;

/// That error as the reply that the model really gave, so that the gate can judge and repair it.
pub fn as_reply(error: &str, tools: &[String]) -> Option<String> {
    let body: Value =
        serde_json::from_str(Some(error).filter(|text| text.contains("tool_use_failed"))?).ok()?;
    let error = Some(&body["error"]).filter(|error| error["code"] == "tool_use_failed")?;
    let mut calls = calls_in(
        error["failed_generation"].as_str().unwrap_or_default(),
        tools,
    )
    .0;
    if calls.is_empty() {
        // Whatever the model wrote, it was meant for a call, and is held as a broken one.
        calls.push(Call {
            arguments: "{".into(),
            ..Default::default()
        });
    }
    let write = |(index, call): (usize, &Call)| json!({"index": index, "id": format!("failed{index:03}"), "function": {"name": call.name, "arguments": call.arguments}});
    let message = json!({"role": "assistant", "tool_calls": Value::from_iter(calls.iter().enumerate().map(write))});
    Some(
        json!({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})
            .to_string(),
    )
}
