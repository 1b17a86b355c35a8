//! What each per-provider setting puts on the wire.

use super::*;
use crate::support::called;

/// The body that a provider with these settings gets for this one.
async fn on_the_wire(settings: &str, body: impl ToString) -> String {
    let main = Provider::always(Script::text("Hi")).await;
    let gateway = lone(&main, settings).await;
    let reply = Reply::read(gateway.post().body(body.to_string()).send().await.unwrap()).await;
    assert_eq!(reply.text, "Hi", "{}", reply.raw);
    String::from_utf8(main.seen()[0].body.to_vec()).unwrap()
}

async fn history(settings: &str, messages: Value) -> Value {
    let sent = on_the_wire(settings, json!({"model": "m", "messages": messages})).await;
    sent.parse::<Value>().unwrap()["messages"].take()
}

#[tokio::test]
async fn what_no_quirk_touches_keeps_its_bytes() {
    let rest = r#""messages":[{"role":"user"}],"seed":123456789012345678901234567890,"x":{"b": 1.50, "a": "\u00e9\ud83d"}"#;
    let body = format!(r#"{{ "model": "m", {rest} }}"#);
    assert_eq!(on_the_wire("", &body).await, body);
    let renamed = "[[route]]\nmodel = '*'\nproviders = [{ name = 'main', model = 'n' }]";
    let expected = format!(r#"{{"model":"n",{rest}}}"#);
    assert_eq!(on_the_wire(renamed, &body).await, expected);
}

#[tokio::test]
async fn clarify_is_forced_in_the_providers_form() {
    let named = json!({"type": "function", "function": {"name": "clarify"}});
    let by_name = json!({"name": "clarify"});
    for (form, choice, legacy_choice) in [
        ("required", Some(&json!("required")), Some(&by_name)),
        ("named", Some(&named), Some(&by_name)),
        ("none", None, None),
    ] {
        let main = Provider::start(guessing("rebook_order", &json!({"order_id": "A-1182"}))).await;
        let gateway = lone(&main, &format!("force_clarify = '{form}'")).await;
        let mut request = without_date(false);
        request["tool_choice"] = "auto".into();
        gateway.chat(&request).await.assert_asks("new_date");
        let seen = main.take_seen();
        assert_eq!(seen[0].json["tool_choice"], "auto");
        assert_eq!(seen[1].forced_field(), Some("new_date"));
        assert_eq!(seen[1].json.get("tool_choice"), choice);

        let functions = [&request["tools"][1]["function"]];
        let legacy = json!({"model": "m", "messages": request["messages"], "functions": functions});
        gateway.chat(&legacy).await.assert_asks("new_date");
        let forced = &main.seen()[1].json;
        assert_eq!(
            (forced.get("function_call"), forced.get("tool_choice")),
            (legacy_choice, None)
        );
    }
}

#[tokio::test]
async fn system_messages_become_one() {
    let part = |text| json!({"type": "text", "text": text});
    let messages = json!([
        {"role": "developer", "content": [part("Be \"brief\"."), part("Be kind.")]},
        user("Hello"),
        {"role": "system", "content": "It is Monday."},
    ]);
    let merged = json!({"role": "system", "content": "Be \"brief\".\nBe kind.\n\nIt is Monday."});
    let setting = "one_system_message = true";
    assert_eq!(
        history(setting, messages.clone()).await,
        json!([merged, user("Hello")])
    );

    let governed = on_the_wire(setting, request(messages.as_array().unwrap(), false)).await;
    assert_eq!(governed.matches(r#""role":"system""#).count(), 1);
    assert!(!governed.contains(r#""developer""#) && governed.contains("It is Monday."));
}

#[tokio::test]
async fn reasoning_is_kept_dropped_or_supplied() {
    let signed = |signature| json!({"google": {"thought_signature": signature}});
    let turn = |mut message: Value, calls: Value| {
        (message["role"], message["tool_calls"]) = ("assistant".into(), calls);
        message
    };
    let bare_calls = || json!([{"id": "a"}, {"id": "b"}]);
    let signed_calls =
        |signature| json!([{"id": "a", "extra_content": signed(signature)}, {"id": "b"}]);
    let thoughts = json!({"reasoning_content": "hm", "reasoning": "hm", "reasoning_details": []});
    let bare = turn(json!({}), bare_calls());
    let messages = json!([turn(thoughts, signed_calls("real")), bare]);
    let with_content = |text| turn(json!({"reasoning_content": text}), bare_calls());
    let with_signature = |signature| turn(json!({}), signed_calls(signature));
    for (setting, expected) in [
        ("keep", messages.clone()),
        ("drop", json!([bare, bare])),
        (
            "reasoning_content",
            json!([with_content("hm"), with_content(" ")]),
        ),
        (
            "thought_signature",
            json!([
                with_signature("real"),
                with_signature("skip_thought_signature_validator")
            ]),
        ),
    ] {
        let sent = history(
            &format!("reasoning_history = '{setting}'"),
            messages.clone(),
        )
        .await;
        assert_eq!(sent, expected, "{setting}");
    }
}

#[tokio::test]
async fn call_ids_become_nine_characters_and_still_match() {
    let ids = ["call_0123456789_a", "call_0123456789_b", "Abc123xyz"];
    let mut messages =
        vec![json!({"role": "assistant", "tool_calls": ids.map(|id| json!({"id": id}))})];
    messages.extend(ids.map(|id| json!({"role": "tool", "tool_call_id": id, "content": "ok"})));
    let sent = history("short_call_ids = true", json!(messages)).await;
    let short = [0, 1, 2].map(|at| sent[0]["tool_calls"][at]["id"].as_str().unwrap());
    for (at, id) in short.iter().enumerate() {
        assert!(
            id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()),
            "{id}"
        );
        assert_eq!(sent[at + 1]["tool_call_id"], *id);
    }
    assert!(short[0] != short[1] && short[2] == ids[2]);
    assert_eq!(
        history("short_call_ids = true", json!(messages)).await,
        sent
    );
}

#[tokio::test]
async fn earlier_arguments_become_json_objects() {
    let cases = [
        (json!(r#"{"a": 1.50}"#), r#"{"a": 1.50}"#),
        (json!(""), "{}"),
        (json!({"a": 1}), r#"{"a":1}"#),
        (json!(r#"{"a":"#), r#"{"invalid_json":"{\"a\":"}"#),
    ];
    let message = |arguments: Value| {
        let [mut call, _] = called("f", "", "ok");
        call["tool_calls"][0]["function"]["arguments"] = arguments;
        call
    };
    let written = cases.iter().map(|(written, _)| message(written.clone()));
    let mended = cases.iter().map(|(_, mended)| message(json!(mended)));
    assert_eq!(
        history("mend_arguments = true", written.collect()).await,
        Value::from_iter(mended)
    );
}

#[tokio::test]
async fn parameters_are_dropped_and_defaulted() {
    let settings = "drop_params = ['store', 'top_p']\n\
                    default_params = { reasoning_effort = 'none', seed = 1, top_p = 0.5, x = { y = [true] } }";
    let body =
        json!({"model": "m", "messages": [{"role": "user"}], "store": true, "seed": 7, "top_p": 1});
    let expected = r#"{"model":"m","messages":[{"role":"user"}],"seed":7,"reasoning_effort":"none","top_p":0.5,"x":{"y":[true]}}"#;
    assert_eq!(on_the_wire(settings, body).await, expected);
}

#[tokio::test]
async fn every_ready_file_asks_and_delivers() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/config/providers");
    let files: Vec<_> = std::fs::read_dir(folder).unwrap().collect();
    assert_eq!(files.len(), 13);
    for file in files {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let mut config: toml::Table = text.parse().unwrap();
        let main = rebooker().await;
        let mut setup = Setup::new();
        for provider in config["provider"].as_array_mut().unwrap() {
            assert!(url::Url::parse(provider["url"].as_str().unwrap()).is_ok());
            provider["url"] = main.url.clone().into();
            if let Some(variable) = provider.get("api_key_env") {
                setup = setup.env(variable.as_str().unwrap(), "sk-test");
            }
            if let Some(path) = provider.get_mut("api_key_file") {
                setup.write("token", "sk-test");
                *path = "token".into();
            }
        }
        let gateway = setup.config(&config.to_string()).start().await;
        for stream in [false, true] {
            gateway
                .chat(&without_date(stream))
                .await
                .assert_asks("new_date");
            let reply = gateway.chat(&with_date(stream)).await;
            reply.assert_delivers("rebook_order", rebooking());
        }
    }
}

#[tokio::test]
async fn an_echoed_null_refusal_is_taken_out_for_a_provider_that_refuses_it() {
    let main = Provider::start(|seen| match seen.json["messages"][1].get("refusal") {
        Some(_) => Script::Raw {
            status: 400,
            headers: Vec::new(),
            body: vec![Piece::Data(
                r#"{"error":{"message":"property 'refusal' is unsupported"}}"#.into(),
            )],
        },
        None => Script::text("Hi"),
    })
    .await;
    let echo = json!({"role": "assistant", "content": "Which date?", "refusal": null});
    let request = json!({"model": "m", "messages": [user("Rebook it"), echo, user("Never mind")]});
    assert_eq!(lone(&main, "").await.chat(&request).await.text, "Hi");
}
