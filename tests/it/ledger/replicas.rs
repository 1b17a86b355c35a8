//! Two processes on one PostgreSQL.

use super::escalation::{until_webhooks_are_taken, with_webhook};
use super::fixture::*;
use crate::support::*;

pub async fn execute(url: &str, statements: &str) {
    let url = url.trim_end_matches("?sslmode=require");
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client.batch_execute(statements).await.unwrap();
}

/// Returns the URL of an empty database.
pub async fn new_database() -> String {
    let server = std::env::var("CLARIGATE_TEST_POSTGRES").expect("run .ci/steps/postgres");
    let name = format!("test_{}", fastrand::u64(..));
    let create = format!("CREATE DATABASE {name}");
    execute(&format!("{server}/postgres"), &create).await;
    format!("{server}/{name}?sslmode=require")
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn a_conversation_alternates_between_replicas_and_outlives_one() {
    let (provider, receiver) = (
        guesser().await,
        Provider::always(Script::json(200, "{}")).await,
    );
    let setup = with_webhook(shop(&provider, "", ""), &receiver);
    let setup = setup.env("CLARIGATE_LEDGER_URL", &new_database().await);
    let (one, other) = tokio::join!(setup.start(), setup.start());

    let mut customer = Customer::named("s");
    let escalated = customer.stalls([&one, &other, &one]).await;
    assert_escalates(&escalated);
    assert_eq!(id(&customer.says(&other, "Hello?").await), id(&escalated));
    until_webhooks_are_taken(&other).await;
    answer(&one, &escalated, DATE).await;
    drop(one);

    let delivered = customer.says(&other, "Any news?").await;
    delivered.assert_delivers("rebook_order", rebooking());
    assert_eq!(
        timeline(&other, &escalated).await,
        "escalated answered filled delivered"
    );
    assert_eq!(receiver.seen().len(), 1);
    let (code, sheet) = report(&setup, &["--gate", "--format", "csv"]);
    assert_eq!(code, 0, "{sheet}");
    for figure in [
        "questions.asked,2,",
        "escalations.raised,1,",
        "sessions.count,1,",
    ] {
        assert!(sheet.contains(figure), "{figure} is not in {sheet}");
    }
    assert!(!setup.path("clarigate-data").exists());
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn halts_and_ratings_are_shared_between_replicas() {
    let provider = guesser().await;
    let setup = with_two_keys(shop(&provider, "silence_window = '1s'", ""));
    let setup = setup.env("CLARIGATE_LEDGER_URL", &new_database().await);
    let (one, other) = tokio::join!(setup.start(), setup.start());
    let mut customer = Customer {
        key: Some(SHOP_KEY),
        ..Customer::default()
    };
    let asked = customer.says(&one, OPENING).await;
    eventually("the halt", async || {
        (timeline(&other, &asked).await != "asked").then_some(())
    })
    .await;

    let delivered = customer.says(&other, DATE).await;
    assert_eq!(rate(&one, SHOP_KEY, &delivered, "up").await, 200);
    assert_eq!(
        timeline(&one, &asked).await,
        "asked halted answered filled delivered"
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn replicas_share_a_budget_through_the_ledger() {
    let provider = Provider::always(Script::text("Hello.")).await;
    // One reply costs 1.
    let config = "[[key]]\nname = 'shop'\nsecret_env = 'SHOP'\n\
                  budget = { cost = 2, per = 'month' }\n\
                  [[price]]\nmodel = 'm'\ninput_per_million = 1e5\noutput_per_million = 0";
    let setup = Setup::upstream(&provider)
        .config(config)
        .env("SHOP", SHOP_KEY)
        .env("CLARIGATE_LEDGER_URL", &new_database().await);
    let (one, other) = tokio::join!(setup.start(), setup.start());
    let customer = Customer {
        key: Some(SHOP_KEY),
        history: vec![user("Hi.")],
        ..Customer::default()
    };
    for gateway in [&one, &other] {
        assert_eq!(customer.sends(gateway).await.status, 200);
    }
    for gateway in [&one, &other] {
        eventually("the other replica's spend", async || {
            let spent = gateway.metric(r#"clarigate_budget_spent{key="shop"}"#);
            spent.await.filter(|spent| *spent >= 2.0)
        })
        .await;
        let refused = customer.sends(gateway).await;
        assert_eq!(refused.error_code(), "insufficient_quota");
    }
}
