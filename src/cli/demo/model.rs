//! Serves the demo's `script` as an OpenAI-compatible provider on loopback.

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::script::{self, Line};
use crate::server::admin::refusal;
use crate::wire::{ApiError, chat};

pub const NAME: &str = "scripted";

const BYTES_PER_TOKEN: usize = 4;
/// The gateway's own limit on a request is the one that counts.
const LARGEST_REQUEST: usize = 256 << 20;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    messages: &'a RawValue,
    tools: Option<Vec<Value>>,
    stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
}

/// Gives the base URL. The model lives as long as the runtime.
pub async fn start() -> std::io::Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    let model = json!({"id": NAME, "object": "model", "created": 0, "owned_by": "clarigate"});
    let models = Json(json!({"object": "list", "data": [model]}));
    let complete = async |body: Bytes| complete(&body).unwrap_or_else(|error| refusal(&error));
    let unknown = async || {
        let message = "The demo's scripted model serves chat completions only.";
        refusal(&ApiError::new(404, "unknown_route", message))
    };
    let routes = Router::new()
        .route("/v1/chat/completions", post(complete))
        .route("/v1/models", get(models))
        .fallback(unknown)
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

pub fn complete(body: &[u8]) -> Result<Response, ApiError> {
    let request: Request = serde_json::from_slice(body)
        .map_err(|cause| ApiError::new(400, "invalid_request", cause.to_string()))?;
    let messages = chat::history(request.messages.get())?;
    let now = Timestamp::now();
    let today = jiff::tz::Offset::UTC.to_datetime(now).date();
    let serial = format!("{:016x}", fastrand::u64(..));
    let tools = request.tools.unwrap_or_default();
    let (mut message, finish) = match script::line(&messages, &tools, today) {
        Line::Says(text) => (json!({"content": text}), "stop"),
        Line::Calls(name, arguments) => {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let call =
                json!({"id": format!("call_{serial}"), "type": "function", "function": function});
            (json!({"content": null, "tool_calls": [call]}), "tool_calls")
        }
    };
    (message["role"], message["refusal"]) = ("assistant".into(), Value::Null);
    let [input, output] = [body.len(), message.to_string().len()].map(|n| n / BYTES_PER_TOKEN);
    let usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
    let envelope = |object: &str, choices: Value| {
        let (id, created) = (format!("chatcmpl-{serial}"), now.as_second());
        json!({"id": id, "object": object, "created": created, "model": NAME, "choices": choices})
    };
    if request.stream != Some(true) {
        let choice =
            json!({"index": 0, "message": message, "logprobs": null, "finish_reason": finish});
        let mut reply = envelope("chat.completion", json!([choice]));
        reply["usage"] = usage;
        return Ok(Json(reply).into_response());
    }

    if let Some(call) = message.pointer_mut("/tool_calls/0") {
        call["index"] = 0.into();
    }
    let chunk = |choices| envelope("chat.completion.chunk", choices);
    let mut chunks = vec![
        chunk(json!([{"index": 0, "delta": message, "finish_reason": null}])),
        chunk(json!([{"index": 0, "delta": {}, "finish_reason": finish}])),
    ];
    if request.stream_options["include_usage"] == true {
        let mut last = chunk(json!([]));
        last["usage"] = usage;
        chunks.push(last);
    }
    let events = chunks.iter().map(|chunk| format!("data: {chunk}\n\n"));
    let events = events.collect::<String>() + "data: [DONE]\n\n";
    Ok(([(CONTENT_TYPE, "text/event-stream")], events).into_response())
}
