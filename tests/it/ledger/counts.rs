//! How calls are counted: by mode, by effect, by whether they get a second look, and in a sample.

use serde_json::{Value, json};

use super::depot::*;
use super::fixture::{each, report};

const SAID: &str = "Ship P-1001 and P-2002 from depot D-40, perhaps to the Big Easy, or to Boston.";

fn sound() -> Value {
    ship("ship_small", "P-1001", "D-40")
}

fn invented() -> Value {
    ship("ship_large", "P-2002", "X-98765")
}

fn look_up() -> Value {
    json!(["get_parcel", {"parcel_id": "P-1001"}])
}

/// The task's calls that were delivered, observed and stopped.
async fn counted(depot: &Depot, task: &str) -> [u64; 3] {
    let mut found = Vec::new();
    // The shorter period is read from the turns, and the other from the sums.
    for period in ["", "&since=50s&until=2100-01-01"] {
        let path = format!("measures?task={task}{period}");
        let calls = depot.gateway.admin_json(&path).await["calls"].take();
        found.push(["delivered", "observed", "stops"].map(|name| calls[name].as_u64().unwrap()));
    }
    assert_eq!(found[0], found[1]);
    found[0]
}

#[tokio::test]
async fn in_observe_mode_each_parallel_call_counts_by_itself() {
    let confirmed = ("a.toml", "task = 'ship_abroad'\nconfirm = true");
    let depot = Depot::open("mode = 'observe'", &[confirmed], json!({})).await;
    let abroad = ship("ship_abroad", "P-1001", "D-40");
    let calls = [sound(), invented(), invented(), abroad, look_up()];
    depot.turn(SAID, &calls).await;
    assert_eq!(counted(&depot, "ship_small").await, [0, 1, 0]);
    assert_eq!(counted(&depot, "ship_large").await, [0, 0, 2]);
    assert_eq!(counted(&depot, "ship_abroad").await, [0, 0, 1]);
    assert_eq!(counted(&depot, "SHIP_*").await, [0, 1, 3]);
}

#[tokio::test]
async fn where_modes_are_mixed_each_call_counts_once_in_its_own() {
    let observed = ("a.toml", "task = 'ship_*'\nmode = 'observe'");
    let depot = Depot::open("", &[observed], json!({})).await;
    let reply = depot.turn(SAID, &[invented(), sound(), look_up()]).await;
    assert_eq!(reply.calls.len(), 3);
    assert_eq!(counted(&depot, "ship_large").await, [0, 0, 1]);
    assert_eq!(counted(&depot, "ship_small").await, [0, 1, 0]);
    assert_eq!(counted(&depot, "get_parcel").await, [1, 0, 0]);
}

#[tokio::test]
async fn observe_mode_says_which_stops_a_second_look_would_decide() {
    let depot = Depot::open("mode = 'observe'", &[], json!({})).await;
    let doubted = json!(["move_to", {"city": "New Orleans"}]);
    for call in [doubted, invented(), look_up()] {
        depot.turn(SAID, &[call]).await;
    }
    let calls = depot.gateway.admin_json("measures").await["calls"].take();
    let counts =
        |of: &Value| ["observed", "stops", "looks", "awaiting_look"].map(|it| of[it].clone());
    assert_eq!(counts(&calls["look_ups"]), [1, 0, 0, 0]);
    assert_eq!(counts(&calls["actions"]), [0, 2, 1, 1]);
    for (filter, tasks) in [
        ("look=awaited", &["move_to"][..]),
        ("look=none&effect=action", &["ship_large"]),
        ("effect=read", &[]),
    ] {
        let stops = depot.gateway.admin_json(&format!("stops?{filter}")).await;
        assert_eq!(each(&stops["data"], "task"), tasks, "{filter}");
    }
    let (_, text) = report(&depot.gateway.setup, &[]);
    let table = Vec::from_iter(text.split_whitespace()).join(" ");
    for row in [
        "look-ups 1 0 0 of 1 actions 0 2 1 of 2",
        "A second look would decide 1 of the 2 stops.",
        "get_parcel look-up no: too few calls",
    ] {
        assert!(table.contains(row), "{row} is not in {text}");
    }
}

#[tokio::test]
async fn actions_that_go_ahead_are_sampled_only_by_choice_and_exported_with_their_reviews() {
    for (setting, sampled) in [("store_cases", 0), ("store_text", 1), ("sample_actions", 1)] {
        let config = format!("mode = 'observe'\n[ledger]\n{setting} = true");
        let depot = Depot::open(&config, &[], json!({})).await;
        depot.turn(SAID, &[invented(), look_up(), sound()]).await;
        let gateway = &depot.gateway;
        let listed = gateway.admin_json("deliveries").await;
        assert_eq!(each(&listed["data"], "task"), vec!["ship_small"; sampled]);
        for id in each(&listed["data"], "id") {
            let route = format!("deliveries/{id}/review");
            let (_, call) = gateway
                .admin_post(&route, json!({"verdict": "wrong"}))
                .await;
            assert_eq!(call["call"]["arguments"], sound()[1].to_string());
            assert_eq!(call["messages"][0]["text"], SAID);
            assert_eq!(call["evidence"][0]["words"], "P-1001");
        }
        let exported = gateway.admin_text("/api/deliveries/cases").await;
        let has_case = exported.contains(r#""expect":"stop""#);
        assert_eq!(has_case, setting == "sample_actions", "{exported}");
    }
}
