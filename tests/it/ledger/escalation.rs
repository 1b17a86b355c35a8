//! The queue, the webhook, and owners' answers.

use hmac::{Hmac, KeyInit, Mac};

use super::fixture::*;
use crate::support::*;

const SECRET: &str = "a secret of some length";

pub fn with_webhook(setup: Setup, receiver: &Provider) -> Setup {
    let config = format!(
        "[escalation]\nwebhook_url = '{}'\nsecret_env = 'HOOK'",
        receiver.url
    );
    setup.config(&config).env("HOOK", SECRET)
}

pub async fn until_webhooks_are_taken(gateway: &Gateway) {
    eventually("the webhooks to be taken", async || {
        let measures = api(gateway, "measures").await;
        (measures["escalations"]["webhooks_waiting"] == 0).then_some(())
    })
    .await;
}

#[tokio::test]
async fn the_signed_webhook_is_retried_across_a_kill() {
    let provider = guesser().await;
    let receiver = Provider::in_turn(vec![Script::json(503, "{}"), Script::json(200, "{}")]).await;
    let setup = with_webhook(shop(&provider, "", ""), &receiver);
    let gateway = setup.start().await;
    let mut customer = Customer::named("s");
    let escalated = customer.stalls([&gateway; 3]).await;
    assert_escalates(&escalated);
    let path = format!("escalations/{}", id(&escalated));
    eventually("the refusal to be recorded", async || {
        let webhook = &api(&gateway, &path).await["webhook"];
        (webhook["last_error"].is_string() || webhook["taken_at"].is_string()).then_some(())
    })
    .await;
    drop(gateway);

    let gateway = setup.start().await;
    assert_escalates(&customer.says(&gateway, "Hello?").await);
    until_webhooks_are_taken(&gateway).await;
    let queue = api(&gateway, "escalations?state=waiting").await;
    assert_eq!(each(&queue["data"], "id"), [id(&escalated)]);
    assert!(receiver.seen().len() >= 2);
    for hook in receiver.seen() {
        let header = hook.headers["x-clarigate-signature"].to_str().unwrap();
        let (second, signature) = header
            .strip_prefix("t=")
            .unwrap()
            .split_once(",v1=")
            .unwrap();
        let mut mac = Hmac::<sha2::Sha256>::new_from_slice(SECRET.as_bytes()).unwrap();
        mac.update(&[second.as_bytes(), b".", &hook.body].concat());
        mac.verify_slice(&hex::decode(signature).unwrap()).unwrap();
        assert_eq!(hook.json["id"], id(&escalated));
        assert_eq!(
            [&hook.json["session"], &hook.json["reason"]],
            ["s", "max_asks"]
        );
    }
    assert!(!gateway.log().contains(SECRET));
}

#[tokio::test]
async fn an_owners_answer_is_evidence_for_that_session_and_task_alone() {
    let provider = guesser().await;
    let gateway = with_two_keys(shop(&provider, "", "owner = 'dispatch'"))
        .start()
        .await;
    let of = |key, session| Customer {
        key: Some(key),
        ..Customer::named(session)
    };
    let mut customer = of(SHOP_KEY, "s");
    let escalated = customer.says(&gateway, OPENING).await;
    assert_escalates(&escalated);
    let queue = api(&gateway, "escalations?owner=dispatch").await;
    assert_eq!(each(&queue["data"], "reason"), ["other_owner"]);
    answer(&gateway, &escalated, DATE).await;

    let unnamed = Customer {
        session: None,
        ..customer.clone()
    };
    for stranger in [of(SHOP_KEY, "t"), of(BANK_KEY, "s"), unnamed] {
        let mut stranger = Customer {
            history: customer.history.clone(),
            ..stranger
        };
        assert_escalates(&stranger.says(&gateway, "Any news?").await);
    }
    let mut retry = customer.clone();
    for attempt in [&mut customer, &mut retry] {
        let reply = attempt.says(&gateway, "Any news?").await;
        reply.assert_delivers("rebook_order", rebooking());
    }
    assert_eq!(
        timeline(&gateway, &escalated).await,
        "escalated answered filled delivered"
    );
    assert_escalates(
        &customer
            .says(&gateway, "Rebook order A-1042 once more.")
            .await,
    );
    assert_eq!(api(&gateway, "measures").await["proceeds_after_silence"], 0);
}

#[tokio::test]
async fn an_answer_after_the_ask_limit_delivers_and_does_not_count_as_unanswered() {
    let provider = guesser().await;
    let gateway = shop(&provider, "", "").start().await;
    let mut customer = Customer::named("s");
    let escalated = customer.stalls([&gateway; 3]).await;
    answer(&gateway, &escalated, DATE).await;
    customer
        .says(&gateway, "Any news?")
        .await
        .assert_delivers("rebook_order", rebooking());
    let to_the_model = provider.seen().pop().unwrap().json.to_string();
    assert!(
        to_the_model.contains(DATE),
        "the model must be told the answer"
    );
    customer.says(&gateway, "Thanks.").await;
    let measures = api(&gateway, "measures").await;
    assert_eq!(measures["proceeds_after_silence"], 0);
    assert_eq!(measures["questions"]["escalated"], 2);
    assert_eq!(
        measures["questions"]["filled"], 0,
        "the person filled neither question"
    );
}
