//! What the pages show of the running gateway. The ledger's part comes from the admin API.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Console;
use crate::contract::{Confirm, Contract, Field};
use crate::server::admin::refusal;
use crate::text::catalogue::ENGLISH;

pub async fn gateway(State(Console { gateway, scripted }): State<Console>) -> Json<Value> {
    let live = gateway.live();
    let providers = live
        .providers
        .health()
        .into_iter()
        .zip(live.providers.troubles());
    let providers = providers.map(|((name, is_closed), (trouble, has_answered))| {
        // Nothing is known of a provider that has neither answered nor failed.
        let up = Some(is_closed && trouble.is_none()).filter(|up| has_answered || !up);
        json!({"name": name, "up": up, "trouble": trouble})
    });
    let of_keys = live
        .config
        .access
        .keys
        .iter()
        .filter_map(|key| Some((format!("the key {}", key.name), key.mode?)));
    let of_tasks = live
        .policy
        .contracts
        .values()
        .filter_map(|contract| Some((format!("the task {}", contract.task), contract.mode?)));
    let exceptions = of_keys
        .chain(of_tasks)
        .filter(|(_, mode)| *mode != live.config.mode)
        .map(|(name, _)| name);
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "mode": live.config.mode,
        "mode_exceptions": Value::from_iter(exceptions),
        "reload_fault": gateway.reload_fault.load().as_deref(),
        "budgets": gateway.budgets().await,
        "base_url": format!("http://{}/v1", live.config.listen),
        "scripted": scripted.is_some(),
        "providers": Value::from_iter(providers),
        "shared_limits_up": live.access.shared_limits_up(),
        "traffic": gateway.telemetry.summary(),
    }))
}

pub async fn contracts(State(console): State<Console>) -> Json<Value> {
    let policy = &console.gateway.live().policy;
    let contracts = Value::from_iter(policy.contracts.values().map(contract));
    Json(json!({"infer": policy.infer, "contracts": contracts}))
}

/// How many recorded calls each contract has matched. An exempt tool's calls are not counted.
pub async fn matches(State(Console { gateway, .. }): State<Console>) -> Response {
    let live = gateway.live();
    let counted = live.policy.contracts.values().filter(|own| !own.exempt);
    let tasks = counted.map(|contract| contract.task.clone()).collect();
    match gateway.ledger.store().await.contract_calls(tasks).await {
        Ok(calls) => Json(calls).into_response(),
        Err(error) => refusal(&error.into()),
    }
}

fn contract(contract: &Contract) -> Value {
    let groups = contract.blockers.iter().filter(|b| b.members.len() > 1);
    let names = |group| Value::from_iter(contract.members(group).map(|f| f.name.as_str()));
    let confirm_when = match &contract.confirm {
        Confirm::When(when) => Some(&when.source),
        _ => None,
    };
    let rules = contract.rules.iter().map(|rule| {
        let say = rule.say.get(ENGLISH);
        json!({
            "name": rule.name,
            "check": rule.check.source,
            "field": rule.field,
            "say": say,
            "on_fail": rule.on_fail,
        })
    });
    let records = contract.records.iter().map(|record| {
        let matches = record.matches.as_ref().map(|condition| &condition.source);
        json!({"name": record.name, "tool": record.tool.to_string(), "where": matches})
    });
    json!({
        "task": contract.task,
        "approved_by": contract.approved_by,
        "reversible_until": contract.reversible_until,
        "silence_seconds": contract.silence_window.as_secs_f64(),
        "max_asks": contract.max_asks,
        "confirm": contract.may_confirm(),
        "confirm_when": confirm_when,
        "mode": contract.mode,
        "effect": contract.effect,
        "exempt": contract.exempt,
        "extends_inferred": contract.extends_inferred,
        "on_gap": contract.on_gap,
        "second_look": contract.second_look,
        "after": contract.after,
        "records": Value::from_iter(records),
        "rules": Value::from_iter(rules),
        "any_of": Value::from_iter(groups.map(names)),
        "fields": Value::from_iter(contract.fields.iter().map(field)),
    })
}

fn field(field: &Field) -> Value {
    let sources = if field.composed {
        vec!["model".into()]
    } else {
        field.sources.names()
    };
    json!({
        "name": field.name,
        "stops": field.stops,
        "why": field.why,
        "question": field.question.get(ENGLISH),
        "label": field.label.get(ENGLISH),
        "when": field.when.as_ref().map(|when| &when.source),
        "owner": field.owner,
        "sources": sources,
        "constraint": field.constraint.as_ref().map(|constraint| &constraint.source),
        "default": field.default,
    })
}
