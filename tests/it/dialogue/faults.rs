//! Turns that fail.

use clarigate::DialogueError;

use super::*;
use crate::support::{Piece, Script, eventually, user};

const WHOLE: &str = "Rebook order A-1182 for 2027-01-15.";

async fn error_of<T>(agent: &Agent<T>) -> DialogueError
where
    T: DeserializeOwned + Send + std::fmt::Debug,
{
    let mut history = History::new();
    let failed = turn(agent, WHOLE, &mut history).await;
    assert_eq!(json!(history), json!([user(WHOLE)]));
    match failed.only_event() {
        Event::Error(error) => error.clone(),
        other => panic!("no error: {other:?}"),
    }
}

#[tokio::test]
async fn every_failure_of_the_provider_is_an_error_and_then_a_completion() {
    let broken = Script::call("rebook_order", r#"{"order_id": "#);
    for (script, status, code, words) in [
        (
            Script::error(401, "Bad key"),
            401,
            "provider_error",
            "Bad key",
        ),
        (
            Script::json(503, "<p>down"),
            503,
            "provider_error",
            "<p>down",
        ),
        (Script::json(200, "{"), 502, "upstream_error", "reply"),
        (broken, 422, "contract_violation", "broken"),
    ] {
        let provider = Provider::always(script).await;
        let error = error_of(&rebooker(&provider)).await;
        assert_eq!((error.status, error.code.as_str()), (Some(status), code));
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_faulty_agent_is_named_and_calls_nobody() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let bad_tool = json!({"type": "function"});
    for (agent, words) in [
        (Agent::new("a", "nowhere", "m").output("x"), "URL"),
        (rebooker(&provider).output("refund"), "`refund`"),
        (
            rebooker(&provider).contract(rebook_order()),
            "two contracts",
        ),
        (rebooker(&provider).api_key("a\nb"), "key"),
        (rebooker(&provider).tool(bad_tool), "has no name"),
    ] {
        let error = error_of::<Rebooking>(&agent).await;
        assert_eq!(error.code, "invalid_agent");
        assert!(error.message.contains(words), "{error}");
    }
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn a_call_that_does_not_fit_the_output_type_is_not_handed_on() {
    let provider = Provider::always(Script::call("rebook_order", rebooking())).await;
    let error = error_of(&rebooker(&provider).output::<u8>("rebook_order")).await;
    assert_eq!(error.code, "invalid_output");
}

#[tokio::test]
async fn a_failed_turn_can_be_taken_again_with_or_without_its_message() {
    for again in [WHOLE, ""] {
        let call = Script::call("rebook_order", rebooking());
        let provider = Provider::in_turn(vec![Script::error(500, "Oops"), call]).await;
        let (agent, history) = (rebooker(&provider), &mut History::new());
        assert_eq!(turn(&agent, WHOLE, history).await.done.output, None);
        assert!(turn(&agent, again, history).await.done.output.is_some());
        assert_eq!(history.messages().len(), 2);
    }
}

#[tokio::test]
async fn dropping_the_events_hangs_up_on_the_provider() {
    let provider = Provider::always(Script::stream(vec![Piece::Stall])).await;
    let (agent, mut history) = (rebooker(&provider), History::new());
    let open = async |count| (provider.open_replies() == count).then_some(());
    tokio::select! {
        _ = turn(&agent, WHOLE, &mut history) => panic!("a stalled turn ended"),
        () = eventually("the call", async || open(1).await) => {}
    }
    eventually("the hang-up", async || open(0).await).await;
    assert_eq!(json!(history), json!([user(WHOLE)]));
}
