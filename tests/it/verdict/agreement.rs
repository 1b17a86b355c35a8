//! The proxy, `eval`, the route and the library give the same verdict. tests/python holds the wheel
//! against the route on the same cases.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use clarigate::Gate;
use serde_json::{Value, json};

use super::{calling, check, result};
use crate::support::{Provider, Script, Setup};

/// The proxy has only its own clock, so the cases lose theirs.
fn cases() -> Vec<Value> {
    let read = |line: &str| {
        let mut case: Value = line.parse().unwrap();
        case.as_object_mut().unwrap().remove("now");
        case
    };
    let lines = include_str!("../evidence/everyday.jsonl").lines();
    lines.map(read).collect()
}

#[tokio::test]
async fn every_way_in_gives_the_same_verdict() {
    let cases = cases();
    let next = Arc::new(Mutex::new(Script::text("")));
    let script = Arc::clone(&next);
    let provider = Provider::start(move |_| script.lock().unwrap().clone()).await;
    let setup = Setup::upstream(&provider).config("phrasing = 'template'");
    let (gateway, gate) = (setup.start().await, Gate::load(setup.path("contracts")));
    let gate = gate.unwrap();

    let lines: Vec<_> = cases.iter().map(Value::to_string).collect();
    setup.write("cases.jsonl", &lines.join("\n"));
    let eval = "eval cases.jsonl --contracts contracts --verdicts verdicts.jsonl";
    setup.command().args(eval.split(' ')).output().unwrap();
    let evaluated = std::fs::read_to_string(setup.path("verdicts.jsonl")).unwrap();
    assert!(evaluated.lines().count() == cases.len() && cases.len() >= 300);

    let mut outcomes = BTreeSet::new();
    for (case, evaluated) in cases.iter().zip(evaluated.lines()) {
        let (id, tools) = (&case["id"], &case["tools"]);
        let (name, arguments) = (case["call"]["name"].as_str(), &case["call"]["arguments"]);
        let (name, mut messages) = (name.unwrap(), case["messages"].as_array().unwrap().clone());
        *next.lock().unwrap() = Script::call(name, arguments);
        let request = json!({"model": "m", "messages": messages, "tools": tools});
        let proxied = gateway.chat(&request).await;
        let mut upstream = provider.take_seen().into_iter().skip(1);

        // The model insists on its call, as the proxy's does.
        let verdict = loop {
            messages.push(calling(name, arguments));
            let mut routed = check(&gateway, &json!({"messages": messages, "tools": tools})).await;
            routed.as_object_mut().unwrap().shift_remove("id");
            let verdict = json!(gate.check(&messages, tools, None).unwrap());
            assert_eq!(routed, verdict, "{id}");
            outcomes.insert(verdict["outcome"].as_str().unwrap().to_owned());
            if verdict["outcome"] != "retry" {
                break verdict;
            }
            let repair = upstream.next().expect("the proxy repairs it too");
            assert_eq!(repair.last_message()["content"], verdict["text"], "{id}");
            messages.push(result(&verdict["text"]));
        };

        let is_delivered = evaluated.parse::<Value>().unwrap()["verdict"] == "deliver";
        assert_eq!(verdict["allowed"], is_delivered, "{id}");
        assert_eq!(proxied.calls.len() == 1, is_delivered, "{id}");
        // Only the proxy can drop a call that the person called off, and let the rest pass.
        let is_dropped = proxied.outcome() == "pass" && !is_delivered;
        assert!(
            is_dropped || verdict["outcome"] == proxied.outcome(),
            "{id}"
        );
        for member in ["task", "pending", "evidence", "assumptions"] {
            assert_eq!(verdict[member], proxied.clarigate[member], "{id}");
        }
        if !is_delivered && proxied.status == 200 {
            assert_eq!(verdict["text"], proxied.text, "{id}");
        }
    }
    let seen = |outcome| outcomes.contains(outcome);
    assert!(["ask", "deliver", "retry"].into_iter().all(seen));
}
