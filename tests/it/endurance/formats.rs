//! A model's answer in each API's format: one body, or a stream's events.

use fastrand::Rng;
use serde_json::{Value, json};

use super::model::Said;

fn pieces(text: &str, rng: &mut Rng) -> Vec<String> {
    let characters: Vec<_> = text.chars().collect();
    let length = rng.usize(8..60);
    characters.chunks(length).map(String::from_iter).collect()
}

/// One choice for each answer.
pub fn chat(answers: &[Said], ticket: &str, stream: bool, rng: &mut Rng) -> Vec<Value> {
    let envelope = |choices: Value| json!({"id": ticket, "model": "m", "choices": choices});
    let mut choices = Vec::new();
    for (index, said) in answers.iter().enumerate() {
        let call = |at: usize, name: &str, arguments: &str| {
            let function = json!({"name": name, "arguments": arguments});
            let id = format!("{ticket}_{at}");
            json!({"index": at, "id": id, "type": "function", "function": function})
        };
        let calls = said.calls.iter().enumerate();
        let reason = ["tool_calls", "stop"][usize::from(said.calls.is_empty())];
        if !stream {
            let calls: Vec<_> = calls.map(|(at, (n, a))| call(at, n, a)).collect();
            let message = json!({"role": "assistant", "content": said.text, "tool_calls": calls});
            choices.push(json!({"index": index, "message": message, "finish_reason": reason}));
            continue;
        }
        let mut deltas = vec![json!({"role": "assistant"})];
        for text in pieces(&said.text, rng) {
            deltas.push(json!({"content": text}));
        }
        for (at, (name, arguments)) in calls {
            deltas.push(json!({"tool_calls": [call(at, name, "")]}));
            for text in pieces(arguments, rng) {
                let more = json!({"index": at, "function": {"arguments": text}});
                deltas.push(json!({"tool_calls": [more]}));
            }
        }
        for delta in deltas {
            choices.push(json!({"index": index, "delta": delta}));
        }
        choices.push(json!({"index": index, "delta": {}, "finish_reason": reason}));
    }
    if !stream {
        return vec![envelope(json!(choices))];
    }
    choices.iter().map(|c| envelope(json!([c]))).collect()
}

/// The events tell of the first answer, and the finished response holds the last.
pub fn responses(answers: &[Said], ticket: &str, stream: bool, rng: &mut Rng) -> Vec<Value> {
    let response = |status: &str, output: Vec<Value>| json!({"id": ticket, "object": "response", "status": status, "output": output});
    let finished = response("completed", items(answers.last().unwrap(), ticket));
    if !stream {
        return vec![finished];
    }
    let mut events = Vec::new();
    let mut add = |kind: &str, mut event: Value| {
        event["type"] = json!(format!("response.{kind}"));
        event["sequence_number"] = json!(events.len());
        events.push(event);
    };
    let begun = response("in_progress", Vec::new());
    add("created", json!({"response": begun}));
    for (at, item) in items(&answers[0], ticket).into_iter().enumerate() {
        let mut empty = item.clone();
        let (kind, whole) = if item["type"] == "message" {
            empty["content"] = json!([]);
            ("output_text.delta", &item["content"][0]["text"])
        } else {
            empty["arguments"] = json!("");
            ("function_call_arguments.delta", &item["arguments"])
        };
        let added = json!({"output_index": at, "item": empty});
        add("output_item.added", added);
        for text in pieces(whole.as_str().unwrap(), rng) {
            let delta = json!({"output_index": at, "item_id": item["id"], "delta": text});
            add(kind, delta);
        }
        let done = json!({"output_index": at, "item": item});
        add("output_item.done", done);
    }
    add("completed", json!({"response": finished}));
    events
}

fn items(said: &Said, ticket: &str) -> Vec<Value> {
    let mut items = Vec::new();
    if !said.text.is_empty() {
        let content = json!([{"type": "output_text", "text": said.text}]);
        items.push(
            json!({"type": "message", "id": ticket, "role": "assistant", "content": content}),
        );
    }
    for (at, (name, arguments)) in said.calls.iter().enumerate() {
        let id = format!("{ticket}_{at}");
        items.push(json!({
            "type": "function_call", "id": id, "call_id": id, "name": name, "arguments": arguments,
        }));
    }
    items
}

/// The blocks of every answer stand in one message.
pub fn messages(answers: &[Said], ticket: &str, stream: bool, _: &mut Rng) -> Vec<Value> {
    let mut content = Vec::new();
    for said in answers {
        content.extend((!said.text.is_empty()).then(|| json!({"type": "text", "text": said.text})));
        for (name, arguments) in &said.calls {
            // A string is streamed as it is, so it can hold broken arguments.
            let whole = arguments
                .parse::<Value>()
                .ok()
                .filter(|value| value.to_string().len() == arguments.len());
            content.push(json!({"type": "tool_use", "id": format!("{ticket}_{}", content.len()), "name": name, "input": whole.unwrap_or(json!(arguments))}));
        }
    }
    let reason = if answers.iter().all(|said| said.calls.is_empty()) {
        "end_turn"
    } else {
        "tool_use"
    };
    let message = json!({"id": ticket, "type": "message", "role": "assistant", "content": content, "stop_reason": reason});
    if stream {
        crate::messages::events(&message)
    } else {
        vec![message]
    }
}
