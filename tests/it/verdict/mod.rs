//! The verdict alone: `POST /v1/clarigate/check` and `Gate::check`.

mod agreement;
mod library;
mod policy;
mod route;

use serde_json::{Value, json};

use crate::support::{Gateway, called};

/// A reply of the model's that makes this call.
pub fn calling(name: &str, arguments: impl ToString) -> Value {
    called(name, arguments, "")[0].clone()
}

pub fn result(text: &Value) -> Value {
    json!({"role": "tool", "tool_call_id": "call_0", "content": text})
}

pub async fn check_with(gateway: &Gateway, body: &Value, headers: &[(&str, &str)]) -> (u16, Value) {
    let post = gateway
        .http
        .post(format!("{}/v1/clarigate/check", gateway.url));
    let post = (headers.iter()).fold(post, |post, (name, value)| post.header(*name, *value));
    let reply = post.json(body).send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap())
}

pub async fn check(gateway: &Gateway, body: &Value) -> Value {
    let (status, reply) = check_with(gateway, body, &[]).await;
    assert_eq!(status, 200, "{reply}");
    reply
}
