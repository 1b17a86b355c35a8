//! Tokens and cost, by key, model, provider and purpose.

use super::*;

const KEY: [(&str, &str); 1] = [("authorization", "Bearer sk-shop")];

/// A scripted call of 10 + 5 tokens costs 10 × 1 + 5 × 2 = 20.
async fn priced(main: &Provider) -> Gateway {
    let more = "[[route]]\nmodel = '*'\nproviders = [{ name = 'main', model = 'there' }]\n\
                [[price]]\nmodel = 'the*'\ninput_per_million = 1e6\noutput_per_million = 2e6\n\
                cached_input_per_million = 5e5\n\
                [[key]]\nname = 'shop'\nsecret_env = 'SHOP'";
    let setup = Setup::new().config(&section("main", &main.url, more));
    setup.env("SHOP", "sk-shop").start().await
}

/// Tokens and cost.
async fn spent(gateway: &Gateway, purpose: &str) -> (f64, f64) {
    let labels = [
        ("key", "shop"),
        ("provider", "main"),
        ("model", "there"),
        ("purpose", purpose),
    ];
    let tokens = total(gateway, "clarigate_tokens_total", &labels).await;
    (
        tokens,
        total(gateway, "clarigate_cost_total", &labels).await,
    )
}

#[tokio::test]
async fn a_second_look_and_a_repair_are_counted_apart() {
    let guess = guessing("rebook_order", &rebooking());
    let main = Provider::start(move |seen| match seen.last_message()["content"].as_str() {
        Some(text) if text.ends_with("2027-01-15.") => Script::call("rebook_order", "{broken"),
        _ => guess(seen),
    })
    .await;
    let gateway = priced(&main).await;
    for stream in [false, true] {
        gateway
            .chat_with(&without_date(stream), &KEY)
            .await
            .assert_asks("new_date");
        let repaired = gateway.chat_with(&with_date(stream), &KEY).await;
        repaired.assert_delivers("rebook_order", rebooking());
        let summed = (!stream).then_some(30);
        assert_eq!(repaired.usage["total_tokens"].as_u64(), summed);
    }
    assert_eq!(spent(&gateway, "reply").await, (60.0, 80.0));
    assert_eq!(spent(&gateway, "second_look").await, (30.0, 40.0));
    assert_eq!(spent(&gateway, "repair").await, (30.0, 40.0));
}

#[tokio::test]
async fn a_plain_stream_is_metered_without_showing_the_client_usage() {
    let main = Provider::always(Script::text("Hi")).await;
    let gateway = priced(&main).await;
    let reply = gateway.chat_with(&small_talk(true), &KEY).await;
    assert_eq!((&*reply.text, &reply.usage), ("Hi", &Value::Null));
    assert_eq!(spent(&gateway, "reply").await, (15.0, 20.0));
}

#[tokio::test]
async fn cached_tokens_cost_less() {
    let details = json!({"cached_tokens": 80});
    let usage =
        json!({"prompt_tokens": 100, "completion_tokens": 1, "prompt_tokens_details": details});
    let choice = json!({"index": 0, "message": {"content": "Hi"}, "finish_reason": "stop"});
    let main = Provider::always(Script::json(
        200,
        json!({"choices": [choice], "usage": usage}),
    ))
    .await;
    let gateway = priced(&main).await;
    gateway.chat_with(&small_talk(false), &KEY).await;
    assert_eq!(spent(&gateway, "reply").await, (101.0, 62.0));
}

#[tokio::test]
async fn a_provider_that_reports_no_usage_is_estimated() {
    let main = Provider::start(|_| Script::text("Hi there").render(&small_talk(true))).await;
    let gateway = priced(&main).await;
    gateway.chat_with(&small_talk(true), &KEY).await;
    assert!(spent(&gateway, "reply").await > (0.0, 0.0));
    assert_eq!(
        total(&gateway, "clarigate_usage_estimates_total", &[]).await,
        1.0
    );
}
