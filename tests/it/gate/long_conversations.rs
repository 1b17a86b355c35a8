//! Several tasks, orders and turns of mind in one conversation.

use serde_json::json;

use super::*;
use crate::support::*;

/// The person's and the assistant's messages in turn.
fn talk(lines: &[&str]) -> Vec<Value> {
    let line = |(at, text): (usize, &&str)| {
        if at % 2 == 0 {
            user(text)
        } else {
            assistant(text)
        }
    };
    lines.iter().enumerate().map(line).collect()
}

#[tokio::test]
async fn questions_about_something_else_do_not_use_up_the_asks() {
    const HANDED_OVER: &str =
        "I still don't have the new date, so a person will take over from here.";
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let gateway = Gateway::start(&provider).await;
    let party = [
        "Plan a party",
        "What date is the party?",
        "not fixed",
        "Which date suits your guests?",
        NO_DATE,
    ];
    let other_order = [
        "Rebook order B-2000",
        DATE_TEMPLATE,
        "no idea",
        DATE_TEMPLATE,
        "no idea",
        HANDED_OVER,
        NO_DATE,
    ];
    for lines in [&party[..], &other_order] {
        gateway
            .chat(&request(&talk(lines), false))
            .await
            .assert_asks("new_date");
    }
    let mut same_order = other_order;
    same_order[0] = NO_DATE;
    assert_eq!(
        gateway
            .chat(&request(&talk(&same_order), false))
            .await
            .outcome(),
        "escalate"
    );
}

#[tokio::test]
async fn two_tasks_that_share_a_question_do_not_share_its_count() {
    let provider = Provider::start(guessing("cancel_order", &json!({"order_id": "Z-77"}))).await;
    let asked = "What order id should I use?";
    let mut history = talk(&["Rebook for 2027-01-15", asked, "no idea", asked, "A-1182"]);
    history.extend(called("rebook_order", rebooking(), "done"));
    history.push(user("Now cancel my other order."));
    let mut body = request(&history, false);
    let cancel = tool(
        "cancel_order",
        json!({"order_id": {"type": "string"}}),
        &["order_id"],
    );
    body["tools"].as_array_mut().unwrap().push(cancel);
    Gateway::start(&provider)
        .await
        .chat(&body)
        .await
        .assert_asks("order_id");
}

#[tokio::test]
async fn never_mind_also_follows_prose_and_is_no_withdrawal_where_it_is_the_answer() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let history = talk(&[WITH_DATE, "Rebook it now?", "never mind"]);
    let reply = Gateway::start(&provider)
        .await
        .chat(&request(&history, false))
        .await;
    assert_eq!((reply.outcome(), reply.calls.len()), ("pass", 0));

    let call = json!({"reason": "I changed my mind"});
    let provider = Provider::start(guessing("refund", &call)).await;
    let contract = r#"{"task": "refund", "required": ["reason"]}"#;
    let gateway = Setup::upstream(&provider)
        .contract("refund.json", contract)
        .start()
        .await;
    let mut body = request(
        &talk(&[
            "Refund it",
            "What reason should I use?",
            "I changed my mind",
        ]),
        false,
    );
    body["tools"] = json!([tool("refund", json!({}), &[])]);
    gateway.chat(&body).await.assert_delivers("refund", &call);
}

#[tokio::test]
async fn a_question_about_a_second_order_is_not_needless() {
    let provider = Provider::always(Script::clarify("new_date", "What new date for B-2000?")).await;
    let history = [user(
        "Rebook order A-1182 to 2027-03-01, and also order B-2000 to some other day",
    )];
    Gateway::start(&provider)
        .await
        .chat(&request(&history, false))
        .await
        .assert_asks("new_date");
    assert_eq!(provider.seen().len(), 1);
}

#[tokio::test]
async fn an_owners_answer_is_good_for_the_one_call_it_was_given_for() {
    let provider = Provider::start(|seen| {
        Script::call(
            "discount",
            json!({"order_id": seen.json["user"], "percent": 15}),
        )
    })
    .await;
    let contract = "task = 'discount'\napproved_by = 'ops'\n\
        [[field]]\nname = 'order_id'\nwhy = 'w'\non_silence = 'stop'\n\
        [[field]]\nname = 'percent'\nwhy = 'w'\non_silence = 'stop'\nowner = 'manager'\nconstraint = 'integer'";
    let gateway = Setup::upstream(&provider)
        .contract("discount.toml", contract)
        .start()
        .await;
    let turn = async |session: &str, order: &str, history: &[Value]| {
        let body = json!({"model": "m", "user": order, "messages": history, "tools": [tool("discount", json!({}), &[])]});
        gateway
            .chat_with(&body, &[("x-clarigate-session", session)])
            .await
    };
    let first_call = called(
        "discount",
        json!({"order_id": "A-1182", "percent": 15}),
        "Done. Next is B-2000.",
    );
    let cases = [
        ("A-1182", vec![user("Any news on order A-1182?")], "deliver"),
        ("B-2000", vec![user("Discount order B-2000")], "escalate"),
        (
            "B-2000",
            [&[user("Any news?")][..], &first_call].concat(),
            "escalate",
        ),
    ];
    for (session, (order, then, outcome)) in cases.into_iter().enumerate() {
        let (session, mut history) = (session.to_string(), vec![user("Discount order A-1182")]);
        let reply = turn(&session, "A-1182", &history).await;
        let id = reply.clarigate["id"].as_str().unwrap();
        let post = gateway
            .http
            .post(format!("{}/api/escalations/{id}/answer", gateway.admin));
        let answered = post.json(&json!({"value": 15})).send().await.unwrap();
        assert_eq!(answered.status(), 200);
        history.push(assistant(&reply.text));
        history.extend(then);
        assert_eq!(
            turn(&session, order, &history).await.outcome(),
            outcome,
            "case {session}"
        );
    }
}
