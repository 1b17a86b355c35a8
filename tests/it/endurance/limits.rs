//! Input past each stated limit is refused by name, at the limits' defaults and under the caps.

use std::io::Write;

use serde_json::{Map, Value, json};

use super::capped::*;
use crate::support::{Piece, Script, request, user};

const MIB: usize = 1 << 20;

fn unused() -> Script {
    Script::error(418, "the provider was called")
}

#[tokio::test]
async fn a_gibibyte_of_body_is_refused_plain_or_packed() {
    let gateway = Capped::start().await;
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    packer.write_all(&[b' '; MIB]).unwrap();
    let bomb = packer.finish().unwrap().repeat(1024);
    for path in PATHS {
        let piece = bytes::Bytes::from(vec![b' '; MIB]);
        let pieces = std::iter::repeat_n(piece, 1024).map(Ok::<_, std::io::Error>);
        let plain = reqwest::Body::wrap_stream(futures_util::stream::iter(pieces));
        let packed = gateway.post(path).header("content-encoding", "gzip");
        for post in [gateway.post(path).body(plain), packed.body(bomb.clone())] {
            assert_refused(&gateway.send(post, unused()).await, 413, "request_bytes");
        }
    }
}

#[tokio::test]
async fn deep_nesting_is_refused_wherever_it_stands() {
    let gateway = Capped::start().await;
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    for path in PATHS {
        let post = gateway.post(path).body(format!(r#"{{"x":{deep}}}"#));
        assert_refused(&gateway.send(post, unused()).await, 400, "deeper than 100");
    }
    let asking = request(&[user("Rebook order A-1182.")], false);
    let arguments = format!(r#"{{"order_id":{deep}}}"#);
    let call = format!(r#"<tool_call>{{"name":"rebook_order","arguments":{arguments}}}"#);
    for script in [
        Script::call("rebook_order", &arguments),
        Script::text(&call),
        Script::json(200, format!(r#"{{"choices":{deep}}}"#)),
    ] {
        let reply = gateway.chat(&asking, script).await;
        assert!(matches!(reply.status, 422 | 502), "{:.500}", reply.raw);
    }
}

#[tokio::test]
async fn a_reply_or_an_event_with_no_end_is_refused() {
    let gateway = Capped::start().await;
    for (content_type, start) in [("application/json", "{"), ("text/event-stream", "data: ")] {
        let mut body = vec![Piece::Data(start.into())];
        body.extend(vec![Piece::Data(vec![b'x'; MIB]); 65]);
        body.push(Piece::Stall);
        let script = Script::Raw {
            status: 200,
            headers: vec![("content-type", content_type.into())],
            body,
        };
        let reply = gateway.chat(request(&[user("Hi")], true), script).await;
        assert_refused(&reply, 502, "67108864 bytes");
    }
}

#[tokio::test]
async fn too_many_tools_properties_or_schema_nodes_are_refused() {
    let gateway = Capped::start().await;
    let properties: Map<_, _> = (0..1025).map(|n| (format!("p{n}"), json!({}))).collect();
    let level = |n: usize| json!({"$ref": format!("#/$defs/{n}")});
    let double = |n: usize| {
        (
            n.to_string(),
            json!({"anyOf": [level(n + 1), level(n + 1)]}),
        )
    };
    let mut levels: Map<_, _> = (0..40).map(double).collect();
    levels.insert("40".into(), json!({"type": "null"}));
    for (schemas, cause) in [
        (vec![json!({}); 1025], "1024 tools"),
        (vec![json!({"properties": properties})], "1024 properties"),
        (
            vec![json!({"$defs": levels, "$ref": "#/$defs/0"})],
            "references",
        ),
    ] {
        let reply = gateway.chat(declaring(schemas, "Hi"), unused()).await;
        assert_refused(&reply, 400, cause);
    }
}

#[tokio::test]
async fn too_many_choices_or_calls_are_refused() {
    let gateway = Capped::start().await;
    let choice = |index| json!({"index": index, "message": {}, "delta": {}});
    let choices = json!({"choices": (0..129).map(choice).collect::<Value>()});
    let calls = (0..257).fold(Script::text(""), |script, _| script.and_call("f0", "{}"));
    for stream in [false, true] {
        let mut request = declaring([json!({})], "Hi");
        request["stream"] = json!(stream);
        let choices = match stream {
            true => Script::stream(vec![Piece::event(&choices)]),
            false => Script::json(200, &choices),
        };
        for (script, cause) in [(choices, "128 choices"), (calls.clone(), "256 tool calls")] {
            assert_refused(&gateway.chat(&request, script).await, 502, cause);
        }
    }
}

#[tokio::test]
async fn too_many_calls_in_a_response_are_refused() {
    let gateway = Capped::start().await;
    let call = json!({"type": "function_call", "name": "f0", "arguments": "{}"});
    let script = Script::json(200, json!({"output": vec![call; 257]}));
    let request = json!({"input": "Hi", "tools": [{"type": "function", "name": "f0"}]});
    let post = gateway.post(PATHS[1]).json(&request);
    assert_refused(&gateway.send(post, script).await, 502, "256");
}

#[tokio::test]
async fn a_long_session_name_is_refused() {
    let gateway = Capped::start().await;
    let post = gateway.post(PATHS[0]).json(&request(&[user("Hi")], false));
    let post = post.header("x-clarigate-session", "s".repeat(257));
    assert_refused(&gateway.send(post, unused()).await, 400, "256 bytes");
}

#[tokio::test]
async fn a_pattern_that_backtracks_without_end_passes_nothing() {
    let gateway = Capped::start().await;
    let value = "a".repeat(80) + "b";
    let schema = requiring(json!({"type": "string", "pattern": r"^(?=(a+)+b$)(a|aa)+\2$"}));
    let call = Script::call("f0", json!({"a": value}));
    let reply = gateway
        .chat(declaring([schema], &format!("Use {value}")), call)
        .await;
    assert_refused(&reply, 422, "breaks its schema");
}

#[tokio::test]
async fn a_huge_argument_is_judged() {
    let gateway = Capped::start().await;
    let arguments = json!({"order_id": "A1-".repeat(MIB / 2), "new_date": "2031-01-15"});
    let asking = request(&[user("Rebook my order for 2031-01-15.")], false);
    let call = Script::call("rebook_order", arguments);
    let reply = gateway.chat(asking, call).await;
    assert!(reply.outcome() == "ask", "{:.500}", reply.raw);
    assert!(reply.raw.len() < 10_000, "{:.500}", reply.raw);
}
