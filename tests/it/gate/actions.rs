//! Actions whose values are all there, and that may still be wrong: picks, read-backs and repeats.

use serde_json::{Value, json};

use super::BOTH;
use crate::support::*;

const REASON: &str = "The lamp is in B-2207.";

fn order(id: &str) -> Value {
    json!({"order_id": id})
}

fn asking(history: &[Value], name: &str, arguments: &Value, stream: bool) -> Value {
    let members = arguments.as_object().unwrap();
    let schema = |(name, value): (&String, &Value)| {
        (
            name.clone(),
            json!({"type": if value.is_number() { "number" } else { "string" }}),
        )
    };
    let required = Vec::from_iter(members.keys().map(String::as_str));
    let tools = [tool(
        name,
        Value::from_iter(members.iter().map(schema)),
        &required,
    )];
    json!({"model": "m", "messages": history, "tools": tools, "stream": stream})
}

fn listed() -> Vec<Value> {
    let orders = json!([{"order_id": "A-1182", "item": "red kettle"}, {"order_id": "B-2207", "item": "blue lamp"}]);
    let listing = called("list_orders", "{}", &orders.to_string());
    [
        &[user("Cancel the order with the blue lamp.")][..],
        &listing,
    ]
    .concat()
}

/// It cancels the wrong order, objects to that on a second look, and then cancels `after_repair`.
async fn picker(after_repair: &'static str) -> Provider {
    let objection = json!({"kind": "other_value", "field": "order_id", "quotes": ["the blue lamp"], "reason": REASON});
    Provider::start(
        move |seen| match (seen.is_second_look(), seen.is_repair()) {
            (true, _) => Script::call("cite", json!({"values": [], "objection": objection})),
            (_, true) => Script::call("cancel_order", order(after_repair)),
            _ => Script::call("cancel_order", order("A-1182")),
        },
    )
    .await
}

#[tokio::test]
async fn the_model_hears_an_objection_first() {
    let provider = picker("B-2207").await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let reply = gateway
            .chat(&asking(&listed(), "cancel_order", &order(""), stream))
            .await;
        reply.assert_delivers("cancel_order", order("B-2207"));
        let seen = provider.take_seen();
        assert!(seen[1].last_message().to_string().contains("red kettle"));
        assert!(
            seen[2]
                .last_message()
                .to_string()
                .contains("The lamp is in B-2207")
        );
    }
    let series =
        r#"clarigate_calls_total{effect="action",look="true",mode="enforce",result="delivered"}"#;
    assert_eq!(gateway.metric(series).await, Some(2.0));
}

#[tokio::test]
async fn a_call_that_the_model_insists_on_is_the_persons_to_decide() {
    let provider = picker("A-1182").await;
    let gateway = Gateway::start(&provider).await;
    let send = async |history: &[Value]| {
        gateway
            .chat(&asking(history, "cancel_order", &order(""), false))
            .await
    };
    let question = send(&listed()).await;
    assert_eq!(
        question.text,
        r#"Please confirm: cancel order with order id "A-1182". Shall I go ahead?"#
    );
    for (answer, calls) in [("Yes", 1), ("No", 0)] {
        provider.take_seen();
        let reply = send(&[listed(), vec![assistant(&question.text), user(answer)]].concat()).await;
        assert_eq!(
            (reply.status, reply.calls.len(), provider.seen().len()),
            (200, calls, 1),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn with_stops_only_a_pick_costs_no_look() {
    let provider = picker("B-2207").await;
    let gateway = Setup::upstream(&provider)
        .config("second_look = 'stops'")
        .start()
        .await;
    let reply = gateway
        .chat(&asking(&listed(), "cancel_order", &order(""), false))
        .await;
    reply.assert_delivers("cancel_order", order("A-1182"));
    assert_eq!(provider.seen().len(), 1);
}

#[tokio::test]
async fn a_fact_that_cannot_be_checked_goes_ahead_after_a_yes() {
    let moved = json!({"new_date": "2031-04-14"});
    let (call, claim) = (
        Script::call("move_delivery", &moved),
        json!({"field": "new_date", "how": "meaning", "quotes": ["Easter Monday"]}),
    );
    let provider = Provider::start(move |seen| match seen.is_second_look() {
        true => Script::call("cite", json!({"values": [claim]})),
        false => call.clone(),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    let mut history = vec![user("Move it to Easter Monday of 2031.")];
    let question = gateway
        .chat(&asking(&history, "move_delivery", &moved, true))
        .await;
    assert!(
        question.calls.is_empty() && question.text.contains("2031-04-14"),
        "{}",
        question.raw
    );
    history.extend([assistant(&question.text), user("Yes, please.")]);
    let reply = gateway
        .chat(&asking(&history, "move_delivery", &moved, true))
        .await;
    reply.assert_delivers("move_delivery", moved);
}

#[tokio::test]
async fn a_payment_is_not_made_twice_unasked() {
    let payment = json!({"account_id": "AC-7731", "amount": 240});
    let pay = Script::call("send_payment", &payment);
    let (once, twice) = (
        Provider::always(pay.clone()).await,
        Provider::always(pay.and_call("send_payment", &payment)).await,
    );
    let (gateway, asked) = (
        Gateway::start(&once).await,
        [user("Pay 240 euros to account AC-7731.")],
    );
    for (result, then, calls) in [
        (r#"{"status": "paid", "error": null}"#, None, 0),
        ("Error: the request timed out", None, 0),
        (r#"{"error": "insufficient funds"}"#, None, 1),
        ("Paid.", Some(user("And the same again.")), 1),
    ] {
        let history = [
            &asked[..],
            &called("send_payment", &payment, result),
            then.as_slice(),
        ]
        .concat();
        let reply = gateway
            .chat(&asking(&history, "send_payment", &payment, false))
            .await;
        assert_eq!((reply.status, reply.calls.len()), (200, calls), "{result}");
    }
    let gateway = Gateway::start(&twice).await;
    let question = gateway
        .chat(&asking(&asked, "send_payment", &payment, false))
        .await;
    assert_eq!((question.outcome(), question.calls.len()), ("ask", 0));
    let history = [&asked[..], &[assistant(&question.text), user("Yes")]].concat();
    assert_eq!(
        gateway
            .chat(&asking(&history, "send_payment", &payment, false))
            .await
            .calls
            .len(),
        2
    );
}

#[tokio::test]
async fn the_contract_or_the_tools_hint_says_what_a_call_does() {
    let window = json!({"since": "2020-01-01"});
    let provider = Provider::start(guessing("ledger_rows", &window)).await;
    for (contract, hint, outcome) in [
        ("mode = 'enforce'", false, "ask"),
        ("mode = 'enforce'", true, "deliver"),
        ("effect = 'read'", false, "deliver"),
        ("effect = 'action'", true, "ask"),
    ] {
        let mut tool = tool("ledger_rows", json!({"since": {"type": "string"}}), &[]);
        tool["function"]["annotations"] = json!({"readOnlyHint": hint});
        let setup = Setup::upstream(&provider)
            .contract("rows.toml", &format!("task = 'ledger_rows'\n{contract}"));
        let reply = setup
            .start()
            .await
            .chat(&json!({"model": "m", "messages": [user("Show my rows.")], "tools": [tool]}))
            .await;
        assert_eq!(reply.outcome(), outcome, "{contract} {hint}");
    }
}

#[tokio::test]
async fn a_forced_action_is_judged_and_a_forced_extraction_is_not() {
    let account = json!({"iban": "DE89370400440532013000"});
    for (name, status) in [("send_payment", 422), ("BankDetails", 200)] {
        let provider = Provider::start(guessing(name, &account)).await;
        let request = with(
            asking(&[user("Pay my landlord.")], name, &account, false),
            json!({"tool_choice": "required"}),
        );
        assert_eq!(
            Gateway::start(&provider).await.chat(&request).await.status,
            status,
            "{name}"
        );
    }
}
