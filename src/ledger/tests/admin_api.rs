//! The measures, lists, plots, runs and thumbs, as the admin API gives them.

use serde_json::{Value, json};

use super::fixture::*;
use crate::gate::{Outcome, QuestionOutcome};
use crate::ledger::Ledger;
use crate::server::feedback::feedback;
use crate::wire::Purpose;

super::on_both_databases!(
    an_empty_ledger_has_no_ratios,
    measures_match_the_recorded_turns,
    pages_hold_every_record_once,
    series_add_up,
    runs_take_notes_and_thumbs,
    bad_requests_name_their_cause,
);

/// Ann's first visit takes two questions and her second none; Bob never answers his.
async fn three_conversations(ledger: &Ledger) -> String {
    let mut ann = Conversation {
        user: Some("ann"),
        ago: 1000,
        ..Conversation::new(Some("ann-1"))
    };
    let mut first = ann.ask("order");
    std::sync::Arc::make_mut(&mut first.verdict)
        .question
        .as_mut()
        .unwrap()
        .field_count = 2;
    first.spend.push(spend("small", Purpose::Clarify));
    let id = ledger.record(first).await.id;
    ann.ago = 990;
    ann.reply("order", "A-1", QuestionOutcome::Filled);
    ledger.record(ann.ask("date")).await;
    ann.ago = 960;
    ann.reply("date", "5 January", QuestionOutcome::Filled);
    let mut repaired = ann.deliver();
    repaired.spend.push(spend("small", Purpose::Repair));
    ledger.record(repaired).await;
    ledger
        .record(
            Conversation {
                user: Some("ann"),
                ..Conversation::new(Some("ann-2"))
            }
            .deliver(),
        )
        .await;
    let bob = Conversation {
        key: "bank",
        user: Some("bob"),
        ..Conversation::new(None)
    };
    ledger.record(bob.turn(Outcome::Reject, |_| {})).await;
    ledger.record(bob.ask("date")).await;
    ledger.meter("shop", &[spend("large", Purpose::Reply)]);
    id
}

async fn an_empty_ledger_has_no_ratios(db: TestDatabase) {
    let measures = get(&db.open().await, "measures").await;
    assert_eq!(measures["questions_per_task"], Value::Null);
    assert_eq!(measures["answer_seconds"]["median"], Value::Null);
    assert_eq!(measures["tokens"]["total"], 0);
}

async fn measures_match_the_recorded_turns(db: TestDatabase) {
    let ledger = db.open().await;
    three_conversations(&ledger).await;
    let all = measures(&ledger).await;
    assert_eq!(all.questions_per_task, Some(1.0));
    assert_eq!(all.fields_per_question, Some(4.0 / 3.0));
    assert_eq!(
        (
            all.questions.asked,
            all.questions.filled,
            all.questions.open
        ),
        (3, 2, 1)
    );
    let times = [all.answer_seconds.median, all.answer_seconds.p90];
    assert!(times[0].unwrap() >= 10.0 && times[0] < Some(20.0) && times[1] >= Some(30.0));
    assert_eq!((all.sessions.count, all.sessions.clarifications), (3, 3));
    assert_eq!(
        (
            all.returning_sessions.count,
            all.returning_sessions.clarifications
        ),
        (1, 0)
    );
    assert_eq!(
        (all.tokens.total, all.tokens.clarifying, all.tokens.repair),
        (800, 400, 100)
    );
    let fields = all
        .fields_left_out
        .iter()
        .map(|it| (&*it.field, it.left_out, it.asked, it.filled));
    assert_eq!(
        fields.collect::<Vec<_>>(),
        [("date", 2, 2, 1), ("order", 1, 1, 1)]
    );
    let spend = all
        .spend
        .iter()
        .map(|it| (&*it.key, &*it.model, &*it.purpose, it.calls, it.cost));
    let expected = [
        ("shop", "small", "reply", 4, 1.0),
        ("bank", "small", "reply", 2, 0.5),
        ("shop", "large", "reply", 1, 0.25),
        ("shop", "small", "clarify", 1, 0.25),
        ("shop", "small", "repair", 1, 0.25),
    ];
    assert_eq!(spend.collect::<Vec<_>>(), expected);

    for (filter, turns) in [
        ("key=bank", 2),
        ("since=5m", 3),
        ("until=5m", 3),
        ("task=other", 0),
        (
            "since=2020-01-01&until=2200-01-01T00:00:00Z&key=shop&task=rebook",
            4,
        ),
    ] {
        let measures = get(&ledger, &format!("measures?{filter}")).await;
        assert_eq!(measures["turns"]["total"], turns, "{filter}");
    }
}

async fn pages_hold_every_record_once(db: TestDatabase) {
    let ledger = db.open().await;
    three_conversations(&ledger).await;
    for (list, count) in [("events", 10), ("questions", 3)] {
        let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(at) = cursor {
            let page = get(&ledger, &format!("{list}?limit=2&cursor={at}")).await;
            paged.extend(page["data"].as_array().unwrap().clone());
            cursor = page["next"].as_str().map(Into::into);
        }
        assert_eq!(paged.len(), count);
        assert_eq!(get(&ledger, list).await["data"], json!(paged));
    }
    assert_eq!(
        each(&get(&ledger, "events?kind=rejected").await["data"], "key"),
        ["bank"]
    );
    let chosen = "questions?state=filled&field=date&owner=requester&session=ann-1";
    assert_eq!(each(&get(&ledger, chosen).await["data"], "field"), ["date"]);
}

async fn series_add_up(db: TestDatabase) {
    let ledger = db.open().await;
    three_conversations(&ledger).await;
    let series = get(&ledger, "series?since=6h&step=1h").await;
    let points = series["points"].as_array().unwrap();
    assert_eq!(points.len(), 7);
    let total = |name| {
        points
            .iter()
            .map(|point| point[name].as_f64().unwrap())
            .sum::<f64>()
    };
    let totals = ["deliver", "asked", "filled", "tokens", "cost"].map(total);
    assert_eq!(totals, [2.0, 3.0, 2.0, 800.0, 2.25]);
    assert_eq!(get(&ledger, "series").await["step_seconds"], 900);
}

async fn runs_take_notes_and_thumbs(db: TestDatabase) {
    let ledger = db.open().await;
    let id = three_conversations(&ledger).await;
    let rate = async |key, rating| {
        let body = json!({"id": id, "rating": rating}).to_string();
        feedback(&ledger, key, body.as_bytes())
            .await
            .map_err(|error| error.status)
            .err()
    };
    assert_eq!(rate("shop", "up").await, None);
    assert_eq!(rate("shop", "down").await, None);
    assert_eq!(rate("bank", "up").await, Some(404));
    assert_eq!(rate("shop", "sideways").await, Some(400));
    let thumbs = measures(&ledger).await.thumbs;
    assert_eq!((thumbs.up, thumbs.down), (0, 1));

    let (_, run) = api(
        &ledger,
        &format!("runs/{id}/notes"),
        Some(json!({"text": "fair"})),
    )
    .await;
    assert_eq!(each(&run["turns"], "outcome"), ["ask", "ask", "deliver"]);
    assert_eq!(
        each(
            &get(&ledger, &format!("questions/{id}")).await["notes"],
            "text"
        ),
        ["fair"]
    );
    let sample = get(&ledger, "runs?sample=50").await;
    assert_eq!(each(&sample["data"], "id").len(), 3);
    assert!(sample["data"].as_array().unwrap().contains(&run));
}

async fn bad_requests_name_their_cause(db: TestDatabase) {
    let ledger = db.open().await;
    for (path, status, cause) in [
        ("measures?snice=1h", 400, "snice"),
        ("measures?since=lately", 400, "24h"),
        ("questions?state=done", 400, "waiting"),
        ("questions?limit=0", 400, "500"),
        ("events?cursor=x", 400, "cursor"),
        ("series?step=0s", 400, "step"),
        ("series?since=1h&until=2h", 400, "before"),
        ("runs?sample=0", 400, "200"),
        ("runs/absent", 404, "no run"),
        ("questions/%00", 404, "no question"),
        ("absent", 404, "route"),
    ] {
        let (given, body) = api(&ledger, path, None).await;
        assert_eq!(given, status, "{path}");
        assert!(
            body["error"]["message"].as_str().unwrap().contains(cause),
            "{path}: {body}"
        );
    }
}
