//! Schemas, retention, privacy, and ledgers that do not work.

use std::time::Duration;

use serde_json::json;

use super::fixture::*;
use crate::gate::{
    Assumption, Citation, Mode, Outcome, QuestionKind, QuestionOutcome, Violation, ViolationKind,
};
use crate::ledger::{Ledger, LedgerError, Store, TurnRecord};
use crate::wire::{Call, Message, Purpose, Role};

super::on_both_databases!(
    replicas_can_start_at_once,
    busy_replicas_lose_nothing,
    a_newer_schema_is_refused,
    a_report_creates_no_ledger,
    retention_deletes_only_old_records,
    text_is_stored_only_by_choice,
    odd_names_and_counts_are_stored,
    a_failed_write_is_retried,
);

async fn replicas_can_start_at_once(db: TestDatabase) {
    let replicas = futures_util::future::join_all((0..6).map(|_| db.open())).await;
    for replica in &replicas {
        assert!(
            replica
                .record(Conversation::new(Some("s")).ask("date"))
                .await
                .recorded
        );
    }
    assert_eq!(measures(&replicas[0]).await.questions.asked, 1);
}

async fn busy_replicas_lose_nothing(db: TestDatabase) {
    let replicas = [db.open().await, db.open().await];
    let converse = async |person: usize| {
        let session = &*format!("person {person}").leak();
        let mut chat = Conversation {
            user: Some(["ann", "bob", "cy"][person % 3]),
            ..Conversation::new(Some(session))
        };
        for step in person..person + 3 {
            let field = ["date", "order", "address"][step % 3];
            assert!(replicas[step % 2].record(chat.ask(field)).await.recorded);
            chat.reply(field, "here it is", QuestionOutcome::Filled);
        }
        replicas[person % 2].record(chat.deliver()).await;
    };
    futures_util::future::join_all((0..30).map(converse)).await;
    replicas[1].close().await;
    let measures = measures(&replicas[0]).await;
    assert_eq!(
        (measures.questions.asked, measures.questions.filled),
        (90, 90)
    );
    assert_eq!(
        (measures.turns.total, measures.returning_sessions.count),
        (120, 27)
    );
}

async fn a_newer_schema_is_refused(db: TestDatabase) {
    db.execute("INSERT INTO migrations VALUES (99)").await;
    let error = Ledger::open(&db.settings, db.folder.path())
        .await
        .err()
        .unwrap();
    assert!(error.to_string().contains("version 99"), "{error}");
}

async fn a_report_creates_no_ledger(db: TestDatabase) {
    let store = Store::open_existing(&db.settings, db.folder.path()).await;
    assert!(matches!(store, Err(LedgerError::Absent(_))));
    assert_eq!(std::fs::read_dir(db.folder.path()).unwrap().count(), 0);
}

async fn retention_deletes_only_old_records(mut db: TestDatabase) {
    let ledger = db.open().await;
    let old = Conversation {
        ago: 3 * 86_400,
        user: Some("u"),
        ..Conversation::new(Some("stale-session"))
    };
    ledger.record(old.ask("stale_field")).await;
    for _ in 0..2500 {
        ledger.record(old.deliver()).await;
    }
    ledger
        .record(Conversation::new(Some("new")).ask("date"))
        .await;
    // On a busy machine, so many rows take longer than a read waits for the writer.
    eventually(async || measures(&ledger).await.turns.total == 2502).await;
    ledger.close().await;

    db.settings.retention = Duration::from_secs(86_400);
    let ledger = db.open().await;
    eventually(async || measures(&ledger).await.turns.total == 1).await;
    let left = measures(&ledger).await;
    assert_eq!((left.questions.asked, left.spend[0].calls), (1, 1));
    ledger.close().await;
    assert!(!db.dump().contains("stale"));
}

const PRIVATE: [&str; 9] = [
    "zqSaid",
    "zqAsked",
    "zqCalled",
    "zqQuoted",
    "zqAssumed",
    "zqWhy",
    "zqDetail",
    "zqTold",
    "zqSchema",
];

fn turn_full_of_text() -> TurnRecord {
    let chat = Conversation {
        user: Some("zqUser"),
        ..Conversation::new(Some("s"))
    };
    let mut question = chat.question("date");
    question.kind = QuestionKind::Check;
    question.text = "zqAsked?".into();
    question.response_schema = json!({"description": "zqSchema"});
    let field = || "date".to_owned();
    let mut turn = chat.turn(Outcome::Ask, |verdict| {
        verdict.question = Some(question);
        verdict.message = Some("zqTold".into());
        verdict.held = vec![Call {
            arguments: "zqCalled".into(),
            ..Call::default()
        }];
        verdict.evidence = vec![Citation {
            part: None,
            call: 0,
            path: String::new(),
            rule: crate::evidence::Rule::Said,
            start: 0,
            end: 0,
            field: field(),
            message: None,
            words: "zqQuoted".into(),
        }];
        let (value, why) = (json!("zqAssumed"), "zqWhy".into());
        verdict.assumptions = vec![Assumption {
            call: 0,
            path: String::new(),
            rule: "draft",
            field: field(),
            value,
            why,
        }];
        verdict.violations = vec![Violation::new(
            TASK,
            &field(),
            ViolationKind::NoEvidence,
            "zqDetail",
        )];
    });
    turn.transcript = Some(vec![Message::new(Role::User, "zqSaid é".repeat(100_000))]);
    turn
}

async fn text_is_stored_only_by_choice(mut db: TestDatabase) {
    db.open().await.record(turn_full_of_text()).await;
    let dump = db.dump();
    assert!(dump.contains("no_evidence"));
    assert!(PRIVATE.iter().all(|text| !dump.contains(text)));

    db.settings.store_text = true;
    let turn = TurnRecord {
        session: Some("t".into()),
        ..turn_full_of_text()
    };
    let ledger = db.open().await;
    ledger.record(turn).await;
    ledger.close().await;
    let dump = db.dump();
    assert!(PRIVATE.iter().all(|text| dump.contains(text)));
    assert!(!dump.contains("zqUser") && dump.matches("zqSaid").count() < 2000);
}

async fn odd_names_and_counts_are_stored(db: TestDatabase) {
    let ledger = db.open().await;
    let field = format!("'; DROP TABLE turns; \0 ?1 {}", "é".repeat(9000));
    for _ in 0..2 {
        let mut turn = Conversation::new(Some("a\0b")).ask(&field);
        turn.spend[0].usage.input = u64::MAX;
        turn.spend[0].cost = f64::NAN;
        turn.spend[0].model = field.clone();
        assert!(ledger.record(turn).await.recorded);
    }
    assert_eq!(
        each(
            &get(&ledger, "questions?session=a%EF%BF%BDb").await["data"],
            "id"
        )
        .len(),
        1
    );
    assert_eq!(
        get(&ledger, "questions?field=%00%27").await["data"],
        json!([])
    );
    for model in 0..2500 {
        ledger.meter("shop", &[spend(&model.to_string(), Purpose::Reply)]);
    }
    eventually(async || {
        let spend = measures(&ledger).await.spend;
        spend.iter().map(|line| line.calls).sum::<u64>() == 2502
    })
    .await;
    assert!(measures(&ledger).await.spend.len() < 2100);
}

async fn a_failed_write_is_retried(db: TestDatabase) {
    let ledger = db.open().await;
    db.execute("ALTER TABLE turns RENAME TO away").await;
    let chat = Conversation::new(Some("s"));
    let missed = ledger.record(chat.escalate("date")).await;
    assert!(!missed.recorded && !ledger.health().up);
    assert!(
        !ledger
            .record(Conversation::new(None).deliver())
            .await
            .recorded
    );

    db.execute("ALTER TABLE away RENAME TO turns").await;
    eventually(async || ledger.health().up).await;
    assert_eq!(timeline(&ledger, &missed.id).await, ["escalated"]);
    assert_eq!(
        (
            measures(&ledger).await.turns.total,
            ledger.health().unrecorded
        ),
        (2, 2)
    );
}

#[tokio::test]
async fn an_outage_keeps_a_bounded_backlog() {
    let db = TestDatabase::sqlite();
    let folder = db.folder.path().join("blocked");
    std::fs::write(&folder, "a file, where a folder should be").unwrap();
    let ledger = Ledger::open(&db.settings, &folder).await.unwrap();
    assert!(ledger.fault().unwrap().contains("blocked"));
    for _ in 0..30_000 {
        ledger.record(Conversation::new(None).deliver()).await;
    }
    let chat = Conversation::new(Some("s"));
    ledger.record(chat.ask("date")).await;
    ledger
        .record(
            Conversation {
                mode: Mode::Observe,
                ..Conversation::new(None)
            }
            .ask("date"),
        )
        .await;
    let known = ledger
        .recall(
            "shop",
            chat.session,
            || chat.position(),
            &[fingerprint("date")],
        )
        .await;
    assert_eq!(known.questions.len(), 1);
    let health = ledger.health();
    assert_eq!(
        (health.unrecorded, health.proceeds_after_silence),
        (30_002, 1)
    );
    assert_eq!(api(&ledger, "measures", None).await.0, 503);

    std::fs::remove_file(&folder).unwrap();
    eventually(async || ledger.health().up).await;
    let kept = measures(&ledger).await;
    assert!(kept.turns.deliver < 30_000);
    assert_eq!((kept.questions.asked, kept.proceeds_after_silence), (1, 1));
}

#[tokio::test]
async fn a_server_that_never_answers_is_down() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut db = TestDatabase::sqlite();
    let url = format!("postgres://u:hunter2@{}/db", silent.local_addr().unwrap());
    db.settings.url = Some(url.into());
    let ledger = Ledger::open(&db.settings, db.folder.path()).await.unwrap();
    assert!(!ledger.fault().unwrap().contains("hunter2"));
    assert!(
        !ledger
            .record(Conversation::new(None).ask("date"))
            .await
            .recorded
    );
}

#[tokio::test]
async fn a_setting_that_can_never_work_is_an_error() {
    for (url, expected) in [
        ("mysql://u:hunter2@127.0.0.1/db", "postgres://"),
        ("postgres://u:hunter2@127.0.0.1:port/db", "port"),
        ("postgres:///db", "no host"),
        ("postgres://u:hunter2@127.0.0.1/db?sslmode=yes", "sslmode"),
        (
            "postgres://u:hunter2@127.0.0.1/db?sslmode=verify-ca&sslrootcert=/absent",
            "/absent",
        ),
    ] {
        let mut db = TestDatabase::sqlite();
        db.settings.url = Some(url.into());
        let error = Ledger::open(&db.settings, db.folder.path())
            .await
            .err()
            .unwrap();
        let error = error.to_string();
        assert!(
            error.contains(expected) && !error.contains("hunter2"),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_ledger_in_memory_stores_text() {
    let ledger = Ledger::in_memory().await.unwrap();
    ledger.record(turn_full_of_text()).await;
    assert_eq!(
        each(&get(&ledger, "questions").await["data"], "text"),
        ["zqAsked?"]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn dropped_connections_and_a_bad_record_lose_no_other_turn() {
    let db = TestDatabase::postgres().await;
    let ledger = db.open().await;
    db.execute("ALTER TABLE turns ADD CHECK (key <> 'bad')")
        .await;
    let drop_all = "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
                    WHERE datname = current_database() AND pid <> pg_backend_pid()";
    db.execute(drop_all).await;
    for index in 0..100 {
        let key = if index == 37 { "bad" } else { "shop" };
        ledger
            .record(
                Conversation {
                    key,
                    ..Conversation::new(None)
                }
                .deliver(),
            )
            .await;
    }
    assert!(
        ledger
            .record(Conversation::new(None).ask("date"))
            .await
            .recorded
    );
    assert_eq!(
        (
            measures(&ledger).await.turns.total,
            ledger.health().unrecorded
        ),
        (100, 1)
    );
}
