//! The checks that keep other hosts and web pages away from the two addresses.

use reqwest::Method;

use super::*;

type Headers<'a> = &'a [(&'a str, &'a str)];

async fn send(gateway: &Gateway, method: Method, url: String, headers: Headers<'_>) -> Reply {
    let request = gateway.http.request(method, url);
    let request = headers.iter().fold(request, |r, (k, v)| r.header(*k, *v));
    Reply::read(request.send().await.unwrap()).await
}

#[tokio::test]
async fn an_unguarded_address_beyond_loopback_is_refused_at_start() {
    let (main, _) = hesitant().await;
    let setup = Setup::new().config(&section("main", &main.url, "api_key_env = 'MAIN'"));
    for (flag, remedy) in [
        ("--listen", "allow_open"),
        ("--admin-listen", "CLARIGATE_ADMIN_TOKEN"),
    ] {
        let setup = setup
            .clone()
            .env("MAIN", "sk-main")
            .args(&[flag, "0.0.0.0:0"]);
        let refusal = setup.try_start().await.err().unwrap();
        assert!(refusal.contains(remedy), "{refusal}");
    }
}

#[tokio::test]
async fn a_web_page_cannot_drive_the_proxy_address_but_sdks_can() {
    let (main, _) = hesitant().await;
    let config = section(
        "main",
        &main.url,
        "[access]\nallowed_hosts = ['LLM.example']",
    );
    let gateway = Setup::new().config(&config).start().await;
    let cases: [(Headers, &str); 11] = [
        (&[("origin", "https://evil.example")], "origin_not_allowed"),
        (&[("origin", "null")], "origin_not_allowed"),
        (&[("origin", "http://localhost:3000")], "origin_not_allowed"),
        (&[("sec-fetch-site", "cross-site")], "origin_not_allowed"),
        (&[("host", "evil.example:8787")], "host_not_allowed"),
        (&[("host", "localhost.evil.example")], "host_not_allowed"),
        (&[("host", "127.0.0.1.evil.example")], "host_not_allowed"),
        (&[("sec-fetch-mode", "cors"), ("user-agent", "node")], ""),
        (&[("host", "localhost:8787")], ""),
        (&[("host", "[::1]:8787")], ""),
        (&[("host", "llm.example")], ""),
    ];
    for (headers, code) in cases {
        let chat = gateway.chat_with(&small_talk(false), headers).await;
        let models = send(
            &gateway,
            Method::GET,
            format!("{}/v1/models", gateway.url),
            headers,
        )
        .await;
        assert_eq!(
            [chat.error_code(), models.error_code()],
            [code; 2],
            "{headers:?}"
        );
        assert_eq!(main.take_seen().len(), if code.is_empty() { 2 } else { 0 });
    }
}

#[tokio::test]
async fn a_listed_origin_gets_cors_and_still_needs_its_key() {
    let (main, _) = hesitant().await;
    let gateway = keyed(
        &main,
        "[access]\nallowed_origins = ['https://App.example:443/']",
    )
    .await;
    let origin = ("origin", "https://app.example");
    let wants = [
        origin,
        ("access-control-request-method", "POST"),
        ("access-control-request-headers", "authorization"),
    ];
    let url = format!("{}/v1/chat/completions", gateway.url);
    let preflight = send(&gateway, Method::OPTIONS, url, &wants).await;
    assert_eq!(
        header(&preflight, "access-control-allow-headers"),
        "authorization"
    );
    let keyless = gateway.chat_with(&small_talk(false), &[origin]).await;
    let served = gateway
        .chat_with(&small_talk(false), &[origin, ("api-key", "sk-shop")])
        .await;
    for (reply, status) in [(preflight, 204), (keyless, 401), (served, 200)] {
        assert_eq!(
            (reply.status, header(&reply, "access-control-allow-origin")),
            (status, origin.1)
        );
    }
}

#[tokio::test]
async fn only_the_console_or_a_followed_link_reaches_the_admin_address_from_a_browser() {
    let (main, _) = hesitant().await;
    let gateway = Gateway::start(&main).await;
    let (foreign, navigates) = (
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-mode", "navigate"),
    );
    let cases: [(Method, Headers, bool); 8] = [
        (Method::GET, &[("sec-fetch-site", "none"), navigates], true),
        (
            Method::GET,
            &[foreign, navigates, ("sec-fetch-dest", "document")],
            true,
        ),
        (
            Method::POST,
            &[
                ("origin", &gateway.admin),
                ("sec-fetch-site", "same-origin"),
            ],
            true,
        ),
        (
            Method::GET,
            &[foreign, navigates, ("sec-fetch-dest", "iframe")],
            false,
        ),
        (
            Method::GET,
            &[
                ("sec-fetch-site", "same-site"),
                ("sec-fetch-mode", "no-cors"),
            ],
            false,
        ),
        (Method::POST, &[foreign, navigates], false),
        (Method::POST, &[("origin", &gateway.url)], false),
        (
            Method::GET,
            &[("host", "evil.example"), ("sec-fetch-site", "same-origin")],
            false,
        ),
    ];
    for (method, headers, passes) in cases {
        let reply = send(
            &gateway,
            method,
            format!("{}/metrics", gateway.admin),
            headers,
        )
        .await;
        assert_eq!(reply.status != 403, passes, "{headers:?}");
    }
}

#[tokio::test]
async fn the_admin_token_guards_data_but_not_probes() {
    let (main, _) = hesitant().await;
    let setup = keyed(&main, "").await.setup.clone();
    let gateway = setup.env("CLARIGATE_ADMIN_TOKEN", "sk-admin").start().await;
    let status = async |path: &str, key: &str| {
        let (url, key) = (format!("{}{path}", gateway.admin), format!("Bearer {key}"));
        send(&gateway, Method::GET, url, &[("authorization", &key)])
            .await
            .status
    };
    for path in ["/metrics", "//metrics", "/api/anything"] {
        assert_eq!(
            [status(path, "").await, status(path, "sk-shop").await],
            [401; 2],
            "{path}"
        );
    }
    for (path, key) in [("/metrics", "sk-admin"), ("/healthz", ""), ("/readyz", "")] {
        assert_eq!(status(path, key).await, 200, "{path}");
    }
    assert_eq!(
        chat_as(&gateway, "admin", &small_talk(false)).await.status,
        401
    );
}
