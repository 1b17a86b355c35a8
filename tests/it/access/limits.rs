//! Limits within one process.

use futures_util::future::join_all;

use super::*;
use crate::fallback::{closed_port, rebooker, total, without_date};

#[tokio::test]
async fn a_429_has_openais_shape_and_headers() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "requests_per_minute = 2").await;
    for remaining in ["1", "0"] {
        let reply = chat_as(&gateway, "shop", &small_talk(false)).await;
        assert_eq!(
            (
                reply.status,
                header(&reply, "x-ratelimit-remaining-requests")
            ),
            (200, remaining)
        );
    }
    // A reload forgets nothing.
    reconfigure(
        &gateway,
        &config(&main, "requests_per_minute = 2 # as before"),
    )
    .await;
    let reply = chat_as(&gateway, "shop", &small_talk(true)).await;
    assert_eq!(
        (reply.status, reply.error_code()),
        (429, "rate_limit_exceeded")
    );
    let members: Vec<_> = reply.error.as_object().unwrap().keys().collect();
    assert_eq!(members, ["message", "type", "param", "code"]);
    assert!((1..=30).contains(&header(&reply, "retry-after").parse().unwrap()));
    assert_eq!(header(&reply, "x-ratelimit-limit-requests"), "2");
    assert_eq!(header(&reply, "x-ratelimit-remaining-requests"), "0");
    assert!(header(&reply, "x-ratelimit-reset-requests").ends_with('s'));
    assert_eq!(main.seen().len(), 2);
    assert_eq!(
        chat_as(&gateway, "free", &small_talk(false)).await.status,
        200
    );
    let labels = [("key", "shop"), ("limit", "requests")];
    assert_eq!(
        total(&gateway, "clarigate_limited_total", &labels).await,
        1.0
    );
}

#[tokio::test]
async fn a_burst_is_admitted_up_to_the_rate_limit() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "requests_per_minute = 5").await;
    let statuses = join_all((0..40).map(|_| shop_status(&gateway))).await;
    assert_eq!(statuses.iter().filter(|status| **status == 200).count(), 5);
}

#[tokio::test]
async fn a_retry_after_the_stated_wait_is_admitted() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "requests_per_minute = 60").await;
    let refusal = async || {
        Some(chat_as(&gateway, "shop", &small_talk(false)).await).filter(|r| r.status == 429)
    };
    let wait = header(&eventually("a 429", refusal).await, "retry-after-ms")
        .parse()
        .unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(wait)).await;
    assert_eq!(shop_status(&gateway).await, 200);
}

#[tokio::test]
async fn every_call_of_a_turn_is_charged_streamed_or_not() {
    let main = rebooker().await;
    for stream in [false, true] {
        // A question takes two calls of 15 tokens, and one alone would leave some.
        let gateway = keyed(&main, "tokens_per_minute = 20").await;
        chat_as(&gateway, "shop", &without_date(stream))
            .await
            .assert_asks("new_date");
        let reply = chat_as(&gateway, "shop", &without_date(stream)).await;
        assert_eq!(
            (reply.status, header(&reply, "x-ratelimit-remaining-tokens")),
            (429, "0")
        );
        assert_eq!(header(&reply, "x-ratelimit-limit-tokens"), "20");
        assert!((1..=33).contains(&header(&reply, "retry-after").parse().unwrap()));
    }
}

#[tokio::test]
async fn hanging_up_on_a_stream_does_not_make_it_free() {
    let (main, _never) = hesitant().await;
    let gateway = keyed(&main, "tokens_per_minute = 2").await;
    drop(begin(&gateway, "shop", &small_talk(true)).await);
    eventually("the call to end", async || {
        (main.open_replies() == 0).then_some(())
    })
    .await;
    assert_eq!(shop_status(&gateway).await, 429);
}

#[tokio::test]
async fn a_stream_holds_its_place_until_it_ends_or_its_client_leaves() {
    let (main, go_on) = hesitant().await;
    let gateway = keyed(&main, "concurrent_requests = 1").await;
    let stream = begin(&gateway, "shop", &small_talk(true)).await;
    let refused = chat_as(&gateway, "shop", &small_talk(false)).await;
    assert_eq!(
        (refused.status, header(&refused, "retry-after")),
        (429, "1")
    );
    go_on.notify_one();
    Reply::read(stream).await;
    for _ in 0..50 {
        assert_eq!(shop_status(&gateway).await, 200);
    }
    drop(begin(&gateway, "shop", &small_talk(true)).await);
    wait_until_admitted(&gateway).await;
}

#[tokio::test]
async fn local_limits_apply_where_valkey_refuses_or_never_answers() {
    let (main, _) = hesitant().await;
    let (_socket, closed) = closed_port();
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    for address in [closed, silent.local_addr().unwrap().to_string()] {
        let more =
            format!("requests_per_minute = 1\n[access]\nvalkey_url = 'redis://:hunter2@{address}'");
        let gateway = keyed(&main, &more).await;
        assert_eq!(
            [shop_status(&gateway).await, shop_status(&gateway).await],
            [200, 429]
        );
        assert_eq!(
            gateway.metric("clarigate_shared_limits_up").await,
            Some(0.0)
        );
        gateway.logged("Valkey does not answer").await;
        assert!(!gateway.log().contains("hunter2"));
    }
}
