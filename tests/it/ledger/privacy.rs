//! The names that a model writes into a call are users' text, like its values.

use serde_json::json;

use super::escalation::{until_webhooks_are_taken, with_webhook};
use crate::support::*;

#[tokio::test]
async fn the_keys_of_a_free_form_map_reach_no_ledger_log_metric_or_webhook() {
    let provider = Provider::start(|seen| match seen.headers.get("x-call") {
        Some(call) if !seen.is_second_look() && seen.forced_field().is_none() => {
            let call: serde_json::Value = serde_json::from_slice(call.as_bytes()).unwrap();
            Script::call(call[0].as_str().unwrap(), &call[1])
        }
        _ => Script::error(400, "no"),
    })
    .await;
    let receiver = Provider::always(Script::json(200, "{}")).await;
    let gateway = with_webhook(Setup::upstream(&provider), &receiver)
        .contract(
            "loose.toml",
            "task = 'loose'\napproved_by = 'x'\nextends = 'none'",
        )
        .contract(
            "handed.toml",
            "task = 'handed'\napproved_by = 'x'\non_gap = 'escalate'",
        )
        .start()
        .await;
    let map = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let with_map = |name| tool(name, json!({"account_ids": map}), &["account_ids"]);
    let all_free = json!({"type": "function", "function": {"name": "free", "parameters": map}});
    let tools = json!([
        with_map("split"),
        with_map("handed"),
        all_free,
        tool("loose", json!({}), &[])
    ]);
    let guess = json!({"account_ids": {"Greta Lindqvist": "DE89370400440532013000"}});
    for (call, outcome) in [
        (json!(["split", guess]), "ask"),
        (json!(["handed", guess]), "escalate"),
        (
            json!(["split", {"account_ids": {"Lindqvist": [5]}}]),
            "reject",
        ),
        (json!(["free", {"Lindqvist": 5}]), "reject"),
        (json!(["loose", {"Lindqvist": "x"}]), "deliver"),
        (json!(["Lindqvist", {}]), "reject"),
    ] {
        let body = json!({"model": "m", "messages": [user("Split it with Greta Lindqvist.")], "tools": tools});
        let headers = [("x-call", &*call.to_string()), ("x-clarigate-session", "s")];
        let reply = gateway.chat_with(&body, &headers).await;
        assert_eq!(reply.outcome(), outcome, "{call}: {}", reply.raw);
    }
    until_webhooks_are_taken(&gateway).await;
    let stops = gateway.admin_json("stops?task=handed").await;
    assert_eq!(stops["data"][0]["faults"][0]["path"], "account_ids.*");

    let files = std::fs::read_dir(gateway.setup.path("clarigate-data")).unwrap();
    let stored: Vec<_> = files
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap())
        .collect();
    gateway.logged("undeclared_tool").await;
    for (place, text) in [
        ("ledger", String::from_utf8_lossy(&stored).into_owned()),
        ("log", gateway.log()),
        ("metrics", gateway.admin_text("/metrics").await),
        ("webhook", receiver.seen()[0].json.to_string()),
    ] {
        assert!(!text.to_lowercase().contains("lindqvist"), "in the {place}");
    }
}
