//! What the pages show of the running gateway. The ledger's part comes from the admin API.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::Console;
use crate::contract::{Contract, Field, Sources};

pub async fn gateway(State(Console { gateway, scripted }): State<Console>) -> Json<Value> {
    let live = gateway.live();
    let providers = live.providers.health().into_iter();
    let providers = providers.map(|(name, up)| json!({"name": name, "up": up}));
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "mode": live.config.mode,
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

fn contract(contract: &Contract) -> Value {
    let groups = contract.blockers.iter().filter(|b| b.members.len() > 1);
    let names = |group| Value::from_iter(contract.members(group).map(|f| f.name.as_str()));
    json!({
        "task": contract.task,
        "approved_by": contract.approved_by,
        "reversible_until": contract.reversible_until,
        "silence_seconds": contract.silence_window.as_secs_f64(),
        "max_asks": contract.max_asks,
        "confirm": contract.confirm,
        "any_of": Value::from_iter(groups.map(names)),
        "fields": Value::from_iter(contract.fields.iter().map(field)),
    })
}

fn field(field: &Field) -> Value {
    let Sources { user, system, tool } = field.sources;
    let sources = match field.composed {
        true => vec!["model"],
        false => [(user, "user"), (system, "system"), (tool, "tool")]
            .into_iter()
            .filter_map(|(may, name)| may.then_some(name))
            .collect(),
    };
    json!({
        "name": field.name,
        "stops": field.stops,
        "why": field.why,
        "question": field.question,
        "owner": field.owner,
        "sources": sources,
        "constraint": field.constraint.as_ref().map(|constraint| &constraint.source),
        "default": field.default,
    })
}
