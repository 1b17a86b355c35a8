//! What coding agents send, through a provider that has only chat completions.

use serde_json::{Value, json};

use crate::support::*;

const PATHS: [&str; 2] = ["responses", "messages"];

async fn chat_only(model: impl Fn(&Seen) -> Script + Send + Sync + 'static) -> (Provider, Gateway) {
    let provider = Provider::start(move |seen| match seen.path.as_str() {
        "/v1/chat/completions" => model(seen),
        _ => Script::error(404, "no such route"),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    (provider, gateway)
}

fn asking(path: &str, history: Value) -> Value {
    match path {
        "responses" => {
            json!({"model": "m", "input": history, "tools": [{"type": "function", "name": "look", "parameters": {}}]})
        }
        _ => {
            json!({"model": "m", "messages": history, "tools": [{"name": "look", "input_schema": {}}]})
        }
    }
}

#[tokio::test]
async fn pictures_in_results_follow_the_last_result_as_the_users() {
    let (provider, gateway) = chat_only(|_| Script::text("Grey.")).await;
    let url = "data:image/png;base64,AAAA";
    let call =
        |id| json!({"type": "function_call", "call_id": id, "name": "look", "arguments": "{}"});
    let output = |id| json!({"type": "function_call_output", "call_id": id, "output": [{"type": "input_image", "image_url": url}]});
    let block = |id| json!({"type": "tool_use", "id": id, "name": "look", "input": {}});
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let result = |id| json!({"type": "tool_result", "tool_use_id": id, "content": [image]});
    let histories = [
        json!([
            call("a"),
            call("b"),
            output("a"),
            output("b"),
            user("Well?")
        ]),
        json!([{"role": "assistant", "content": [block("a"), block("b")]}, {"role": "user", "content": [result("a"), result("b"), {"type": "text", "text": "Well?"}]}]),
    ];
    for (path, history) in PATHS.into_iter().zip(histories) {
        assert_eq!(gateway.send(path, &asking(path, history)).await.status, 200);
        let sent = provider.take_seen().pop().unwrap().json["messages"].take();
        let roles = sent
            .as_array()
            .unwrap()
            .iter()
            .map(|message| message["role"].clone());
        assert_eq!(
            Value::from_iter(roles),
            json!(["assistant", "tool", "tool", "user"])
        );
        let parts = &sent[3]["content"];
        assert_eq!(
            [
                &parts[1]["image_url"]["url"],
                &parts[3]["image_url"]["url"],
                &parts[4]["text"]
            ],
            [url, url, "Well?"]
        );
    }
}

#[tokio::test]
async fn web_search_is_left_out_only_if_no_provider_has_it_and_the_request_can_do_without() {
    let (main, alone) = chat_only(|_| Script::text("Hi")).await;
    let backup = Provider::start(|seen| Script::text("Hi").in_api_of(seen)).await;
    let config = format!(
        "[[provider]]\nname = 'main'\nurl = '{}'\n[[provider]]\nname = 'backup'\nurl = '{}'",
        main.url, backup.url
    );
    let both = Setup::new().config(&config).start().await;
    for path in PATHS {
        let (mut request, search) = (
            asking(path, json!([user("Hi")])),
            json!({"type": "web_search", "name": "web_search"}),
        );
        request["tools"]
            .as_array_mut()
            .unwrap()
            .push(search.clone());
        assert_eq!(alone.send(path, &request).await.status, 200);
        assert_eq!(
            main.take_seen().pop().unwrap().json["tools"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        assert_eq!(
            both.send(path, &request).await.headers["x-clarigate-provider"],
            "backup"
        );
        for needed in [json!({"tool_choice": search}), json!({"tools": [search]})] {
            assert_eq!(
                alone
                    .send(path, &with(request.clone(), needed))
                    .await
                    .status,
                400
            );
        }
    }
}

#[tokio::test]
async fn a_privacy_setting_survives_translation_unless_the_provider_has_no_such_thing() {
    let (provider, gateway) = chat_only(|seen| {
        match ["store", "of_next_year"]
            .iter()
            .find(|name| seen.json.get(name).is_some())
        {
            Some(name) if seen.json["model"] == "strict" => Script::error(
                400,
                &format!("Unrecognized request argument supplied: {name}"),
            ),
            _ if seen.json["model"] == "picky" => {
                Script::error(400, "Unrecognized key in provider")
            }
            _ => Script::text("Hi"),
        }
    })
    .await;
    for (path, setting) in [
        ("responses", json!({"store": false})),
        ("messages", json!({"of_next_year": 1})),
    ] {
        let settings = with(setting, json!({"provider": {"zdr": true}}));
        let request = with(asking(path, json!([user("Hi")])), settings.clone());
        gateway.send(path, &request).await;
        let sent = provider.take_seen().pop().unwrap().json;
        assert_eq!(with(sent.clone(), settings), sent);
        for (model, status) in [("strict", 200), ("picky", 400)] {
            assert_eq!(
                gateway
                    .send(path, &with(request.clone(), json!({"model": model})))
                    .await
                    .status,
                status
            );
        }
        assert!(
            provider
                .take_seen()
                .iter()
                .all(|seen| seen.json["provider"]["zdr"] == true)
        );
    }
}

#[tokio::test]
async fn an_overflow_is_told_in_the_words_of_the_clients_api() {
    for (status, error) in [
        (
            400,
            json!({"error": {"code": "context_length_exceeded", "message": "Too many."}}),
        ),
        (
            500,
            json!({"error": {"code": 500, "type": "exceed_context_size_error", "message": "Too many."}}),
        ),
        (
            400,
            json!([{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]),
        ),
        (
            200,
            json!({"error": {"code": 400, "message": "This endpoint's maximum context length is 8 tokens."}}),
        ),
    ] {
        let (_provider, gateway) = chat_only(move |_| Script::json(status, &error)).await;
        let reply = gateway
            .send("messages", &asking("messages", json!([user("Hi")])))
            .await;
        assert!(
            reply.status == 400
                && reply.error["message"]
                    .as_str()
                    .unwrap()
                    .starts_with("prompt is too long"),
            "{}",
            reply.raw
        );
        let request = asking("responses", json!("Hi"));
        let reply = gateway.send("responses", &request).await;
        assert_eq!(
            (reply.status, reply.error_code()),
            (400, "context_length_exceeded")
        );
        let reply = gateway
            .send("responses", &with(request, json!({"stream": true})))
            .await;
        let failed = reply
            .parts
            .iter()
            .find(|event| event["type"] == "response.failed");
        assert_eq!(
            failed.expect(&reply.raw)["response"]["error"]["code"],
            "context_length_exceeded"
        );
    }
}

#[tokio::test]
async fn a_body_may_be_compressed_with_zstd_but_not_past_the_limit() {
    let provider = Provider::always(Script::text("Hi")).await;
    let gateway = Setup::upstream(&provider)
        .config("[limits]\nrequest_bytes = 100000")
        .start()
        .await;
    let packed = |length| {
        zstd::encode_all(
            request(&[user(&"a".repeat(length))], false)
                .to_string()
                .as_bytes(),
            3,
        )
        .unwrap()
    };
    for (body, status) in [
        (packed(10), 200),
        (packed(1 << 20), 413),
        (packed(10)[..30].to_vec(), 400),
    ] {
        let post = gateway.post().header("content-encoding", "zstd").body(body);
        assert_eq!(post.send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn a_gateway_in_front_can_have_every_stop_as_an_ordinary_reply() {
    let provider = Provider::start(guessing("rebook_order", &shop::rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in [false, true] {
        let forcing = with(
            request(&[user("Rebook order A-1182.")], stream),
            json!({"tool_choice": "required"}),
        );
        gateway
            .chat_with(&forcing, &[("x-clarigate-stops", "reply")])
            .await
            .assert_asks("new_date");
        for (value, status) in [("error", 422), ("yes", 400)] {
            assert_eq!(
                gateway
                    .chat_with(&forcing, &[("x-clarigate-stops", value)])
                    .await
                    .status,
                status
            );
        }
    }
}
