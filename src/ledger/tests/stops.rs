//! Stops, their reviews and their stored cases.

use std::time::Duration;

use serde_json::{Value, json};

use super::fixture::*;
use crate::contract::infer::Effect;
use crate::gate::{JudgedCall, Mode, Outcome, Stop, Violation, ViolationKind};
use crate::ledger::{Ledger, NotReady, Reviewed, StopQuery, TurnRecord};
use crate::wire::{Call, Message, Role};

super::on_both_databases!(
    stops_are_filtered_and_paged,
    reviews_and_parallel_calls_are_counted_by_task,
    an_action_is_ready_only_once_its_deliveries_are_reviewed_too,
    a_task_exactly_at_the_threshold_is_ready,
    a_stop_holds_text_only_by_choice,
    reviewed_cases_become_eval_lines,
    unreviewed_cases_are_deleted_first_when_there_are_too_many,
    retention_deletes_stops_and_cases,
);

/// A turn that held one call of `task`, for a fault at `path`.
fn stopped(chat: &Conversation, task: &str, path: &str, rule: &str) -> TurnRecord {
    let field = path.split('.').next().unwrap();
    let fault = Violation {
        path: path.into(),
        rule: crate::gate::Cause::Finding(serde_json::from_value(json!(rule)).unwrap()),
        ..Violation::new(task, field, ViolationKind::NoEvidence, "zqReason")
    };
    let call = Call {
        name: task.into(),
        arguments: json!({field: "zqValue"}).to_string(),
        ..Call::default()
    };
    chat.turn(Outcome::Reject, |verdict| {
        verdict.task = Some(task.into());
        verdict.stops = vec![Stop {
            call,
            effect: Effect::Read,
            look: false,
            mode: Mode::Enforce,
            faults: vec![fault],
            evidence: Vec::new(),
            assumptions: Vec::new(),
        }];
    })
}

fn look_up(task: &str) -> JudgedCall {
    JudgedCall {
        effect: Effect::Read,
        ..sound(task, 0)
    }
}

fn with_request(turn: TurnRecord) -> TurnRecord {
    TurnRecord {
        transcript: Some(vec![Message::new(Role::User, "zqSaid")]),
        tools: Some(json!([{"type": "function", "function": {"name": "refund"}}]).to_string()),
        ..turn
    }
}

fn seconds_ago(ago: u64) -> Conversation {
    Conversation {
        ago,
        ..Conversation::new(Some("s"))
    }
}

/// Records three stops of `refund` with their requests, and returns their ids, newest first.
async fn three_refunds(ledger: &Ledger) -> Vec<String> {
    for ago in [30, 20, 10] {
        let turn = stopped(&seconds_ago(ago), "refund", "amount", "not_found");
        ledger.record(with_request(turn)).await;
    }
    each(&get(ledger, "stops").await["data"], "id")
}

async fn review(ledger: &Ledger, id: &str, verdict: &str) -> Value {
    let body = json!({"verdict": verdict, "author": "Dana"});
    let (status, stop) = api(ledger, &format!("stops/{id}/review"), Some(body)).await;
    assert_eq!(status, 200, "{stop}");
    stop
}

async fn stops_are_filtered_and_paged(db: TestDatabase) {
    let ledger = db.open().await;
    let observed = Conversation {
        key: "bank",
        mode: Mode::Observe,
        ..seconds_ago(10)
    };
    for turn in [
        stopped(&seconds_ago(7200), "refund", "amount", "not_found"),
        stopped(&seconds_ago(20), "ship_to", "address.zip", "replaced"),
        stopped(&observed, "shipXto", "address", "not_found"),
    ] {
        ledger.record(turn).await;
    }
    for (filter, tasks) in [
        ("", &["shipXto", "ship_to", "refund"][..]),
        ("since=1h", &["shipXto", "ship_to"]),
        ("task=SHIP_*", &["ship_to"]),
        ("task=ship", &[]),
        ("key=bank", &["shipXto"]),
        ("mode=enforce", &["ship_to", "refund"]),
        ("field=address", &["shipXto", "ship_to"]),
        ("field=address.zip", &["ship_to"]),
        ("field=zip", &[]),
        ("rule=*found*&mode=observe", &["shipXto"]),
        ("review=any", &[]),
    ] {
        let page = get(&ledger, &format!("stops?{filter}")).await;
        assert_eq!(each(&page["data"], "task"), tasks, "{filter}");
    }
    let first = get(&ledger, "stops?limit=2").await;
    let cursor = first["next"].as_str().unwrap();
    let second = get(&ledger, &format!("stops?limit=2&cursor={cursor}")).await;
    assert_eq!(each(&second["data"], "task"), ["refund"]);
    assert_eq!(second["next"], Value::Null);
}

async fn reviews_and_parallel_calls_are_counted_by_task(db: TestDatabase) {
    let ledger = db.open().await;
    let ids = three_refunds(&ledger).await;
    let parallel = seconds_ago(5).turn(Outcome::Deliver, |verdict| {
        verdict.task = Some("refund".into());
        verdict.judged = vec![look_up("refund"); 60];
    });
    ledger.record(parallel).await;
    review(&ledger, &ids[0], "right").await;
    review(&ledger, &ids[1], "right").await;
    assert!(!measures(&ledger).await.tasks[0].ready, "one is unreviewed");
    let stop = review(&ledger, &ids[2], "wrong").await;
    assert_eq!([&stop["review"], &stop["reviewed_by"]], ["wrong", "Dana"]);

    // The shorter period ends inside a minute, so it is read from other rows.
    for period in ["", "since=10m&until=1s"] {
        let measures = get(&ledger, &format!("measures?{period}")).await;
        let task = &measures["tasks"][0];
        let counts = ["delivered", "stops", "reviewed", "right"].map(|name| &task[name]);
        assert_eq!(counts, [60, 3, 3, 2], "{period}");
        assert_eq!(task["ready"], true, "{period}");
    }
    review(&ledger, &ids[1], "wrong").await;
    let changed = measures(&ledger).await;
    assert_eq!(changed.calls.right_share, Some(1.0 / 3.0));
    assert!(!changed.tasks[0].ready, "2 of 63 calls is over 2%");
    let wrong = get(&ledger, "stops?review=wrong").await;
    assert_eq!(each(&wrong["data"], "id"), ids[1..]);
}

async fn an_action_is_ready_only_once_its_deliveries_are_reviewed_too(mut db: TestDatabase) {
    db.settings.sample_actions = true;
    let ledger = db.open().await;
    let mut turn = seconds_ago(0).turn(Outcome::Deliver, |verdict| {
        verdict.judged = (0..60).map(|at| sound(TASK, at)).collect();
        verdict.calls = vec![Call::default(); 60];
    });
    turn.sampled = (0..20).collect();
    ledger.record(with_request(turn)).await;
    let why = async || measures(&ledger).await.tasks[0].not_ready;
    let mark = async |id: &str, verdict: Value| {
        let body = Some(json!({"verdict": verdict}));
        let (status, _) = api(&ledger, &format!("deliveries/{id}/review"), body).await;
        assert_eq!(status, 200);
    };
    let ids = each(&get(&ledger, "deliveries").await["data"], "id");
    for id in &ids {
        assert_eq!(why().await, Some(NotReady::UnreviewedDeliveries));
        mark(id, json!("right")).await;
    }
    assert_eq!(why().await, None);
    mark(&ids[0], json!("wrong")).await;
    assert_eq!(why().await, Some(NotReady::Misses));
    assert_eq!(measures(&ledger).await.tasks[0].missed_share, Some(0.05));
    mark(&ids[0], Value::Null).await;
    assert_eq!(why().await, Some(NotReady::UnreviewedDeliveries));
    let route = format!("deliveries/{}/review", ids[0]);
    assert_eq!(api(&ledger, &route, Some(json!({}))).await.0, 400);
    assert_eq!(get(&ledger, "stops").await["data"], json!([]));
}

async fn a_task_exactly_at_the_threshold_is_ready(db: TestDatabase) {
    let ledger = db.open().await;
    for (id, verdict) in three_refunds(&ledger)
        .await
        .iter()
        .zip(["right", "right", "wrong"])
    {
        review(&ledger, id, verdict).await;
    }
    // One wrong stop in 50 calls is 2%, though 3 * (1 - 2/3) is a little more than 1 as a float.
    for (more, why) in [(46, Some(NotReady::FewCalls)), (1, None)] {
        let turn = seconds_ago(0).turn(Outcome::Deliver, |verdict| {
            verdict.judged = vec![look_up("refund"); more];
        });
        ledger.record(turn).await;
        assert_eq!(measures(&ledger).await.tasks[0].not_ready, why);
    }
}

async fn a_stop_holds_text_only_by_choice(mut db: TestDatabase) {
    let turn = || stopped(&seconds_ago(0), "refund", "amount", "not_found");
    let latest = async |ledger: &Ledger| {
        let ids = each(&get(ledger, "stops").await["data"], "id");
        get(ledger, &format!("stops/{}", ids[0])).await
    };
    let ledger = db.open().await;
    ledger.record(turn()).await;
    let stop = latest(&ledger).await;
    assert_eq!(stop["faults"][0]["path"], "amount");
    assert_eq!(stop["has_case"], false);
    ledger.close().await;
    let dump = db.dump();
    assert!(!dump.contains("zqValue") && !dump.contains("zqReason"));

    db.settings.store_cases = true;
    let ledger = db.open().await;
    ledger.record(with_request(turn())).await;
    let stop = latest(&ledger).await;
    assert_eq!(stop["has_case"], true);
    assert_eq!(stop["messages"][0]["text"], "zqSaid");
    assert_eq!(stop["faults"][0]["detail"], "zqReason");
    assert_eq!(stop["call"]["arguments"], r#"{"amount":"zqValue"}"#);
}

async fn cases(ledger: &Ledger, review: Option<&str>) -> Vec<Value> {
    let query = StopQuery {
        review: review.map(Into::into),
        ..StopQuery::default()
    };
    let page = ledger.store().await.cases(query).await.unwrap();
    let lines = page
        .data
        .iter()
        .map(|case| case.to_line(Reviewed::Stops).parse().unwrap());
    lines.collect()
}

async fn reviewed_cases_become_eval_lines(mut db: TestDatabase) {
    db.settings.store_cases = true;
    let ledger = db.open().await;
    let ids = three_refunds(&ledger).await;
    review(&ledger, &ids[0], "right").await;
    review(&ledger, &ids[2], "wrong").await;
    let without_request = stopped(&seconds_ago(15), "refund", "amount", "not_found");
    ledger.record(without_request).await;

    let lines = json!(cases(&ledger, Some("any")).await);
    assert_eq!(each(&lines, "id"), [&*ids[0], &*ids[2]]);
    assert_eq!(each(&lines, "expect"), ["stop", "deliver"]);
    assert_eq!(lines[0]["messages"][0]["content"], "zqSaid");
    assert_eq!(lines[0]["tools"][0]["function"]["name"], "refund");
    assert_eq!(cases(&ledger, Some("none")).await.len(), 1);

    let case = ledger.store().await.case(&ids[1]).await.unwrap().unwrap();
    let (_, messages, _, call) = case.parts().unwrap();
    assert_eq!((messages.len(), &*call.name), (1, "refund"));
}

async fn unreviewed_cases_are_deleted_first_when_there_are_too_many(mut db: TestDatabase) {
    db.settings.store_cases = true;
    let ledger = db.open().await;
    let ids = three_refunds(&ledger).await;
    review(&ledger, &ids[2], "right").await;
    ledger.close().await;

    // Two cases of this size fit within the bound, and three do not.
    db.execute("UPDATE cases SET bytes = 100000000").await;
    let ledger = db.open().await;
    let kept = async || each(&json!(cases(&ledger, None).await), "id");
    eventually(async || kept().await.len() < 3).await;
    assert_eq!(kept().await, [&*ids[0], &*ids[2]]);
    assert_eq!(each(&get(&ledger, "stops").await["data"], "id"), ids);
}

async fn retention_deletes_stops_and_cases(mut db: TestDatabase) {
    db.settings.store_cases = true;
    let ledger = db.open().await;
    let old = stopped(&seconds_ago(3 * 86_400), "refund", "amount", "not_found");
    ledger.record(with_request(old)).await;
    assert_eq!(measures(&ledger).await.calls.counts.stops, 1);
    ledger.close().await;

    db.settings.retention = Duration::from_secs(86_400);
    let ledger = db.open().await;
    eventually(async || measures(&ledger).await.calls.counts.stops == 0).await;
    assert_eq!(get(&ledger, "stops").await["data"], json!([]));
    ledger.close().await;
    assert!(!db.dump().contains("zqSaid"));
}
