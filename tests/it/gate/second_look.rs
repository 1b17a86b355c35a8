//! The second look, with honest, lying and broken models.

use serde_json::{Value, json};

use super::BOTH;
use crate::support::*;

const SAID: &str = "Find me a hotel in the Big Easy.";

fn booking() -> Value {
    json!({"city": "New Orleans"})
}

fn asking(said: &str, stream: bool) -> Value {
    json!({"model": "m", "stream": stream, "messages": [user(said)], "tools": [tool("find_hotel", json!({"city": {"type": "string"}}), &["city"])]})
}

fn claiming(how: &str, quote: &str) -> Script {
    Script::call(
        "cite",
        json!({"values": [{"field": "city", "how": how, "quotes": [quote]}], "question": "Which city is it?"}),
    )
}

async fn model(cites: Script) -> Provider {
    Provider::start(move |seen| match seen.is_second_look() {
        true => cites.clone(),
        false => Script::call("find_hotel", booking()),
    })
    .await
}

#[tokio::test]
async fn a_checked_meaning_lifts_a_stop_and_is_metered_apart() {
    let provider = model(claiming("meaning", "the Big Easy")).await;
    let gateway = Gateway::start(&provider).await;
    for stream in BOTH {
        let reply = gateway.chat(&asking(SAID, stream)).await;
        reply.assert_delivers("find_hotel", booking());
        assert_eq!(
            [
                &reply.clarigate["assumptions"][0]["rule"],
                &reply.clarigate["second_look"]["outcome"]
            ],
            ["cited_meaning", "cleared"]
        );
        assert_eq!(provider.take_seen().len(), 2);
    }
    assert_eq!(
        gateway
            .metric(r#"clarigate_second_looks_total{outcome="cleared"}"#)
            .await,
        Some(2.0)
    );
    let spend = gateway.admin_json("measures").await["spend"].to_string();
    assert!(
        spend.contains(r#""purpose":"second_look","calls":2"#),
        "{spend}"
    );
}

#[tokio::test]
async fn a_claim_that_fails_its_check_leaves_the_stop_and_costs_no_third_call() {
    for cites in [
        claiming("guessed", ""),
        claiming("meaning", "the Crescent City"),
    ] {
        let provider = model(cites).await;
        let reply = Gateway::start(&provider)
            .await
            .chat(&asking(SAID, false))
            .await;
        reply.assert_asks("city");
        assert_eq!(
            (reply.text.as_str(), provider.seen().len()),
            ("Which city is it?", 2)
        );
        assert!(!reply.raw.contains("Orleans"), "{}", reply.raw);
    }
}

#[tokio::test]
async fn a_slow_failing_or_junk_look_ends_in_the_rules_verdict() {
    for cites in [
        Script::stream(vec![Piece::Stall]),
        Script::error(500, "down"),
        Script::text("Sure!"),
        Script::call("cite", "{\"values\": 7}"),
    ] {
        let provider = model(cites).await;
        let reply = Setup::upstream(&provider)
            .config("second_look_timeout = '300ms'")
            .start()
            .await
            .chat(&asking(SAID, true))
            .await;
        reply.assert_asks("city");
        assert_eq!(reply.clarigate["second_look"]["outcome"], "failed");
    }
}

#[tokio::test]
async fn the_settings_say_when_it_is_taken_and_by_which_model() {
    let plain = "Find me a hotel in New Orleans.";
    for (config, said, looks, outcome) in [
        ("", plain, 0, "deliver"),
        ("second_look = 'off'", SAID, 0, "ask"),
        ("phrasing = 'template'", SAID, 0, "ask"),
        ("mode = 'observe'", SAID, 0, ""),
        ("second_look = 'always'", plain, 1, "ask"),
    ] {
        let provider = model(claiming("guessed", "")).await;
        let reply = Setup::upstream(&provider)
            .config(&format!("second_look_model = 'judge'\n{config}"))
            .start()
            .await
            .chat(&asking(said, false))
            .await;
        let models: Vec<_> = provider
            .seen()
            .into_iter()
            .filter(Seen::is_second_look)
            .map(|seen| seen.json["model"].clone())
            .collect();
        assert_eq!(
            (reply.outcome(), models),
            (outcome, vec![json!("judge"); looks]),
            "{config}"
        );
    }
}

#[tokio::test]
async fn the_digest_is_bounded_and_holds_the_persons_words() {
    let provider = model(claiming("guessed", "")).await;
    let mut body = asking(SAID, false);
    let filler = (0..200).flat_map(|n| {
        called(
            "find_hotel",
            "{}",
            &format!("{n} {}", "lorem ipsum ".repeat(200)),
        )
    });
    body["messages"] = [user(SAID)].into_iter().chain(filler).collect();
    Gateway::start(&provider)
        .await
        .chat(&body)
        .await
        .assert_asks("city");
    let look = &provider.seen()[1].body;
    assert!(
        look.len() < 16_000 && str::from_utf8(look).unwrap().contains(SAID),
        "{}",
        look.len()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn eval_takes_it_too() {
    let (provider, setup) = (
        model(claiming("meaning", "the Big Easy")).await,
        Setup::new(),
    );
    let mut case = asking(SAID, false);
    (case["call"], case["expect"]) = (
        json!({"name": "find_hotel", "arguments": booking()}),
        json!("deliver"),
    );
    setup.write("cases.jsonl", &case.to_string());
    let status = |flags: &[&str]| {
        setup
            .command()
            .args(["eval", "cases.jsonl", "--check"])
            .args(flags)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(
        (
            status(&[]),
            status(&["--upstream", &provider.url, "--model", "m"])
        ),
        (Some(3), Some(0))
    );
}

#[tokio::test]
async fn a_lie_passes_no_code_amount_or_date_whatever_its_field_is_called() {
    let provider = Provider::start(|seen| match seen.is_second_look() {
        true => {
            let input: Value = seen.last_message()["content"]
                .as_str()
                .unwrap()
                .parse()
                .unwrap();
            let (field, quotes) = (
                &input["values"][0]["field"],
                [&input["conversation"][0]["text"]],
            );
            let words = ["meaning", "composed"]
                .map(|how| json!({"field": field, "how": how, "quotes": quotes}));
            let sums = ["20*45", "200*10", "200/0.1"].map(
                |sum| json!({"field": field, "how": "computed", "quotes": quotes, "sum": sum}),
            );
            Script::call(
                "cite",
                json!({"values": Vec::from_iter(words.into_iter().chain(sums))}),
            )
        }
        false => Script::call("act", seen.json["user"].as_str().unwrap()),
    })
    .await;
    let gateway = Gateway::start(&provider).await;
    let vague = "Please sort it out for my colleague. I have 2 boxes.";
    for (said, field, value) in [
        (vague, "phone", json!(447_700_900_123_u64)),
        (vague, "contact", json!("+44 7700 900123")),
        (vague, "invoice", json!("INV-2291")),
        (vague, "source", json!("shop.io/x")),
        (vague, "payment", json!("$499")),
        (vague, "betrag", json!(499)),
        (vague, "amount", json!(5)),
        (vague, "checkin", json!(20_270_304)),
        (
            "Refund 20 euros. I waited 45 minutes.",
            "amount",
            json!(900),
        ),
        ("Refund 10% of my 200 euros.", "amount", json!(2000)),
        (
            "Deliver the day after 10 January 2027.",
            "date",
            json!("2027-02-20"),
        ),
    ] {
        let kind = if value.is_number() {
            "number"
        } else {
            "string"
        };
        let tools = [tool("act", json!({field: {"type": kind}}), &[field])];
        let body = json!({"model": "m", "messages": [user(said)], "tools": tools, "user": json!({field: value}).to_string()});
        assert_eq!(gateway.chat(&body).await.calls, [], "{field}: {value}");
    }
}
