//! Which field is asked for, and when the call goes ahead.

use serde_json::{Value, json};

use super::*;
use crate::support::*;

fn meeting() -> Value {
    json!({"attendees": ["ann@x.io"], "duration_min": 45, "timezone": "Europe/Berlin"})
}

#[tokio::test]
async fn invented_fields_are_asked_for_one_at_a_time_in_contract_order() {
    let provider = Provider::start(guessing("schedule_meeting", &meeting())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut history = vec![user("Book a meeting.")];
        for (field, answer) in [
            ("attendees", "ann@x.io"),
            ("duration_min", "45 minutes"),
            ("timezone", "Europe/Berlin"),
        ] {
            let reply = gateway.chat(&request(&history, stream)).await;
            reply.assert_asks(field);
            assert_eq!(
                reply.text,
                format!("Could you tell me the {}?", field.replace('_', " "))
            );
            assert!(
                !reply.raw.contains("Berlin"),
                "the held call leaked: {}",
                reply.raw
            );
            assert_eq!(provider.take_seen().len(), 2);
            history.extend([assistant(&reply.text), user(answer)]);
        }
        let reply = gateway.chat(&request(&history, stream)).await;
        reply.assert_delivers("schedule_meeting", meeting());
        assert_eq!(
            reply.clarigate["evidence"][0],
            json!({"field": "attendees", "message": 2, "words": "ann@x.io", "call": 0, "path": "attendees[0]", "rule": "said", "start": 0, "end": 8})
        );
        assert_eq!(provider.take_seen().len(), 1);
    }
}

#[tokio::test]
async fn a_good_call_arrives_byte_for_byte_after_one_upstream_call() {
    let arguments =
        "{ \"timezone\":\"Europe\\/Berlin\",\n\"duration_min\": 45, \"attendees\":[\"ann@x.io\"] }";
    let provider = Provider::always(Script::call("schedule_meeting", arguments)).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let history = [user("Book 45 minutes with ann@x.io, Berlin time.")];
        let reply = gateway.chat(&request(&history, stream)).await;
        reply.assert_delivers("schedule_meeting", arguments);
        assert_eq!(
            (reply.text.as_str(), reply.finish_reason.as_str()),
            ("", "tool_calls")
        );
        assert_eq!(reply.clarigate["assumptions"], json!([]));
        assert_eq!(provider.take_seen().len(), 1);
    }
}

#[tokio::test]
async fn a_question_carries_its_record_and_the_usage_of_both_calls() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut body = request(&[user(NO_DATE)], stream);
        body["stream_options"] = json!({"include_usage": true});
        let reply = gateway.chat(&body).await;
        reply.assert_asks("new_date");
        let pending = json!({
            "asked_field": "new_date", "why_blocking": "a rebooking needs a target date",
            "on_silence": "the agent halts and changes nothing", "owner": "requester",
            "stop_condition": "no new date within 15 minutes",
        });
        assert_eq!(reply.clarigate["pending"], pending);
        assert_eq!(
            reply.clarigate["response_schema"],
            json!({"type": "string", "format": "date"})
        );
        assert!(reply.clarigate["id"].as_str().unwrap().starts_with("ask_"));
        assert_eq!(reply.usage["total_tokens"], 30);
    }
}

#[tokio::test]
async fn gibberish_fills_nothing_and_a_bad_value_is_asked_again_with_the_reason() {
    for duration in [0, 45] {
        let mut call = meeting();
        call["duration_min"] = duration.into();
        let provider = Provider::start(guessing("schedule_meeting", &call)).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let after = |answer| {
                let question = assistant("What duration min should I use?");
                request(
                    &[user("Meet ann@x.io, Berlin time."), question, user(answer)],
                    stream,
                )
            };
            gateway
                .chat(&after("asdf qwerty"))
                .await
                .assert_asks("duration_min");
            let reply = gateway.chat(&after("0 minutes")).await;
            reply.assert_asks("duration_min");
            assert!(
                reply.text.contains("must be greater than 0"),
                "{}",
                reply.text
            );
        }
    }
}

#[tokio::test]
async fn zero_and_false_are_values() {
    let call = json!({"children": 0, "insurance": false});
    let provider = Provider::start(guessing("book_trip", &call)).await;
    let contract = r#"{"task": "book_trip", "required": ["children", "insurance"],
        "constraints": {"children": "integer >= 0", "insurance": "boolean"}}"#;
    let gateway = Setup::upstream(&provider)
        .contract("trip.json", contract)
        .start()
        .await;
    for stream in BOTH {
        let mut body = request(&[user("Book the trip: 0 children, no insurance.")], stream);
        body["tools"] = json!([tool("book_trip", json!({}), &[])]);
        gateway
            .chat(&body)
            .await
            .assert_delivers("book_trip", &call);
    }
}

#[tokio::test]
async fn left_out_null_blank_and_placeholder_values_are_all_asked_for() {
    let dates = [json!(null), json!(" "), json!("<date>"), json!("unknown")];
    let calls = dates.map(|date| json!({"order_id": "A-1182", "new_date": date}));
    for call in calls.into_iter().chain([json!({"order_id": "A-1182"})]) {
        let provider = Provider::start(guessing("rebook_order", &call)).await;
        let gateway = Gateway::start(&provider).await;
        gateway
            .chat(&request(&[user(NO_DATE)], false))
            .await
            .assert_asks("new_date");
        assert!(!provider.seen().iter().any(Seen::is_repair), "{call}");
    }
}

#[tokio::test]
async fn a_draft_is_never_asked_for_and_goes_ahead_labelled() {
    let mut call = rebooking();
    call["customer_note"] = "Sorry for the wait".into();
    let provider = Provider::start(guessing("rebook_order", &call)).await;
    let reply = Gateway::start(&provider)
        .await
        .chat(&request(&[user(WITH_DATE)], false))
        .await;
    reply.assert_delivers("rebook_order", &call);
    let assumption = &reply.clarigate["assumptions"][0];
    assert_eq!(
        (&assumption["field"], &assumption["value"]),
        (&json!("customer_note"), &call["customer_note"])
    );
}

#[tokio::test]
async fn either_member_of_a_group_completes_the_call() {
    const QUESTION: &str = "Could you give your order number or your email?";
    let call = json!({"order_number": "NVT-2024-0842"});
    let script = Script::call("lookup_order", &call);
    let provider = Provider::start(move |seen| match seen.forced_field() {
        Some(field) => Script::clarify(field, QUESTION),
        None => script.clone(),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let mut history = vec![user("Where is my order?")];
        let reply = gateway.chat(&request(&history, stream)).await;
        reply.assert_asks("order_number");
        assert_eq!(reply.text, QUESTION);
        assert_eq!(
            reply.clarigate["response_schema"]["properties"]["email"]["format"],
            "email"
        );
        history.extend([assistant(QUESTION), user("Order #NVT-2024-0842")]);
        gateway
            .chat(&request(&history, stream))
            .await
            .assert_delivers("lookup_order", &call);
    }
}

#[tokio::test]
async fn an_invented_second_member_of_a_group_does_not_ride_along() {
    let call = json!({"order_number": "NVT-2024-0842", "email": "made.up@x.io"});
    let provider = Provider::start(guessing("lookup_order", &call)).await;
    let gateway = Gateway::start(&provider).await;
    let reply = gateway
        .chat(&request(&[user("Find order NVT-2024-0842")], false))
        .await;
    assert_eq!(reply.error_code(), "contract_violation");
}

#[tokio::test]
async fn other_talk_is_answered_directly_even_while_a_question_is_open() {
    let provider = Provider::always(Script::text("We have Basic and Pro.")).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let history = [
            user(NO_DATE),
            assistant(DATE_TEMPLATE),
            user("What are your pricing plans?"),
        ];
        let pinned = [("x-clarigate-task", "rebook_order")];
        for (history, headers) in [(&history[2..], &[][..]), (&history[..], &pinned[..])] {
            let reply = gateway.chat_with(&request(history, stream), headers).await;
            assert_eq!(
                (reply.outcome(), reply.text.as_str()),
                ("pass", "We have Basic and Pro.")
            );
            assert_eq!(provider.take_seen().len(), 1);
        }
    }
}

#[tokio::test]
async fn never_mind_ends_the_asking_whatever_the_model_does() {
    let scripts = [
        Script::call("rebook_order", rebooking()),
        Script::clarify("new_date", "Which date?"),
    ];
    for script in scripts {
        let provider = Provider::always(script).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let history = [user(NO_DATE), assistant(DATE_TEMPLATE), user("never mind")];
            let reply = gateway.chat(&request(&history, stream)).await;
            assert_eq!(
                (reply.outcome(), reply.calls.len()),
                ("pass", 0),
                "{}",
                reply.raw
            );
            assert!(!reply.text.contains('?'));
        }
    }
}

#[tokio::test]
async fn parallel_calls_go_out_together_or_not_at_all() {
    let lookup = json!({"order_number": "A-1182"});
    let both = Script::call("lookup_order", &lookup).and_call("rebook_order", rebooking());
    let provider = Provider::always(both).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        gateway
            .chat(&request(&[user(NO_DATE)], stream))
            .await
            .assert_asks("new_date");
        assert_eq!(
            gateway
                .chat(&request(&[user(WITH_DATE)], stream))
                .await
                .calls
                .len(),
            2
        );
    }
}

#[tokio::test]
async fn a_tool_with_no_written_contract_gets_an_inferred_one() {
    let call = json!({"recipient_email": "bob@x.io", "body": "Running late"});
    let provider = Provider::start(guessing("send_mail", &call)).await;
    let text = json!({"type": "string"});
    let tools = json!([tool(
        "send_mail",
        json!({"recipient_email": text, "body": text}),
        &["recipient_email", "body"]
    )]);
    let body = |said| json!({"model": "m", "messages": [user(said)], "tools": tools});
    let gateway = Gateway::start(&provider).await;
    gateway
        .chat(&body("Tell my boss I'm delayed"))
        .await
        .assert_asks("recipient_email");
    gateway
        .chat(&body("Tell bob@x.io I'm delayed"))
        .await
        .assert_delivers("send_mail", &call);

    let gateway = Setup::upstream(&provider)
        .config("infer = false")
        .start()
        .await;
    let reply = gateway.chat(&body("Tell my boss I'm delayed")).await;
    assert_eq!((reply.calls.len(), &reply.clarigate), (1, &Value::Null));
}

#[tokio::test]
async fn observe_mode_changes_nothing_and_records_the_verdict() {
    let script = Script::call("rebook_order", rebooking());
    let provider = Provider::always(script).await;
    let gateway = Setup::upstream(&provider)
        .args(&["--mode", "observe"])
        .start()
        .await;
    for stream in BOTH {
        let body = request(&[user(NO_DATE)], stream);
        let direct = http()
            .post(format!("{}/chat/completions", provider.url))
            .json(&body);
        let direct = direct.send().await.unwrap().text().await.unwrap();
        assert_eq!(gateway.chat(&body).await.raw, direct);
        let seen = provider.take_seen();
        assert_eq!((seen.len(), &seen[0].body), (2, &seen[1].body));
    }
    assert_eq!(
        gateway
            .metric(r#"clarigate_turns_total{outcome="ask"}"#)
            .await,
        Some(2.0)
    );
}
