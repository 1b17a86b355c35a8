//! The fixed upstream. The request's `user` tells it what to answer.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::shop::item;

/// As a pace: the stream stays open after its first chunk.
pub const HOLD: usize = 2;

pub async fn start() -> u16 {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = socket.local_addr().unwrap().port();
    let listener = socket
        .listen(4096)
        .unwrap()
        .tap_io(|stream| stream.set_nodelay(true).unwrap());
    let routes = axum::Router::new()
        .fallback(answer)
        .layer(DefaultBodyLimit::disable());
    tokio::spawn(axum::serve(listener, routes).into_future());
    port
}

async fn answer(body: Bytes) -> Response {
    if let Some(call) = written_call(&body) {
        return completion(calling(call));
    }
    let Some(at) = memchr::memmem::find(&body, b"\"script ") else {
        return "no script".into_response();
    };
    let words = body[at..].split(|&byte| byte == b' ').skip(1).take(5);
    let numbers: Vec<usize> = words
        .map(|word| str::from_utf8(word).unwrap().parse().unwrap())
        .collect();
    let [number, chunks, pace, items, tools] = numbers[..] else {
        panic!("a script has five numbers");
    };
    let order = format!("A-{number}");
    if chunks > 0 {
        return (
            [("content-type", "text/event-stream")],
            events(&order, chunks, pace),
        )
            .into_response();
    }
    let mut message = json!({"role": "assistant", "content": format!("I will look into {order}.")});
    if tools > 0 {
        let mut arguments = json!({"order_id": order, "new_date": "2027-01-15"});
        if items > 0 {
            arguments["item_ids"] = (0..items).map(item).collect();
        }
        let function = json!({"name": "rebook_order", "arguments": arguments.to_string()});
        message = calling(function);
    }
    completion(message)
}

/// A request may open with the call itself, in hex.
fn written_call(body: &[u8]) -> Option<Value> {
    let digits = body.strip_prefix(br#"{"user":"call "#)?;
    let digits = digits.split(|&byte| byte == b'"').next()?;
    serde_json::from_slice(&hex::decode(digits).ok()?).ok()
}

fn calling(function: Value) -> Value {
    let call = json!({"id": "call_1", "type": "function", "function": function});
    json!({"role": "assistant", "content": null, "tool_calls": [call]})
}

fn completion(message: Value) -> Response {
    let reason = if message["content"].is_null() {
        "tool_calls"
    } else {
        "stop"
    };
    let mut reply = envelope(
        "chat.completion",
        json!({"index": 0, "message": message, "finish_reason": reason}),
    );
    reply["usage"] = json!({"prompt_tokens": 500, "completion_tokens": 30, "total_tokens": 530});
    axum::Json(reply).into_response()
}

fn envelope(object: &str, choice: Value) -> Value {
    json!({"id": "chatcmpl-bench", "object": object, "created": 1, "model": "gpt-4o-mini", "choices": [choice]})
}

fn events(order: &str, chunks: usize, pace: usize) -> Body {
    let event = |delta: Value, reason: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "logprobs": null, "finish_reason": reason});
        Bytes::from(format!(
            "data: {}\n\n",
            envelope("chat.completion.chunk", choice)
        ))
    };
    let first = event(json!({"role": "assistant", "content": order}), None);
    // LiteLLM ends a stream that repeats one chunk.
    let words = [" word", " words"].map(|word| event(json!({"content": word}), None));
    let words = words.into_iter().cycle().take(chunks);
    let last = [
        event(json!({}), Some("stop")),
        Bytes::from("data: [DONE]\n\n"),
    ];
    let rest = stream::iter(words.chain(last)).then(move |event| async move {
        match pace {
            0 => {}
            HOLD => std::future::pending().await,
            _ => tokio::time::sleep(Duration::from_micros(100)).await,
        }
        event
    });
    Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>))
}
