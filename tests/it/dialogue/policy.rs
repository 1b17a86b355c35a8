//! A contract's rules in the library: context, denials and retries.

use clarigate::dialogue_with_context;

use super::*;
use crate::support::{Script, tool};

const SAID: &str = "Rebook order A-1182 to 15 January 2027.";
const REFUSAL: &str = "Only a lead may rebook.";

fn agent(provider: &Provider, on_fail: &str) -> Agent<Rebooking> {
    let rule = json!({"name": "leads", "check": "context.role == 'lead'", "say": REFUSAL, "on_fail": on_fail});
    let contract =
        json!({"task": "rebook_order", "required": ["order_id", "new_date"], "rule": [rule]});
    Agent::new("dispatch", &provider.url, "m")
        .contract(Contract::from_json(&contract.to_string()).unwrap())
        .output("rebook_order")
}

async fn turn_as(
    agent: &Agent<Rebooking>,
    context: Value,
    history: &mut History,
) -> Turn<Rebooking> {
    let mut before: Vec<_> = dialogue_with_context(agent, SAID, history, context)
        .collect()
        .await;
    let Some(Event::Completion(done)) = before.pop() else {
        panic!("the last event is no completion");
    };
    Turn { before, done }
}

async fn rebooking_model() -> Provider {
    Provider::always(Script::call("rebook_order", rebooking())).await
}

#[tokio::test]
async fn one_agent_denies_one_person_and_serves_another() {
    let (provider, mut history) = (rebooking_model().await, History::new());
    let agent = agent(&provider, "deny");
    let denied = turn_as(&agent, json!({"role": "trainée\u{7f}"}), &mut history).await;
    assert_eq!(denied.only_event(), &Event::Message(REFUSAL.into()));
    assert_eq!(denied.done.denied_by.as_deref(), Some("leads"));
    assert_eq!(history.messages().last().unwrap()["content"], REFUSAL);
    let seen = provider.take_seen();
    assert!(seen.len() == 2 && seen[1].is_repair());
    assert!(!format!("{seen:?}{history:?}").contains("trainée"));

    let served = turn_as(&agent, json!({"role": "lead"}), &mut history).await;
    assert!(served.done.output.is_some() && served.done.denied_by.is_none());

    let fixed = agent.context(json!({"role": "trainee"}));
    let overruled = turn_as(&fixed, json!({"role": "lead"}), &mut History::new()).await;
    assert_eq!(overruled.done.denied_by.as_deref(), Some("leads"));
}

#[tokio::test]
async fn a_rule_that_stays_broken_or_lacks_its_context_is_an_error() {
    let provider = rebooking_model().await;
    for (on_fail, context, code, cause) in [
        (
            "retry",
            json!({"role": "trainee"}),
            "contract_violation",
            REFUSAL,
        ),
        ("deny", Value::Null, "contract_violation", "has no `role`"),
        ("deny", json!(["lead"]), "invalid_context", "JSON object"),
        (
            "deny",
            json!({"role": "x".repeat(9000)}),
            "invalid_context",
            "8192 bytes",
        ),
    ] {
        let mut history = History::new();
        let failed = turn_as(&agent(&provider, on_fail), context, &mut history).await;
        let Event::Error(error) = failed.only_event() else {
            panic!("no error: {:?}", failed.before);
        };
        assert!(
            error.code == code && error.message.contains(cause),
            "{error:?}"
        );
        assert_eq!(history.messages().len(), 1);
    }
}

#[tokio::test]
async fn the_model_is_sent_back_until_the_look_up_has_a_result() {
    let (look_up, rebook) = (
        Script::call("get_order", json!({"order_id": "A-1182"})),
        Script::call("rebook_order", rebooking()),
    );
    let provider = Provider::in_turn(vec![rebook.clone(), look_up, rebook]).await;
    let text = json!({"type": "string"});
    let agent = Agent::new("dispatch", &provider.url, "m")
        .tool(tool("get_order", json!({"order_id": text}), &["order_id"]))
        .tool(tool(
            "rebook_order",
            json!({"order_id": text, "new_date": text}),
            &[],
        ))
        .contract(Contract::from_toml("task = 'rebook_order'\nafter = ['get_order']").unwrap());
    let mut history = History::new();
    let calls = turn(&agent, SAID, &mut history).await.done.calls;
    assert_eq!(calls[0].name, "get_order");

    let early = turn(&agent, "", &mut history).await;
    assert!(
        matches!(early.only_event(), Event::Error(error) if error.message.contains("get_order first"))
    );
    assert!(history.add_result(&calls[0], r#"{"status": "open"}"#));
    assert_eq!(
        turn(&agent, "", &mut history).await.done.calls[0].name,
        "rebook_order"
    );
}
