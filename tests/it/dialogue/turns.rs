//! Conversations that go as they should.

use std::sync::Arc;

use super::*;
use crate::support::{Script, Seen, assistant, guessing, tool, user};

fn reloaded(history: &History) -> History {
    serde_json::from_str(&serde_json::to_string(history).unwrap()).unwrap()
}

/// Its question names no field, so only a record of it can tie it to one.
fn vague(seen: &Seen) -> Script {
    match seen.forced_field() {
        Some(field) => Script::clarify(field, "What would suit you?"),
        None if seen.is_second_look() => Script::guessed(&["new_date"], "What would suit you?"),
        None => Script::call("rebook_order", rebooking()),
    }
}

#[tokio::test]
async fn a_question_and_its_answer_lead_to_the_typed_output() {
    let provider = Provider::start(guessing("rebook_order", &rebooking())).await;
    let (agent, history) = (rebooker(&provider), &mut History::new());

    let first = turn(&agent, "Rebook order A-1182", history).await;
    let asked = first.asks("new_date");
    assert_eq!(asked.question, "Could you tell me the new date?");
    assert_eq!(asked.response_schema["format"], "date");
    assert_eq!(
        json!(history),
        json!([user("Rebook order A-1182"), {
            "role": "assistant",
            "content": "[CLARIFICATION] Could you tell me the new date?",
            "clarigate": {
                "agent": "dispatch",
                "asked": {"task": "rebook_order", "field": "new_date", "kind": "open"},
            },
        }])
    );

    let second = turn(&agent, "2027-01-15", history).await;
    assert_eq!(second.before, []);
    assert_eq!(second.done.output, serde_json::from_value(rebooking()).ok());
    assert_eq!(second.done.calls[0].arguments, rebooking().to_string());
    let sent = provider.seen().pop().unwrap();
    assert_eq!(sent.json["messages"][2], assistant(&asked.question));
}

#[tokio::test]
async fn the_provider_gets_the_identity_the_model_and_the_key() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let agent = Agent::new("host", &provider.url, "small")
        .identity("You are kind.")
        .identity("You are brief.")
        .api_key("sk-secret\n");
    let said = turn(&agent, "Hi", &mut History::new()).await;
    assert_eq!(said.before, [Event::Message("Hello.".into())]);
    let sent = provider.seen().remove(0);
    let system = json!({"role": "system", "content": "You are kind.\n\nYou are brief."});
    assert_eq!(
        sent.json,
        json!({"model": "small", "messages": [system, user("Hi")]})
    );
    assert_eq!(sent.headers["authorization"], "Bearer sk-secret");
    assert!(!format!("{agent:?}").contains("secret"));
}

#[tokio::test]
async fn the_next_agent_does_not_ask_what_the_first_was_told() {
    let lookup = json!({"order_number": "A-1182"});
    let finding = Provider::start(guessing("lookup_order", &lookup)).await;
    let rebooking = Provider::start(guessing("rebook_order", &rebooking())).await;
    let contract = Contract::load(format!("{CONTRACTS}/lookup_order.toml")).unwrap();
    let desk = Agent::new("desk", &finding.url, "m").contract(contract);
    let (dispatch, history) = (rebooker(&rebooking), &mut History::new());

    let first = turn(&desk, "Where is my order?", history).await;
    first.asks("order_number");
    let found = turn(&desk, "A-1182", history).await;
    assert_eq!(found.done.calls[0].name, "lookup_order");
    let next = turn(&dispatch, "Please rebook it.", history).await;
    next.asks("new_date");
    let last = turn(&dispatch, "2027-01-15", history).await;
    assert_eq!(last.done.output.unwrap().order_id, "A-1182");

    let sent = rebooking.seen().remove(0);
    assert_eq!(sent.json["messages"][5]["tool_call_id"], "call_0");
    assert_eq!(sent.json["messages"][6], user("Please rebook it."));
}

#[tokio::test]
async fn a_tools_result_is_evidence_and_takes_its_place_once() {
    let provider = Provider::in_turn(vec![
        Script::call("latest_order", "{}"),
        Script::call("rebook_order", rebooking()),
    ])
    .await;
    let text = json!({"type": "string"});
    let fields = json!({"order_id": text, "new_date": text});
    let agent = rebooker(&provider)
        .tool(tool("latest_order", json!({}), &[])["function"].clone())
        .tool(tool("rebook_order", fields, &[]));
    let history = &mut History::new();

    let first = turn(&agent, "Move my latest order to 2027-01-15.", history).await;
    assert_eq!(first.done.output, None);
    let call = &first.done.calls[0];
    assert!(history.add_result(call, r#"{"order_id": "A-1182"}"#));
    assert!(!history.add_result(call, "again"));
    assert!(!History::new().add_result(call, "elsewhere"));

    let second = turn(&agent, "", history).await;
    assert_eq!(second.done.output.unwrap().order_id, "A-1182");
    let messages = &provider.seen()[1].json["messages"];
    let roles = messages.as_array().unwrap().iter().map(|m| &m["role"]);
    let roles: Vec<_> = roles.collect();
    assert_eq!(roles, ["system", "user", "assistant", "tool"]);
}

#[tokio::test]
async fn the_ask_limit_holds_for_a_new_agent_on_a_reloaded_history() {
    let provider = Provider::start(vague).await;
    let mut history = History::new();
    for message in ["Rebook order A-1182", "qwzx"] {
        let asking = turn(&rebooker(&provider), message, &mut history).await;
        assert_eq!(asking.asks("new_date").question, "What would suit you?");
        history = reloaded(&history);
    }
    let last = turn(&rebooker(&provider), "zxqw", &mut history).await;
    assert!(matches!(last.only_event(), Event::Message(text) if text.contains("take over")));
    assert_eq!(last.done.escalation.unwrap().asked_field, "new_date");
}

#[tokio::test]
async fn tagged_entries_that_an_application_wrote_count_as_questions() {
    let provider = Provider::start(vague).await;
    let asked = assistant("[CLARIFICATION] Which new date would you like?");
    let written = json!([user("Rebook order A-1182"), asked, user("qwzx"), asked]);
    let mut history = serde_json::from_value(written).unwrap();
    let last = turn(&rebooker(&provider), "zxqw", &mut history).await;
    assert_eq!(last.done.escalation.unwrap().asked_field, "new_date");
}

#[tokio::test]
async fn a_model_that_copies_the_tag_has_asked_a_question() {
    let provider = Provider::always(Script::text("[CLARIFICATION] Which one?")).await;
    let said = turn(&rebooker(&provider), "Hi", &mut History::new()).await;
    assert!(matches!(said.only_event(), Event::Clarification(c) if c.question == "Which one?"));
}

#[tokio::test]
async fn a_read_back_needs_a_yes() {
    let contract = r#"{"task": "cancel", "required": ["order_id"], "optional": ["coupon_code"],
                       "confirm": true}"#;
    let arguments = json!({"order_id": "A-1182", "coupon_code": "SORRY10"});
    let provider = Provider::start(guessing("cancel", &arguments)).await;
    let agent = Agent::new("desk", &provider.url, "m")
        .contract(Contract::from_json(contract).unwrap())
        .output::<Value>("cancel");
    let mut history = History::new();
    let first = turn(&agent, "Cancel order A-1182", &mut history).await;
    assert_eq!(first.asks("cancel").response_schema["type"], "boolean");
    let done = turn(&agent, "yes", &mut reloaded(&history)).await.done;
    assert_eq!(done.output, Some(arguments));
}

#[tokio::test]
async fn a_draft_that_nobody_gave_is_an_assumption() {
    let mut arguments = rebooking();
    arguments["refund_reason"] = "damaged".into();
    let provider = Provider::always(Script::call("rebook_order", arguments)).await;
    let (agent, history) = (rebooker(&provider), &mut History::new());
    let done = turn(&agent, "Rebook A-1182 for 2027-01-15", history)
        .await
        .done;
    assert_eq!(done.assumptions[0].field, "refund_reason");
    assert_eq!(done.assumptions[0].value, "damaged");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_agent_keeps_conversations_apart() {
    let provider = Provider::start(vague).await;
    let agent = Arc::new(rebooker(&provider));
    let converse = |_| {
        let agent = Arc::clone(&agent);
        tokio::spawn(async move {
            let history = &mut History::new();
            for message in ["Rebook order A-1182", "qwzx"] {
                turn(&agent, message, history).await.asks("new_date");
            }
        })
    };
    for conversation in [(); 4].map(converse) {
        conversation.await.unwrap();
    }
}
