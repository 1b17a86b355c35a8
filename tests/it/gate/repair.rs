//! The model's own slips, which the person never hears of.

use serde_json::json;

use super::*;
use crate::support::*;

fn slips() -> Vec<Script> {
    let call = |arguments: &str| Script::call("rebook_order", arguments);
    vec![
        call(r#"{"order_id": "A-1182", "new_date": "2027-01"#),
        call(r#"["A-1182"]"#),
        call(r#"{"order_id": "A-1183", "new_date": "2027-01-15"}"#),
        call(r#"{"order_id": "A-1182", "new_date": "2027-01-15", "customer_note": [7]}"#),
        call(r#"{"order_id": "A-1182", "new_date": "2031-03-03", "new_date": "2027-01-15"}"#),
        Script::call("delete_everything", "{}"),
        Script::clarify("customer_note", "Any note?"),
        Script::text("<tool_call>{\"name\": \"rebook_order\", \"argu"),
    ]
}

#[tokio::test]
async fn a_slip_is_repaired_without_a_question() {
    let left_out = Script::call("rebook_order", json!({"order_id": "A-1182"}));
    let already_given = Script::clarify("new_date", "Which date?");
    for slip in slips().into_iter().chain([left_out, already_given]) {
        let good = Script::call("rebook_order", rebooking());
        let provider =
            Provider::start(move |seen| if seen.is_repair() { &good } else { &slip }.clone()).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let reply = gateway.chat(&request(&[user(WITH_DATE)], stream)).await;
            reply.assert_delivers("rebook_order", rebooking());
            assert_eq!((reply.text.as_str(), provider.take_seen().len()), ("", 2));
        }
    }
}

#[tokio::test]
async fn a_slip_made_twice_is_rejected_and_nothing_of_it_shows() {
    for slip in slips() {
        let provider = Provider::always(slip).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let reply = gateway.chat(&request(&[user(WITH_DATE)], stream)).await;
            assert_eq!(
                (reply.status, reply.error_code()),
                (422, "contract_violation"),
                "{}",
                reply.raw
            );
            assert_eq!((reply.outcome(), provider.take_seen().len()), ("reject", 2));
            for held in ["A-118", "2027-01", "delete_everything"] {
                assert!(!reply.raw.contains(held), "{}", reply.raw);
            }
        }
    }
}

#[tokio::test]
async fn a_model_that_repeats_an_answered_question_in_prose_is_told_so() {
    let provider = Provider::start(|seen| match seen.is_repair() {
        true => Script::call("rebook_order", rebooking()),
        false => Script::text(DATE_TEMPLATE),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    let history = [user(NO_DATE), assistant(DATE_TEMPLATE), user("2027-01-15")];
    let reply = gateway.chat(&request(&history, false)).await;
    reply.assert_delivers("rebook_order", rebooking());
    assert_eq!(reply.text, "");
}

#[tokio::test]
async fn an_answered_question_that_names_the_order_is_not_asked_again() {
    let question = "What is the new date for order A-1182?";
    let reworded = Script::clarify("new_date", "For A-1182, which date?");
    for again in [Script::text(question), reworded] {
        let first = Script::clarify("new_date", question);
        let call = Script::call("rebook_order", rebooking());
        let provider = Provider::in_turn(vec![first, again, call]).await;
        let gateway = Gateway::start(&provider).await;
        let asked = gateway.chat(&request(&[user(NO_DATE)], false)).await;
        assert_eq!(asked.text, question);
        let history = [user(NO_DATE), assistant(question), user("2027-01-15")];
        let reply = gateway.chat(&request(&history, false)).await;
        reply.assert_delivers("rebook_order", rebooking());
    }
}

#[tokio::test]
async fn a_follow_up_adds_no_second_preamble() {
    let slip = Script::text("One moment.").and_call("rebook_order", "{");
    let good = Script::text("Sorry, once more.").and_call("rebook_order", rebooking());
    let provider = Provider::in_turn(vec![slip.clone(), good, slip]).await;
    let gateway = Gateway::start(&provider).await;
    let body = request(&[user(WITH_DATE)], true);
    let reply = gateway.chat(&body).await;
    reply.assert_delivers("rebook_order", rebooking());
    assert_eq!(reply.text, "One moment.");
    // Once a stream has begun, a rejection is an error event.
    let reply = gateway.chat(&body).await;
    assert_eq!(
        (reply.status, reply.error_code(), reply.calls.len()),
        (200, "contract_violation", 0)
    );
}

#[tokio::test]
async fn a_forced_tool_with_no_written_contract_gets_the_schema_check_only() {
    let provider = Provider::in_turn(vec![
        Script::call("extract", json!({"invoice_number": [7]})),
        Script::call("extract", json!({"invoice_number": "Z-9"})),
    ])
    .await;
    let tools = [tool(
        "extract",
        json!({"invoice_number": {"type": "string"}}),
        &["invoice_number"],
    )];
    let body = json!({"model": "m", "messages": [user("Read it")], "tools": tools, "tool_choice": "required"});
    let reply = Gateway::start(&provider).await.chat(&body).await;
    reply.assert_delivers("extract", json!({"invoice_number": "Z-9"}));
    assert_eq!(reply.clarigate["checked"], "schema_only");
    assert_eq!(provider.seen()[0].json, body);
}

#[tokio::test]
async fn a_request_with_no_task_is_never_handed_a_call() {
    let provider = Provider::always(Script::call("rebook_order", rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut none = request(&[user(WITH_DATE)], stream);
        none["tool_choice"] = "none".into();
        // A provider written in Go reads this key as `tools`.
        let other_case =
            json!({"model": "m", "messages": [user(NO_DATE)], "Tools": tools(), "stream": stream});
        for body in [none, other_case] {
            let reply = gateway.chat(&body).await;
            assert_eq!(
                (reply.status, reply.error_code()),
                (422, "contract_violation")
            );
            assert!(!reply.raw.contains("rebook_order"));
        }
    }
}
