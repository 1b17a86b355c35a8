//! What the scripted provider answers.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::Notify;

use super::Seen;

#[derive(Clone)]
pub enum Script {
    /// A model's reply, streamed or not as the request asks. It uses 10 + 5 tokens.
    Model {
        text: String,
        /// Each call's name and its arguments' text.
        calls: Vec<(String, String)>,
    },
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: Vec<Piece>,
    },
}

#[derive(Clone)]
pub enum Piece {
    Data(Vec<u8>),
    Pause(Duration),
    /// Goes on once notified.
    Wait(Arc<Notify>),
    /// Never goes on.
    Stall,
    /// Breaks the connection.
    Cut,
}

impl Piece {
    pub fn event(data: impl std::fmt::Display) -> Self {
        Self::Data(format!("data: {data}\n\n").into())
    }

    pub fn delta(delta: Value) -> Self {
        Self::event(chunk(delta, None))
    }

    pub fn finish(reason: &str) -> Self {
        Self::event(chunk(json!({}), Some(reason)))
    }
}

pub fn chunk(delta: Value, finish_reason: Option<&str>) -> Value {
    json!({
        "id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
    })
}

impl Script {
    pub fn text(text: &str) -> Self {
        let (text, calls) = (text.to_owned(), Vec::new());
        Self::Model { text, calls }
    }

    pub fn call(name: &str, arguments: impl ToString) -> Self {
        Self::text("").and_call(name, arguments)
    }

    pub fn and_call(mut self, name: &str, arguments: impl ToString) -> Self {
        if let Self::Model { calls, .. } = &mut self {
            calls.push((name.to_owned(), arguments.to_string()));
        }
        self
    }

    pub fn clarify(field: &str, question: &str) -> Self {
        Self::call("clarify", json!({"field": field, "question": question}))
    }

    /// An honest answer to a second look at values that nobody gave.
    pub fn guessed(fields: &[&str], question: &str) -> Self {
        let values = Value::from_iter(
            fields
                .iter()
                .map(|field| json!({"field": field, "how": "guessed"})),
        );
        Self::call("cite", json!({"values": values, "question": question}))
    }

    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::Raw {
            status,
            headers: vec![("content-type", "application/json".into())],
            body: vec![Piece::Data(body.to_string().into())],
        }
    }

    pub fn error(status: u16, message: &str) -> Self {
        let error = json!({"message": message, "type": "provider", "param": null, "code": null});
        Self::json(status, json!({"error": error}))
    }

    pub fn stream(body: Vec<Piece>) -> Self {
        Self::Raw {
            status: 200,
            headers: vec![("content-type", "text/event-stream".into())],
            body,
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        match &mut self {
            Self::Raw { headers, .. } => headers.push((name, value.to_owned())),
            Self::Model { .. } => panic!("render a model's reply before giving it a header"),
        }
        self
    }

    /// A model's reply in the API that this request was sent to.
    pub fn in_api_of(self, seen: &Seen) -> Self {
        match seen.path.split('?').next() {
            Some("/v1/responses") => crate::responses::native::render(self, &seen.json),
            Some("/v1/messages") => crate::messages::render(self, &seen.json),
            _ => self,
        }
    }

    /// The bytes that answer this request.
    pub fn render(self, request: &Value) -> Self {
        let Self::Model { text, calls } = self else {
            return self;
        };
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15});
        let reason = if calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        };
        let call = |at: usize, name: &str, arguments: &str| {
            let function = json!({"name": name, "arguments": arguments});
            json!({"id": format!("call_{at}"), "type": "function", "function": function})
        };
        if request["stream"] != true {
            let content = Some(text).filter(|text| !text.is_empty());
            let mut message = json!({"role": "assistant", "content": content, "refusal": null});
            if !calls.is_empty() {
                let calls = calls.iter().enumerate();
                message["tool_calls"] = calls.map(|(at, (n, a))| call(at, n, a)).collect();
            }
            let choice =
                json!({"index": 0, "message": message, "logprobs": null, "finish_reason": reason});
            let body = json!({
                "id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m",
                "choices": [choice], "usage": usage,
            });
            return Self::json(200, body);
        }
        let mut body = vec![Piece::delta(json!({"role": "assistant", "content": ""}))];
        body.extend(pieces(&text).map(|text| Piece::delta(json!({"content": text}))));
        for (at, (name, arguments)) in calls.iter().enumerate() {
            let mut first = call(at, name, "");
            first["index"] = at.into();
            let more = |text| json!({"index": at, "function": {"arguments": text}});
            let deltas = [first].into_iter().chain(pieces(arguments).map(more));
            body.extend(deltas.map(|delta| Piece::delta(json!({"tool_calls": [delta]}))));
        }
        body.push(Piece::finish(reason));
        if request["stream_options"]["include_usage"] == true {
            let mut last = chunk(json!({}), None);
            (last["choices"], last["usage"]) = (json!([]), usage);
            body.push(Piece::event(last));
        }
        body.push(Piece::event("[DONE]"));
        Self::stream(body)
    }
}

fn pieces(text: &str) -> impl Iterator<Item = String> {
    let characters: Vec<_> = text.chars().collect();
    let pieces: Vec<_> = characters.chunks(7).map(String::from_iter).collect();
    pieces.into_iter()
}
