//! Loose schemas, and slips that have one possible meaning.

use serde_json::{Value, json};

use super::BOTH;
use crate::support::*;

fn asking(schema: Value, stream: bool) -> Value {
    let tools = [json!({"type": "function", "function": {"name": "water", "parameters": schema}})];
    json!({"model": "m", "stream": stream, "messages": [user("Water bed B-17 for 20 minutes.")], "tools": tools})
}

#[tokio::test]
async fn a_habitual_slip_is_mended_judged_and_reported() {
    let schema = json!({"type": "object", "required": ["bed_id"], "properties": {
        "bed_id": {"type": "string"}, "minutes": {"type": "integer"}, "mode": {"enum": ["drip", "spray"]}}});
    let good = r#"{"bed_id":"B-17","minutes":20}"#;
    for (name, arguments, part) in [
        ("functions.water", good.to_owned(), "name"),
        ("water<|channel|>commentary", good.to_owned(), "name"),
        ("water", json!(good).to_string(), "arguments"),
        ("water", good.repeat(2), "arguments"),
        ("water", good.replace("20", "\"20\""), "minutes"),
        ("water", good.replace('}', r#","mode":""}"#), "mode"),
    ] {
        let provider = Provider::in_turn(vec![
            Script::call(name, &arguments),
            Script::call(name, arguments.replace("B-17", "Q-4406")),
        ])
        .await;
        let gateway = Gateway::start(&provider).await;
        let reply = gateway.chat(&asking(schema.clone(), false)).await;
        reply.assert_delivers("water", good);
        assert_eq!(
            reply.clarigate["mended"],
            json!([{"call": 0, "part": part}])
        );
        gateway
            .chat(&asking(schema.clone(), true))
            .await
            .assert_asks("bed_id");
    }
}

#[tokio::test]
async fn a_loose_schema_refuses_nothing_and_the_rest_of_the_tool_is_judged() {
    let provider = Provider::start(|seen| {
        Script::call("water", json!({"bed_id": seen.json["user"], "x": null}))
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for x in [
        json!({"type": "string", "nullable": true}),
        json!({"$ref": "#/$defs/gone"}),
        json!({"$ref": format!("{}/schema.json", provider.url)}),
        json!({"type": ["str", "null"], "pattern": "^[\\w-\\.]+$", "description": null}),
        json!({"items": [{"type": "int"}], "properties": null, "minimum": 0, "exclusiveMinimum": true}),
        json!({"pattern": "("}),
    ] {
        for (stream, (bed, outcome)) in BOTH
            .into_iter()
            .zip([("B-17", "deliver"), ("Q-4406", "ask")])
        {
            let mut body = asking(
                json!({"type": "dict", "properties": {"bed_id": {"type": "string", "required": true}, "x": x}}),
                stream,
            );
            body["user"] = bed.into();
            assert_eq!(gateway.chat(&body).await.outcome(), outcome, "{x}");
        }
    }
    assert!(
        provider
            .seen()
            .iter()
            .all(|seen| seen.path.ends_with("completions"))
    );
    assert_eq!(
        gateway
            .metric("clarigate_unchecked_schema_parts_total")
            .await,
        Some(3.0),
        "{}",
        gateway.log()
    );
}

#[tokio::test]
async fn a_full_list_of_tools_gets_no_further_one() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let tools = Vec::from_iter((0..128).map(|n| {
        tool(
            &format!("cancel_{n}"),
            json!({"order_id": {}}),
            &["order_id"],
        )
    }));
    Gateway::start(&provider)
        .await
        .chat(&json!({"messages": [user("Hi")], "tools": tools}))
        .await;
    assert_eq!(provider.seen()[0].json["tools"], json!(tools));
}
