//! `max_asks`: a field is asked for at most twice, and two people never share a count.

use super::fixture::*;
use crate::support::*;

#[tokio::test]
async fn the_ask_limit_holds_across_restarts() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "");
    let streaming = Customer {
        streams: true,
        ..Customer::default()
    };
    for mut customer in [Customer::named("s"), streaming] {
        customer
            .says(&setup.start().await, OPENING)
            .await
            .assert_asks("new_date");
        customer
            .says(&setup.start().await, "Hmm.")
            .await
            .assert_asks("new_date");
        assert_escalates(&customer.says(&setup.start().await, "Hard to say.").await);
    }
}

#[tokio::test]
async fn the_models_own_questions_count() {
    let provider = guesser().await;
    let gateway = shop(&provider, "", "").start().await;
    let mut customer = Customer::named("s");
    customer.history = vec![user(OPENING), assistant("Which new date would suit you?")];
    customer
        .says(&gateway, "Hmm.")
        .await
        .assert_asks("new_date");
    assert_escalates(&customer.says(&gateway, "Hard to say.").await);
}

#[tokio::test]
async fn past_the_ask_limit_a_default_is_used_and_flagged() {
    let provider = guesser().await;
    let gateway = shop(&provider, "max_asks = 1", "default = '2031-02-02'")
        .start()
        .await;
    let mut customer = Customer::named("s");
    let asked = customer.says(&gateway, OPENING).await;
    let reply = customer.says(&gateway, "Hmm.").await;
    assert_eq!(reply.outcome(), "deliver", "{}", reply.raw);
    assert!(reply.calls[0].1.contains("2031-02-02"));
    assert_eq!(each(&reply.clarigate["assumptions"], "field"), ["new_date"]);
    customer.says(&gateway, "Thanks.").await;
    assert_eq!(
        timeline(&gateway, &asked).await,
        "asked answered assumed delivered"
    );
    assert_eq!(api(&gateway, "measures").await["proceeds_after_silence"], 0);
}

#[tokio::test]
async fn a_second_task_starts_afresh() {
    let provider = guesser().await;
    let gateway = shop(&provider, "", "").start().await;
    let mut customer = Customer::named("s");
    let mut earlier = rebooking();
    earlier["new_date"] = "2030-06-06".into();
    customer
        .says(&gateway, OPENING)
        .await
        .assert_asks("new_date");
    customer
        .says(&gateway, "Hmm.")
        .await
        .assert_asks("new_date");
    customer.history.push(user("2030-06-06"));
    customer
        .history
        .extend(called("rebook_order", earlier, "done"));
    let again = customer
        .says(&gateway, "Now rebook order A-1042 to some other day.")
        .await;
    again.assert_asks("new_date");
}

#[tokio::test]
async fn a_retry_is_no_second_ask() {
    let provider = guesser().await;
    let gateway = shop(&provider, "", "").start().await;
    for mut customer in [Customer::named("s"), Customer::default()] {
        customer.history.push(user(OPENING));
        let first = customer.sends(&gateway).await;
        for _ in 0..3 {
            let retry = customer.sends(&gateway).await;
            retry.assert_asks("new_date");
            assert_eq!(id(&retry), id(&first));
        }
    }
    assert_eq!(api(&gateway, "measures").await["questions"]["asked"], 2);
}

#[tokio::test]
async fn people_who_type_the_same_words_share_nothing() {
    let provider = guesser().await;
    let gateway = shop(&provider, "", "").start().await;
    assert_escalates(&Customer::default().stalls([&gateway; 3]).await);
    let mut second = Customer::default();
    second.says(&gateway, OPENING).await.assert_asks("new_date");
    second
        .says(&gateway, DATE)
        .await
        .assert_delivers("rebook_order", rebooking());
    Customer::default()
        .says(&gateway, OPENING)
        .await
        .assert_asks("new_date");

    let measures = api(&gateway, "measures").await;
    assert_eq!(measures["sessions"]["count"], 3);
    assert_eq!(measures["questions"]["filled"], 1);
}
