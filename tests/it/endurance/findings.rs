//! Input that took the process down, cost far more than its size, or let some of a held call out.

use serde_json::{Map, Value, json};

use super::capped::*;
use crate::support::{Piece, Reply, Script, request, user};

fn nest(depth: usize, core: Value, wrap: impl Fn(Value) -> Value) -> Value {
    (0..depth).fold(core, |inner, _| wrap(inner))
}

/// Definitions `d0` to `d{count}`, each also an anchor, of which all but the last are links.
fn chain(count: usize, link: impl Fn(usize) -> Value, last: Value) -> Map<String, Value> {
    let named = |(n, mut schema): (usize, Value)| {
        schema["$anchor"] = json!(format!("d{n}"));
        (format!("d{n}"), schema)
    };
    let links = (1..=count).map(link).chain([last]);
    links.enumerate().map(named).collect()
}

fn to(prefix: &str, n: usize) -> Value {
    json!({"$ref": format!("{prefix}d{n}")})
}

fn doubling(prefix: &str, count: usize, last: Value) -> Value {
    let link = |n| json!({"anyOf": [to(prefix, n), to(prefix, n)]});
    let mut schema = requiring(to(prefix, 0));
    schema["$defs"] = chain(count, link, last).into();
    schema
}

/// Nobody gave the value, so the call may be refused or asked about, but not delivered.
async fn assert_held(schemas: Vec<Value>, value: Value) {
    let call = Script::call("f0", json!({"a": value}));
    let gateway = Capped::start().await;
    let reply = gateway.chat(declaring(schemas, "Hi"), call).await;
    let is_held = matches!(reply.status, 400 | 422) || reply.outcome() == "ask";
    assert!(is_held, "{:.500}", reply.raw);
}

#[tokio::test]
async fn a_schema_that_refers_to_itself_twice() {
    let schema = requiring(json!({"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}));
    assert_held(vec![schema], nest(40, json!("a@x.io"), |a| json!({"a": a}))).await;
}

#[tokio::test]
async fn a_long_cycle_of_references_and_a_deep_value() {
    let mut schema = requiring(to("#/$defs/", 0));
    schema["$defs"] = chain(150, |n| to("#/$defs/", n), json!({"$ref": "#"})).into();
    assert_held(vec![schema], nest(95, json!(7), |a| json!({"a": a}))).await;
}

#[tokio::test]
async fn references_that_multiply_in_other_spellings() {
    for prefix in ["#", "#/%24defs/", "urn:tool#/$defs/"] {
        let mut schema = doubling(prefix, 40, json!({"type": "null"}));
        schema["$id"] = json!("urn:tool");
        let dynamic = schema.to_string().replace("$ref", "$dynamicRef");
        assert_held(vec![schema], json!(7)).await;
        assert_held(vec![dynamic.parse().unwrap()], json!(7)).await;
    }
}

#[tokio::test]
async fn references_that_multiply_a_long_text() {
    let long = json!({"description": "x".repeat(200_000)});
    assert_held(vec![doubling("#/$defs/", 13, long)], json!(7)).await;
}

#[tokio::test]
async fn references_that_multiply_in_every_tool() {
    assert_held(vec![doubling("#/$defs/", 13, json!({})); 1000], json!(7)).await;
}

#[tokio::test]
async fn nested_checks_for_unevaluated_properties() {
    let wrap = |inner| json!({"allOf": [inner], "unevaluatedProperties": false});
    assert_held(vec![nest(30, requiring(json!({})), wrap)], json!(7)).await;
}

#[tokio::test]
async fn many_patterns_that_compile_large() {
    let schema = |n| requiring(json!({"pattern": format!(r"\p{{L}}{{150}}{n}")}));
    assert_held((0..1000).map(schema).collect(), json!(7)).await;
}

#[tokio::test]
async fn millions_of_tiny_values_in_a_request() {
    let gateway = Capped::start().await;
    let (tools, many) = (crate::support::tools(), repeated("{}", 8_000_000));
    let history = format!(r#"[{{"role":"assistant","tool_calls":{many}}}]"#);
    for body in [
        format!(r#"{{"tools":{tools},"messages":{history}}}"#),
        format!(r#"{{"tools":{many},"messages":[{}]}}"#, user("Hi")),
    ] {
        let reply = gateway.chat(body, Script::text("Hello.")).await;
        assert!(matches!(reply.status, 400 | 413), "{:.500}", reply.raw);
    }
}

#[tokio::test]
async fn millions_of_tiny_values_in_a_reply() {
    let gateway = Capped::start().await;
    let many = repeated("{}", 6_000_000);
    let calls = format!(r#"{{"choices":[{{"delta":{{"tool_calls":{many}}}}}]}}"#);
    for script in [
        Script::json(200, format!(r#"{{"choices":{many}}}"#)),
        Script::stream(vec![Piece::event(calls)]),
        Script::call("rebook_order", format!(r#"{{"order_id":{many}}}"#)),
    ] {
        let reply = gateway.chat(request(&[user("Hi")], false), script).await;
        assert!(matches!(reply.status, 422 | 502), "{:.500}", reply.raw);
    }
}

async fn streamed(tools: usize, script: Script) -> Reply {
    let mut request = declaring(vec![json!({}); tools], "Hi");
    request["stream"] = json!(true);
    Capped::start().await.chat(request, script).await
}

#[tokio::test]
async fn calls_written_as_text_count_against_the_limit() {
    let text = r#"<tool_call>{"name":"f0","arguments":{}}</tool_call>"#.repeat(257);
    let reply = streamed(1, Script::text(&text)).await;
    assert!(matches!(reply.status, 422 | 502), "{:.500}", reply.raw);
}

#[tokio::test]
async fn a_name_that_is_repeated_in_every_delta() {
    let delta = |arguments: &str| {
        let function = json!({"name": "f0", "arguments": arguments});
        Piece::delta(json!({"tool_calls": [{"index": 0, "function": function}]}))
    };
    let mut body = vec![delta(r#"{"a":[{}"#)];
    body.extend(vec![
        delta(&format!(r#",{{"b":"{}"}}"#, "x".repeat(200)));
        8000
    ]);
    body.extend([delta("]}"), Piece::finish("tool_calls")]);
    assert_eq!(streamed(1, Script::stream(body)).await.calls.len(), 1);
}

#[tokio::test]
async fn text_that_keeps_starting_like_a_call_of_many_tools() {
    let text = r#"{"name":"f"#.repeat(100_000) + ".";
    let body = vec![
        Piece::delta(json!({"content": text})),
        Piece::finish("stop"),
    ];
    assert!(streamed(1000, Script::stream(body)).await.text == text);
}

async fn judged(item: Value, said: &str, script: Script) -> Reply {
    let schema = requiring(json!({"type": "array", "items": item}));
    let gateway = Capped::start().await;
    gateway.chat(declaring([schema], said), script).await
}

#[tokio::test]
async fn many_values_from_a_long_enum() {
    let all: Vec<_> = (0..2000).map(|n| format!("o{n}")).collect();
    let call = Script::call("f0", json!({"a": all}));
    let reply = judged(json!({"enum": all}), &all.join(" "), call).await;
    assert_eq!(reply.status, 200);
}

#[tokio::test]
async fn one_value_many_times() {
    let call = Script::call("f0", json!({"a": vec![7; 40_000]}));
    let reply = judged(json!({}), &"7 ".repeat(40_000), call).await;
    assert_eq!(reply.outcome(), "deliver");
}

#[tokio::test]
async fn many_calls_that_each_search_a_long_history() {
    let call = |script: Script, n| script.and_call("f0", json!({"a": [format!("A-{n}90")]}));
    let calls = (0..256).fold(Script::text(""), call);
    let reply = judged(json!({}), &"some words A-11 here. ".repeat(12_000), calls).await;
    assert_eq!(reply.calls, []);
}

#[tokio::test]
async fn a_call_with_no_name_in_a_reply_that_is_copied() {
    let call = json!({"index": 0, "function": {"arguments": r#"{"a":"held"}"#}});
    let body = vec![
        Piece::delta(json!({"content": "One moment."})),
        Piece::delta(json!({"tool_calls": [call]})),
        Piece::Pause(std::time::Duration::from_millis(50)),
        Piece::finish("tool_calls"),
        Piece::event("[DONE]"),
    ];
    let reply = streamed(0, Script::stream(body)).await;
    assert_eq!(reply.error_code(), "contract_violation");
    assert_eq!(reply.calls, []);
}

#[tokio::test]
async fn a_scrambled_value_is_not_quoted_as_the_persons() {
    let asking = request(&[user("Rebook order KT-1063883 for 2031-05-22.")], false);
    let arguments = json!({"order_id": "KT-1063883", "new_date": "2031-¤¤¤¤¤¤"});
    let call = Script::call("rebook_order", arguments);
    let reply = Capped::start().await.chat(asking, call).await;
    assert!(!reply.raw.contains('¤'), "{}", reply.raw);
}
