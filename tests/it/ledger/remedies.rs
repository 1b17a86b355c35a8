//! Each suggested contract is written to disk, loaded, and tried on the stored cases.

use serde_json::{Value, json};

use super::depot::*;
use super::fixture::each;
use crate::support::*;

const OBSERVING: &str = "mode = 'observe'\n[ledger]\nstore_cases = true";

async fn open(contracts: &[(&str, &str)]) -> Depot {
    Depot::open(OBSERVING, contracts, json!({})).await
}

/// Reviews the latest stop, and returns its id.
async fn review(depot: &Depot, verdict: &str) -> String {
    let stops = depot.gateway.admin_json("stops?review=none").await;
    let id = each(&stops["data"], "id")[0].to_owned();
    let (route, body) = (format!("stops/{id}/review"), json!({"verdict": verdict}));
    depot.gateway.admin_post(&route, body).await;
    id
}

/// A stop for a depot that nobody named, which the operator thinks is the agent's to choose.
async fn wrong_stop(depot: &Depot, tool: &str) -> String {
    let call = ship(tool, "P-1001", "X-98765");
    depot.turn("Ship P-1001.", &[call]).await;
    review(depot, "wrong").await
}

/// A stop for a parcel that nobody named.
async fn right_stop(depot: &Depot, tool: &str) {
    let call = ship(tool, "Q-55555", "D-40");
    depot.turn("Ship it from depot D-40.", &[call]).await;
    review(depot, "right").await;
}

async fn advice(depot: &Depot, stop: &str) -> Value {
    let route = format!("stops/{stop}/remedies");
    depot.gateway.admin_json(&route).await
}

/// Does as the remedy says, and waits for the gateway to take it up.
async fn follow(depot: &Depot, stop: &str, remedy: &Value) {
    let file = remedy["file"]
        .as_str()
        .unwrap()
        .trim_start_matches("contracts/");
    let lines = remedy["lines"].as_str().unwrap();
    depot
        .gateway
        .setup
        .write(&format!("contracts/{file}"), lines);
    depot.gateway.signal("HUP");
    let after = eventually("the stop to be gone", async || {
        Some(advice(depot, stop).await).filter(|it| it["still_stopped"] == false)
    });
    assert_eq!(after.await["data"], json!([]));
}

/// Whether `eval` now gives every reviewed case the verdict that its review asks for.
async fn reviews_hold(depot: &Depot) -> bool {
    let (setup, cases) = (&depot.gateway.setup, depot.gateway.admin_text("/api/cases"));
    setup.write("cases.jsonl", &cases.await);
    let mut eval = setup.command();
    eval.args(["eval", "cases.jsonl", "--check", "--contracts", "contracts"]);
    eval.output().unwrap().status.success()
}

#[tokio::test]
async fn a_remedy_relaxes_one_field_of_any_form_of_contract() {
    let long = "# Ours.\ntask = 'ship_small'\napproved_by = 'x'\n\
                [[field]]\nname = 'depot_id'\nwhy = 'w'\non_silence = 'stop'";
    let long_json = r#"{"task": "ship_small", "approved_by": "x",
        "field": [{"name": "parcel_id", "why": "w", "on_silence": "stop"}]}"#;
    let short_json = r#"{"task": "ship_small", "required": ["parcel_id", "depot_id"]}"#;
    for contract in [
        None,
        Some(("a.toml", "task = 'ship_small'\nmode = 'observe'")),
        Some(("a.toml", "task = 'ship_small'\napproved_by = 'x'")),
        Some((
            "a.toml",
            "\u{feff}task = 'ship_small'\r\nrequired = ['depot_id']\r\n",
        )),
        Some(("a.toml", long)),
        Some(("a.json", short_json)),
        Some(("a.json", long_json)),
    ] {
        let depot = open(contract.as_slice()).await;
        let stop = wrong_stop(&depot, "ship_small").await;
        right_stop(&depot, "ship_small").await;
        assert!(!reviews_hold(&depot).await);
        let advice = advice(&depot, &stop).await;
        let [remedy] = &advice["data"].as_array().unwrap()[..] else {
            panic!("{contract:?}: {advice}");
        };
        let effect = json!({"wrong_ended": 1, "right_lost": 0, "unreviewed_ended": 0});
        assert_eq!(remedy["effect"], effect, "{contract:?}");
        follow(&depot, &stop, remedy).await;
        assert!(reviews_hold(&depot).await, "{remedy}");
    }
}

#[tokio::test]
async fn the_effect_under_a_pattern_is_that_on_every_tool_that_it_governs() {
    let contracts = [
        ("all.toml", "task = 'ship_*'\nmode = 'observe'"),
        ("own.toml", "task = 'ship_abroad'\nmode = 'observe'"),
    ];
    let depot = open(&contracts).await;
    let stop = wrong_stop(&depot, "ship_small").await;
    for tool in ["ship_large", "ship_abroad"] {
        depot
            .turn("Ship P-1001.", &[ship(tool, "P-1001", "X-98765")])
            .await;
        review(&depot, "right").await;
    }
    let advice = advice(&depot, &stop).await;
    assert_eq!(advice["tools"], json!(["ship_large", "ship_small"]));
    let effect = json!({"wrong_ended": 1, "right_lost": 1, "unreviewed_ended": 0});
    assert_eq!(advice["data"][0]["effect"], effect);
}

#[tokio::test]
async fn one_file_mends_every_fault_of_a_stop() {
    let depot = open(&[("a.toml", "task = 'ship_small'\nconfirm = true")]).await;
    let call = ship("ship_small", "Q-55555", "X-98765");
    depot.turn("Ship it.", &[call]).await;
    let stop = review(&depot, "wrong").await;
    let advice = advice(&depot, &stop).await;
    assert_eq!(advice["data"].as_array().unwrap().len(), 1, "{advice}");
    assert_eq!(advice["data"][0]["ends_this_stop"], true);
    follow(&depot, &stop, &advice["data"][0]).await;
    assert!(reviews_hold(&depot).await);
}

#[tokio::test]
async fn a_tool_with_no_verb_can_be_marked_as_a_look_up() {
    let depot = open(&[]).await;
    let call = json!(["weather", {"date": "2031-05-17"}]);
    depot
        .turn("Will it rain some weekend after 1 May 2031?", &[call])
        .await;
    let stop = review(&depot, "wrong").await;
    let advice = advice(&depot, &stop).await;
    let remedy = advice["data"].as_array().unwrap().last().unwrap();
    assert!(remedy["lines"].to_string().contains("effect"), "{advice}");
    follow(&depot, &stop, remedy).await;
    assert!(reviews_hold(&depot).await);
}

#[tokio::test]
async fn a_stop_that_a_second_look_made_is_not_taken_to_be_gone() {
    let objection = json!({"kind": "other_value", "field": "parcel_id", "quotes": ["the blue one"], "reason": "It is P-2002."});
    let look = json!({"values": [], "objection": objection});
    let depot = Depot::open("[ledger]\nstore_cases = true", &[], look).await;
    let parcels =
        r#"[{"parcel_id": "P-1001", "colour": "red"}, {"parcel_id": "P-2002", "colour": "blue"}]"#;
    let turn = async |name: &str| {
        let said = format!("I am {name}. Ship the blue one from depot D-40.");
        let mut messages = vec![user(&said)];
        messages.extend(called("list_parcels", "{}", parcels));
        let call = [ship("ship_small", "P-1001", "D-40")];
        depot.turn_after(&messages, &call).await
    };
    let mut stop = String::new();
    for (name, verdict) in [("Ann", "right"), ("Bo", "wrong")] {
        assert_eq!(turn(name).await.outcome(), "ask");
        stop = review(&depot, verdict).await;
    }
    let advice = advice(&depot, &stop).await;
    assert_eq!(advice["still_stopped"], true);
    let effect = json!({"wrong_ended": 1, "right_lost": 1, "unreviewed_ended": 0});
    assert_eq!(advice["data"][0]["effect"], effect, "{advice}");
    follow(&depot, &stop, &advice["data"][0]).await;
    assert_eq!(turn("Cy").await.outcome(), "deliver");
}

#[tokio::test]
async fn with_no_stored_case_the_advice_still_ends_once_it_is_taken() {
    let depot = Depot::open("mode = 'observe'", &[], json!({})).await;
    let stop = wrong_stop(&depot, "ship_small").await;
    let advice = advice(&depot, &stop).await;
    assert_eq!(advice["still_stopped"], Value::Null);
    follow(&depot, &stop, &advice["data"][0]).await;
}
