//! A key's budget for a day or a month.

use super::*;
use crate::support::user;

/// A reply of the scripted model costs 1.
pub const BUDGET: &str = "budget = { cost = 2, per = 'month' }\n[[price]]\nmodel = 'm'\ninput_per_million = 50000\noutput_per_million = 100000\n";

#[tokio::test]
async fn a_used_budget_refuses_requests_even_after_a_restart() {
    let (main, _) = hesitant().await;
    let mut gateway = keyed(&main, BUDGET).await;
    assert_eq!(
        [shop_status(&gateway).await, shop_status(&gateway).await],
        [200, 200]
    );
    let refused = chat_as(&gateway, "shop", &small_talk(true)).await;
    assert_eq!(
        (
            refused.status,
            refused.error_code(),
            header(&refused, "x-should-retry")
        ),
        (429, "insufficient_quota", "false")
    );
    assert!(
        refused.raw.contains("-01T00:00:00Z")
            && header(&refused, "retry-after").parse::<u32>().is_ok(),
        "{}",
        refused.raw
    );
    assert_eq!(
        gateway
            .metric(r#"clarigate_budget_spent{key="shop"}"#)
            .await,
        Some(2.0)
    );
    gateway.signal("TERM");
    gateway.exit_status().await;
    assert_eq!(
        (
            shop_status(&gateway.setup.start().await).await,
            main.seen().len()
        ),
        (429, 2)
    );
}

#[tokio::test]
async fn a_model_with_no_price_is_never_free() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, BUDGET).await;
    let reply = chat_as(
        &gateway,
        "shop",
        &json!({"model": "other", "messages": [user("Hi")]}),
    )
    .await;
    assert_eq!(
        (reply.status, reply.error_code(), main.seen().len()),
        (403, "model_not_priced", 0)
    );
    let config = std::fs::read_to_string(gateway.setup.path("clarigate.toml")).unwrap();
    gateway.setup.write(
        "a.toml",
        &config.replace("budget =", "models = ['m', 'big']\nbudget ="),
    );
    let said = String::from_utf8(
        gateway
            .setup
            .command()
            .args(["check", "a.toml"])
            .output()
            .unwrap()
            .stderr,
    )
    .unwrap();
    assert!(
        said.contains("the model `big`") && !said.contains("`m`"),
        "{said}"
    );
}
