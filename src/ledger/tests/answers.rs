//! Approvals, typed values and declines, and the call that each belongs to.

use std::sync::Arc;

use serde_json::{Value, json};

use super::fixture::*;
use crate::gate::{Binding, Decision, Outcome};
use crate::ledger::{Ledger, TurnRecord};

super::on_both_databases!(
    an_approval_stores_the_value_only_by_choice,
    a_value_is_checked_against_the_schema,
    a_decline_is_told_once,
    an_escalation_follows_its_call,
    an_escalation_closes_when_the_person_calls_it_off,
);

fn binding(order: &str) -> Binding {
    let values = json!({"order": Binding::hash(&json!(order))});
    serde_json::from_value(json!({"values": values, "is_whole": true})).unwrap()
}

/// An escalation of the amount 45, which the person asked for on this order.
fn escalate_amount(chat: &Conversation, order: &str) -> TurnRecord {
    let mut turn = chat.escalate("amount");
    let verdict = Arc::make_mut(&mut turn.verdict);
    let escalation = verdict.escalation.as_mut().unwrap();
    escalation.question.response_schema = json!({"type": "number", "minimum": 0});
    escalation.binding = binding(order);
    escalation.arguments = Some(json!({"order": order, "amount": 45}));
    escalation.proposed = Some(json!(45));
    escalation.is_requested = true;
    turn
}

async fn answer(ledger: &Ledger, id: &str, body: Value) -> (u16, Value) {
    api(ledger, &format!("escalations/{id}/answer"), Some(body)).await
}

async fn decisions(ledger: &Ledger, chat: &Conversation) -> Vec<Decision> {
    let recalled = ledger.recall(chat.key, chat.session, || chat.position(), &[]);
    let answers = recalled.await.answers.into_iter();
    answers.map(|answer| answer.decision).collect()
}

async fn state(ledger: &Ledger, id: &str) -> Value {
    get(ledger, &format!("escalations/{id}")).await["state"].take()
}

async fn an_approval_stores_the_value_only_by_choice(mut db: TestDatabase) {
    let by_hash = Decision::Approval(Binding::hash(&json!(45)));
    for (session, show_arguments, decision) in [
        ("hidden", false, by_hash),
        ("shown", true, Decision::Value(json!(45))),
    ] {
        db.settings.show_arguments = show_arguments;
        let (ledger, chat) = (db.open().await, Conversation::new(Some(session)));
        let id = ledger.record(escalate_amount(&chat, "zqOrder")).await.id;
        let (status, approved) = answer(&ledger, &id, json!({"approve": true})).await;
        assert_eq!((status, &approved["decision"]), (200, &json!("approve")));
        assert_eq!(approved["proposed"] == 45, show_arguments);
        assert_eq!(decisions(&ledger, &chat).await, [decision]);
        ledger.close().await;
        assert_eq!(db.dump().contains("zqOrder"), show_arguments);
    }
}

async fn a_value_is_checked_against_the_schema(db: TestDatabase) {
    let (ledger, chat) = (db.open().await, Conversation::new(Some("s")));
    let id = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    for unusable in [
        json!({"value": -5}),
        json!({"value": "forty"}),
        json!({"value": 40, "approve": true}),
        json!({}),
    ] {
        let (status, _) = answer(&ledger, &id, unusable.clone()).await;
        assert_eq!(status, 400, "{unusable}");
    }
    assert_eq!(answer(&ledger, &id, json!({"value": 40})).await.0, 200);
    assert_eq!(
        decisions(&ledger, &chat).await,
        [Decision::Value(json!(40))]
    );
}

async fn a_decline_is_told_once(db: TestDatabase) {
    let (ledger, mut chat) = (db.open().await, Conversation::new(Some("s")));
    let id = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    answer(&ledger, &id, json!({"decline": "Too much."})).await;
    assert_eq!(state(&ledger, &id).await, "declined");
    assert_eq!(answer(&ledger, &id, json!({"value": 40})).await.0, 409);

    let decline = |is_told| {
        let message = "Too much.".to_owned();
        [Decision::Decline { message, is_told }]
    };
    chat.words.push("any news?");
    assert_eq!(decisions(&ledger, &chat).await, decline(false));
    let telling = chat.turn(Outcome::Pass, |verdict| {
        verdict.tells_decline = Some(id.clone());
    });
    ledger.record(telling).await;
    assert_eq!(decisions(&ledger, &chat).await, decline(false), "a retry");
    chat.words.push("are you sure?");
    assert_eq!(decisions(&ledger, &chat).await, decline(true));

    db.execute("UPDATE questions SET at = at - 31 * CAST(86400000 AS BIGINT)")
        .await;
    assert_eq!(decisions(&ledger, &chat).await, [], "it lasts 30 days");
}

async fn an_escalation_follows_its_call(db: TestDatabase) {
    let (ledger, mut chat) = (db.open().await, Conversation::new(Some("s")));
    let first = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    chat.words.push("forget that one, refund B-2");
    let second = ledger.record(escalate_amount(&chat, "B-2")).await.id;
    assert_eq!(state(&ledger, &first).await, "cancelled");
    answer(&ledger, &second, json!({"value": 900})).await;

    for (order, expected) in [("C-3", "answered"), ("B-2", "filled")] {
        chat.words.push(order);
        let delivery = TurnRecord {
            bindings: vec![(TASK.into(), binding(order))],
            ..chat.deliver()
        };
        ledger.record(delivery).await;
        assert_eq!(state(&ledger, &second).await, expected, "{order}");
    }
}

async fn an_escalation_closes_when_the_person_calls_it_off(db: TestDatabase) {
    let (ledger, mut chat) = (db.open().await, Conversation::new(Some("s")));
    let id = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    answer(&ledger, &id, json!({"value": 40})).await;
    chat.words.push("never mind");
    let withdrawal = TurnRecord {
        calls_off: true,
        ..chat.turn(Outcome::Pass, |_| {})
    };
    ledger.record(withdrawal).await;
    assert_eq!(state(&ledger, &id).await, "cancelled");
    assert_eq!(decisions(&ledger, &chat).await, []);
}
