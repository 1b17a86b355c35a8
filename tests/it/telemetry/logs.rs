//! The request log: its fields, and what it must never hold.

use serde_json::{Value, json};

use super::{NO_DATE, WITH_DATE, eager_model, with_json_log};
use crate::support::{Gateway, Provider, Script, Setup, request, user};

/// Stops the gateway, which flushes its log.
async fn whole_log(mut gateway: Gateway) -> String {
    gateway.signal("TERM");
    assert!(gateway.exit_status().await.success());
    gateway.log()
}

fn request_lines(log: &str) -> Vec<Value> {
    let lines = log.lines().map(|line| line.parse::<Value>().expect(line));
    let lines = lines.filter(|line| line["target"] == "clarigate::request");
    lines.collect()
}

#[tokio::test]
async fn a_turn_is_one_json_line_under_the_id_that_its_reply_carries() {
    let provider = eager_model().await;
    let gateway = with_json_log(Setup::upstream(&provider)).start().await;
    let reply = gateway.chat(&request(&[user(NO_DATE)], true)).await;

    let lines = request_lines(&whole_log(gateway).await);
    let [line] = &lines[..] else {
        panic!("{lines:?}")
    };
    let expected = json!({
        "message": "turn", "route": "chat", "status": 200, "model": "m", "stream": true,
        "mode": "enforce", "outcome": "ask", "task": "rebook_order", "field": "new_date",
        "violations": "new_date:no_evidence", "input_tokens": 20, "output_tokens": 10,
        "request_id": reply.headers["x-request-id"].to_str().unwrap(),
        "reply_id": reply.clarigate["id"],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&line[field], value, "{field} in {line}");
    }
    assert!(line["overhead_ms"].as_f64().unwrap() < line["duration_ms"].as_f64().unwrap());
}

#[tokio::test]
async fn no_secret_and_no_word_of_a_user_is_logged_at_any_level() {
    // Providers do repeat the key and the prompt in their errors.
    let echo = "Incorrect key sk-provider-secret for: Please move order A-7731.";
    let flaky = Provider::in_turn(vec![
        Script::error(500, echo),
        Script::json(200, json!({"error": {"message": echo}})),
        Script::json(200, json!({"choices": echo})),
        Script::error(401, echo),
    ])
    .await;
    let backup = eager_model().await;
    let config = format!(
        "[[provider]]\nname = 'flaky'\nurl = '{}'\napi_key_env = 'PROVIDER_KEY'\n\
         [[provider]]\nname = 'backup'\nurl = '{}'\n\
         [[route]]\nmodel = '*'\nproviders = ['flaky', 'backup']\n\
         [[key]]\nname = 'shop'\nsecret_env = 'SHOP_KEY'",
        flaky.url, backup.url
    );
    let setup = with_json_log(Setup::new().config(&config))
        .env("PROVIDER_KEY", "sk-provider-secret")
        .env("SHOP_KEY", "sk-shop-secret")
        .env("CLARIGATE_ADMIN_TOKEN", "admin-secret")
        .env("CLARIGATE_LOG", "trace");
    let gateway = setup.start().await;
    let key = [("authorization", "Bearer sk-shop-secret")];
    for said in [NO_DATE, WITH_DATE, NO_DATE, WITH_DATE] {
        gateway
            .chat_with(&request(&[user(said)], false), &key)
            .await;
    }
    let broken = json!({"model": "m", "messages": NO_DATE});
    gateway.chat_with(&broken, &key).await;
    let wrong_key = [("authorization", "Bearer sk-wrong-secret")];
    assert_eq!(gateway.chat_with(&broken, &wrong_key).await.status, 401);

    let log = whole_log(gateway).await;
    assert_eq!(request_lines(&log).len(), 6);
    for private in [
        "-secret",
        "A-7731",
        "2027-01-05",
        "Please move",
        "Could you",
    ] {
        assert!(!log.contains(private), "{private} in {log}");
    }
}

#[tokio::test]
async fn the_operator_can_opt_in_to_text() {
    let provider = eager_model().await;
    let config = "[telemetry]\nlog_format = 'json'\nlog_text = true";
    let gateway = Setup::upstream(&provider).config(config).start().await;
    let reply = gateway.chat(&request(&[user(NO_DATE)], false)).await;

    let line = &request_lines(&whole_log(gateway).await)[0];
    assert_eq!(line["question"], reply.text);
    assert!(line["held"].as_str().unwrap().contains("2027-01-05"));
}

#[tokio::test]
async fn a_clients_names_stay_short_quoted_text() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let gateway = Gateway::start(&provider).await;
    let model = format!("a\"\nINFO \u{1b}[2J{}", "é".repeat(5000));
    let body = json!({"model": model, "messages": [user("Hello")]});
    gateway
        .chat_with(&body, &[("x-request-id", "job-17")])
        .await;

    let line = gateway.logged("request_id=\"job-17\"").await;
    assert!(line.contains(r#"model="a\"\nINFO \u{1b}[2Jé"#), "{line}");
    assert!(line.len() < 600, "{line}");
}
