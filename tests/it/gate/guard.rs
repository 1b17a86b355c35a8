//! Whose words a question ships in.

use serde_json::json;

use super::*;
use crate::support::*;

#[tokio::test]
async fn only_one_question_about_the_one_field_ships() {
    let cases = [
        ("Which day suits you for order A-1182?", true),
        ("When should it arrive?", true),
        ("Which date works for you and your team?", true),
        ("新的日期是哪天？", true),
        ("What date? And which address?", false),
        ("What date and which address?", false),
        ("What date and address should I use?", false),
        (
            "Please give the new date or the order id, would you?",
            false,
        ),
        ("What is the order number?", false),
        ("The date is missing.", false),
        ("Please tell me the new date.", true),
        ("Bitte nennen Sie mir das neue Lieferdatum.", true),
        ("ご希望のお届け日はいつですか。", true),
        ("Should I ship it next week or cancel it?", false),
        ("哪天？什么地址？", false),
        ("Would 15 January 2027 do?", false),
        ("", false),
    ];
    let provider = Provider::start(move |seen| match seen.forced_field() {
        Some(field) => Script::clarify(field, seen.json["user"].as_str().unwrap()),
        None => Script::call("rebook_order", rebooking()),
    })
    .await;
    let gateway = Setup::upstream(&provider)
        .config("second_look = 'off'")
        .start()
        .await;
    for (question, ships) in cases {
        let mut body = request(&[user(NO_DATE)], false);
        body["user"] = question.into();
        let expected = if ships { question } else { DATE_TEMPLATE };
        assert_eq!(gateway.chat(&body).await.text, expected, "{question}");
    }
}

#[tokio::test]
async fn a_provider_that_ignores_or_refuses_the_forcing_still_yields_a_question() {
    let guess = Script::call("rebook_order", rebooking());
    let other_field = Script::clarify("order_id", "Which date?");
    let cut = Script::stream(vec![Piece::delta(json!({"content": "Wh"})), Piece::Cut]);
    let refusals = [
        Script::error(400, "tool_choice is not supported"),
        Script::error(500, "down"),
    ];
    for forced in [guess.clone(), Script::text("Hello!"), other_field, cut]
        .into_iter()
        .chain(refusals)
    {
        let guess = guess.clone();
        let answer = move |seen: &Seen| seen.forced_field().map_or(&guess, |_| &forced).clone();
        let provider = Provider::start(answer).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let reply = gateway.chat(&request(&[user(NO_DATE)], stream)).await;
            reply.assert_asks("new_date");
            assert_eq!(reply.text, DATE_TEMPLATE);
        }
    }
}

#[tokio::test]
async fn the_models_own_question_needs_no_second_call() {
    let marker = "---CLARIFICATION---\nquestion: Which new date?\nschema: rebook_order\n---END CLARIFICATION---";
    for script in [
        Script::clarify("new_date", "Which new date?"),
        Script::text(marker),
    ] {
        let provider = Provider::always(script).await;
        let gateway = Gateway::start(&provider).await;
        for stream in BOTH {
            let reply = gateway.chat(&request(&[user(NO_DATE)], stream)).await;
            reply.assert_asks("new_date");
            assert_eq!(
                (reply.text.as_str(), provider.take_seen().len()),
                ("Which new date?", 1)
            );
        }
    }
}

#[tokio::test]
async fn a_question_about_no_field_ships_without_a_record() {
    let marker = "---CLARIFICATION---\nquestion: Do you like blue?\n---END CLARIFICATION---";
    let provider = Provider::always(Script::text(marker)).await;
    let reply = Gateway::start(&provider)
        .await
        .chat(&request(&[user("Hi")], true))
        .await;
    assert_eq!(
        (reply.outcome(), reply.text.as_str()),
        ("ask", "Do you like blue?")
    );
    assert!(reply.clarigate.get("pending").is_none());
}

#[tokio::test]
async fn template_phrasing_costs_no_tokens() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Setup::upstream(&provider)
        .config("phrasing = 'template'")
        .start()
        .await;
    for stream in BOTH {
        let body = request(&[user(NO_DATE)], stream);
        assert_eq!(gateway.chat(&body).await.text, DATE_TEMPLATE);
        assert_eq!(provider.take_seen().len(), 1);
        gateway
            .chat_with(&body, &[("x-clarigate-task", "rebook_order")])
            .await
            .assert_asks("new_date");
        assert_eq!(provider.take_seen().len(), 0);
    }
}

#[tokio::test]
async fn a_pinned_task_that_lacks_a_field_is_asked_about_first() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let body = request(&[user(NO_DATE)], false);
    gateway
        .chat_with(&body, &[("x-clarigate-task", "rebook_order")])
        .await
        .assert_asks("new_date");
    let seen = provider.take_seen();
    assert_eq!((seen.len(), seen[0].forced_field()), (1, Some("new_date")));
    assert_eq!(seen[0].json["tool_choice"], "required");
    let reply = gateway
        .chat_with(&body, &[("x-clarigate-task", "rebook")])
        .await;
    assert_eq!((reply.status, reply.error_code()), (400, "unknown_task"));
}

#[tokio::test]
async fn the_prompt_joins_the_clients_own_and_is_the_same_on_every_turn() {
    let provider = Provider::always(Script::text("Hi")).await;
    let gateway = Gateway::start(&provider).await;
    for content in [
        json!("Be \"kind\"."),
        json!([{"type": "text", "text": "Be \"kind\"."}]),
    ] {
        let system = json!({"role": "developer", "content": content});
        gateway
            .chat(&request(&[system.clone(), user("a")], false))
            .await;
        gateway
            .chat(&request(
                &[system, user("a"), assistant("Hi"), user("b")],
                false,
            ))
            .await;
        let seen = provider.take_seen();
        let (first, second) = (&seen[0].json, &seen[1].json);
        assert_eq!(
            (&first["messages"][0], &first["tools"]),
            (&second["messages"][0], &second["tools"])
        );
        assert_eq!(first["messages"][1], user("a"));
        let leading = first["messages"][0].to_string();
        assert!(leading.contains("kind") && leading.contains("rebook_order: order_id, new_date"));
        assert_eq!(first["tools"][3]["function"]["name"], "clarify");
    }
}
