//! Whatever a provider may have billed is charged, at the price of the model that did the work.

use super::*;
use crate::messages;
use crate::support::{Piece, Script, Seen, shop, user, with};

/// A token costs 1, or 100 from the model "dear".
const PRICES: &str = "[[price]]\nmodel = 'dear'\ninput_per_million = 1e8\noutput_per_million = 1e8\n\
    [[price]]\nmodel = 'm'\ninput_per_million = 1e6\noutput_per_million = 1e6\n";

async fn budgeted(main: &Provider, top: &str, key: &str) -> Gateway {
    let shop = format!(
        "first_token_timeout = '2s'\n[[key]]\nname = 'shop'\nsecret_env = 'SHOP'\nbudget = {{ cost = 1e9, per = 'month' }}\n{key}\n{PRICES}"
    );
    let config = format!("{top}\n{}", section("main", &main.url, &shop));
    Setup::new()
        .config(&config)
        .env("SHOP", "sk-shop")
        .start()
        .await
}

fn post(gateway: &Gateway, path: &str, body: &Value) -> reqwest::RequestBuilder {
    let post = gateway.http.post(format!("{}/v1/{path}", gateway.url));
    post.bearer_auth("sk-shop").json(body)
}

async fn send(gateway: &Gateway, path: &str, body: &Value) -> Reply {
    Reply::read(post(gateway, path, body).send().await.unwrap()).await
}

/// Waits until the key has spent more than `before`, and gives the difference.
async fn charge(gateway: &Gateway, before: &mut f64) -> f64 {
    let spent = async || {
        gateway
            .metric(r#"clarigate_budget_spent{key="shop"}"#)
            .await
            .filter(|spent| spent > before)
    };
    let spent = eventually("a charge", spent).await;
    spent - std::mem::replace(before, spent)
}

/// It is about 1,000 tokens long, and has the provider do as `does` says.
fn long(does: &str) -> Value {
    json!({"model": "m", "does": does, "messages": [user(&"and ".repeat(1000))]})
}

fn misbehaving(seen: &Seen) -> Script {
    let words = Piece::delta(json!({"content": "and ".repeat(500)}));
    match seen.json["does"].as_str().unwrap() {
        "stall" => Script::stream(vec![Piece::Stall]),
        "talk" => Script::stream(vec![words, Piece::Stall]),
        "cut" => Script::stream(vec![Piece::Cut]),
        "time out" => Script::error(504, "late"),
        "refuse" => Script::error(400, "no"),
        "count nothing" => Script::json(
            200,
            json!({"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 0}}),
        ),
        _ => Script::json(200, "{}"),
    }
}

#[tokio::test]
async fn a_request_that_may_have_been_billed_is_charged_an_estimate_and_a_refused_one_is_not() {
    let main = Provider::start(misbehaving).await;
    let (gateway, mut spent) = (budgeted(&main, "", "").await, 0.0);
    for path in ["chat/completions", "embeddings"] {
        for does in ["stall", "cut", "time out", "count nothing", "junk"] {
            send(&gateway, path, &long("refuse")).await;
            _ = post(&gateway, path, &long(does))
                .send()
                .await
                .unwrap()
                .bytes()
                .await;
            let cost = charge(&gateway, &mut spent).await;
            assert!((1000.0..1100.0).contains(&cost), "{path}, {does}: {cost}");
        }
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_pays_for_its_prompt_and_for_what_it_was_sent() {
    let main = Provider::start(misbehaving).await;
    let (gateway, mut spent) = (budgeted(&main, "", "").await, 0.0);
    let waiting = tokio::spawn(post(&gateway, "chat/completions", &long("stall")).send());
    eventually("the request", async || main.seen().pop()).await;
    waiting.abort();
    assert!((1000.0..1100.0).contains(&charge(&gateway, &mut spent).await));
    drop(
        begin(
            &gateway,
            "shop",
            &with(long("talk"), json!({"stream": true})),
        )
        .await,
    );
    assert!((1500.0..1600.0).contains(&charge(&gateway, &mut spent).await));
}

#[tokio::test]
async fn a_second_look_that_times_out_is_charged() {
    let main = Provider::start(|seen| match seen.is_second_look() {
        true => Script::stream(vec![Piece::Stall]),
        false => Script::call("rebook_order", shop::rebooking()),
    })
    .await;
    let gateway = budgeted(
        &main,
        "second_look = 'always'\nsecond_look_timeout = '500ms'",
        "",
    )
    .await;
    chat_as(
        &gateway,
        "shop",
        &shop::request(&[user("Rebook order A-1182 for 2027-01-15.")], false),
    )
    .await;
    let look = main.seen().remove(1).body.len().div_ceil(4);
    assert_eq!(charge(&gateway, &mut 0.0).await, 15.0 + look as f64);
}

#[tokio::test]
async fn every_kind_of_token_is_charged_at_its_own_models_price() {
    let main = Provider::start(|seen| match seen.path.as_str() {
        "/v1/messages" => messages::answer(
            with(json!({"content": []}), seen.json["reply"].clone()),
            &seen.json,
        ),
        _ => Script::json(200, &seen.json["reply"]),
    })
    .await;
    let (gateway, mut spent) = (budgeted(&main, "", "").await, 0.0);
    let step = |kind: &str, model: Option<&str>| json!({"type": kind, "model": model, "input_tokens": 10, "output_tokens": 0});
    let steps =
        |steps: [Value; 2]| json!({"usage": with(step("", None), json!({"iterations": steps}))});
    let written = json!({"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 14, "cache_creation": {"ephemeral_1h_input_tokens": 10}});
    let drawn = json!({"output": [{"type": "image_generation_call"}], "usage": {"input_tokens": 10}, "tool_usage": {"image_gen": {"output_tokens": 3}}});
    let routed = json!({"model": "dear", "choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 10}});
    let advisor =
        json!({"tools": [{"type": "advisor_20260301", "name": "advisor", "model": "dear"}]});
    for (path, request, reply, cost) in [
        (
            "messages",
            json!({}),
            steps([step("compaction", None), step("message", Some("m-1"))]),
            20.0,
        ),
        (
            "messages",
            advisor.clone(),
            steps([
                step("message", None),
                step("advisor_message", Some("dear-20270101")),
            ]),
            1010.0,
        ),
        (
            "messages",
            advisor,
            steps([
                step("message", None),
                step("advisor_message", Some("unheard-of")),
            ]),
            1010.0,
        ),
        (
            "messages",
            json!({"fallbacks": "default"}),
            steps([
                step("message", Some("m")),
                step("fallback_message", Some("dear")),
            ]),
            1010.0,
        ),
        ("messages", json!({}), json!({"usage": written}), 25.0),
        (
            "chat/completions",
            json!({"models": ["dear"]}),
            routed,
            1000.0,
        ),
        (
            "responses",
            json!({"tools": [{"type": "image_generation", "model": "dear"}]}),
            drawn,
            310.0,
        ),
    ] {
        let body = with(
            json!({"model": "m", "messages": [user("Hi")], "reply": reply}),
            request,
        );
        assert_eq!(send(&gateway, path, &body).await.status, 200, "{body}");
        assert_eq!(charge(&gateway, &mut spent).await, cost, "{body}");
    }
}

#[tokio::test]
async fn no_other_model_is_reached_past_the_keys_list_or_without_a_price() {
    let main = Provider::always(Script::text("Hi")).await;
    for (key, code) in [
        ("models = ['m']", "model_not_allowed"),
        ("", "model_not_priced"),
    ] {
        let gateway = budgeted(&main, "", key).await;
        for (path, more) in [
            ("messages", json!({"fallbacks": [{"model": "big"}]})),
            (
                "messages",
                json!({"tools": [{"type": "advisor_20260301", "name": "advisor", "model": "big"}]}),
            ),
            ("chat/completions", json!({"models": ["m", "big"]})),
            (
                "chat/completions",
                json!({"context_window_fallbacks": [{"m": ["big"]}]}),
            ),
            (
                "chat/completions",
                json!({"tools": [{"type": "openrouter:advisor", "parameters": {"model": "big"}}]}),
            ),
            (
                "responses",
                json!({"input": [{"type": "additional_tools", "tools": [{"type": "image_generation", "model": "big"}]}]}),
            ),
            ("embeddings", json!({"model": null})),
        ] {
            let reply = send(&gateway, path, &with(small_talk(false), more.clone())).await;
            assert_eq!((reply.status, reply.error_code()), (403, code), "{more}");
        }
        assert_eq!(main.seen().len(), 0);
        let cars =
            json!({"tools": [shop::tool("find_car", json!({"model": {"enum": ["big"]}}), &[])]});
        assert_eq!(
            send(&gateway, "chat/completions", &with(small_talk(false), cars))
                .await
                .status,
            200
        );
        main.take_seen();
    }
}

#[tokio::test]
async fn a_limited_key_starts_no_work_whose_cost_cannot_be_seen() {
    let main = Provider::always(Script::json(200, "{}")).await;
    let gateway = budgeted(&main, "mode = 'observe'", "").await;
    let reply = send(&gateway, "batches", &json!({"model": "m"})).await;
    assert_eq!(
        (reply.status, reply.error_code()),
        (403, "route_not_allowed")
    );
    assert_eq!(
        send(&gateway, "vector_stores", &json!({})).await.status,
        200
    );
}

#[tokio::test]
async fn a_key_is_refused_until_its_spend_can_be_read() {
    let main = Provider::always(Script::text("Hi")).await;
    let mut gateway = keyed(&main, budgets::BUDGET).await;
    assert_eq!(shop_status(&gateway).await, 200);
    gateway.signal("TERM");
    gateway.exit_status().await;
    let lock =
        rusqlite::Connection::open(gateway.setup.path("clarigate-data/ledger.sqlite")).unwrap();
    lock.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        .unwrap();
    let gateway = gateway.setup.start().await;
    let refused = chat_as(&gateway, "shop", &small_talk(false)).await;
    assert_eq!(
        (refused.status, refused.error_code()),
        (503, "budget_unavailable")
    );
    assert_eq!(
        chat_as(&gateway, "free", &small_talk(false)).await.status,
        200
    );
    drop(lock);
    wait_until_admitted(&gateway).await;
    assert_eq!(shop_status(&gateway).await, 429);
}

/// `.ci/steps/postgres` finds its tests by this name.
mod ledger {
    use super::*;
    use crate::ledger::replicas::{execute, new_database};

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/steps/postgres runs it"]
    async fn a_replica_refuses_a_key_while_it_cannot_read_what_the_others_spend() {
        let (main, url) = (
            Provider::always(Script::text("Hi")).await,
            new_database().await,
        );
        let setup = budgeted(&main, "", "").await.setup.clone();
        let gateway = setup.env("CLARIGATE_LEDGER_URL", &url).start().await;
        assert_eq!(shop_status(&gateway).await, 200);
        execute(&url, "ALTER TABLE clarigate.spend RENAME TO away").await;
        eventually("a refusal", async || {
            (shop_status(&gateway).await == 503).then_some(())
        })
        .await;
        execute(&url, "ALTER TABLE clarigate.away RENAME TO spend").await;
        wait_until_admitted(&gateway).await;
    }
}
