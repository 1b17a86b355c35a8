//! Bad input gets an error in OpenAI's shape that names the cause.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn assert_refused(reply: &Reply, status: u16, cause: &str) {
    assert_eq!(reply.status, status, "{}", reply.raw);
    assert!(
        reply.error["message"].as_str().unwrap().contains(cause),
        "{}",
        reply.raw
    );
    for key in ["type", "param", "code"] {
        assert!(reply.error.get(key).is_some());
    }
}

#[tokio::test]
async fn unusable_requests_never_reach_the_provider() {
    let provider = Provider::always(Script::text("hi")).await;
    let gateway = Gateway::start(&provider).await;
    let with_tools = |tools: Value| json!({"messages": [user("hi")], "tools": tools}).to_string();
    let with_schema = |schema: Value| {
        with_tools(
            json!([{"type": "function", "function": {"name": "rebook_order", "parameters": schema}}]),
        )
    };
    for (body, cause) in [
        ("{\"messages\": [".to_owned(), "EOF while parsing"),
        (String::new(), "not a usable JSON object"),
        ("[]".to_owned(), "expected a JSON object"),
        ("{}".to_owned(), "`messages`"),
        (
            format!("{{\"x\": {}}}", "[".repeat(100_000)),
            "deeper than 100",
        ),
        (
            json!({"messages": [user("hi")], "stream": "true"}).to_string(),
            "`stream`",
        ),
        (
            json!({"messages": [7], "tools": tools()}).to_string(),
            "`messages`",
        ),
        (with_tools(json!({"a": 1})), "`tools` must be an array"),
        (with_tools(json!([{"type": "function"}])), "has no name"),
        (
            with_tools(
                json!([tools()[1], {"type": "function", "function": {"name": "rebook_order"}}]),
            ),
            "two tools are named",
        ),
        (
            with_tools(json!([{"type": "custom", "custom": {"name": "rebook_order"}}])),
            "must be a function",
        ),
        (
            with_schema(json!({"additionalProperties": false})),
            "no property `order_id`",
        ),
    ] {
        let reply = Reply::read(gateway.post().body(body).send().await.unwrap()).await;

        assert_refused(&reply, 400, cause);
    }
    let get = gateway
        .http
        .get(format!("{}/v1/chat/completions", gateway.url));
    let reply = Reply::read(get.send().await.unwrap()).await;
    assert_refused(&reply, 405, "takes POST");
    assert_eq!(reply.headers["allow"], "POST");
    assert_eq!(provider.seen().len(), 0);
}

#[tokio::test]
async fn bodies_and_replies_past_their_limits_are_refused() {
    let provider = Provider::always(Script::call("rebook_order", "x".repeat(50_000))).await;
    let config = "[limits]\nrequest_bytes = 10000\nreply_bytes = 20000";
    let gateway = Setup::upstream(&provider).config(config).start().await;
    let large = vec![b' '; 3 << 20];
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(&large).unwrap();
    let in_chunks = futures_util::stream::iter([Ok::<_, std::io::Error>(large.clone())]);
    for post in [
        gateway.post().body(large),
        gateway.post().body(reqwest::Body::wrap_stream(in_chunks)),
        gateway
            .post()
            .header("content-encoding", "gzip")
            .body(packer.finish().unwrap()),
    ] {
        assert_refused(
            &Reply::read(post.send().await.unwrap()).await,
            413,
            "10000 bytes",
        );
    }
    for stream in [false, true] {
        assert_refused(
            &gateway.chat(&request(&[user("hi")], stream)).await,
            502,
            "20000 bytes",
        );
    }
}

#[tokio::test]
async fn a_reply_that_cannot_be_read_is_not_passed_on() {
    for body in [
        "<html>",
        "{}",
        r#"{"choices": [{"message": {"tool_calls": "rebook"}}]}"#,
    ] {
        let provider = Provider::always(Script::json(200, body)).await;
        let reply = Gateway::start(&provider)
            .await
            .chat(&request(&[user("hi")], false))
            .await;
        assert_refused(&reply, 502, "cannot be read");
    }
}
