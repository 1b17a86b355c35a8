//! Guesses in fields that a call may leave out, and findings that say which part is wrong.

use serde_json::{Value, json};

use crate::support::{Gateway, Provider, Reply, Script, called, tool, user};

async fn turn(tool: Value, messages: &[Value], scripts: Vec<Script>) -> (Reply, Provider) {
    let provider = Provider::in_turn(scripts).await;
    let request = json!({"model": "m", "messages": messages, "tools": [tool]});
    (
        Gateway::start(&provider).await.chat(&request).await,
        provider,
    )
}

fn find_customer() -> Value {
    let nullable = json!({"type": ["string", "null"]});
    let properties = json!({"email": nullable, "phone": nullable});
    tool("find_customer", properties, &["email", "phone"])
}

fn finding(email: Value, phone: Value) -> Script {
    Script::call("find_customer", json!({"email": email, "phone": phone}))
}

#[tokio::test]
async fn the_model_is_first_told_to_leave_a_guess_out() {
    let phone = json!("202 555 0148");
    let scripts = vec![
        finding(json!("jo@gmail.com"), phone.clone()),
        finding(json!(null), phone.clone()),
    ];
    let (reply, provider) = turn(find_customer(), &[user("I'm on 202 555 0148")], scripts).await;
    reply.assert_delivers("find_customer", json!({"email": null, "phone": phone}));
    let feedback = provider.seen()[1].last_message()["content"].to_string();
    assert!(feedback.contains("leave it out"), "{feedback}");
}

#[tokio::test]
async fn the_person_is_asked_where_the_call_makes_no_sense_without_it() {
    let guess = finding(json!("jo@gmail.com"), json!(null));
    for second in [finding(json!(null), json!(null)), guess.clone()] {
        let scripts = vec![guess.clone(), second, Script::error(400, "no")];
        let (reply, _) = turn(find_customer(), &[user("Where is my order?")], scripts).await;
        reply.assert_asks("email");
    }
}

#[tokio::test]
async fn a_guess_under_a_top_level_any_of_is_held() {
    let by = |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
    let parameters = json!({"anyOf": [by("iban"), by("email")]});
    let tool = json!({"type": "function", "function": {"name": "pay", "parameters": parameters}});
    let guess = Script::call("pay", json!({"iban": "DE89370400440532013000"}));
    let (reply, _) = turn(tool, &[user("Pay the rent")], vec![guess]).await;
    reply.assert_asks("iban");
}

#[tokio::test]
async fn evidence_names_its_call_its_path_and_its_bytes() {
    let address = json!({"properties": {"city": {}, "zip": {}}, "required": ["city", "zip"]});
    let ship = tool("ship", json!({"address": address}), &["address"]);
    let to = |city: &str, zip: &str| json!({"address": {"city": city, "zip": zip}});
    let calls = Script::call("ship", to("Köln", "50667")).and_call("ship", to("Bonn", "53111"));
    let said = "To Köln 50667 and Bonn 53111";
    let (reply, _) = turn(ship, &[user(said)], vec![calls]).await;
    let last = &reply.clarigate["evidence"][3];
    assert_eq!(
        (&last["call"], &last["path"], &last["rule"]),
        (&json!(1), &json!("address.zip"), &json!("said"))
    );
    let offset = |name: &str| last[name].as_u64().unwrap() as usize;
    assert_eq!(&said[offset("start")..offset("end")], "53111");
}

#[tokio::test]
async fn the_choices_that_a_clarify_tool_repeats_are_not_the_persons_words() {
    let asked = json!({"question": "Which order?", "choices": ["K-5512", "K-7730"]});
    let result =
        json!({"question": "Which order?", "offered": ["K-5512", "K-7730"], "answer": "K-7730"});
    let messages = [
        &[user("Cancel my order.")][..],
        &called("clarify", asked, &result.to_string()),
    ]
    .concat();
    for (order, is_delivered) in [("K-7730", true), ("K-5512", false)] {
        let cancel = tool("cancel", json!({"order_id": {}}), &["order_id"]);
        let (reply, _) = turn(
            cancel,
            &messages,
            vec![Script::call("cancel", json!({"order_id": order}))],
        )
        .await;
        assert_eq!(reply.outcome() == "deliver", is_delivered, "{}", reply.raw);
    }
}

#[tokio::test]
async fn an_agents_own_settings_texts_and_answer_need_no_source() {
    for (name, arguments) in [
        ("final_result", json!({"reply": "Hello!", "resolved": true})),
        (
            "think",
            json!({"thought": "Logs first.", "totalThoughts": 6}),
        ),
        ("send_note", json!({"body": "Hi"})),
    ] {
        let members = arguments.as_object().unwrap();
        let schema = |value: &Value| match value {
            Value::Number(_) => json!({"type": "integer"}),
            Value::Bool(_) => json!({"type": "boolean"}),
            _ => json!({"type": "string", "description": "The text of the email."}),
        };
        let properties = members
            .iter()
            .map(|(name, value)| (name, schema(value)))
            .collect();
        let required: Vec<_> = members.keys().map(String::as_str).collect();
        let script = vec![Script::call(name, &arguments)];
        let (reply, _) = turn(
            tool(name, properties, &required),
            &[user("hi there")],
            script,
        )
        .await;
        reply.assert_delivers(name, arguments);
    }
}
