//! What the second look carries over from the client's request, in each API.

use serde_json::{Value, json};

use crate::support::*;

const PATHS: [&str; 3] = ["chat/completions", "responses", "messages"];
const ASKED: &str = "Send it to the town where my sister lives.";

fn asking(path: &str, history: Value, more: Value) -> Value {
    let chat = tool(
        "redirect_order",
        json!({"city": {"type": "string"}}),
        &["city"],
    );
    let schema = &chat["function"]["parameters"];
    let mut body = match path {
        "responses" => {
            json!({"input": history, "tools": [{"type": "function", "name": "redirect_order", "parameters": schema}]})
        }
        "messages" => {
            json!({"messages": history, "max_tokens": 9000, "tools": [{"name": "redirect_order", "input_schema": schema}]})
        }
        _ => json!({"messages": history, "tools": [chat]}),
    };
    body["model"] = "m".into();
    with(body, more)
}

/// Guesses a city in any API, and refuses every look.
async fn guesser() -> Provider {
    Provider::start(|seen| match seen.is_second_look() {
        true => Script::error(400, "no"),
        false => Script::call("redirect_order", json!({"city": "Boston"})).in_api_of(seen),
    })
    .await
}

async fn start(provider: &Provider, config: &str) -> Gateway {
    let config = format!("second_look = 'always'\n{config}");
    Setup::upstream(provider).config(&config).start().await
}

async fn looks(provider: &Provider, gateway: &Gateway, path: &str, body: &Value) -> Vec<Value> {
    gateway.send(path, body).await;
    let seen = provider.take_seen().into_iter();
    seen.filter(Seen::is_second_look)
        .map(|seen| seen.json)
        .collect()
}

#[tokio::test]
async fn settings_hold_for_the_look_and_the_form_of_the_reply_does_not() {
    let provider = guesser().await;
    let gateway = start(&provider, "").await;
    let settings = json!({
        "provider": {"zdr": true}, "store": false, "inference_geo": "eu", "reasoning_effort": "none",
        "metadata": {"user_id": "u1"}, "a_setting_of_next_year": {"region": "ch"},
    });
    let form = json!({"temperature": 1.9, "stop": ["}"], "stop_sequences": ["}"], "max_output_tokens": 16, "mcp_servers": [], "container": "c1"});
    let mixed = json!({"output_config": {"effort": "low", "task_budget": {}}, "plugins": [{"id": "web"}, {"id": "file-parser"}]});
    for path in PATHS {
        let more = with(with(settings.clone(), form.clone()), mixed.clone());
        let body = asking(path, json!([user(ASKED)]), more);
        let [look] = &looks(&provider, &gateway, path, &body).await[..] else {
            panic!("{path} took no single look");
        };
        assert_eq!(&with(look.clone(), settings.clone()), look);
        assert!(
            form.as_object()
                .unwrap()
                .keys()
                .all(|name| look.get(name).is_none()),
            "{look}"
        );
        assert_eq!(look["output_config"], json!({"effort": "low"}));
        assert_eq!(look["plugins"], json!([{"id": "file-parser"}]));
    }
}

#[tokio::test]
async fn a_model_that_thinks_is_not_forced_and_keeps_its_room() {
    let provider = guesser().await;
    let gateway = start(&provider, "").await;
    let thinking = json!({"type": "enabled", "budget_tokens": 8000});
    let body = asking(
        "messages",
        json!([user(ASKED)]),
        json!({"thinking": thinking}),
    );
    let look = &looks(&provider, &gateway, "messages", &body).await[0];
    assert_eq!(
        [&look["thinking"], &look["tool_choice"], &look["max_tokens"]],
        [&thinking, &json!({"type": "auto"}), &json!(9000)]
    );
}

#[tokio::test]
async fn another_model_gets_the_privacy_settings_and_no_tuning_that_it_refuses() {
    let provider = guesser().await;
    let gateway = start(&provider, "second_look_model = 'small'").await;
    for (effort, sent) in [("high", json!([null])), ("none", json!(["none", null]))] {
        let more =
            json!({"reasoning_effort": effort, "provider": {"zdr": true}, "models": ["big"]});
        let body = asking(PATHS[0], json!([user(ASKED)]), more);
        let looks = looks(&provider, &gateway, PATHS[0], &body).await;
        assert_eq!(
            Value::from_iter(looks.iter().map(|look| look["reasoning_effort"].clone())),
            sent
        );
        for look in looks {
            assert_eq!(
                json!([look["model"], look["provider"], look["models"]]),
                json!(["small", {"zdr": true}, null])
            );
        }
    }
}

fn picture(path: &str, data: &str) -> Value {
    let url = format!("data:image/png;base64,{data}");
    match path {
        "responses" => json!({"type": "input_image", "image_url": url}),
        "messages" => {
            json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}})
        }
        _ => json!({"type": "image_url", "image_url": {"url": url}}),
    }
}

/// The person sends one picture, and then a tool returns another.
fn with_pictures(path: &str) -> Value {
    let (first, second) = (
        json!([picture(path, "AAAA")]),
        json!([picture(path, "BBBB")]),
    );
    let [call, result] = match path {
        "responses" => [
            json!({"type": "function_call", "call_id": "c", "name": "scan", "arguments": "{}"}),
            json!({"type": "function_call_output", "call_id": "c", "output": second}),
        ],
        "messages" => [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "scan", "input": {}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": second}]}),
        ],
        _ => {
            let [call, result] = called("scan", "{}", "");
            [call, with(result, json!({"content": second}))]
        }
    };
    asking(
        path,
        json!([{"role": "user", "content": first}, call, result, user(ASKED)]),
        json!({}),
    )
}

fn content(look: &Value) -> &Value {
    let messages = look.get("input").unwrap_or(&look["messages"]);
    &messages.as_array().unwrap().last().unwrap()["content"]
}

fn attached(look: &Value) -> Vec<Value> {
    let parts = content(look).as_array().into_iter().flatten();
    parts
        .filter(|part| part.get("text").is_none())
        .cloned()
        .collect()
}

#[tokio::test]
async fn attachments_go_along_newest_first_and_stay_behind_if_they_are_refused() {
    let provider = guesser().await;
    let gateway = start(&provider, "").await;
    for path in PATHS {
        let first = looks(&provider, &gateway, path, &with_pictures(path)).await;
        assert_eq!(
            attached(&first[0]),
            [picture(path, "BBBB"), picture(path, "AAAA")]
        );
        assert_eq!(content(&first[1]), &content(&first[0])[0]["text"]);
        assert_eq!(
            first,
            looks(&provider, &gateway, path, &with_pictures(path)).await
        );
    }
}

#[tokio::test]
async fn only_so_many_attachments_go_along() {
    let provider = guesser().await;
    let gateway = start(&provider, "").await;
    let small = |at: usize| picture("chat", &at.to_string());
    let pictures = (0..20)
        .map(small)
        .chain([picture("chat", &"A".repeat(17 << 20))]);
    let history = pictures.map(|picture| json!({"role": "user", "content": [picture]}));
    let body = asking(PATHS[0], history.chain([user(ASKED)]).collect(), json!({}));
    let look = &looks(&provider, &gateway, PATHS[0], &body).await[0];
    assert_eq!(attached(look), Vec::from_iter((12..20).rev().map(small)));
}

#[tokio::test(flavor = "multi_thread")]
async fn eval_shows_its_model_the_attachments_of_a_log_in_any_api() {
    let (provider, setup) = (guesser().await, Setup::new());
    for path in PATHS {
        let guess = json!({"name": "redirect_order", "arguments": {"city": "Boston"}});
        setup.write(
            "log.jsonl",
            &json!({"request": with_pictures(path), "response": {}, "call": guess}).to_string(),
        );
        let mut eval = setup.command();
        eval.args([
            "eval",
            "log.jsonl",
            "--second-look",
            "always",
            "--model",
            "m",
            "--upstream",
            &provider.url,
        ]);
        assert!(eval.output().unwrap().status.success());
        assert_eq!(
            attached(&provider.take_seen()[0].json),
            [picture("chat", "BBBB"), picture("chat", "AAAA")]
        );
    }
}
