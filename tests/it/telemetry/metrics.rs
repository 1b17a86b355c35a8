//! What `/metrics` counts for real requests, and the bounds on its labels.

use std::collections::BTreeSet;

use serde_json::json;

use super::{NO_DATE, WITH_DATE, counted, eager_model};
use crate::support::{Gateway, Piece, Provider, Script, Setup, request, tool, user};

#[tokio::test]
async fn turns_are_counted_with_their_faults_tokens_and_cost() {
    let provider = eager_model().await;
    let prices = "[[price]]\nmodel = '*'\ninput_per_million = 1e5\noutput_per_million = 2e5";
    let gateway = Setup::upstream(&provider).config(prices).start().await;
    counted(&gateway, "clarigate_turns_total{outcome=\"ask\"}", 0.0).await;
    counted(&gateway, "clarigate_proceeds_after_silence_total", 0.0).await;

    gateway.chat(&request(&[user(NO_DATE)], false)).await;
    gateway.chat(&request(&[user(WITH_DATE)], true)).await;

    let spent = r#"key="anonymous",model="m",provider="upstream",purpose"#;
    let fault = r#"field="new_date",kind="no_evidence",task="rebook_order""#;
    let first_token = "gen_ai_server_time_to_first_token_seconds_count";
    let chat = r#"gen_ai_operation_name="chat",gen_ai_request_model="m""#;
    for (name, labels, value) in [
        ("clarigate_turns_total", r#"outcome="ask""#, 1.0),
        ("clarigate_turns_total", r#"outcome="deliver""#, 1.0),
        (
            "clarigate_requests_total",
            r#"route="chat",status="200""#,
            2.0,
        ),
        ("clarigate_violations_total", fault, 1.0),
        ("clarigate_cost_total", &format!(r#"{spent}="reply""#), 4.0),
        (
            "clarigate_cost_total",
            &format!(r#"{spent}="second_look""#),
            2.0,
        ),
        (
            "clarigate_tokens_total",
            &format!(r#"{spent}="reply",type="output""#),
            10.0,
        ),
        ("clarigate_report_questions", r#"state="open""#, 1.0),
        (first_token, chat, 1.0),
    ] {
        counted(&gateway, &format!("{name}{{{labels}}}"), value).await;
    }
    counted(&gateway, "clarigate_overhead_seconds_count", 2.0).await;
    counted(&gateway, "clarigate_requests_in_flight", 0.0).await;
}

#[tokio::test]
async fn observe_mode_counts_what_would_have_been() {
    let provider = eager_model().await;
    let setup = Setup::upstream(&provider).args(&["--mode", "observe"]);
    let gateway = setup.start().await;
    let reply = gateway.chat(&request(&[user(NO_DATE)], false)).await;
    assert_eq!(reply.calls.len(), 1);

    let verdict = r#"clarigate_verdicts_total{mode="observe",outcome="ask",task="rebook_order"}"#;
    counted(&gateway, verdict, 1.0).await;
    counted(&gateway, "clarigate_turns_total{outcome=\"ask\"}", 1.0).await;
    counted(&gateway, "clarigate_proceeds_after_silence_total", 1.0).await;
}

#[tokio::test]
async fn labels_stay_bounded_whatever_names_clients_send() {
    let provider = Provider::start(|seen| {
        let name = seen.json["tools"][0]["function"]["name"].as_str();
        Script::call(name.unwrap(), "{}")
    })
    .await;
    let setup = Setup::upstream(&provider).config("phrasing = 'template'");
    let gateway = setup.start().await;
    for n in 0..260 {
        let field = format!("email_{n}");
        let properties = json!({&field: {"type": "string", "format": "email"}});
        let tools = [tool(&format!("invite_{n}"), properties, &[&field])];
        let (model, messages) = (format!("model-{n}"), [user("Invite them.")]);
        let body = json!({"model": model, "messages": messages, "tools": tools});
        gateway.chat(&body).await.assert_asks(&field);
    }
    counted(&gateway, "clarigate_turns_total{outcome=\"ask\"}", 260.0).await;

    let page = gateway.admin_text("/metrics").await;
    for label in ["model=\"", "task=\"", "field=\""] {
        let after = page.split(label).skip(1);
        let mut values: BTreeSet<_> = after.filter_map(|rest| rest.split('"').next()).collect();
        assert!(values.remove("other"), "{label}");
        assert_eq!(values.len(), 200, "{label}");
    }
}

#[tokio::test]
async fn a_hang_up_and_an_error_inside_a_stream_are_counted() {
    let begun = Piece::delta(json!({"role": "assistant", "content": "Well then"}));
    let endings = [Piece::Cut, Piece::Stall];
    let scripts = endings.map(|end| Script::stream(vec![begun.clone(), end]));
    let provider = Provider::in_turn(scripts.into()).await;
    let gateway = Gateway::start(&provider).await;
    let body = request(&[user("Hello")], true);

    let cut = gateway.chat(&body).await;
    let errors = format!("clarigate_errors_total{{code=\"{}\"}}", cut.error_code());
    assert_eq!(cut.status, 200);
    counted(&gateway, &errors, 1.0).await;

    let stalled = gateway.post().json(&body).send().await.unwrap();
    counted(&gateway, "clarigate_requests_in_flight", 1.0).await;
    drop(stalled);
    let hung_up = r#"clarigate_requests_total{route="chat",status="499"}"#;
    counted(&gateway, hung_up, 1.0).await;
    counted(&gateway, "clarigate_requests_in_flight", 0.0).await;
}

#[tokio::test]
async fn a_broken_config_shows_until_it_is_mended() {
    let provider = eager_model().await;
    let gateway = Setup::upstream(&provider).config("").start().await;
    for (text, up_to_date) in [("infer = 7", 0.0), ("infer = true", 1.0)] {
        gateway.setup.write("clarigate.toml", text);
        gateway.signal("HUP");
        counted(&gateway, "clarigate_config_up_to_date", up_to_date).await;
    }
}

#[tokio::test]
async fn a_failing_ledger_shows_and_the_page_is_still_served() {
    let provider = eager_model().await;
    let no_database = Provider::always(Script::text("")).await;
    let url = no_database.url.replace("http://", "postgres://nobody@");
    let setup = Setup::upstream(&provider).env("CLARIGATE_LEDGER_URL", &url);
    let gateway = setup.start().await;
    let reply = gateway.chat(&request(&[user(NO_DATE)], false)).await;
    reply.assert_asks("new_date");

    counted(&gateway, "clarigate_ledger_up", 0.0).await;
    counted(&gateway, "clarigate_unrecorded_turns_total", 1.0).await;
    let page = gateway.admin_text("/metrics").await;
    assert!(!page.contains("clarigate_report_"), "{page}");
}
