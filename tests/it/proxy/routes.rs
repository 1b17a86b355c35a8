//! Which paths are governed, which pass through, and which are refused.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

/// Sends the path exactly as written, which an HTTP client would tidy first.
async fn post_raw(gateway: &Gateway, path: &str, body: &str) -> String {
    let address = gateway.url.trim_start_matches("http://");
    let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
    let length = body.len();
    let head = format!(
        "POST {path} HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\ncontent-length: {length}"
    );
    stream
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        .await
        .unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    reply
}

#[tokio::test]
async fn every_spelling_of_the_chat_path_is_governed_or_refused() {
    let provider = Provider::start(guessing("rebook_order", &json!({"order_id": "Z-9"}))).await;
    let gateway = Gateway::start(&provider).await;
    let body = request(&[user("Rebook my order")], false).to_string();
    for path in [
        "/chat/completions",
        "/v1/chat/completions/",
        "//v1//chat/completions?x=1",
        "/V1/Chat/Completions",
        "/v1/chat%2Fcompletions",
        "/v1/%63hat/completions",
    ] {
        assert!(
            post_raw(&gateway, path, &body)
                .await
                .contains(r#""outcome":"ask""#),
            "{path}"
        );
    }
    provider.take_seen();
    for path in [
        "/v1/models/../chat/completions",
        "/v1/models/%2e%2e/chat/completions",
        "/v1/files/%252e%252e/batches",
        "/v1/files/..;/batches",
        "/v1/audio/chat/completions",
        "/v1/chat/completions;x",
        "/v1/chat/./completions",
        "/v1/modelsx",
        "/v1/completions",
        "/v1/threads/runs",
        "/v1/batches",
        "/api/chat",
    ] {
        let reply = post_raw(&gateway, path, &body).await;
        assert!(
            reply.starts_with("HTTP/1.1 404") && reply.contains("unknown_route"),
            "{path}"
        );
    }
    assert_eq!(provider.seen().len(), 0);
}

#[tokio::test]
async fn routes_without_tool_calls_pass_through_and_so_do_added_ones() {
    let provider = Provider::always(Script::json(201, "{ \"data\": [] }")).await;
    let gateway = Setup::upstream(&provider)
        .config("pass_through = ['/v1/classify']")
        .start()
        .await;
    for path in [
        "/v1/models/org%2Fname",
        "/v1/embeddings",
        "/v1/files?purpose=batch",
        "/v1/audio/speech",
        "/v1/images/generations",
        "/v1/moderations",
        "/v1/vector_stores/vs_1/search",
        "/v1/responses/compact",
        "/v1/classify",
    ] {
        let post = gateway
            .http
            .post(format!("{}{path}", gateway.url))
            .bearer_auth("client-key");
        let reply = Reply::read(post.body(vec![0, 255, 7]).send().await.unwrap()).await;
        assert_eq!(
            (reply.status, reply.raw.as_str()),
            (201, "{ \"data\": [] }")
        );
        let seen = provider.take_seen().remove(0);
        assert_eq!(
            (seen.method.as_str(), seen.path.as_str(), &seen.body[..]),
            ("POST", path, &[0, 255, 7][..])
        );
        assert_eq!(seen.headers["authorization"], "Bearer client-key");
    }
}

#[tokio::test]
async fn a_governed_route_cannot_be_listed_in_pass_through() {
    let provider = Provider::always(Script::text("")).await;
    for route in ["/v1/chat", "/v1/Responses", "/v1", "/"] {
        let setup = Setup::upstream(&provider).config(&format!("pass_through = ['{route}']"));
        assert!(
            setup
                .try_start()
                .await
                .is_err_and(|log| log.contains("clarigate.toml:1")),
            "{route}"
        );
    }
}

#[tokio::test]
async fn every_route_passes_where_no_call_can_be_held() {
    let provider = Provider::always(Script::json(200, "{}")).await;
    let observing = || Setup::upstream(&provider).args(&["--mode", "observe"]);
    let enforced = "task = 'pay'\nmode = 'enforce'\nextends = 'inferred'";
    for (setup, passes) in [
        (observing(), true),
        (observing().contract("pay.toml", enforced), false),
    ] {
        let gateway = setup.start().await;
        for route in [
            "GET /v1/responses/resp_1",
            "POST /v1/responses/resp_1/cancel",
            "GET /v1/chat/completions",
            "POST /v1/messages/batches",
            "PUT /v1/of/next/year",
        ] {
            let (method, path) = route.split_once(' ').unwrap();
            let request = gateway
                .http
                .request(method.parse().unwrap(), format!("{}{path}", gateway.url));
            let status = request.send().await.unwrap().status();
            let reached = provider
                .take_seen()
                .pop()
                .map(|seen| format!("{} {}", seen.method, seen.path));
            assert_eq!(
                (status.is_success(), reached.as_deref()),
                (passes, passes.then_some(route))
            );
        }
        assert!(
            post_raw(&gateway, "/v1/files/../../admin", "")
                .await
                .starts_with("HTTP/1.1 404")
        );
    }
}

#[tokio::test]
async fn a_websocket_is_turned_away_with_the_status_that_makes_codex_use_http() {
    let provider = Provider::always(Script::text("")).await;
    let gateway = Gateway::start(&provider).await;
    let request = gateway.http.get(format!("{}/v1/responses", gateway.url));
    let request = request
        .header("connection", "Upgrade")
        .header("upgrade", "websocket");
    assert_eq!(request.send().await.unwrap().status(), 426);
}
