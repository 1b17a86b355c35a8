//! A provider that has the Messages API.

use super::*;

fn reply(seen: &Seen, content: Vec<Value>) -> Script {
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 100, "output_tokens": 5});
    answer(json!({"content": content, "usage": usage}), &seen.json)
}

fn call(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input})
}

fn thinking(signature: &str) -> Value {
    json!({"type": "thinking", "thinking": "Let me see what is wanted here.", "signature": signature})
}

async fn guesser() -> Provider {
    Provider::start(|seen| match seen.forced_field() {
        Some(field) => reply(
            seen,
            vec![call(
                "clarify",
                json!({"field": field, "question": "Could you tell me the new date?"}),
            )],
        ),
        None if seen.is_second_look() => {
            let values = [json!({"field": "new_date", "how": "guessed"})];
            let cite = json!({"values": values, "question": "Could you tell me the new date?"});
            reply(seen, vec![call("cite", cite)])
        }
        None => reply(seen, vec![call("rebook_order", rebooking())]),
    })
    .await
}

#[tokio::test]
async fn a_guess_becomes_a_question_and_the_answer_is_delivered() {
    let provider = guesser().await;
    let gateway = Gateway::start(&provider).await;
    converse(&gateway).await;
    let seen = provider.seen();
    assert_eq!(
        (seen[0].path.as_str(), &seen[1].json["tool_choice"]),
        ("/v1/messages?beta=true", &json!({"type": "any"}))
    );
    assert_eq!(
        ["x-api-key", "anthropic-beta"].map(|name| &seen[0].headers[name]),
        ["the-clients-key", "some-beta"]
    );
    let spend = &gateway.admin_json("measures").await["spend"][0];
    assert_eq!(
        [&spend["input_tokens"], &spend["cached_input_tokens"]],
        [440, 400]
    );
}

#[tokio::test]
async fn what_the_gate_does_not_read_survives_and_no_breakpoint_moves() {
    let content = vec![
        thinking("sig-1"),
        json!({"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "rebooking"}}),
        json!({"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": [{"title": "Free day: 2027-01-15"}]}),
        text("One moment."),
        call("rebook_order", rebooking()),
    ];
    let sent = content.clone();
    let provider = Provider::start(move |seen| reply(seen, sent.clone())).await;
    let gateway = Gateway::start(&provider).await;
    let cached =
        json!({"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}});
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    for stream in [false, true] {
        let mut body = asking(
            &[json!({"role": "user", "content": [image, text(WITH_DATE)]})],
            stream,
        );
        body["system"] = json!([cached]);
        body["tools"].as_array_mut().unwrap().push(json!({"type": "web_search_20250305", "name": "web_search", "cache_control": {"type": "ephemeral"}}));
        assert_eq!(send(&gateway, &body).await["content"], json!(content));
        let seen = provider.take_seen().remove(0).json;
        assert_eq!(
            (&seen["system"][0], &seen["messages"], &seen["tools"][3]),
            (&cached, &body["messages"], &body["tools"][3])
        );
        assert_eq!(
            (
                seen["system"][1].get("cache_control"),
                &seen["tools"][4]["name"]
            ),
            (None, &json!("clarify"))
        );
    }
}

#[tokio::test]
async fn a_repair_keeps_thinking_with_its_call_and_a_thinking_model_is_not_forced() {
    let provider =
        Provider::start(
            |seen| match seen.last_message()["content"][0]["is_error"] == true {
                true => reply(
                    seen,
                    vec![thinking("sig-2"), call("rebook_order", rebooking())],
                ),
                false => reply(
                    seen,
                    vec![
                        thinking("sig-1"),
                        call(
                            "rebook_order",
                            json!({"order_id": "A-1183", "new_date": "2027-01-15"}),
                        ),
                    ],
                ),
            },
        )
        .await;
    let gateway = Gateway::start(&provider).await;
    // The repair's own thinking would be refused in a history that lacks the repair.
    for stream in [false, true] {
        let message = send(&gateway, &asking(&[user(WITH_DATE)], stream)).await;
        assert_eq!(
            message["content"],
            json!([thinking("sig-1"), call("rebook_order", rebooking())])
        );
        assert_eq!(
            provider.take_seen()[1].json["messages"][1]["content"][0],
            thinking("sig-1")
        );
    }
    let mut body = asking(&[user("Rebook order A-1183")], false);
    body["thinking"] = json!({"type": "enabled", "budget_tokens": 1024});
    assert_eq!(
        send(&gateway, &body).await["content"],
        json!([text("What new date should I use?")])
    );
    assert_eq!(
        provider.seen()[1].json["tool_choice"],
        json!({"type": "auto"})
    );
}

#[tokio::test]
async fn a_coding_agents_run_brings_no_question() {
    let string = json!({"type": "string"});
    let schema = |properties: Value| json!({"type": "object", "required": Vec::from_iter(properties.as_object().unwrap().keys()), "properties": properties});
    let tools = json!([
        {"type": "bash_20250124", "name": "bash"},
        {"name": "Grep", "input_schema": schema(json!({"pattern": string, "path": string}))},
        {"name": "Read", "input_schema": schema(json!({"file_path": string, "limit": {"type": "integer"}}))},
        {"name": "Edit", "input_schema": schema(json!({"file_path": string, "old_string": string, "new_string": string}))},
        {"name": "Write", "input_schema": schema(json!({"file_path": string, "content": string}))},
        {"name": "TodoWrite", "input_schema": schema(json!({"todos": {"type": "array", "items": schema(json!({"id": string, "content": string, "status": {"enum": ["pending", "completed"]}}))}}))},
    ]);
    let steps = [
        (
            "TodoWrite",
            json!({"todos": [{"id": "1", "content": "Find the bug", "status": "pending"}]}),
            "ok",
        ),
        (
            "Grep",
            json!({"pattern": "def total", "path": "/home/ann/shop/src"}),
            "src/cart.py:12:def total(items):",
        ),
        (
            "Read",
            json!({"file_path": "/home/ann/shop/src/cart.py", "limit": 200}),
            "def total(items):\n    return sum(items) - 1",
        ),
        (
            "Edit",
            json!({"file_path": "/home/ann/shop/src/cart.py", "old_string": " - 1", "new_string": ""}),
            "ok",
        ),
        (
            "Write",
            json!({"file_path": "/home/ann/shop/tests/test_cart.py", "content": "assert total([]) == 0"}),
            "ok",
        ),
        ("bash", json!({"command": "pytest -q"}), "1 passed"),
    ];
    let made = steps.clone().map(|(name, input, _)| call(name, input));
    let provider = Provider::start(move |seen| {
        reply(
            seen,
            vec![made[seen.json["messages"].as_array().unwrap().len() / 2 % 6].clone()],
        )
    })
    .await;
    let (gateway, mut history) = (
        Gateway::start(&provider).await,
        vec![user("The cart's total is off by one. Fix it.")],
    );
    for (name, input, result) in steps {
        let body = json!({"model": "m", "stream": true, "system": "Working directory: /home/ann/shop", "tools": tools, "messages": history});
        let content = send(&gateway, &body).await["content"].take();
        assert_eq!(content, json!([call(name, input)]));
        history.extend([json!({"role": "assistant", "content": content}), json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "content": result}]})]);
    }
}

#[tokio::test]
async fn an_overloaded_provider_is_passed_over_and_errors_have_anthropics_shape() {
    let overloaded =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let (main, backup) = (
        Provider::always(Script::json(529, &overloaded)).await,
        guesser().await,
    );
    let config = format!(
        "[[provider]]\nname = 'a'\nurl = '{}'\n[[provider]]\nname = 'b'\nurl = '{}'\napi_key_env = 'B'",
        main.url, backup.url
    );
    let gateway = Setup::new()
        .config(&config)
        .env("B", "the-backups-key")
        .start()
        .await;
    assert_eq!(
        send(&gateway, &asking(&[user(WITH_DATE)], true)).await["clarigate"]["provider"],
        "b"
    );
    assert_eq!(
        ["x-api-key", "anthropic-version"].map(|name| backup.seen()[0].headers[name].clone()),
        ["the-backups-key", "2023-06-01"]
    );
    assert_eq!(
        post(
            &Gateway::start(&main).await,
            "messages",
            &asking(&[user("Hi")], false)
        )
        .await,
        (529, overloaded)
    );
    let (status, error) = post(&gateway, "messages", &json!({"messages": []})).await;
    assert_eq!(
        (status, &error["type"], &error["error"]["type"]),
        (400, &json!("error"), &json!("invalid_request_error"))
    );
}

#[tokio::test]
async fn a_stream_that_breaks_ends_in_an_error_event_and_shows_no_call() {
    let message = json!({"content": [text("One moment, please."), call("rebook_order", rebooking())], "stop_reason": "tool_use"});
    let mut body: Vec<_> = events(&message).iter().take(8).map(Piece::event).collect();
    body.push(Piece::Cut);
    let provider = Provider::always(Script::stream(body)).await;
    let error = send(
        &Gateway::start(&provider).await,
        &asking(&[user(WITH_DATE)], true),
    )
    .await;
    assert_eq!(
        [&error["type"], &error["error"]["type"]],
        ["error", "api_error"]
    );
}

#[tokio::test]
async fn a_copied_stream_ends_with_one_message_stop_whether_or_not_the_provider_sent_it() {
    let all = events(&json!({"content": [text("Hello.")], "stop_reason": "end_turn"}));
    for sent in [&all[..], &all[..all.len() - 1]] {
        let body = sent.iter().map(Piece::event).collect();
        let provider = Provider::always(Script::stream(body)).await;
        let gateway = Gateway::start(&provider).await;
        let request = json!({"model": "m", "stream": true, "messages": [user("Hi")]});
        let post = gateway.http.post(format!("{}/v1/messages", gateway.url));
        let reply = post.json(&request).send().await.unwrap();
        let raw = reply.text().await.unwrap();
        let stop = r#"data: {"type":"message_stop"}"#;
        assert!(raw.trim_end().ends_with(stop), "{raw}");
        assert_eq!(raw.matches(stop).count(), 1);
    }
}

#[tokio::test]
async fn tokens_are_counted_by_the_provider() {
    let provider = Provider::always(Script::json(200, json!({"input_tokens": 77}))).await;
    let counted = post(
        &Gateway::start(&provider).await,
        "messages/count_tokens",
        &asking(&[user("Hi")], false),
    )
    .await;
    assert_eq!(
        (counted, provider.seen()[0].path.as_str()),
        (
            (200, json!({"input_tokens": 77})),
            "/v1/messages/count_tokens?beta=true"
        )
    );
}
