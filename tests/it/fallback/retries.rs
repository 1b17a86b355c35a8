//! Routes, retries, pauses and the breaker.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::*;

async fn greeter() -> Provider {
    Provider::always(Script::text("Hi")).await
}

fn asking_for(model: &str) -> Value {
    json!({"model": model, "messages": [user("Hello")]})
}

#[tokio::test]
async fn the_first_matching_route_names_providers_and_models() {
    let (main, backup) = (
        Provider::always(Script::error(500, "down")).await,
        greeter().await,
    );
    let routes = "[[route]]\nmodel = 'big-1'\nproviders = ['backup']\n\
                  [[route]]\nmodel = 'big-*'\nproviders = ['main', { name = 'backup', model = 'small' }]";
    let gateway = pair(&main, &backup, routes).await;
    for model in ["big-1", "big-2"] {
        assert_eq!(gateway.chat(&asking_for(model)).await.text, "Hi");
    }
    let models = |p: &Provider| Value::from_iter(p.seen().iter().map(|s| s.json["model"].clone()));
    assert_eq!(models(&main), json!(["big-2"]));
    assert_eq!(models(&backup), json!(["big-1", "small"]));
    let unrouted = gateway.chat(&asking_for("other")).await;
    assert_eq!(
        (unrouted.status, unrouted.error_code()),
        (404, "model_not_found")
    );
}

#[tokio::test]
async fn embeddings_follow_their_route_and_never_fall_back() {
    let (main, backup) = (
        greeter().await,
        Provider::always(Script::error(500, "down")).await,
    );
    let route = "[[route]]\nmodel = 'e'\nproviders = [{ name = 'backup', model = 'e-5' }, 'main']";
    let gateway = pair(&main, &backup, route).await;
    let post = gateway.http.post(format!("{}/v1/embeddings", gateway.url));
    let reply = post
        .json(&json!({"model": "e", "input": "a"}))
        .send()
        .await
        .unwrap();
    assert_eq!((reply.status().as_u16(), main.seen().len()), (500, 0));
    assert_eq!(backup.seen()[0].body, r#"{"model":"e-5","input":"a"}"#);
}

#[tokio::test]
async fn a_clients_mistake_is_returned_as_it_is_and_opens_no_breaker() {
    let (body, backup) = (
        r#"{"error": {"message": "no", "extra": 1}}"#,
        greeter().await,
    );
    for status in [400, 401, 404, 422] {
        let main = Provider::always(Script::json(status, body)).await;
        let gateway = pair(&main, &backup, "[retry]\nbreaker_failures = 1").await;
        for stream in [false, true] {
            let reply = gateway.chat(&with_date(stream)).await;
            assert_eq!(
                (reply.status, &*reply.raw, served_by(&reply)),
                (status, body, "main")
            );
        }
        assert_eq!((main.seen().len(), backup.seen().len()), (2, 0));
    }
}

#[tokio::test]
async fn a_refused_clarify_or_a_bad_generation_opens_no_breaker() {
    let main = Provider::start(|seen| match seen.forced_field() {
        Some(_) => Script::error(400, "tool_choice is not supported"),
        None if seen.json["stream"] == true => {
            Script::json(400, json!({"error": {"code": "json_validate_failed"}}))
        }
        None => Script::call("rebook_order", rebooking()),
    })
    .await;
    let backup = rebooker().await;
    let gateway = pair(&main, &backup, "[retry]\nbreaker_failures = 1").await;
    gateway
        .chat(&without_date(false))
        .await
        .assert_asks("new_date");
    assert_eq!(served_by(&gateway.chat(&with_date(true)).await), "backup");
    assert_eq!(served_by(&gateway.chat(&with_date(false)).await), "main");
}

#[tokio::test]
async fn a_lone_providers_429_reaches_the_client_every_time_with_its_headers() {
    let limited = Script::error(429, "slow down").header("retry-after", "3");
    let main = Provider::always(limited.header("x-ratelimit-remaining-requests", "0")).await;
    let gateway = Gateway::start(&main).await;
    for sent in 1..=8 {
        let reply = gateway.chat(&with_date(false)).await;
        assert_eq!((reply.status, header(&reply, "retry-after")), (429, "3"));
        assert_eq!(header(&reply, "x-ratelimit-remaining-requests"), "0");
        assert_eq!(main.seen().len(), sent);
    }
}

#[tokio::test]
async fn an_open_breaker_does_not_refuse_a_request_that_has_no_other_provider() {
    let mut scripts = vec![Script::error(500, "down"); 6];
    scripts.push(Script::text("Hi"));
    let main = Provider::in_turn(scripts).await;
    let gateway = Gateway::start(&main).await;
    for status in [500, 500, 500, 500, 500, 500, 200] {
        assert_eq!(gateway.chat(&small_talk(false)).await.status, status);
    }
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_provider_asked() {
    let limited = Script::error(429, "slow down").header("retry-after", "0.4");
    let main = Provider::in_turn(vec![limited, Script::text("Hi")]).await;
    let gateway = lone(&main, "[retry]\nbackoff = '1ms'").await;
    let start = Instant::now();
    assert_eq!(gateway.chat(&small_talk(false)).await.text, "Hi");
    assert!(start.elapsed() >= Duration::from_millis(400));
}

#[tokio::test]
async fn retries_end_at_the_count_the_budget_or_spent_credit() {
    let spent = json!({"error": {"code": "insufficient_quota"}});
    for (script, retry, status, calls) in [
        (Script::error(500, "down"), "backoff = '2ms'", 500, 3),
        (
            Script::error(500, "down"),
            "backoff = '5s'\nbudget = '1s'",
            500,
            1,
        ),
        (
            Script::error(429, "later").header("retry-after", "50"),
            "",
            429,
            1,
        ),
        (Script::json(429, spent), "", 429, 1),
    ] {
        let main = Provider::always(script).await;
        let gateway = lone(&main, &format!("[retry]\ntries = 3\n{retry}")).await;
        let reply = gateway.chat(&small_talk(false)).await;
        assert_eq!(
            (reply.status, main.seen().len()),
            (status, calls),
            "{retry}"
        );
    }
}

#[tokio::test]
async fn a_pause_holds_for_later_requests_of_that_key_only() {
    let main = Provider::start(|seen| match seen.headers["authorization"].as_bytes() {
        b"Bearer busy" => Script::error(429, "slow down").header("retry-after", "300"),
        _ => Script::text("Hi"),
    })
    .await;
    let backup = greeter().await;
    let gateway = pair(&main, &backup, "").await;
    for (key, provider) in [("busy", "backup"), ("busy", "backup"), ("calm", "main")] {
        let key = format!("Bearer {key}");
        let reply = gateway
            .chat_with(&small_talk(false), &[("authorization", &key)])
            .await;
        assert_eq!(served_by(&reply), provider);
    }
    assert_eq!(main.seen().len(), 2);
}

#[tokio::test]
async fn the_breaker_skips_a_provider_survives_a_reload_and_probes_it_back() {
    let is_well = Arc::new(AtomicBool::new(false));
    let answer = |is_well: Arc<AtomicBool>| {
        move |_: &_| match is_well.load(Ordering::SeqCst) {
            true => Script::text("Hi"),
            false => Script::error(500, "down"),
        }
    };
    let (main, backup) = (
        Provider::start(answer(is_well.clone())).await,
        greeter().await,
    );
    let providers = section("main", &main.url, "") + &section("backup", &backup.url, "");
    let config = |cooldown| format!("{providers}[retry]\nbreaker_cooldown = '{cooldown}'");
    let is_up =
        async |gateway| total(gateway, "clarigate_provider_up", &[("provider", "main")]).await;

    let patient = Setup::new().config(&config("1h")).start().await;
    let eager = Setup::new().config(&config("50ms")).start().await;
    for turn in 0..12 {
        assert_eq!(served_by(&patient.chat(&small_talk(false)).await), "backup");
        if turn == 8 {
            reconfigure(&patient, &config("61m")).await;
        }
    }
    assert_eq!((main.seen().len(), is_up(&patient).await), (5, 0.0));

    for _ in 0..5 {
        eager.chat(&small_talk(false)).await;
    }
    assert_eq!(is_up(&eager).await, 0.0);
    is_well.store(true, Ordering::SeqCst);
    let probed =
        async || (served_by(&eager.chat(&small_talk(false)).await) == "main").then_some(());
    eventually("a probe", probed).await;
    assert_eq!(is_up(&eager).await, 1.0);
}

#[tokio::test]
async fn a_misconfigured_backup_does_not_hide_the_real_failure() {
    let main = Provider::always(Script::error(503, "down")).await;
    for status in [401, 403, 404] {
        let backup = Provider::always(Script::error(status, "who?")).await;
        let gateway = pair(&main, &backup, "[retry]\ntries = 1").await;
        let reply = gateway.chat(&small_talk(false)).await;
        assert_eq!(
            (reply.status, served_by(&reply), backup.seen().len()),
            (503, "main", 1)
        );
    }
}

#[tokio::test]
async fn the_last_failure_has_a_fitting_status_and_names_its_cause() {
    let stalled = |status| Script::Raw {
        status,
        headers: Vec::new(),
        body: vec![Piece::Stall],
    };
    let inside = json!({"error": {"code": 429, "message": "upstream is busy"}});
    for (script, status, cause) in [
        (Script::json(200, &inside), 429, "upstream is busy"),
        (
            Script::stream(vec![Piece::event(&inside)]),
            429,
            "upstream is busy",
        ),
        (stalled(200), 504, "first_token_timeout"),
        (stalled(503), 503, "cut, late or over"),
    ] {
        let main = Provider::always(script).await;
        let gateway = lone(&main, "first_token_timeout = '1s'\nidle_timeout = '200ms'").await;
        let reply = gateway.chat(&with_date(true)).await;
        assert_eq!(
            (reply.status, header(&reply, "content-type")),
            (status, "application/json")
        );
        assert!(
            reply.error["message"].as_str().unwrap().contains(cause),
            "{}",
            reply.raw
        );
    }
}

#[tokio::test]
async fn geminis_delay_becomes_a_header() {
    let body = json!([{"error": {"code": 429, "details": [{"retryDelay": "45.8s"}]}}]);
    let main = Provider::always(Script::json(429, &body)).await;
    let reply = Gateway::start(&main).await.chat(&small_talk(false)).await;
    assert_eq!(
        (header(&reply, "retry-after"), &reply.parts[0]),
        ("46", &body)
    );
}
