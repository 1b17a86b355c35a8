//! Caps, defaults, other owners, yes-or-no checks and confirmation.

use serde_json::json;

use super::*;
use crate::support::*;

/// `rebook_order`, with more for the contract and for its `new_date`.
async fn gateway_with(provider: &Provider, for_contract: &str, for_date: &str) -> Gateway {
    let field = |name| format!("[[field]]\nname = '{name}'\nwhy = 'needed'\non_silence = 'stop'");
    let (order, date) = (field("order_id"), field("new_date"));
    let contract = format!(
        "task = 'rebook_order'\napproved_by = 'ops'\n{for_contract}\n{order}\n{date}\n{for_date}"
    );
    Setup::upstream(provider)
        .contract("rebook_order.toml", &contract)
        .start()
        .await
}

/// Answers each reply in turn, and returns the last one.
async fn converse(
    gateway: &Gateway,
    history: &mut Vec<Value>,
    said: &[&str],
    stream: bool,
) -> Reply {
    let mut reply = Reply::default();
    for words in said {
        history.push(user(words));
        reply = gateway.chat(&request(history, stream)).await;
        history.push(assistant(&reply.text));
    }
    reply
}

#[tokio::test]
async fn after_two_asks_a_person_takes_over_and_a_second_task_starts_afresh() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let history = &mut Vec::new();
        converse(&gateway, history, &[NO_DATE, "no idea"], stream)
            .await
            .assert_asks("new_date");
        let reply = converse(&gateway, history, &["no idea"], stream).await;
        assert_eq!((reply.outcome(), reply.calls.len()), ("escalate", 0));
        assert!(reply.text.contains("a person will take over"));

        history.push(user("3 March 2027"));
        history.extend(called(
            "rebook_order",
            json!({"order_id": "A-1182", "new_date": "2027-03-03"}),
            "done",
        ));
        converse(&gateway, history, &["Rebook A-1182 once more"], stream)
            .await
            .assert_asks("new_date");
    }
}

#[tokio::test]
async fn questions_in_the_models_own_prose_count_too() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let history = &mut vec![user(NO_DATE), assistant("Sure. Which date would you like?")];
    converse(&gateway, history, &["no idea"], false)
        .await
        .assert_asks("new_date");
    assert_eq!(
        converse(&gateway, history, &["no idea"], false)
            .await
            .outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn a_model_that_keeps_asking_in_prose_is_capped_too() {
    let provider = Provider::always(Script::text("What is the new date?")).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let history = &mut vec![user(NO_DATE), assistant("What is the new date?")];
        assert_eq!(
            converse(&gateway, history, &["no idea"], stream)
                .await
                .outcome(),
            "pass"
        );
        assert_eq!(
            converse(&gateway, history, &["no idea"], stream)
                .await
                .outcome(),
            "escalate"
        );
    }
}

#[tokio::test]
async fn the_default_stands_in_only_after_the_asking() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = gateway_with(&provider, "max_asks = 1", "default = 2027-06-01").await;
    for stream in BOTH {
        let history = &mut Vec::new();
        converse(&gateway, history, &[NO_DATE], stream)
            .await
            .assert_asks("new_date");
        let reply = converse(&gateway, history, &["no idea"], stream).await;
        reply.assert_delivers(
            "rebook_order",
            json!({"order_id": "A-1182", "new_date": "2027-06-01"}),
        );
        assert_eq!(reply.clarigate["assumptions"][0]["value"], "2027-06-01");
    }
}

#[tokio::test]
async fn another_owners_field_goes_to_the_queue_at_once() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = gateway_with(&provider, "", "owner = 'dispatch'").await;
    let reply = gateway.chat(&request(&[user(NO_DATE)], false)).await;
    assert_eq!(
        (reply.outcome(), &reply.clarigate["pending"]["owner"]),
        ("escalate", &json!("dispatch"))
    );
}

#[tokio::test]
async fn a_paraphrase_under_a_written_contract_gets_a_yes_or_no_question() {
    let call = json!({"genre": "Comedy"});
    let (model, claim) = (
        guessing("find_film", &call),
        json!({"field": "genre", "how": "meaning", "quotes": ["to lift my spirits"]}),
    );
    let provider = Provider::start(move |seen| match seen.is_second_look() {
        true => Script::call("cite", json!({"values": [claim]})),
        false => model(seen),
    })
    .await;
    let contract = r#"{"task": "find_film", "required": ["genre"], "constraints": {"genre": "one of Comedy, Drama"}}"#;
    let gateway = Setup::upstream(&provider)
        .contract("film.json", contract)
        .start()
        .await;
    let body = |history: &[Value]| json!({"model": "m", "messages": history, "tools": [tool("find_film", json!({}), &[])]});
    let mut history = vec![
        user("A film, please"),
        assistant("What genre should I use?"),
        user("something to lift my spirits"),
    ];
    let reply = gateway.chat(&body(&history)).await;
    assert_eq!(reply.text, "Should I use \"Comedy\" as the genre?");
    assert_eq!(
        reply.clarigate["response_schema"],
        json!({"type": "boolean"})
    );
    history.extend([assistant(&reply.text), user("yes")]);
    gateway
        .chat(&body(&history))
        .await
        .assert_delivers("find_film", &call);
    let shrug = [&history[..2], &[user("dunno")]].concat();
    assert!(!gateway.chat(&body(&shrug)).await.text.contains("Comedy"));
    history[4] = user("no");
    assert_eq!(gateway.chat(&body(&history)).await.calls, []);
}

#[tokio::test]
async fn only_a_yes_to_the_read_back_delivers() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = gateway_with(&provider, "confirm = true", "").await;
    for stream in BOTH {
        let history = &mut Vec::new();
        let reply = converse(&gateway, history, &[WITH_DATE], stream).await;
        assert_eq!(reply.outcome(), "ask");
        assert!(reply.text.contains("A-1182") && reply.text.contains("2027-01-15"));
        for other in [
            "no",
            "maybe",
            "yes, but a day later",
            "never mind",
            "what does it cost?",
            "Please correct that",
            "just that one",
            "Is that right?",
        ] {
            assert_eq!(
                converse(&gateway, &mut history.clone(), &[other], stream)
                    .await
                    .calls,
                [],
                "{other}"
            );
        }
        let reply = converse(&gateway, &mut history.clone(), &["maybe", "maybe"], stream).await;
        assert_eq!(reply.outcome(), "escalate");
        let mut with_aside = history.clone();
        with_aside.push(json!({"role": "system", "content": "The shop is open."}));
        converse(
            &gateway,
            &mut with_aside,
            &["Yes, rebook my order."],
            stream,
        )
        .await
        .assert_delivers("rebook_order", rebooking());
        converse(&gateway, history, &["Yes please"], stream)
            .await
            .assert_delivers("rebook_order", rebooking());

        // One yes is good for one call.
        history.pop();
        history.extend(called("rebook_order", rebooking(), "done"));
        assert_eq!(
            gateway.chat(&request(history, stream)).await.outcome(),
            "ask"
        );
    }
}

#[tokio::test]
async fn values_that_change_after_the_yes_are_not_delivered() {
    let mut changed = rebooking();
    changed["customer_note"] = "Refund in full".into();
    let [agreed, changed] = [rebooking(), changed].map(|call| Script::call("rebook_order", call));
    let scripts = vec![agreed.clone(), changed.clone(), agreed, changed];
    let provider = Provider::in_turn(scripts).await;
    let gateway = gateway_with(&provider, "confirm = true", "").await;
    let history = &mut Vec::new();
    converse(&gateway, history, &[WITH_DATE], false).await;
    converse(&gateway, &mut history.clone(), &["yes"], false)
        .await
        .assert_delivers("rebook_order", rebooking());
    let reply = converse(&gateway, history, &["yes"], false).await;
    assert_eq!((reply.outcome(), reply.calls.len()), ("ask", 0));
}
