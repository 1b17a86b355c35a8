//! Reads LiteLLM's logs, and others that have a `response` beside their `messages`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::pair::{NO_MESSAGES, Pair, pair, tools_in};
use super::unwrapped;

const CONVERSATIONS: [&str; 3] = ["completion", "responses", "messages"];

/// None where the record is a conversation with no such response.
pub fn pairs(record: &Value) -> Option<Vec<Pair>> {
    let (kind, response) = (record["call_type"].as_str(), unwrapped(&record["response"]));
    if kind.is_none() && !response.is_object() {
        return None;
    }
    let is_conversation =
        kind.is_none_or(|kind| CONVERSATIONS.iter().any(|end| kind.ends_with(end)));
    if !is_conversation || record["status"] == "failure" {
        return Some(Vec::new());
    } else if record["messages"]
        .to_string()
        .contains("redacted-by-litellm")
    {
        return Some(vec![Err(NO_MESSAGES.into())]);
    }
    let settings = &record["model_parameters"];
    let mut input = json!({"messages": unwrapped(&record["messages"])});
    for name in ["system", "instructions"] {
        input[name] = json!(record.get(name).or(settings.get(name)));
    }
    let tools = tools_in(record).or_else(|| tools_in(settings));
    let started = record["startTime"]
        .as_f64()
        .and_then(|second| Timestamp::from_second(second as i64).ok());
    let label = |mut pair: Value| {
        pair["now"] = json!(started);
        for name in ["id", "now", "expect", "sound", "source", "label"] {
            if let Some(value) = record.get(name) {
                pair[name] = value.clone();
            }
        }
        pair
    };
    let pair = pair(&input, &response, tools.unwrap_or_default());
    Some(Vec::from_iter(pair.map(|pair| pair.map(label))))
}
