//! The review loop: see a stop, judge it, mend the contract, and keep it as a test.

use serde_json::{Value, json};

use super::fixture::each;
use crate::support::*;

async fn observed(config: &str) -> (Gateway, Provider) {
    let provider = Provider::always(
        Script::call(
            "label_parcel",
            json!({"depot_id": "D-40", "parcel_id": "P-1001"}),
        )
        .and_call(
            "label_parcel",
            json!({"depot_id": "D-40", "parcel_id": "P-2002"}),
        ),
    )
    .await;
    let gateway = Setup::upstream(&provider)
        .config(&format!("mode = 'observe'\n{config}"))
        .start()
        .await;
    let tools = [tool(
        "label_parcel",
        json!({"depot_id": {"type": "string"}, "parcel_id": {"type": "string"}}),
        &["depot_id", "parcel_id"],
    )];
    for said in [
        "Label parcels P-1001 and P-2002 at depot D-40.",
        "Label parcels P-1001 and P-2002.",
    ] {
        assert_eq!(
            gateway
                .chat(&json!({"model": "m", "messages": [user(said)], "tools": tools}))
                .await
                .calls
                .len(),
            2
        );
    }
    (gateway, provider)
}

#[tokio::test]
async fn would_be_stops_are_listed_reviewed_mended_and_exported() {
    let (gateway, _provider) = observed("[ledger]\nstore_cases = true").await;
    let listed = gateway
        .admin_json("stops?task=label*&field=depot_id&review=none")
        .await;
    let ids = each(&listed["data"], "id");
    assert_eq!(each(&listed["data"], "mode"), ["observe"; 2]);
    assert_eq!(
        gateway.admin_json("stops?field=parcel_id").await["data"],
        json!([])
    );
    for (id, verdict, status) in [
        (ids[0], "wrong", 200),
        (ids[1], "right", 200),
        (ids[1], "maybe", 400),
        ("none", "right", 404),
    ] {
        assert_eq!(
            gateway
                .admin_post(&format!("stops/{id}/review"), json!({"verdict": verdict}))
                .await
                .0,
            status
        );
    }
    let calls = &gateway.admin_json("measures").await["calls"];
    assert_eq!(
        [&calls["observed"], &calls["stops"], &calls["right"]],
        [2, 2, 1]
    );
    assert_eq!(
        gateway
            .metric(r#"clarigate_report_right_stop_ratio{task="label_parcel"}"#)
            .await,
        Some(0.5)
    );

    let remedy = gateway
        .admin_json(&format!("stops/{}/remedies", ids[0]))
        .await["data"][0]
        .take();
    assert_eq!(
        remedy["effect"],
        json!({"wrong_ended": 1, "right_lost": 1, "unreviewed_ended": 0})
    );
    let setup = &gateway.setup;
    setup.write(
        "cases.jsonl",
        &gateway.admin_text("/api/cases?review=wrong").await,
    );
    let check = || {
        setup
            .command()
            .args(["eval", "cases.jsonl", "--check", "--contracts", "contracts"])
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(check(), Some(3));
    setup.write("contracts/label.toml", remedy["lines"].as_str().unwrap());
    assert_eq!(check(), Some(0));
}

#[tokio::test]
async fn without_the_opt_in_a_stop_keeps_no_text() {
    let (gateway, _provider) = observed("").await;
    let listed = gateway.admin_json("stops").await;
    let stop = gateway
        .admin_json(&format!("stops/{}", each(&listed["data"], "id")[0]))
        .await;
    assert_eq!(
        (&stop["faults"][0]["path"], &stop["call"], &stop["messages"]),
        (&json!("depot_id"), &Value::Null, &Value::Null)
    );
    assert!(!stop.to_string().contains("D-40"), "{stop}");
}
