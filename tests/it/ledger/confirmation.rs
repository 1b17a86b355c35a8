//! Values are read back once, and only a yes delivers exactly those values.

use super::fixture::*;
use crate::support::*;

async fn read_back(provider: &Provider, opening: &str) -> (Gateway, Customer, Reply) {
    let gateway = shop(provider, "confirm = true", "").start().await;
    let mut customer = Customer::named("s");
    let asked = customer.says(&gateway, opening).await;
    assert_eq!(
        (asked.outcome(), asked.calls.len()),
        ("ask", 0),
        "{}",
        asked.raw
    );
    assert!(
        asked.text.contains("A-1042") && asked.text.contains(DATE),
        "{}",
        asked.text
    );
    (gateway, customer, asked)
}

const COMPLETE: &str = "Rebook order A-1042 to 2031-01-05.";

#[tokio::test]
async fn a_yes_delivers() {
    let provider = guesser().await;
    let (gateway, mut customer, asked) = read_back(&provider, COMPLETE).await;
    customer
        .says(&gateway, "Yes, please.")
        .await
        .assert_delivers("rebook_order", rebooking());
    assert_eq!(
        timeline(&gateway, &asked).await,
        "asked answered confirmed delivered"
    );

    let again = customer.sends(&gateway).await;
    assert_eq!(again.calls, [], "one yes is good for one call");
    assert_eq!(api(&gateway, "measures").await["proceeds_after_silence"], 0);
    let stored = api(&gateway, "questions").await.to_string();
    assert!(!stored.contains("A-1042"), "{stored}");
}

#[tokio::test]
async fn a_no_cancels() {
    for no in ["No.", "Cancel.", "Never mind, forget it."] {
        let provider = guesser().await;
        let (gateway, mut customer, asked) = read_back(&provider, COMPLETE).await;
        assert_eq!(customer.says(&gateway, no).await.calls, []);
        assert_eq!(
            timeline(&gateway, &asked).await,
            "asked answered cancelled",
            "{no}"
        );
    }
}

#[tokio::test]
async fn nothing_short_of_a_yes_delivers() {
    let provider = guesser().await;
    let (gateway, customer, _) = read_back(&provider, COMPLETE).await;
    for words in [
        "Hmm.",
        "What does it cost?",
        "Yes, but make it the 6th.",
        "Not yet.",
    ] {
        assert_eq!(
            customer.clone().says(&gateway, words).await.calls,
            [],
            "{words}"
        );
    }
}

#[tokio::test]
async fn a_yes_delivers_no_other_values() {
    let mut other = rebooking();
    other["customer_note"] = "and refund the postage".into();
    let calls = [rebooking(), other].map(|arguments| Script::call("rebook_order", arguments));
    let provider = Provider::in_turn(calls.to_vec()).await;
    let (gateway, mut customer, _) = read_back(&provider, COMPLETE).await;
    let reply = customer.says(&gateway, "Yes.").await;
    assert!(
        reply
            .calls
            .iter()
            .all(|(_, given)| !given.contains("refund")),
        "{}",
        reply.raw
    );
}
