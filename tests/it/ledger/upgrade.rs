//! Conversations that began under commits f1027ab and c34f2c8 go on after the upgrade.

use serde_json::json;

use super::desk::{self, Session, refund};
use super::fixture::*;
use super::replicas::{execute, new_database};
use crate::support::*;

const SQLITE: &str = include_str!("../../../src/ledger/tests/released/sqlite.sql");
const POSTGRES: &str = include_str!("../../../src/ledger/tests/released/postgres.sql");
const SQLITE_2: &str = include_str!("../../../src/ledger/tests/released/sqlite_2.sql");
const POSTGRES_2: &str = include_str!("../../../src/ledger/tests/released/postgres_2.sql");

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

/// Each session of the dumps asked for a refund of 900.
async fn answers_of_schema_2_release_their_own_call_once(load: impl FnOnce(Setup) -> Setup) {
    let provider = desk::model().await;
    let setup = desk::desk(&provider, "[ledger]\nretention = '36500d'");
    let gateway = load(setup).start().await;
    let session = |name: &str| Session {
        name: name.into(),
        history: vec![
            user("Refund 900 on order A-111."),
            assistant(
                "The amount has to come from the lead, so a person will take over from here.",
            ),
        ],
        streams: false,
    };
    for (name, said, amount, outcome) in [
        ("approved", "Also refund 15.", 15, "deliver"),
        ("approved", "Any news?", 900, "deliver"),
        ("approved", "Well?", 900, "escalate"),
        ("text", "Any news?", 150, "deliver"),
        ("text", "Well?", 150, "escalate"),
        ("used", "Any news?", 900, "escalate"),
        ("waiting", "Also refund 15.", 15, "deliver"),
        ("waiting", "Any news?", 900, "escalate"),
    ] {
        let (session, does) = (session(name), refund("A-111", amount));
        let reply = session.send(&gateway, said, &does).await;
        assert_eq!(reply.outcome(), outcome, "{name}: {said}");
    }
    // It waits in either state, and halts as soon as the gateway sees that its time is up.
    let states = session("waiting").states(&gateway).await;
    assert!(["open", "halted"].contains(&&*states), "{states}");

    let stops = api(&gateway, "stops?rule=computed").await;
    let route = format!("stops/{}/remedies", each(&stops["data"], "id")[0]);
    assert!(api(&gateway, &route).await["still_stopped"].is_boolean());
}

fn with_file(dump: &str) -> impl FnOnce(Setup) -> Setup {
    move |setup| {
        std::fs::create_dir(setup.path("clarigate-data")).unwrap();
        let file = rusqlite::Connection::open(setup.path("clarigate-data/ledger.sqlite"));
        file.unwrap().execute_batch(dump).unwrap();
        setup
    }
}

async fn with_database(dump: &str) -> impl FnOnce(Setup) -> Setup {
    let url = new_database().await;
    execute(&url, dump).await;
    move |setup| setup.env("CLARIGATE_LEDGER_URL", &url)
}

#[tokio::test]
async fn released_escalations_survive_the_upgrade_on_sqlite() {
    escalations_are_answered_and_delivered(with_file(SQLITE)).await;
    answers_of_schema_2_release_their_own_call_once(with_file(SQLITE_2)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn released_escalations_survive_the_upgrade_on_postgres() {
    escalations_are_answered_and_delivered(with_database(POSTGRES).await).await;
    answers_of_schema_2_release_their_own_call_once(with_database(POSTGRES_2).await).await;
}
