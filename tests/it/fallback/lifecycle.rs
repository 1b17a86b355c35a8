//! Reload, shutdown, shedding and slow clients.

use std::cell::Cell;

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

async fn open_stream(gateway: &Gateway) -> reqwest::Response {
    gateway.post().json(&small_talk(true)).send().await.unwrap()
}

async fn connect(gateway: &Gateway) -> std::io::Result<TcpStream> {
    TcpStream::connect(gateway.url.trim_start_matches("http://")).await
}

fn head(length: usize) -> String {
    format!(
        "POST /v1/chat/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n"
    )
}

#[tokio::test]
async fn reloads_under_load_drop_no_request() {
    let (old, new) = (rebooker().await, rebooker().await);
    let gateway = lone(&old, "").await;
    let is_done = Cell::new(false);
    let client = async |number: usize| {
        while !is_done.get() {
            let reply = gateway.chat(&with_date(number.is_multiple_of(2))).await;
            reply.assert_delivers("rebook_order", rebooking());
        }
    };
    let operator = async {
        for (name, provider) in [("new", &new), ("old", &old), ("newer", &new)] {
            reconfigure(&gateway, &section(name, &provider.url, "")).await;
            assert_eq!(served_by(&gateway.chat(&with_date(false)).await), name);
        }
        let before = gateway.log().matches("reloaded").count();
        gateway.signal("HUP");
        let reloaded = async || (gateway.log().matches("reloaded").count() > before).then_some(());
        eventually("a reload on SIGHUP", reloaded).await;
        is_done.set(true);
    };
    tokio::join!(join_all((0..8).map(client)), operator);
}

#[tokio::test]
async fn a_stream_outlives_the_provider_that_a_reload_removes() {
    let ((old, go_on), new) = (hesitant().await, rebooker().await);
    let gateway = lone(&old, "").await;
    let stream = open_stream(&gateway).await;
    reconfigure(&gateway, &section("new", &new.url, "")).await;
    go_on.notify_one();
    assert_eq!(Reply::read(stream).await.text, "Hello world");
}

#[tokio::test]
async fn a_changed_contract_applies_and_a_broken_file_changes_nothing() {
    let main = rebooker().await;
    let gateway = lone(&main, "").await;
    let lenient = "task = 'rebook_order'\nrequired = ['order_id']\noptional = ['new_date']";
    gateway.setup.write("contracts/rebook_order.toml", lenient);
    let delivers =
        async || (gateway.chat(&without_date(false)).await.outcome() == "deliver").then_some(());
    eventually("the new contract", delivers).await;

    gateway
        .setup
        .write("contracts/rebook_order.toml", "task = ");
    assert!(
        gateway
            .logged("old settings stay")
            .await
            .contains("rebook_order.toml")
    );
    assert!(delivers().await.is_some());
    gateway.setup.write(
        "clarigate.toml",
        &section("main", &main.url, "idle_timeuot = '1s'"),
    );
    assert!(
        gateway
            .logged("idle_timeuot")
            .await
            .contains("clarigate.toml")
    );
    assert!(delivers().await.is_some());
}

#[tokio::test]
async fn sigterm_lets_a_stream_finish() {
    let (main, go_on) = hesitant().await;
    let mut gateway = lone(&main, "").await;
    let stream = open_stream(&gateway).await;
    gateway.signal("TERM");
    gateway.logged("stopping").await;
    let is_unready = async || {
        let ready = gateway
            .http
            .get(format!("{}/readyz", gateway.admin))
            .send()
            .await;
        (ready.unwrap().status() == 503).then_some(())
    };
    eventually("/readyz to fail", is_unready).await;
    go_on.notify_one();
    assert_eq!(Reply::read(stream).await.text, "Hello world");
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn a_stuck_stream_holds_up_shutdown_only_so_long() {
    let (main, _never) = hesitant().await;
    let mut gateway = lone(&main, "[limits]\nshutdown_timeout = '200ms'").await;
    let stream = open_stream(&gateway).await;
    gateway.signal("TERM");
    gateway.exit_status().await;
    assert!(
        stream.text().await.is_err(),
        "a cut stream must not look whole"
    );
}

#[tokio::test]
async fn load_past_the_limit_is_shed_until_a_stream_ends() {
    let (main, _never) = hesitant().await;
    let gateway = lone(&main, "[limits]\nconcurrent_requests = 2").await;
    let (_first, second) = (open_stream(&gateway).await, open_stream(&gateway).await);
    let shed = gateway.chat(&small_talk(false)).await;
    assert_eq!(
        (shed.status, shed.error_code(), header(&shed, "retry-after")),
        (503, "overloaded", "1")
    );
    assert_eq!(main.seen().len(), 2);
    assert!(gateway.admin_text("/metrics").await.contains("clarigate_"));
    drop(second);
    let is_served = async || (gateway.chat(&small_talk(false)).await.status == 200).then_some(());
    eventually("a free place", is_served).await;
}

#[tokio::test]
async fn a_slow_writer_times_out() {
    let main = rebooker().await;
    let gateway = lone(&main, "[limits]\nclient_timeout = '200ms'").await;
    for (sent, answer) in [
        ("POST /v1/chat".to_owned(), ""),
        (head(100) + "{", "HTTP/1.1 408"),
    ] {
        let (mut stream, mut reply) = (connect(&gateway).await.unwrap(), String::new());
        stream.write_all(sent.as_bytes()).await.unwrap();
        let closed = tokio::time::timeout(
            std::time::Duration::from_secs(30),
            stream.read_to_string(&mut reply),
        );
        closed.await.unwrap().unwrap();
        assert!(reply.starts_with(answer), "{reply}");
    }
    assert!(main.seen().is_empty());
}

#[tokio::test]
async fn a_slow_reader_times_out_and_its_upstream_call_ends() {
    let piece = Piece::delta(json!({"content": "a".repeat(1 << 16)}));
    let more_than_buffers_hold = [vec![piece; 400], vec![Piece::Stall]].concat();
    let main = Provider::always(Script::stream(more_than_buffers_hold)).await;
    let gateway = lone(&main, "[limits]\nclient_timeout = '300ms'").await;
    let (mut stream, body) = (
        connect(&gateway).await.unwrap(),
        small_talk(true).to_string(),
    );
    stream
        .write_all((head(body.len()) + &body).as_bytes())
        .await
        .unwrap();
    let has_ended = async || (main.seen().len() == 1 && main.open_replies() == 0).then_some(());
    eventually("the upstream call to end", has_ended).await;
}

#[tokio::test]
async fn a_slow_reader_does_not_cause_an_idle_timeout() {
    let ping = Piece::Data(b": ping\n\n".into());
    let pause = Piece::Pause(std::time::Duration::from_millis(2));
    let text = Piece::delta(json!({"content": "word ".repeat(1600)}));
    let beats = std::iter::repeat_n([pause, ping, text], 900).flatten();
    let end = [Piece::finish("stop"), Piece::event("[DONE]")];
    let main = Provider::always(Script::stream(beats.chain(end).collect())).await;
    let gateway = lone(&main, "idle_timeout = '2s'").await;
    let response = gateway.post().json(&small_talk(true)).send().await.unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(6)).await;
    assert!(response.text().await.unwrap().ends_with("data: [DONE]\n\n"));
}
