//! The check route, with what every governed route has around it.

use serde_json::{Value, json};

use super::{calling, check, check_with};
use crate::support::shop::rebooking;
use crate::support::{Provider, Script, Setup, assistant, tools, user, with};

const VAGUE: &str = "Rebook order A-1182.";
const WHOLE: &str = "Rebook order A-1182 for 15 January 2027.";

fn proposal(before: &[Value]) -> Value {
    let messages = [before, &[calling("rebook_order", rebooking())]].concat();
    json!({"messages": messages, "tools": tools()})
}

#[tokio::test]
async fn it_needs_no_provider_and_is_recorded_and_counted() {
    let gateway = Setup::new().start().await;
    gateway.logged("there is no provider").await;
    let as_sent = json!({"model": "m", "stream": true});
    let asked = check(&gateway, &with(proposal(&[user(VAGUE)]), as_sent)).await;
    assert_eq!(asked["text"], "What new date should I use?");
    assert_eq!(asked["pending"]["asked_field"], "new_date");
    let question = assistant(asked["text"].as_str().unwrap());
    let done = check(
        &gateway,
        &proposal(&[user(VAGUE), question, user("2027-01-15")]),
    )
    .await;
    assert_eq!(
        [&done["outcome"], &done["text"]],
        [&json!("deliver"), &Value::Null]
    );
    let broken = json!({"messages": [user(WHOLE), calling("rebook_order", "{")], "tools": tools()});
    assert_eq!(check(&gateway, &broken).await["outcome"], "retry");

    for outcome in ["ask", "deliver", "retry"] {
        let labels = format!(r#"mode="enforce",outcome="{outcome}",task="rebook_order""#);
        let series = format!("clarigate_verdicts_total{{{labels}}}");
        assert_eq!(gateway.metric(&series).await, Some(1.0), "{outcome}");
    }
    let question = format!("questions/{}", asked["id"].as_str().unwrap());
    assert_eq!(gateway.admin_json(&question).await["state"], "filled");
    let stops = gateway.admin_json("stops").await;
    assert_eq!(stops["data"].as_array().unwrap().len(), 2);

    let chat = json!({"model": "m", "messages": [user("Hello")]});
    assert!(gateway.chat(&chat).await.raw.contains("has no provider"));
}

#[tokio::test]
async fn a_request_with_no_call_is_refused_in_either_mode() {
    for mode in ["enforce", "observe"] {
        let gateway = Setup::new().args(&["--mode", mode]).start().await;
        for (body, code) in [
            (
                json!({"messages": [user(VAGUE)], "tools": tools()}),
                "no_tool_call",
            ),
            (
                json!({"messages": [user(VAGUE), assistant("Hello")]}),
                "no_tool_call",
            ),
            (json!([]), "invalid_json"),
        ] {
            let (status, reply) = check_with(&gateway, &body, &[]).await;
            assert_eq!((status, &reply["error"]["code"]), (400, &json!(code)));
        }
        let get = gateway
            .http
            .get(format!("{}/v1/clarigate/check", gateway.url));
        assert_eq!(get.send().await.unwrap().status(), 405);
    }
}

#[tokio::test]
async fn observe_mode_holds_nothing_and_records_the_stop() {
    let gateway = Setup::new().args(&["--mode", "observe"]).start().await;
    let reply = check(&gateway, &proposal(&[user(VAGUE)])).await;
    assert!(reply["outcome"] == "deliver" && reply["allowed"] == true);
    assert_eq!(reply["observed"][0]["path"], "new_date");
    assert_eq!(reply["calls"][0]["arguments"], rebooking().to_string());
    assert_eq!(
        gateway.admin_json("stops").await["data"][0]["mode"],
        "observe"
    );
}

#[tokio::test]
async fn a_look_is_taken_only_for_a_model_that_a_route_serves_and_the_key_may_use() {
    let question = "Which new date would suit you?";
    let provider = Provider::always(Script::guessed(&["new_date"], question)).await;
    let config = format!(
        "[[provider]]\nname = 'main'\nurl = '{}'\n[[route]]\nmodel = 'gpt-*'\nproviders = ['main']\n\
         [[key]]\nname = 'shop'\nsecret_env = 'KEY'\nmodels = ['gpt-small']\nrequests_per_minute = 4",
        provider.url
    );
    let gateway = Setup::new().config(&config).env("KEY", "sk-shop");
    let gateway = gateway.start().await;
    let doubted = proposal(&[user("Rebook order A-1182, which was for 3 January 2027.")]);
    assert_eq!(check_with(&gateway, &doubted, &[]).await.0, 401);
    for (model, status, looks) in [
        (None, 200, 0),
        (Some("claude"), 200, 0),
        (Some("gpt-large"), 403, 0),
        (Some("gpt-small"), 200, 1),
        (None, 429, 0),
    ] {
        let body = with(doubted.clone(), json!({"model": model}));
        let (got, reply) = check_with(&gateway, &body, &[("x-api-key", "sk-shop")]).await;
        assert_eq!(
            (got, provider.take_seen().len()),
            (status, looks),
            "{reply}"
        );
        assert_eq!(reply["text"] == question, looks == 1);
    }
}

#[tokio::test]
async fn an_approval_lets_one_call_go() {
    let contract = "task = 'rebook_order'\napproved_by = 'lead'\n[[field]]\nname = 'new_date'\n\
                    why = 'the target'\non_silence = 'stop'\nowner = 'dispatch'\nsource = []";
    let setup = Setup::new().contract("rebook_order.toml", contract);
    let (gateway, session) = (setup.start().await, [("x-clarigate-session", "s")]);
    let (_, held) = check_with(&gateway, &proposal(&[user(WHOLE)]), &session).await;
    assert_eq!(held["outcome"], "escalate");
    let path = format!("escalations/{}/answer", held["id"].as_str().unwrap());
    assert_eq!(
        gateway.admin_post(&path, json!({"approve": true})).await.0,
        200
    );

    let hand_over = assistant(held["text"].as_str().unwrap());
    let turns = (0..8).map(|turn| {
        let said = user(&format!("Any news{}", "?".repeat(turn + 1)));
        let (body, gateway) = (proposal(&[user(WHOLE), hand_over.clone(), said]), &gateway);
        async move { check_with(gateway, &body, &session).await.1["allowed"] == true }
    });
    let allowed = futures_util::future::join_all(turns).await;
    assert_eq!(allowed.into_iter().filter(|allowed| *allowed).count(), 1);
}

#[tokio::test]
async fn a_config_that_was_emptied_does_not_take_the_keys_away() {
    let setup = Setup::new().config("[[key]]\nname = 'shop'\nsecret_env = 'KEY'");
    let gateway = setup.env("KEY", "sk-shop").start().await;
    gateway.setup.write("clarigate.toml", "");
    gateway.signal("HUP");
    gateway.logged("no provider and no key").await;
    assert_eq!(check_with(&gateway, &proposal(&[]), &[]).await.0, 401);
}
