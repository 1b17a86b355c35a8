//! Halting after silence, and calls that go ahead regardless.

use super::fixture::*;
use crate::support::*;

const PROCEEDS: &str = "clarigate_proceeds_after_silence_total";

#[tokio::test]
async fn silence_halts_once_and_a_late_answer_is_taken() {
    let provider = guesser().await;
    let setup = shop(&provider, "silence_window = '1s'", "");
    let mut customer = Customer::default();
    let asked = customer.says(&setup.start().await, OPENING).await;
    provider.take_seen();

    let gateway = setup.start().await;
    eventually("the halt", async || {
        (timeline(&gateway, &asked).await != "asked").then_some(())
    })
    .await;
    drop(gateway);
    let gateway = setup.start().await;
    assert_eq!(timeline(&gateway, &asked).await, "asked halted");
    assert!(provider.seen().is_empty(), "nothing runs");

    customer
        .says(&gateway, DATE)
        .await
        .assert_delivers("rebook_order", rebooking());
    assert_eq!(
        timeline(&gateway, &asked).await,
        "asked halted answered filled delivered"
    );
    customer.says(&gateway, "Thanks.").await;
    assert_eq!(report(&setup, &["--gate"]).0, 0);
}

#[tokio::test]
async fn a_call_past_an_unanswered_question_in_observe_mode_fails_report_gate() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "").args(&["--mode", "observe"]);
    let gateway = setup.start().await;
    let given = format!("Rebook order A-1042 to {DATE}.");
    assert_eq!(
        Customer::default().says(&gateway, &given).await.calls.len(),
        1
    );
    assert_eq!(report(&setup, &["--gate"]).0, 0);

    assert_eq!(
        Customer::default()
            .says(&gateway, OPENING)
            .await
            .calls
            .len(),
        1
    );
    let (code, text) = report(&setup, &["--gate"]);
    assert_eq!(code, 3, "{text}");
    assert!(text.contains("proceeds after silence is 1"), "{text}");
    assert_eq!(gateway.metric(PROCEEDS).await, Some(1.0));
    assert_eq!(api(&gateway, "measures").await["questions"]["asked"], 0);
    assert_eq!(report(&setup, &[]).0, 0);
}

#[tokio::test]
async fn a_call_past_an_unanswered_question_in_a_later_history_counts_once() {
    let provider = guesser().await;
    let setup = shop(&provider, "", "");
    let gateway = setup.start().await;
    let mut customer = Customer::named("s");
    let asked = customer.says(&gateway, OPENING).await;
    // The application gave up waiting, and made the call itself.
    customer
        .history
        .extend(called("rebook_order", rebooking(), "done"));
    customer.says(&gateway, "Did that work?").await;
    customer.says(&gateway, "Are you there?").await;
    assert_eq!(gateway.metric(PROCEEDS).await, Some(1.0));
    assert_eq!(timeline(&gateway, &asked).await, "asked proceeded");
    drop(gateway);

    let gateway = setup.start().await;
    customer.says(&gateway, "Hello?").await;
    assert_eq!(api(&gateway, "measures").await["proceeds_after_silence"], 1);
    assert_eq!(report(&setup, &["--gate"]).0, 3);
}
