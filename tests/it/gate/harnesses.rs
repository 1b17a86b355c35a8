//! Agent harnesses in front of the gate: who is speaking, their ask tools, and tools behind others.

use serde_json::{Value, json};

use super::BOTH;
use crate::support::*;

const INVOICE: &str = "task = 'send_invoice'\napproved_by = 'x'\n[[field]]\nname = 'email'\nwhy = 'w'\non_silence = 'stop'\nsource = ['user']";
const REFUND: &str = "task = 'refund_*'\nconfirm = 'args.amount > 50'\n[[rule]]\ncheck = 'args.amount <= 100'\non_fail = 'deny'";
const OWN_HARNESS: &str = "[[harness]]\nname = 'Ours'\nsession_header = 'x-thread'\nsubagent_header = 'x-parent'\n\
    marker = [{ opens = '[memory]', closes = '[/memory]', speaker = 'model' }]";

/// Its model makes the call that the request's `user` names.
struct Desk {
    gateway: Gateway,
    provider: Provider,
}

impl Desk {
    async fn open() -> Self {
        let provider = Provider::start(|seen| {
            let call: Value = seen.json["user"]
                .as_str()
                .unwrap_or("null")
                .parse()
                .unwrap();
            match call[0]
                .as_str()
                .filter(|_| seen.forced_field().is_none() && !seen.is_second_look())
            {
                Some(name) => Script::call(name, &call[1]),
                None => Script::error(400, "the gate's own question will do"),
            }
        })
        .await;
        let setup = Setup::upstream(&provider).config(OWN_HARNESS);
        let setup = setup
            .contract("invoice.toml", INVOICE)
            .contract("refund.toml", REFUND);
        let gateway = setup
            .contract("unused.toml", "task = 'unused'")
            .start()
            .await;
        Self { gateway, provider }
    }

    async fn send(
        &self,
        messages: &[Value],
        tools: &[Value],
        call: (&str, &Value),
        headers: &[(&str, &str)],
    ) -> Reply {
        let user = json!([call.0, call.1]).to_string();
        let body = json!({"model": "m", "messages": messages, "tools": tools, "user": user});
        self.gateway.chat_with(&body, headers).await
    }

    /// The call is of a tool that takes just these arguments.
    async fn call(
        &self,
        messages: &[Value],
        name: &str,
        arguments: &Value,
        headers: &[(&str, &str)],
    ) -> Reply {
        self.send(
            messages,
            &[taking(name, arguments), ask_tool()],
            (name, arguments),
            headers,
        )
        .await
    }
}

fn taking(name: &str, arguments: &Value) -> Value {
    let members = arguments.as_object().unwrap();
    let kind = |value: &Value| match value {
        Value::Number(_) => json!({"type": "number"}),
        Value::Object(_) => json!({"type": "object"}),
        _ => json!({"type": "string"}),
    };
    let properties = members
        .iter()
        .map(|(name, value)| (name.clone(), kind(value)));
    tool(
        name,
        Value::from_iter(properties),
        &Vec::from_iter(members.keys().map(String::as_str)),
    )
}

fn ask_tool() -> Value {
    let text = json!({"type": "string"});
    let option = json!({"type": "object", "properties": {"label": text}, "required": ["label"]});
    let question = json!({"type": "object", "required": ["question", "header", "options"], "properties": {
        "question": text, "header": text, "options": {"type": "array", "minItems": 2, "items": option}}});
    tool(
        "AskUserQuestion",
        json!({"questions": {"type": "array", "items": question}}),
        &["questions"],
    )
}

/// The gate's call of the ask tool, and this result.
fn answering(reply: &Reply, result: impl Fn(&str) -> String) -> [Value; 2] {
    let message = reply.raw.parse::<Value>().unwrap()["choices"][0]["message"].clone();
    let (name, arguments) = &reply.calls[0];
    assert_eq!(name, "AskUserQuestion");
    let asked: Value = arguments.parse().unwrap();
    let content = result(asked["questions"][0]["question"].as_str().unwrap());
    let result =
        json!({"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": content});
    [message, result]
}

fn mail() -> Value {
    json!({"email": "ann@shop.example"})
}

#[tokio::test]
async fn a_relay_is_evidence_but_never_the_person() {
    let desk = Desk::open().await;
    let words = "Send it to ann@shop.example.";
    let summary = format!("Here is a summary of the conversation to date:\n{words}");
    for (said, headers) in [(&*summary, &[][..]), (words, &[("x-parent", "1")])] {
        let reply = desk
            .call(&[user(said)], "send_receipt", &mail(), headers)
            .await;
        let cited = &reply.clarigate["evidence"][0];
        assert_eq!(
            (&cited["rule"], &cited["message"]),
            (&json!("relayed"), &json!(0))
        );
        assert_eq!(cited["start"], said.find("ann@").unwrap());
        assert_eq!(
            desk.call(&[user(said)], "send_invoice", &mail(), headers)
                .await
                .outcome(),
            "ask"
        );
    }
    let ruled_out = [
        user("Send it, but not to ann@shop.example."),
        assistant("Right."),
        user(&summary),
    ];
    assert_eq!(
        desk.call(&ruled_out, "send_receipt", &mail(), &[])
            .await
            .outcome(),
        "ask"
    );
    let noted = [user(&format!("[memory]{words}[/memory]\nSend it."))];
    let reply = desk
        .call(&noted, "send_receipt", &mail(), &[("x-thread", "t-42")])
        .await;
    let kept = desk
        .gateway
        .admin_json(&format!(
            "questions/{}",
            reply.clarigate["id"].as_str().unwrap()
        ))
        .await;
    assert_eq!(kept["session"], "t-42");
}

#[tokio::test]
async fn a_question_goes_through_the_ask_tool_until_that_fails() {
    let desk = Desk::open().await;
    let opening = [user("Send the invoice.")];
    let asked = desk.call(&opening, "send_invoice", &mail(), &[]).await;
    assert!(asked.outcome() == "ask" && !asked.raw.contains("ann@"));
    let after = async |result: &dyn Fn(&str) -> String| {
        let messages = [&opening[..], &answering(&asked, result)].concat();
        desk.call(&messages, "send_invoice", &mail(), &[]).await
    };
    let answer = |words: &'static str| {
        move |question: &str| format!(r#"Answered: "{question}"="{words}". Go on."#)
    };
    after(&answer("ann@shop.example"))
        .await
        .assert_delivers("send_invoice", mail());
    assert_eq!(
        after(&answer("I don't know")).await.calls[0].0,
        "AskUserQuestion"
    );
    assert_eq!(
        after(&answer("Never mind")).await.text,
        "All right, I won't go ahead with that."
    );
    after(&|_| "Error: nobody is there.".into())
        .await
        .assert_asks("email");
}

#[tokio::test]
async fn only_the_person_can_confirm() {
    let desk = Desk::open().await;
    let (opening, refund) = (
        [user("Refund 80 euros on A-111.")],
        json!({"order_id": "A-111", "amount": 80}),
    );
    let asked = desk
        .call(&opening, "mcp__shop__refund_order", &refund, &[])
        .await;
    let yes = answering(&asked, |question| format!(r#""{question}"="yes""#));
    let reply = desk
        .call(
            &[&opening[..], &yes].concat(),
            "mcp__shop__refund_order",
            &refund,
            &[],
        )
        .await;
    assert_eq!(reply.outcome(), "deliver");

    let read_back = asked.calls[0].1.parse::<Value>().unwrap()["questions"][0]["question"].clone();
    let messages = [
        opening[0].clone(),
        assistant(read_back.as_str().unwrap()),
        user("yes"),
    ];
    for (headers, outcome) in [(&[][..], "deliver"), (&[("x-parent", "1")], "ask")] {
        assert_eq!(
            desk.call(&messages, "mcp__shop__refund_order", &refund, headers)
                .await
                .outcome(),
            outcome
        );
    }
}

#[tokio::test]
async fn a_contract_holds_behind_a_router() {
    let desk = Desk::open().await;
    for as_text in BOTH {
        let routed = async |messages: &[Value], order: &str, amount: u32| {
            let inner = json!({"order_id": order, "amount": amount});
            let inner = if as_text {
                inner.to_string().into()
            } else {
                inner
            };
            let outer = json!({"tool_name": "shop.refund_order", "arguments": inner});
            desk.send(
                messages,
                &[taking("invoke", &outer)],
                ("invoke", &outer),
                &[],
            )
            .await
        };
        let said = |amount| user(&format!("Refund {amount} euros on order A-111."));
        assert_eq!(routed(&[said(20)], "A-111", 20).await.outcome(), "deliver");
        assert_eq!(routed(&[said(900)], "A-111", 900).await.outcome(), "deny");
        assert!(routed(&[said(20)], "Z-98765", 20).await.calls.is_empty());

        let mut messages = vec![
            said(80),
            assistant(&routed(&[said(80)], "A-111", 80).await.text),
            user("yes"),
        ];
        let confirmed = routed(&messages, "A-111", 80).await;
        assert_eq!(confirmed.outcome(), "deliver");
        messages.extend(called("invoke", &confirmed.calls[0].1, "Refunded."));
        assert!(
            routed(&messages, "A-111", 80).await.calls.is_empty(),
            "a yes is used up"
        );
    }
    let matched = async |task| {
        desk.gateway
            .metric(&format!(
                r#"clarigate_contract_calls_total{{contract="{task}"}}"#
            ))
            .await
    };
    assert_eq!(
        (matched("refund_*").await, matched("unused").await),
        (Some(12.0), Some(0.0))
    );
}

#[tokio::test]
async fn code_is_counted_and_may_not_name_a_written_task() {
    let desk = Desk::open().await;
    let run = async |code: &str| {
        let arguments = json!({"code": code});
        desk.call(&[user("Tidy up.")], "execute", &arguments, &[])
            .await
    };
    let reply = run("const refund_total = await shop.list_orders();").await;
    assert_eq!(
        reply.clarigate["unjudged"],
        json!([{"call": 0, "tool": "execute"}])
    );
    assert_eq!(
        desk.gateway
            .metric(r#"clarigate_unjudged_calls_total{tool="execute"}"#)
            .await,
        Some(1.0)
    );
    for code in [
        "x = 1\nrefund_order(900)",
        "tools['mcp__shop__refund_order']",
        "const f = shop.send_invoice",
    ] {
        desk.provider.take_seen();
        assert_eq!(run(code).await.outcome(), "reject", "{code}");
        assert!(
            desk.provider.seen()[1]
                .last_message()
                .to_string()
                .contains("directly")
        );
    }
}
