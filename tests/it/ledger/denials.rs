//! What the contracts' rules stop, in the ledger, the admin API and the report.

use serde_json::{Value, json};

use super::depot::*;
use super::fixture::{each, report};
use super::replicas::new_database;
use crate::support::{Provider, Script, Setup, eventually, user};

const SAID: &str = "Ship P-1001 and P-2002 from depot D-40 or D-13.";
const RULES: &str = r#"
task = "ship_*"

[[rule]]
name = "open depots"
check = "args.depot_id != 'D-13'"
say = "That depot is closed."
on_fail = "deny"

[[rule]]
check = "args.parcel_id != 'P-2002'"
"#;

#[tokio::test]
async fn a_denial_is_counted_listed_and_reviewed_with_its_rule_in_either_mode() {
    for (config, own, mode, turns) in [
        ("", "", "enforce", 2),
        ("mode = 'observe'", "", "observe", 2),
        ("", "mode = 'observe'", "observe", 0),
    ] {
        let contract = format!("{own}{RULES}");
        let contracts = [("a.toml", &*contract), ("b.toml", "task = 'shipp'")];
        let depot = Depot::open(config, &contracts, json!({"values": []})).await;
        for (parcel, from) in [("P-1001", "D-13"), ("P-2002", "D-13"), ("P-2002", "D-40")] {
            depot.turn(SAID, &[ship("ship_small", parcel, from)]).await;
        }
        let gateway = &depot.gateway;
        let denials = gateway.admin_json("stops?rule=denied").await;
        assert_eq!(denials, gateway.admin_json("stops?rule=open+depots").await);
        assert_eq!(each(&denials["data"], "mode"), [mode; 2]);
        let stop = &denials["data"][0];
        assert_eq!(stop["faults"][0]["contract_rule"], "open depots");
        let route = format!("stops/{}/review", stop["id"].as_str().unwrap());
        assert_eq!(
            gateway
                .admin_post(&route, json!({"verdict": "wrong"}))
                .await
                .0,
            200
        );

        // The shorter period is read from the turns, and the other from the sums.
        for period in ["", "?since=50s"] {
            let measures = gateway.admin_json(&format!("measures{period}")).await;
            let expected = json!([
                {"task": "ship_small", "rule": "open depots", "stops": 2, "denied": 2, "reviewed": 1, "right": 0},
                {"task": "ship_small", "rule": "args.parcel_id != 'P-2002'", "stops": 1, "denied": 0, "reviewed": 0, "right": 0},
            ]);
            assert_eq!(measures["rules"], expected, "{config}{own}");
            assert_eq!(
                [&measures["calls"]["denied"], &measures["turns"]["deny"]],
                [2, turns]
            );
        }
        let events = gateway.admin_json("events?kind=denied").await;
        assert_eq!(
            each(&events["data"], "task").len(),
            if mode == "enforce" { 2 } else { 0 }
        );
        let matches = gateway.admin_json("console/matches").await;
        assert_eq!([&matches["ship_*"], &matches["shipp"]], [3, 0]);

        let (_, text) = report(&gateway.setup, &[]);
        let table = Vec::from_iter(text.split_whitespace()).join(" ");
        assert!(
            table.contains("open depots ship_small 2 2 1 of 1"),
            "{text}"
        );
        let (_, sheet) = report(&gateway.setup, &["--format", "csv"]);
        assert!(
            sheet.contains("rules.denied,2,ship_small,,,,,,open depots"),
            "{sheet}"
        );
    }
}

#[tokio::test]
async fn code_is_counted_as_unjudged_even_where_no_task_is_on_offer() {
    let call = json!({"id": "c", "type": "custom", "custom": {"name": "run", "input": "tidy()"}});
    let message = json!({"role": "assistant", "content": null, "tool_calls": [call]});
    let reply =
        json!({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]});
    let provider = Provider::always(Script::json(200, reply)).await;
    let gateway = Setup::upstream(&provider).start().await;
    let code = json!({"type": "custom", "custom": {"name": "run"}});
    for tools in [json!([code]), json!([code, tools()[0]])] {
        gateway
            .chat(&json!({"model": "m", "messages": [user("Tidy up.")], "tools": tools}))
            .await;
    }
    let measures: Value = eventually("both calls to be counted", async || {
        let measures = gateway.admin_json("measures").await;
        (measures["calls"]["unjudged"] == 2).then_some(measures)
    })
    .await;
    assert_eq!(each(&measures["tasks"], "task"), ["run"]);
    let (_, text) = report(&gateway.setup, &[]);
    assert!(
        Vec::from_iter(text.split_whitespace())
            .join(" ")
            .contains("Could not be judged Calls run 2"),
        "{text}"
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
async fn rules_and_contracts_are_counted_on_postgres() {
    let call = json!({"parcel_id": "P-1001", "depot_id": "D-13"});
    let provider = Provider::always(Script::call("ship_small", call)).await;
    let setup = Setup::upstream(&provider).contract("a.toml", RULES);
    let gateway = setup
        .env("CLARIGATE_LEDGER_URL", &new_database().await)
        .start()
        .await;
    gateway
        .chat(&json!({"model": "m", "messages": [user(SAID)], "tools": tools()}))
        .await;
    let stops = gateway.admin_json("stops?rule=denied").await;
    let route = format!("stops/{}/review", each(&stops["data"], "id")[0]);
    gateway
        .admin_post(&route, json!({"verdict": "right"}))
        .await;
    let rule = gateway.admin_json("measures").await["rules"][0].take();
    assert_eq!([&rule["denied"], &rule["right"]], [1, 1]);
    assert_eq!(gateway.admin_json("console/matches").await["ship_*"], 1);
}
