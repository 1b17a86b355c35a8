//! Context and denials, through the route and the library.

use clarigate::{Contract, Gate};
use serde_json::{Value, json};

use super::{calling, check_with, result};
use crate::support::{Setup, called, tool, user};

const CONTRACT: &str = "task = 'cancel_order'\n\
    [[record]]\nname = 'order'\ntool = 'get_order'\nwhere = 'call.args.order_id == args.order_id'\n\
    [[rule]]\nname = 'own orders'\ncheck = 'order.customer_id == context.customer_id'\n\
    say = 'I can only cancel your own orders.'\non_fail = 'deny'";

fn tools() -> Value {
    let tool = |name| tool(name, json!({"order_id": {"type": "string"}}), &["order_id"]);
    json!([tool("get_order"), tool("cancel_order")])
}

fn cancels() -> Value {
    calling("cancel_order", json!({"order_id": "A-111"}))
}

fn looked_up() -> Vec<Value> {
    let order = r#"{"order_id": "A-111", "customer_id": "C-7"}"#;
    let lookup = called("get_order", json!({"order_id": "A-111"}), order);
    [&[user("Cancel order A-111.")][..], &lookup].concat()
}

#[tokio::test]
async fn the_route_and_the_library_apply_a_policy_alike() {
    let gateway = Setup::new().contract("cancel.toml", CONTRACT).start().await;
    let gate = Gate::new([Contract::from_toml(CONTRACT).unwrap()]);
    let unread = vec![user("Cancel order A-111.")];
    for (mut messages, context, outcomes, last_words) in [
        (
            looked_up(),
            json!({"customer_id": "C-7"}),
            &["deliver"][..],
            "",
        ),
        (
            looked_up(),
            json!({"customer_id": "C-9"}),
            &["deny"],
            "your own orders",
        ),
        (looked_up(), json!({}), &["retry", "reject"], "context"),
        (
            unread,
            json!({"customer_id": "C-7"}),
            &["retry", "reject"],
            "get_order",
        ),
    ] {
        let (header, mut text) = (context.to_string(), Value::Null);
        for outcome in outcomes {
            messages.push(cancels());
            let body = json!({"messages": messages, "tools": tools()});
            let (_, mut routed) =
                check_with(&gateway, &body, &[("x-clarigate-context", &header)]).await;
            routed.as_object_mut().unwrap().shift_remove("id");
            assert_eq!(
                routed,
                json!(gate.check(&messages, tools(), Some(&context)).unwrap())
            );
            assert_eq!(routed["outcome"], *outcome, "{routed}");
            assert!(!routed.to_string().contains("C-9"));
            text = routed["text"].take();
            messages.push(result(&text));
        }
        assert!(text.to_string().contains(last_words), "{text}");
    }
}

#[tokio::test]
async fn a_keys_context_wins_and_a_broken_header_is_refused() {
    let key = "[[key]]\nname = 'shop'\nsecret_env = 'KEY'\ncontext = { customer_id = 'C-9' }";
    let setup = Setup::new().contract("cancel.toml", CONTRACT).config(key);
    let gateway = setup.env("KEY", "sk-shop").start().await;
    let body = json!({"messages": ([looked_up(), vec![cancels()]].concat()), "tools": tools()});
    for (context, status) in [(r#"{"customer_id": "C-7"}"#, 200), ("C-7", 400)] {
        let headers = [("x-api-key", "sk-shop"), ("x-clarigate-context", context)];
        let (got, reply) = check_with(&gateway, &body, &headers).await;
        assert!(got == status && reply["allowed"] != true, "{reply}");
    }
}
