//! Upgrading the ledgers in `released/`, which commits f1027ab and c34f2c8 wrote.
//!
//! Each of schema 1 holds three sessions of the key "anonymous": "filled" answered its question, "waiting" has
//! an escalation in the queue, and "answered" has one with an answer that is not used yet.

use std::time::Duration;

use serde_json::{Value, json};

use super::fixture::*;
use crate::ledger::{Filter, Ledger, LedgerError, Store};

super::on_both_databases!(
    every_record_is_read_after_the_upgrade,
    escalations_go_on_after_the_upgrade,
    replicas_upgrade_once_between_them,
    a_report_reads_an_older_ledger_and_leaves_it_unchanged,
    a_ledger_of_schema_2_is_read_whole_before_and_after_the_upgrade,
);

/// The rows have fixed dates, which no retention may reach.
const RETENTION: Duration = Duration::from_secs(100 * 365 * 86_400);

async fn load_released(db: &mut TestDatabase) {
    db.settings.retention = RETENTION;
    let dump = match db.settings.url {
        Some(_) => include_str!("released/postgres.sql"),
        None => include_str!("released/sqlite.sql"),
    };
    db.execute_without_migrating(dump).await;
}

/// The figures that the released version reported for the same rows.
fn assert_released_figures(measures: &Value) {
    for (path, expected) in [
        ("/turns/total", 8),
        ("/turns/deliver", 1),
        ("/turns/ask", 5),
        ("/turns/escalate", 2),
        ("/questions/asked", 5),
        ("/questions/filled", 1),
        ("/escalations/raised", 2),
        ("/escalations/waiting", 1),
        ("/tokens/total", 195),
        ("/thumbs/up", 1),
        ("/tasks/0/attempts", 3),
        ("/tasks/0/delivered", 1),
        ("/spend/0/calls", 8),
    ] {
        assert_eq!(measures.pointer(path), Some(&json!(expected)), "{path}");
    }
    assert_eq!(measures["tasks"][0]["task"], "rebook_order");
    assert_eq!(measures["spend"][0]["purpose"], "reply");
    assert_eq!(measures["spend"][0]["cost"], 0.12);
}

async fn escalation_of(ledger: &Ledger, session: &str) -> Value {
    get(ledger, &format!("escalations?session={session}")).await["data"][0].take()
}

fn conversation(session: &'static str) -> Conversation {
    Conversation {
        key: "anonymous",
        ..Conversation::new(Some(session))
    }
}

async fn every_record_is_read_after_the_upgrade(mut db: TestDatabase) {
    load_released(&mut db).await;
    let ledger = db.open().await;
    assert_released_figures(&get(&ledger, "measures").await);

    // These periods are read from the sums by hour, the sums by minute, and the turns themselves.
    for period in [
        "since=2026-12-25T22:00:00Z&until=2026-12-25T23:00:00Z",
        "since=2026-12-25T22:30:00Z&until=2026-12-25T22:31:00Z",
        "since=2026-12-25T22:30:05Z&until=2026-12-25T22:30:15Z",
    ] {
        let measures = get(&ledger, &format!("measures?{period}")).await;
        assert_eq!(measures["turns"]["total"], 8, "{period}");
        assert_eq!(measures["tokens"]["total"], 195, "{period}");
    }
    let day = get(&ledger, "series?since=2026-12-25&until=2026-12-26&step=1d").await;
    let point = &day["points"][0];
    assert_eq!(
        [&point["ask"], &point["asked"], &point["filled"]],
        [5, 5, 1]
    );

    let questions = get(&ledger, "questions").await;
    assert_eq!(
        each(&questions["data"], "text"),
        ["Which day suits you?"; 5]
    );
    let filled = get(&ledger, "questions?session=filled").await;
    let id = &each(&filled["data"], "id")[0];
    assert_eq!(
        timeline(&ledger, id).await,
        ["asked", "answered", "filled", "delivered"]
    );
    let run = get(&ledger, &format!("runs/{id}")).await;
    assert_eq!(each(&run["notes"], "text"), ["A good question."]);
    assert_eq!(run["turns"][1]["rating"], "up");
    assert_eq!(
        run["turns"][0]["detail"]["messages"][0]["text"],
        "Rebook order A-1182."
    );
    let runs = get(&ledger, "runs").await;
    let mut sessions = each(&runs["data"], "session");
    sessions.sort();
    assert_eq!(sessions, ["answered", "filled", "waiting"]);
    assert_eq!(get(&ledger, "stops").await["data"], json!([]));
}

async fn escalations_go_on_after_the_upgrade(mut db: TestDatabase) {
    load_released(&mut db).await;
    let ledger = db.open().await;
    let answered = escalation_of(&ledger, "answered").await;
    assert_eq!(
        [&answered["answer"], &answered["answered_by"]],
        ["15 January 2031", "desk"]
    );
    assert_eq!(
        conversation("answered").answers(&ledger).await,
        ["15 January 2031"]
    );

    let (chat, waiting) = (
        conversation("waiting"),
        escalation_of(&ledger, "waiting").await,
    );
    let id = waiting["id"].as_str().unwrap();
    let mut again = chat.escalate("new_date");
    std::sync::Arc::make_mut(&mut again.verdict).task = Some("rebook_order".into());
    assert_eq!(ledger.record(again).await.id, id, "it is not queued twice");

    let route = format!("escalations/{id}/answer");
    let approval = api(&ledger, &route, Some(json!({"approve": true}))).await;
    assert_eq!(approval.0, 400, "schema 1 kept no proposed value");
    let (status, body) = api(&ledger, &route, Some(json!({"value": "2031-01-16"}))).await;
    assert_eq!(status, 200, "{body}");
    assert_eq!(chat.answers(&ledger).await, ["2031-01-16"]);
    chat.use_answer(&ledger).await;
    assert_eq!(escalation_of(&ledger, "waiting").await["state"], "filled");
    assert_eq!(measures(&ledger).await.turns.total, 10);
}

async fn replicas_upgrade_once_between_them(mut db: TestDatabase) {
    load_released(&mut db).await;
    for replica in futures_util::future::join_all((0..4).map(|_| db.open())).await {
        assert_released_figures(&get(&replica, "measures").await);
    }
}

async fn a_report_reads_an_older_ledger_and_leaves_it_unchanged(mut db: TestDatabase) {
    load_released(&mut db).await;
    let store = Store::open_existing(&db.settings, db.folder.path())
        .await
        .unwrap();
    let everything = Filter::default();
    assert_released_figures(&json!(store.measures(&everything).await.unwrap()));
    let runs = store.sample(&everything, 1).await.unwrap();
    let note = store.add_note(&runs[0].id, "Too early.", None).await;
    assert!(matches!(note, Err(LedgerError::Conflict(_))), "{note:?}");
    drop(store);

    // This fails if the migration's tables were left behind.
    db.execute_without_migrating("CREATE TABLE stops (id TEXT)")
        .await;
}

async fn a_ledger_of_schema_2_is_read_whole_before_and_after_the_upgrade(mut db: TestDatabase) {
    db.settings.retention = RETENTION;
    let dump = match db.settings.url {
        Some(_) => include_str!("released/postgres_2.sql"),
        None => include_str!("released/sqlite_2.sql"),
    };
    db.execute_without_migrating(dump).await;
    let store = Store::open_existing(&db.settings, db.folder.path()).await;
    let mut all = vec![json!(
        store.unwrap().measures(&Filter::default()).await.unwrap()
    )];
    let ledger = db.open().await;
    for period in [
        "",
        "since=2026-12-31T13:48:00Z&until=2026-12-31T13:49:00Z",
        "since=2026-12-31T13:48:05Z&until=2026-12-31T13:48:55Z",
    ] {
        all.push(get(&ledger, &format!("measures?{period}")).await);
    }
    // What the released version reported.
    for (path, expected) in [
        ("/turns/total", 8),
        ("/turns/escalate", 5),
        ("/calls/delivered", 3),
        ("/calls/stops", 6),
        ("/calls/reviewed", 1),
        ("/tasks/0/attempts", 7),
        ("/tasks/0/stops", 5),
        ("/tasks/1/asked", 1),
        ("/escalations/waiting", 1),
        ("/tokens/total", 120),
    ] {
        let found = all.iter().map(|measures| measures.pointer(path).unwrap());
        assert_eq!(Vec::from_iter(found), [expected; 4], "{path}");
    }

    let id = &each(&get(&ledger, "stops?rule=computed").await["data"], "id")[0];
    let stop = get(&ledger, &format!("stops/{id}")).await;
    assert_eq!([&stop["review"], &stop["reviewed_by"]], ["wrong", "Dana"]);
    assert_eq!([&stop["effect"], &stop["look"]], [&Value::Null; 2]);
    assert_eq!(stop["call"]["name"], "book_room");
    assert_eq!(stop["has_case"], true);
    for (session, state, decision, call_ids) in [
        ("text", "answered", "text", Value::Null),
        ("declined", "declined", "decline", Value::Null),
        ("used", "filled", "approve", json!([])),
    ] {
        let entry = escalation_of(&ledger, session).await;
        assert_eq!([&entry["state"], &entry["decision"]], [state, decision]);
        assert_eq!(entry["call_ids"], call_ids);
    }
    assert_eq!(conversation("text").answers(&ledger).await, ["150"]);
}
