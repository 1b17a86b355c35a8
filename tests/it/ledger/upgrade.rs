//! Conversations that began under commit f1027ab go on after the upgrade.

use serde_json::json;

use super::fixture::*;
use super::replicas::{execute, new_database};
use crate::support::*;

const SQLITE: &str = include_str!("../../../src/ledger/tests/released/sqlite.sql");
const POSTGRES: &str = include_str!("../../../src/ledger/tests/released/postgres.sql");

/// A session of the dumps, as its client remembers it.
fn escalated(session: &'static str) -> Customer {
    let history = vec![
        user("Rebook order A-1182."),
        assistant("Which day suits you?"),
        user("Hm."),
        assistant("Which day suits you?"),
        user("No idea."),
        assistant("I still don't have the new date, so a person will take over from here."),
    ];
    Customer {
        history,
        ..Customer::named(session)
    }
}

async fn escalations_are_answered_and_delivered(load: impl FnOnce(Setup) -> Setup) {
    let rebooking = json!({"order_id": "A-1182", "new_date": "2031-01-15"});
    let provider = Provider::start(guessing("rebook_order", &rebooking)).await;
    // The rows have fixed dates, which no retention may reach.
    let setup = shop(&provider, "", "").config("[ledger]\nretention = '36500d'");
    let gateway = load(setup).start().await;

    let reply = escalated("answered").says(&gateway, "Any news?").await;
    reply.assert_delivers("rebook_order", rebooking.clone());

    // It is not asked a third time, so the stored fingerprint of its question still matches.
    let queue = api(&gateway, "escalations?state=waiting").await;
    let mut customer = escalated("waiting");
    let reply = customer.says(&gateway, "Hello?").await;
    assert_eq!(reply.outcome(), "escalate", "{}", reply.raw);
    assert_eq!(each(&queue["data"], "id"), [id(&reply)]);
    let route = format!("escalations/{}/answer", id(&reply));
    let answered = gateway.admin_post(&route, json!({"value": "2031-01-15"}));
    assert_eq!(answered.await.0, 200);
    let reply = customer.says(&gateway, "Any news?").await;
    reply.assert_delivers("rebook_order", rebooking);
}

#[tokio::test]
async fn released_escalations_survive_the_upgrade_on_sqlite() {
    escalations_are_answered_and_delivered(|setup| {
        std::fs::create_dir(setup.path("clarigate-data")).unwrap();
        let file = rusqlite::Connection::open(setup.path("clarigate-data/ledger.sqlite"));
        file.unwrap().execute_batch(SQLITE).unwrap();
        setup
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn released_escalations_survive_the_upgrade_on_postgres() {
    let url = new_database().await;
    execute(&url, POSTGRES).await;
    escalations_are_answered_and_delivered(|setup| setup.env("CLARIGATE_LEDGER_URL", &url)).await;
}
