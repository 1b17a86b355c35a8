//! The wire forms on both sides of the translation.

use super::*;

#[tokio::test]
async fn a_request_becomes_its_chat_equivalent() {
    let (provider, gateway) = start(Speaks::Chat, |_| Script::text("Hello.")).await;
    let schema = json!({"type": "object"});
    let request = json!({
        "model": "m", "instructions": "One.", "max_output_tokens": 9, "temperature": 0.5,
        "store": true, "truncation": "auto", "include": ["reasoning.encrypted_content"],
        "reasoning": {"effort": "low", "summary": "auto"}, "top_k": 3, "n": 2,
        "functions": [{"name": "unseen"}], "messages": [user("unseen")],
        "text": {"format": {"type": "json_schema", "name": "a", "schema": schema, "strict": true}},
        "tools": [
            {"type": "function", "name": "find", "parameters": schema, "strict": null},
            {"type": "custom", "name": "run", "format": {"type": "grammar", "syntax": "regex", "definition": "a"}},
        ],
        "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [{"type": "custom", "name": "run"}]},
        "input": [
            {"role": "developer", "content": [{"type": "input_text", "text": "Two."}]},
            {"role": "user", "content": [
                {"type": "input_text", "text": "See"},
                {"type": "input_image", "image_url": "data:,", "detail": "low"},
                {"type": "input_file", "filename": "a.pdf", "file_data": "data:,"},
            ]},
            native::reasoning(),
            native::message("Sure."),
            {"type": "function_call", "call_id": "1", "name": "find", "arguments": "{}"},
            {"type": "custom_tool_call", "call_id": "2", "name": "run", "input": "a"},
            {"type": "function_call_output", "call_id": "1", "output": "x"},
            {"type": "custom_tool_call_output", "call_id": "2", "output": [{"type": "input_text", "text": "y"}]},
        ],
    });
    let grammar = json!({"type": "grammar", "grammar": {"syntax": "regex", "definition": "a"}});
    let allowed = json!({"mode": "auto", "tools": [{"type": "custom", "custom": {"name": "run"}}]});
    let expected = json!({
        "model": "m", "max_tokens": 9, "temperature": 0.5, "reasoning_effort": "low", "top_k": 3,
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema, "strict": true}},
        "tools": [
            {"type": "function", "function": {"name": "find", "parameters": schema}},
            {"type": "custom", "custom": {"name": "run", "format": grammar}},
        ],
        "tool_choice": {"type": "allowed_tools", "allowed_tools": allowed},
        "messages": [
            {"role": "system", "content": "One.\n\nTwo."},
            {"role": "user", "content": [
                {"type": "text", "text": "See"},
                {"type": "image_url", "image_url": {"url": "data:,", "detail": "low"}},
                {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:,"}},
            ]},
            {"role": "assistant", "content": "Sure.", "tool_calls": [
                {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}},
                {"id": "2", "type": "custom", "custom": {"name": "run", "input": "a"}},
            ]},
            {"role": "tool", "tool_call_id": "1", "content": "x"},
            {"role": "tool", "tool_call_id": "2", "content": "y"},
        ],
    });
    let reply = respond(&gateway, &request).await;
    assert_eq!(provider.seen()[0].json, expected);
    assert_eq!(
        (reply.text().as_str(), &reply.body["text"]),
        ("Hello.", &request["text"])
    );
    assert_eq!(reply.body["usage"]["input_tokens"], 10);
}

#[tokio::test]
async fn what_chat_lacks_is_refused_by_name() {
    let (provider, gateway) = start(Speaks::Chat, |_| Script::text("Hello.")).await;
    let image = json!([{"type": "input_image", "file_id": "f"}]);
    for (more, name) in [
        (json!({"tools": [{"type": "web_search"}]}), "`web_search`"),
        (json!({"conversation": "conv_1"}), "`conversation`"),
        (json!({"prompt": {"id": "pmpt_1"}}), "`prompt`"),
        (
            json!({"previous_response_id": "resp_1"}),
            "`previous_response_id`",
        ),
        (
            json!({"include": ["message.output_text.logprobs"]}),
            "logprobs",
        ),
        (
            json!({"input": [{"type": "computer_call_output"}]}),
            "`computer_call_output`",
        ),
        (
            json!({"input": [{"role": "user", "content": image}]}),
            "`file_id`",
        ),
        (
            json!({"input": [{"type": "function_call_output", "output": image}]}),
            "`input_image`",
        ),
    ] {
        let request = with(json!({"model": "m", "input": "Hi"}), more);
        respond(&gateway, &request).await.assert_refused(400, name);
    }
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn reasoning_and_signatures_make_the_round_trip_and_odd_deltas_are_absorbed() {
    let signature = json!({"google": {"thought_signature": "sig"}});
    let function = json!({"name": "rebook_order", "arguments": rebooking()});
    let pieces = vec![
        Piece::event(json!({"id": "", "model": "", "choices": []})),
        Piece::Data(b": processing\n\n".into()),
        Piece::delta(json!({"reasoning_content": "Easy."})),
        Piece::delta(json!({"tool_calls": [{"function": function, "extra_content": signature}]})),
        Piece::finish("stop"),
    ];
    let (provider, gateway) = start(Speaks::Chat, move |_| Script::stream(pieces.clone())).await;
    let reply = respond(&gateway, &asking(WHOLE, true)).await;
    reply.assert_delivers("rebook_order", rebooking());
    assert_eq!(reply.kinds(), ["reasoning", "function_call"]);
    let id = &reply.output()[1]["call_id"];
    let result = json!({"type": "function_call_output", "call_id": id, "output": "done"});
    let input = [vec![user(WHOLE)], reply.output(), vec![result]].concat();
    respond(&gateway, &asking(input, true)).await;
    let said = &provider.seen()[1].json["messages"][2];
    assert_eq!(said["reasoning_content"], "Easy.");
    assert_eq!(said["tool_calls"][0]["extra_content"], signature);
    assert_eq!(said["tool_calls"][0]["id"], *id);
}

#[tokio::test]
async fn a_refusal_and_the_token_limit_are_reported() {
    let pieces = vec![
        Piece::delta(json!({"refusal": "No."})),
        Piece::finish("length"),
    ];
    let (_provider, gateway) = start(Speaks::Chat, move |_| Script::stream(pieces.clone())).await;
    for stream in BOTH {
        let reply = respond(&gateway, &asking("Hi", stream)).await;
        assert_eq!(
            reply.output()[0]["content"],
            json!([{"type": "refusal", "refusal": "No."}])
        );
        assert_eq!(
            reply.body["incomplete_details"]["reason"],
            "max_output_tokens"
        );
    }
}

#[tokio::test]
async fn a_call_that_never_ends_meets_the_size_limit() {
    let delta = json!({"tool_calls": [{"index": 0, "function": {"arguments": "x".repeat(1000)}}]});
    let mut pieces = vec![Piece::delta(delta); 100];
    pieces.push(Piece::Stall);
    let provider = provider(Speaks::Chat, move |_| Script::stream(pieces.clone())).await;
    let gateway = Setup::upstream(&provider)
        .config("[limits]\nreply_bytes = 50000")
        .start()
        .await;
    respond(&gateway, &asking("Hi", true))
        .await
        .assert_refused(502, "50000 bytes");
}

#[tokio::test]
async fn a_tool_in_a_namespace_keeps_its_name_on_the_way_and_its_namespace_on_the_way_back() {
    let (_provider, gateway) = start(Speaks::Chat, |seen| {
        Script::call(
            seen.json["tools"][0]["function"]["name"]
                .as_str()
                .unwrap_or("nameless"),
            json!({}),
        )
    })
    .await;
    let tool = json!({"type": "function", "name": "list_orders", "parameters": {"type": "object"}});
    let request = json!({"model": "m", "input": "List my orders.", "tools": [{"type": "namespace", "name": "shop", "tools": [tool]}]});
    let reply = respond(&gateway, &request).await;
    assert!(
        reply.raw.contains(r#""name":"list_orders""#)
            && reply.raw.contains(r#""namespace":"shop""#),
        "{}",
        reply.raw
    );
}
