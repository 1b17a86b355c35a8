//! A scripted reply in the form of OpenAI's own Responses API.

use serde_json::{Value, json};

use super::with;
use crate::support::*;

pub fn render(script: Script, request: &Value) -> Script {
    let Script::Model { text, calls } = script else {
        return script;
    };
    let said = (!text.is_empty()).then(|| message(&text));
    let made = calls.iter().map(|(name, arguments)| call(name, arguments));
    reply(said.into_iter().chain(made).collect(), request)
}

fn id(kind: &str) -> String {
    format!("{kind}_{:x}", fastrand::u64(..))
}

pub fn message(text: &str) -> Value {
    let part = json!({"type": "output_text", "text": text, "annotations": []});
    json!({"id": id("msg"), "type": "message", "role": "assistant", "status": "completed", "content": [part]})
}

pub fn call(name: &str, arguments: impl ToString) -> Value {
    json!({
        "id": id("fc"), "type": "function_call", "call_id": id("call"), "status": "completed",
        "name": name, "arguments": arguments.to_string(),
    })
}

pub fn reasoning() -> Value {
    json!({"id": id("rs"), "type": "reasoning", "summary": [], "encrypted_content": "sealed"})
}

pub fn reply(output: Vec<Value>, request: &Value) -> Script {
    let response = response(output, request);
    if request["stream"] == true {
        Script::stream(events(&response, 7).iter().map(piece).collect())
    } else {
        Script::json(200, response)
    }
}

/// Like OpenAI's, it repeats the request's instructions and tools.
pub fn response(output: Vec<Value>, request: &Value) -> Value {
    json!({
        "id": id("resp"), "object": "response", "created_at": 1, "model": "m",
        "status": "completed", "error": null, "output": output,
        "instructions": request["instructions"], "tools": request["tools"],
        "tool_choice": request["tool_choice"],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
    })
}

pub fn piece(event: &Value) -> Piece {
    let kind = event["type"].as_str().unwrap();
    Piece::Data(format!("event: {kind}\ndata: {event}\n\n").into())
}

/// Each delta has `step` characters.
pub fn events(response: &Value, step: usize) -> Vec<Value> {
    let mut events = Vec::new();
    let mut add = |kind: &str, about: &Value, members: Value| {
        let head = json!({"type": format!("response.{kind}"), "sequence_number": events.len()});
        events.push(with(with(head, about.clone()), members));
    };
    let deltas = |text: &Value| {
        let characters: Vec<_> = text.as_str().unwrap().chars().collect();
        characters
            .chunks(step)
            .map(String::from_iter)
            .collect::<Vec<_>>()
    };
    let begun = json!({"status": "in_progress", "output": [], "usage": null});
    add(
        "created",
        &json!({}),
        json!({"response": with(response.clone(), begun)}),
    );
    for (index, item) in response["output"].as_array().unwrap().iter().enumerate() {
        let place = json!({"output_index": index});
        let about = json!({"output_index": index, "item_id": item["id"]});
        let opening = |blank| json!({"item": with(item.clone(), blank)});
        if item["type"] == "message" {
            let (about, part) = (
                with(about, json!({"content_index": 0})),
                &item["content"][0],
            );
            add("output_item.added", &place, opening(json!({"content": []})));
            let blank = with(part.clone(), json!({"text": ""}));
            add("content_part.added", &about, json!({"part": blank}));
            for delta in deltas(&part["text"]) {
                let logprobs = json!([{"token": delta, "logprob": 0, "top_logprobs": []}]);
                add(
                    "output_text.delta",
                    &about,
                    json!({"delta": delta, "logprobs": logprobs}),
                );
            }
            add("output_text.done", &about, json!({"text": part["text"]}));
            add("content_part.done", &about, json!({"part": part}));
        } else if item["type"] == "function_call" {
            add(
                "output_item.added",
                &place,
                opening(json!({"arguments": ""})),
            );
            for delta in deltas(&item["arguments"]) {
                add(
                    "function_call_arguments.delta",
                    &about,
                    json!({"delta": delta}),
                );
            }
            let whole = json!({"arguments": item["arguments"]});
            add("function_call_arguments.done", &about, whole);
        } else {
            add("output_item.added", &place, opening(json!({})));
        }
        add("output_item.done", &place, json!({"item": item}));
    }
    let status = response["status"].as_str().unwrap();
    add(status, &json!({}), json!({"response": response}));
    events
}
