//! Two processes on one PostgreSQL.

use super::desk::*;
use super::escalation::{until_webhooks_are_taken, with_webhook};
use crate::support::*;

async fn new_database() -> String {
    let server = std::env::var("CLARIGATE_TEST_POSTGRES").expect("run .ci/steps/postgres");
    let name = format!("test_{}", fastrand::u64(..));
    let url = format!("{server}/postgres");
    let (client, connection) = tokio_postgres::connect(&url, tokio_postgres::NoTls)
        .await
        .unwrap();
    tokio::spawn(connection);
    client
        .batch_execute(&format!("CREATE DATABASE {name}"))
        .await
        .unwrap();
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
async fn a_halt_and_a_rating_belong_to_no_one_replica() {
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
