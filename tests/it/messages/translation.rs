//! A provider that has only chat completions.

use super::*;

async fn chat_only(model: impl Fn(&Seen) -> Script + Send + Sync + 'static) -> Provider {
    Provider::start(move |seen| {
        if seen.path.contains("/chat/") {
            model(seen)
        } else {
            Script::json(404, "Not Found")
        }
    })
    .await
}

#[tokio::test]
async fn a_404_leads_to_translation_once_and_for_all() {
    let provider = chat_only(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    converse(&gateway).await;
    let seen = provider.seen();
    assert!(
        seen[1..]
            .iter()
            .all(|seen| seen.path == "/v1/chat/completions"
                && seen.headers["authorization"] == "Bearer the-clients-key")
    );
    assert!(
        post(
            &gateway,
            "messages/count_tokens",
            &asking(&[user("Hi")], false)
        )
        .await
        .1["input_tokens"]
            .as_u64()
            > Some(50)
    );
}

#[tokio::test]
async fn a_history_is_translated_to_chat_messages() {
    let provider = chat_only(|_| Script::text("Done.")).await;
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let body = json!({"model": "m", "max_tokens": 9, "stop_sequences": ["END"], "system": [{"type": "text", "text": "Be brief.", "cache_control": {}}], "messages": [
        {"role": "user", "content": [text("What is this?"), image]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "tool_use", "id": "t", "name": "look", "input": {"a": 1}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": [text("A cat")]}, text("Thanks")]},
    ]});
    assert_eq!(
        send(&Gateway::start(&provider).await, &body).await["content"],
        json!([text("Done.")])
    );
    assert_eq!(
        provider.seen()[1].json,
        json!({"model": "m", "max_tokens": 9, "stop": ["END"], "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [text("What is this?"), {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}]},
            {"role": "assistant", "content": null, "tool_calls": [{"id": "t", "type": "function", "function": {"name": "look", "arguments": "{\"a\":1}"}}]},
            {"role": "tool", "content": "A cat", "tool_call_id": "t"},
            user("Thanks"),
        ]})
    );
}

#[tokio::test]
async fn reasoning_makes_the_round_trip_as_thinking() {
    let stream = vec![
        Piece::delta(json!({"reasoning_content": "Hm."})),
        Piece::delta(
            json!({"tool_calls": [{"id": "t", "function": {"name": "rebook_order", "arguments": rebooking().to_string()}}]}),
        ),
        Piece::finish("tool_calls"),
    ];
    let provider = chat_only(move |_| Script::stream(stream.clone())).await;
    let (gateway, mut body) = (
        Gateway::start(&provider).await,
        asking(&[user(WITH_DATE)], true),
    );
    body["thinking"] = json!({"type": "adaptive"});
    let content = send(&gateway, &body).await["content"].take();
    assert_eq!(
        [&content[0]["thinking"], &content[1]["name"]],
        ["Hm.", "rebook_order"]
    );
    body["messages"] =
        json!([user(WITH_DATE), {"role": "assistant", "content": content}, user(WITH_DATE)]);
    send(&gateway, &body).await;
    assert_eq!(
        provider.seen().pop().unwrap().json["messages"][2]["reasoning_content"],
        "Hm."
    );
}

#[tokio::test]
async fn what_chat_cannot_carry_is_refused_by_name_and_a_chat_error_is_reshaped() {
    let provider = chat_only(|_| Script::error(401, "Bad key")).await;
    let gateway = Gateway::start(&provider).await;
    let document = json!([{"role": "user", "content": [{"type": "document", "source": {"type": "file", "file_id": "f"}}]}]);
    for (member, value, status, words) in [
        (
            "tools",
            json!([{"type": "web_search_20250305", "name": "web_search"}]),
            400,
            "`web_search_20250305`",
        ),
        ("mcp_servers", json!([{}]), 400, "`mcp_servers`"),
        (
            "messages",
            document,
            400,
            "`document` whose source is a `file`",
        ),
        ("top_p", json!(1), 401, "Bad key"),
    ] {
        let mut body = asking(&[user("Hi")], false);
        body[member] = value;
        let (got, error) = post(&gateway, "messages", &body).await;
        assert!(
            got == status
                && error["type"] == "error"
                && error["error"]["message"].as_str().unwrap().contains(words),
            "{error}"
        );
    }
}
