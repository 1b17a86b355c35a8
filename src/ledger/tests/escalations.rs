//! Escalations: the queue, owners' answers and the webhook.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use super::fixture::*;
use crate::config::ledger::Webhook;
use crate::gate::Outcome;
use crate::ledger::Ledger;

super::on_both_databases!(
    an_answer_reaches_its_session_until_it_is_used,
    a_used_answer_is_erased,
    an_escalation_waits_past_retention,
    bad_answers_are_refused_and_closing_withdraws_an_answer,
    the_webhook_is_signed_retried_and_sent_once,
);

const SECRET: &str = "a secret of some length";

async fn answer(ledger: &Ledger, id: &str, text: &str) -> (u16, Value) {
    let body = json!({"value": text, "author": "desk"});
    api(ledger, &format!("escalations/{id}/answer"), Some(body)).await
}

async fn waiting(ledger: &Ledger) -> Vec<String> {
    each(
        &get(ledger, "escalations?state=waiting").await["data"],
        "id",
    )
}

async fn an_answer_reaches_its_session_until_it_is_used(db: TestDatabase) {
    let ledger = db.open().await;
    let mut chat = Conversation::new(Some("s"));
    let id = ledger.record(chat.escalate("date")).await.id;
    chat.words.push("hello?");
    assert_eq!(ledger.record(chat.escalate("date")).await.id, id);
    assert_eq!(waiting(&ledger).await, [&*id]);
    assert_eq!(chat.answers(&ledger).await, [""; 0]);

    let (_, first) = answer(&ledger, &id, "4 January").await;
    assert_eq!(answer(&ledger, &id, "5 January").await.0, 409);
    let knowing = json!({"value": "5 January", "author": "lead", "replaces": first["answered_at"]});
    let (_, second) = api(&ledger, &format!("escalations/{id}/answer"), Some(knowing)).await;
    assert_eq!(second["answered_by"], "lead");
    let given = |at: usize| ["author", "answer"].map(|name| second["events"][at][name].clone());
    assert_eq!(
        [given(1), given(2)],
        [["desk", "\"4 January\""], ["lead", "\"5 January\""]]
    );
    assert_eq!(waiting(&ledger).await, [""; 0]);
    for stranger in [
        Conversation::new(Some("t")),
        Conversation::new(None),
        Conversation {
            key: "bank",
            ..chat.clone()
        },
    ] {
        assert_eq!(stranger.answers(&ledger).await, [""; 0]);
    }
    assert_eq!(chat.answers(&ledger).await, ["5 January"]);

    let ledger = db.open().await;
    chat.words.push("any news?");
    ledger
        .record(chat.turn(Outcome::Deliver, |verdict| {
            verdict.task = Some("refund".into())
        }))
        .await;
    assert_eq!(
        chat.answers(&ledger).await,
        ["5 January"],
        "another task does not use it up"
    );
    chat.use_answer(&ledger).await;
    assert_eq!(
        chat.answers(&ledger).await,
        ["5 January"],
        "a retry sees it"
    );
    chat.words.push("now rebook my other order");
    assert_eq!(chat.answers(&ledger).await, [""; 0]);
    assert_eq!(answer(&ledger, &id, "6 January").await.0, 409);
    let expected = ["escalated", "answered", "answered", "filled", "delivered"];
    assert_eq!(timeline(&ledger, &id).await, expected);
    assert_ne!(ledger.record(chat.escalate("date")).await.id, id);
}

async fn an_escalation_waits_past_retention(mut db: TestDatabase) {
    let old = |session| Conversation {
        ago: 40 * 86_400,
        ..Conversation::new(Some(session))
    };
    let usual = std::mem::replace(&mut db.settings.retention, Duration::from_secs(50 * 86_400));
    let (ledger, mut ids) = (db.open().await, Vec::new());
    for session in ["waits", "declined", "answered", "closed"] {
        ids.push(ledger.record(old(session).escalate("date")).await.id);
    }
    assert_eq!(answer(&ledger, &ids[2], "4 January").await.0, 200);
    let close = format!("escalations/{}/close", ids[3]);
    assert_eq!(api(&ledger, &close, Some(json!({}))).await.0, 200);
    ledger.close().await;

    db.settings.retention = usual;
    let ledger = db.open().await;
    let listed = async || each(&get(&ledger, "escalations").await["data"], "session");
    eventually(async || listed().await.len() == 3).await;
    assert_eq!(waiting(&ledger).await.len(), 2);
    assert_eq!(answer(&ledger, &ids[0], "5 January").await.0, 200);
    let decline = format!("escalations/{}/answer", ids[1]);
    assert_eq!(
        api(&ledger, &decline, Some(json!({"decline": "No."})))
            .await
            .0,
        200
    );
    for session in ["waits", "declined", "answered"] {
        let known = old(session).escalations(&ledger).await;
        assert!(
            matches!(&known[..], [only] if only.decision.is_some()),
            "{session}"
        );
    }
}

async fn a_used_answer_is_erased(db: TestDatabase) {
    let ledger = db.open().await;
    let chat = Conversation::new(Some("s"));
    let id = ledger.record(chat.escalate("date")).await.id;
    answer(&ledger, &id, "5 January, says Octember").await;
    assert!(db.dump().contains("Octember"));
    chat.use_answer(&ledger).await;
    db.execute("UPDATE questions SET erase_answer_at = erase_answer_at - 120000")
        .await;
    assert_eq!(
        get(&ledger, &format!("escalations/{id}")).await["answer"],
        Value::Null
    );
    assert!(!db.dump().contains("Octember"));
}

async fn bad_answers_are_refused_and_closing_withdraws_an_answer(db: TestDatabase) {
    let ledger = db.open().await;
    let question = ledger
        .record(Conversation::new(Some("s")).ask("date"))
        .await
        .id;
    let unnamed = ledger
        .record(Conversation::new(None).escalate("date"))
        .await
        .id;
    let chat = Conversation {
        ago: 7200,
        ..Conversation::new(Some("t"))
    };
    let named = ledger.record(chat.escalate("date")).await.id;
    assert_eq!(
        waiting(&ledger).await,
        [&*unnamed, &*named],
        "one that halted still waits"
    );
    assert!(measures(&ledger).await.escalations.longest_wait_seconds >= Some(7200.0));

    assert_eq!(answer(&ledger, &question, "x").await.0, 404);
    assert_eq!(answer(&ledger, &unnamed, "x").await.0, 409);
    assert_eq!(answer(&ledger, &named, &"x".repeat(9000)).await.0, 400);
    assert_eq!(answer(&ledger, &named, &"x".repeat(90_000)).await.0, 413);
    let in_words = Some(json!({"text": "Approved: 5 January"}));
    let (status, body) = api(&ledger, &format!("escalations/{named}/answer"), in_words).await;
    assert!(
        status == 400 && body.to_string().contains("value"),
        "{body}"
    );
    let (_, mistake) = answer(&ledger, &named, "5 January").await;
    let stale = api(
        &ledger,
        &format!("escalations/{named}/close"),
        Some(json!({})),
    )
    .await;
    assert_eq!(stale.0, 409);
    for id in [&unnamed, &named] {
        let knowing = json!({"replaces": mistake["answered_at"]});
        let (_, closed) = api(&ledger, &format!("escalations/{id}/close"), Some(knowing)).await;
        assert_eq!(closed["state"], "cancelled");
    }
    assert_eq!(chat.answers(&ledger).await, [""; 0]);
    assert_eq!(waiting(&ledger).await, [""; 0]);
    assert_eq!(
        timeline(&ledger, &named).await,
        ["escalated", "halted", "answered", "cancelled"]
    );
}

async fn the_webhook_is_signed_retried_and_sent_once(mut db: TestDatabase) {
    let received = Arc::new(Mutex::new(Vec::new()));
    let log = received.clone();
    // It refuses each webhook the first time.
    let receive = async move |headers: HeaderMap, body: String| {
        let mut log = log.lock().unwrap();
        let is_repeat = log.iter().any(|(_, earlier)| *earlier == body);
        log.push((headers, body));
        if is_repeat {
            StatusCode::NO_CONTENT
        } else {
            StatusCode::SERVICE_UNAVAILABLE
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap()).into();
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(receive)).into_future());
    db.settings.webhook = Some(Webhook {
        url,
        secret: SECRET.into(),
    });

    let replicas = [db.open().await, db.open().await];
    let mut ids = Vec::new();
    for session in ["a", "b", "c", "d", "e"] {
        let mut chat = Conversation::new(Some(session));
        ids.push(replicas[0].record(chat.escalate("date")).await.id);
        chat.words.push("hello?");
        replicas[1].record(chat.escalate("date")).await;
    }
    eventually(async || measures(&replicas[0]).await.escalations.webhooks_waiting == 0).await;
    assert_eq!(
        get(&replicas[1], &format!("escalations/{}", ids[0])).await["webhook"]["attempts"],
        2
    );

    let received = received.lock().unwrap();
    assert_eq!(received.len(), 2 * ids.len());
    for (headers, body) in received.iter() {
        let signature = headers["x-clarigate-signature"].to_str().unwrap();
        let (second, signature) = signature
            .strip_prefix("t=")
            .unwrap()
            .split_once(",v1=")
            .unwrap();
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
        mac.update(format!("{second}.{body}").as_bytes());
        mac.verify_slice(&hex::decode(signature).unwrap()).unwrap();
        let body: Value = serde_json::from_str(body).unwrap();
        assert!(
            ids.iter()
                .any(|id| body["id"] == *id && headers["x-clarigate-id"] == id)
        );
        assert_eq!(
            (&body["reason"], &body["text"]),
            (&json!("max_asks"), &Value::Null)
        );
    }
}
