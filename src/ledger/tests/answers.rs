//! Approvals, typed values and declines, and the call that each belongs to.

use std::sync::Arc;

use serde_json::{Value, json};

use super::fixture::*;
use crate::gate::{Binding, Decision, Ending, EscalatedCall, Outcome};
use crate::ledger::{Ledger, TurnRecord};

super::on_both_databases!(
    an_approval_stores_the_value_only_by_choice,
    a_value_is_checked_against_the_schema,
    a_decline_is_told_once,
    each_call_has_its_own_entry,
    a_turn_that_missed_the_answer_opens_no_second_entry,
    of_many_claims_one_wins_and_its_retries_get_its_call_id,
    an_overruled_closed_or_withdrawn_answer_cannot_be_claimed,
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
    escalation.call = EscalatedCall {
        binding: binding(order),
        proposed: Some(Binding::hash(&json!(45))),
        is_requested: true,
    };
    escalation.arguments = Some(json!({"order": order, "amount": 45}));
    escalation.proposed = Some(json!(45));
    turn
}

async fn answer(ledger: &Ledger, id: &str, body: Value) -> (u16, Value) {
    api(ledger, &format!("escalations/{id}/answer"), Some(body)).await
}

async fn decisions(ledger: &Ledger, chat: &Conversation) -> Vec<Decision> {
    let escalations = chat.escalations(ledger).await.into_iter();
    escalations.filter_map(|known| known.decision).collect()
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
        verdict.tells_declines = vec![id.clone()];
    });
    ledger.record(telling).await;
    assert_eq!(decisions(&ledger, &chat).await, decline(false), "a retry");
    chat.words.push("are you sure?");
    assert_eq!(decisions(&ledger, &chat).await, decline(true));

    db.execute("UPDATE questions SET at = at - 31 * CAST(86400000 AS BIGINT)")
        .await;
    assert_eq!(decisions(&ledger, &chat).await, decline(true), "a late one");
    db.execute("UPDATE questions SET answered_at = at").await;
    assert_eq!(decisions(&ledger, &chat).await, [], "it lasts 30 days");
}

async fn each_call_has_its_own_entry(db: TestDatabase) {
    let (ledger, mut chat) = (db.open().await, Conversation::new(Some("s")));
    let first = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    chat.words.push("and B-2");
    let second = ledger.record(escalate_amount(&chat, "B-2")).await.id;
    chat.words.push("and another amount on A-1");
    let mut larger = escalate_amount(&chat, "A-1");
    let escalation = Arc::make_mut(&mut larger.verdict).escalation.as_mut();
    escalation.unwrap().call.proposed = Some(Binding::hash(&json!(900)));
    let third = ledger.record(larger).await.id;
    chat.words.push("any news?");
    assert_eq!(ledger.record(escalate_amount(&chat, "A-1")).await.id, first);
    ledger.record(chat.deliver()).await;

    let waiting = get(&ledger, "escalations?state=waiting").await;
    let mut ids = each(&waiting["data"], "id");
    ids.sort();
    let mut expected = [first, second, third];
    expected.sort();
    assert_eq!(ids, expected);
}

async fn a_turn_that_missed_the_answer_opens_no_second_entry(db: TestDatabase) {
    let (ledger, mut chat) = (db.open().await, Conversation::new(Some("s")));
    let id = ledger.record(escalate_amount(&chat, "A-1")).await.id;
    answer(&ledger, &id, json!({"approve": true})).await;
    chat.words.push("any news?");
    assert_eq!(ledger.record(escalate_amount(&chat, "A-1")).await.id, id);

    chat.use_answer(&ledger).await;
    chat.words.push("hello?");
    let mut overtaken = escalate_amount(&chat, "A-1");
    overtaken.escalations.waiting = vec![id.clone()];
    assert_eq!(ledger.record(overtaken).await.id, id);
    assert_ne!(ledger.record(escalate_amount(&chat, "A-1")).await.id, id);
}

async fn of_many_claims_one_wins_and_its_retries_get_its_call_id(db: TestDatabase) {
    let (replicas, chat) = (
        [db.open().await, db.open().await],
        Conversation::new(Some("s")),
    );
    let id = replicas[0].record(escalate_amount(&chat, "A-1")).await.id;
    answer(&replicas[0], &id, json!({"approve": true})).await;
    let known = chat.escalations(&replicas[0]).await.remove(0);

    // Each of three turns is sent four times.
    let claim = async |at: usize| {
        let mut chat = chat.clone();
        chat.words.push(["one", "two", "three"][at % 3]);
        let call_id = format!("call_{at}");
        chat.claim(&replicas[at % 2], &known, &call_id).await
    };
    let claims = futures_util::future::join_all((0..12).map(claim)).await;
    let won: Vec<_> = claims.into_iter().flatten().collect();
    assert_eq!(won, [&*won[0]; 4]);
    let stored = get(&replicas[1], &format!("escalations/{id}")).await;
    assert_eq!(stored["call_ids"], json!([won[0]]));
}

async fn an_overruled_closed_or_withdrawn_answer_cannot_be_claimed(db: TestDatabase) {
    let ledger = db.open().await;
    for how in ["overruled", "closed", "withdrawn"] {
        let chat = Conversation::new(Some(how));
        let id = ledger.record(escalate_amount(&chat, "A-1")).await.id;
        let (_, approved) = answer(&ledger, &id, json!({"approve": true})).await;
        let known = chat.escalations(&ledger).await.remove(0);
        let replaces = &approved["answered_at"];
        match how {
            "overruled" => {
                answer(&ledger, &id, json!({"value": 20, "replaces": replaces})).await;
            }
            "closed" => {
                let body = Some(json!({"replaces": replaces}));
                api(&ledger, &format!("escalations/{id}/close"), body).await;
            }
            _ => {
                let mut turn = chat.turn(Outcome::Pass, |_| {});
                turn.escalations.ended = vec![(id.clone(), Ending::Withdrawn)];
                ledger.record(turn).await;
            }
        }
        assert_eq!(chat.claim(&ledger, &known, "call_1").await, None, "{how}");
    }
}
