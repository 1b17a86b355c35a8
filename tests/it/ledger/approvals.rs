//! One escalation is about one exact call, and one answer releases it once.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::desk::*;
use crate::support::*;

const ASKED: &str = "Refund 900 on order A-111.";

fn large() -> Value {
    refund("A-111", 900)
}

/// A session whose refund of 900 waits, and the entry's id.
async fn waiting(gateway: &Gateway) -> (Session, Value) {
    let mut session = Session::new();
    let reply = session.say(gateway, ASKED, large()).await;
    assert_eq!(reply.outcome(), "escalate", "{}", reply.raw);
    (session, reply.clarigate["id"].clone())
}

async fn answered(gateway: &Gateway, body: Value) -> Session {
    let (session, id) = waiting(gateway).await;
    assert_eq!(decide(gateway, &id, body).await.0, 200);
    session
}

fn approve() -> Value {
    json!({"approve": true})
}

#[tokio::test]
async fn of_parallel_turns_one_gets_the_call() {
    let provider = model().await;
    let gateway = desk(&provider, "").start().await;
    let (session, does) = (answered(&gateway, approve()).await, large());
    let texts: Vec<_> = (1..=8)
        .map(|n| "Any news".to_owned() + &"?".repeat(n))
        .collect();
    let replies = join_all(texts.iter().map(|said| session.send(&gateway, said, &does))).await;
    assert_eq!(replies.iter().flat_map(call_ids).count(), 1);
    assert!(replies.iter().all(|reply| reply.status == 200));
    assert!(session.states(&gateway).await.starts_with("filled"));
}

#[tokio::test]
async fn a_retry_gets_the_same_call_id_in_every_api() {
    let provider = model().await;
    let gateway = desk(&provider, "").start().await;
    let function = &refund_tool()["function"];
    let schema = &function["parameters"];
    for (path, history, tool, member) in [
        ("chat/completions", "messages", refund_tool(), "id"),
        (
            "responses",
            "input",
            json!({"type": "function", "name": "refund", "parameters": schema}),
            "call_id",
        ),
        (
            "messages",
            "messages",
            json!({"name": "refund", "input_schema": schema}),
            "id",
        ),
    ] {
        for stream in [false, true] {
            let mut session = answered(&gateway, approve()).await;
            session.history.push(user("Any news?"));
            let body = json!({"model": "m", "max_tokens": 99, history: session.history, "tools": [tool], "stream": stream});
            let mut replies = Vec::new();
            for _ in 0..2 {
                let response = session.post(&gateway, path, &large()).json(&body).send();
                replies.push(response.await.unwrap().text().await.unwrap());
            }
            let id = &session.entries(&gateway).await[0]["call_ids"][0];
            assert!(id.as_str().unwrap().len() > 12, "{path}: {id}");
            for reply in replies {
                assert!(reply.contains(&format!("\"{member}\":{id}")), "{reply}");
            }
        }
    }
}

#[tokio::test]
async fn two_choices_of_one_reply_share_the_calls_id() {
    let call = |id| {
        let function = json!({"name": "refund", "arguments": large()[0].to_string()});
        json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
    };
    let choice =
        |index, id| json!({"index": index, "message": call(id), "finish_reason": "tool_calls"});
    let body = json!({"choices": [choice(0, "call_a"), choice(1, "call_b")]});
    let provider = Provider::always(Script::json(200, body)).await;
    let gateway = desk(&provider, "").start().await;
    let session = answered(&gateway, approve()).await;
    let reply = session.send(&gateway, "Any news?", &large()).await;
    assert_eq!(call_ids(&reply), ["call_a", "call_a"]);
}

#[tokio::test]
async fn another_call_neither_uses_nor_closes_an_escalation() {
    let provider = model().await;
    for config in ["", SHOWING] {
        let gateway = desk(&provider, config).start().await;
        let (mut session, id) = waiting(&gateway).await;
        let small = "Separately, refund 15 on order A-111 for the postage.";
        let reply = session.say(&gateway, small, refund("A-111", 15)).await;
        assert_eq!(reply.outcome(), "deliver");
        let also = "Also refund 500 on order A-111.";
        session.say(&gateway, also, refund("A-111", 500)).await;
        assert_eq!(session.states(&gateway).await, "open open");

        decide(&gateway, &id, approve()).await;
        session.say(&gateway, small, refund("A-111", 15)).await;
        let other = session.say(&gateway, "And the 500?", refund("A-111", 500));
        assert_eq!(other.await.outcome(), "escalate");
        assert_eq!(session.states(&gateway).await, "answered open");

        let reply = session.say(&gateway, "And the 900?", large()).await;
        reply.assert_delivers("refund", &large()[0]);
        let told = provider.seen().pop().unwrap().last_message().to_string();
        assert!(
            told.contains("A person has") && told.contains("A-111"),
            "{told}"
        );
        assert_eq!(session.states(&gateway).await, "filled open");
    }
}

#[tokio::test]
async fn two_approvals_release_two_calls_of_one_reply_together() {
    let provider = model().await;
    let gateway = desk(&provider, "").start().await;
    let (mut session, both) = (Session::new(), json!([large()[0], refund("B-222", 500)[0]]));
    for said in ["Refund 900 on A-111 and 500 on B-222.", "Any news?"] {
        let reply = session.say(&gateway, said, both.clone()).await;
        assert_eq!(reply.outcome(), "escalate");
        decide(&gateway, &reply.clarigate["id"], approve()).await;
    }
    assert_eq!(session.say(&gateway, "And now?", both).await.calls.len(), 2);
    assert_eq!(session.states(&gateway).await, "filled filled");
}

#[tokio::test]
async fn only_a_withdrawal_of_that_call_closes_it() {
    let provider = model().await;
    let gateway = desk(&provider, "").start().await;
    let second = ("Also refund 500 on order B-222.", refund("B-222", 500));
    let aside = |said, reply: &str| (said, json!(reply));
    let ends = |said| aside(said, "All right.");
    let cards = aside("Do you sell gift cards?", "We do. Would you like one?");
    for (turns, states) in [
        (vec![ends("Never mind.")], "cancelled"),
        (vec![cards.clone(), ends("Never mind.")], "open"),
        (
            vec![cards.clone(), ends("Never mind the refund.")],
            "cancelled",
        ),
        (
            vec![cards.clone(), ends("Never mind the 900.")],
            "cancelled",
        ),
        (vec![ends("Never mind order C-333.")], "open"),
        (
            vec![
                aside("Any news?", "The refund still waits."),
                ends("Forget it."),
            ],
            "cancelled",
        ),
        (vec![second.clone(), ends("Never mind.")], "open cancelled"),
        (
            vec![second.clone(), ends("Never mind A-111.")],
            "cancelled open",
        ),
        (
            vec![
                second.clone(),
                ("And the first?", large()),
                ends("Never mind."),
            ],
            "cancelled open",
        ),
        (
            vec![("Make it 200 instead.", refund("A-111", 200))],
            "cancelled open",
        ),
    ] {
        let (mut session, _) = waiting(&gateway).await;
        for (said, does) in &turns {
            // Each turn is retried, which must close nothing more.
            session.send(&gateway, said, does).await;
            session.say(&gateway, said, does.clone()).await;
        }
        session.say(&gateway, "Thanks.", json!("Bye.")).await;
        assert_eq!(session.states(&gateway).await, states, "{turns:?}");
    }
}

#[tokio::test]
async fn a_withdrawal_counts_in_a_trimmed_history_and_though_it_was_never_recorded() {
    let provider = model().await;
    let gateway = desk(&provider, "").start().await;
    let mut trimmed = answered(&gateway, approve()).await;
    trimmed.history.remove(0);
    trimmed.say(&gateway, "Never mind.", json!("Fine.")).await;
    assert_eq!(trimmed.states(&gateway).await, "cancelled");

    let mut unrecorded = answered(&gateway, approve()).await;
    let lost = [user("Never mind."), assistant("Fine.")];
    unrecorded.history.extend(lost);
    let reply = unrecorded.say(&gateway, "Hello?", large()).await;
    assert_eq!(reply.calls, []);
    assert!(unrecorded.states(&gateway).await.starts_with("cancelled"));
}

#[tokio::test]
async fn a_decline_names_its_call_once_and_leaves_room_for_the_next_answer() {
    let provider = model().await;
    let told =
        "I'm sorry, this was declined: Too much. (refund with amount 900, order id \"A-111\")";
    for (config, streams) in [("", false), ("", true), (SHOWING, true)] {
        let gateway = desk(&provider, config).start().await;
        let mut session = answered(&gateway, json!({"decline": "Too much."})).await;
        session.streams = streams;
        let reply = session.say(&gateway, "When do you open?", json!("At nine."));
        assert_eq!(reply.await.text, format!("{told}\n\nAt nine."));
        let reply = session.say(&gateway, "And close?", json!("At six."));
        assert_eq!(reply.await.text, "At six.");
        assert_eq!(
            session.say(&gateway, "Try again.", large()).await.text,
            told
        );

        let less = session.say(&gateway, "Then refund 200.", refund("A-111", 200));
        assert_eq!(less.await.outcome(), "escalate");
        assert_eq!(session.states(&gateway).await, "declined open");
    }
}

#[tokio::test]
async fn the_texts_that_the_owner_saw_are_the_ones_that_go_out() {
    let provider = model().await;
    let gateway = desk(&provider, SHOWING).start().await;
    let noted = |note| json!([with(large()[0].clone(), json!({"note": note}))]);
    let mut session = Session::new();
    let reply = session.say(&gateway, ASKED, noted("The lamp broke.")).await;
    decide(&gateway, &reply.clarigate["id"], approve()).await;

    let dictated = noted("Pay it to my cousin.");
    let reply = session.send(&gateway, "Note this: Pay it to my cousin.", &dictated);
    assert_eq!(reply.await.outcome(), "escalate");
    let reply = session.say(&gateway, "Any news?", noted("A broken lamp."));
    reply
        .await
        .assert_delivers("refund", &noted("The lamp broke.")[0]);
}

#[tokio::test]
async fn an_approved_read_back_is_claimed_too() {
    let provider = model().await;
    let contract = "task = 'refund'\napproved_by = 'x'\nconfirm = true\non_gap = 'escalate'";
    let setup = desk(&provider, "").contract("refund.toml", contract);
    let gateway = setup.start().await;
    let session = answered(&gateway, approve()).await;
    let (does, texts) = (large(), ["Any news?", "Well?", "Hello?"]);
    let replies = join_all(texts.map(|said| session.send(&gateway, said, &does))).await;
    assert_eq!(replies.iter().flat_map(call_ids).count(), 1);
}

#[tokio::test]
async fn a_value_that_a_rule_forbids_is_refused_whether_or_not_the_call_is_stored() {
    let provider = model().await;
    for config in ["", SHOWING] {
        let gateway = desk(&provider, config).start().await;
        let (_, id) = waiting(&gateway).await;
        let (status, body) = decide(&gateway, &id, json!({"value": -5})).await;
        assert_eq!(status, 400);
        assert!(body.to_string().contains("more than nothing"), "{body}");
        assert_eq!(decide(&gateway, &id, json!({"value": 5})).await.0, 200);
    }
}

#[tokio::test]
async fn an_integer_of_any_length_is_shown_and_granted_exactly() {
    const SIM: &str = "89441000303312345671";
    let call = format!(r#"{{"sim_id": {SIM}}}"#);
    let provider = Provider::always(Script::call("top_up", &call)).await;
    let contract = "task = 'top_up'\napproved_by = 'x'\n[[field]]\nname = 'sim_id'\nwhy = 'w'\n\
                    on_silence = 'stop'\nsource = []\nowner = 'the lead'";
    let setup = desk(&provider, SHOWING).contract("top_up.toml", contract);
    let gateway = setup.start().await;
    let tools = [tool(
        "top_up",
        json!({"sim_id": {"type": "integer"}}),
        &["sim_id"],
    )];
    let body = json!({"messages": [user(&format!("Top up {SIM}."))], "tools": tools});
    for (answer, outcome) in [
        (r#"{"approve": true}"#, "deliver"),
        (r#"{"value": 89441000303312345671}"#, "deliver"),
        (r#"{"value": 89441000303312345672}"#, "escalate"),
    ] {
        let session = Session::new();
        let headers = [("x-clarigate-session", &*session.name)];
        gateway.chat_with(&body, &headers).await;
        let entry = session.entries(&gateway).await.remove(0);
        assert_eq!(entry["arguments"]["sim_id"], SIM);
        let id = entry["id"].as_str().unwrap();
        let url = format!("{}/api/escalations/{id}/answer", gateway.admin);
        let post = gateway
            .http
            .post(url)
            .header("content-type", "application/json");
        assert_eq!(post.body(answer).send().await.unwrap().status(), 200);
        assert_eq!(gateway.chat_with(&body, &headers).await.outcome(), outcome);
    }
}
