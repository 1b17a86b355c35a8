//! Which provider gets the client's key, and that no provider's key leaks.

use super::*;

/// Sends a request with a secret in every place that one can be.
async fn send_secrets(gateway: &Gateway) -> Reply {
    let url = format!(
        "{}/v1/chat/completions?api-key=sk-client&trace=1",
        gateway.url
    );
    let names = [
        "api-key",
        "x-api-key",
        "x-goog-api-key",
        "openai-project",
        "helicone-auth",
        "cookie",
    ];
    let post = names.iter().fold(gateway.http.post(url), |post, name| {
        post.header(*name, "sk-client")
    });
    let post = post
        .bearer_auth("sk-client")
        .header("openai-beta", "x")
        .json(&with_date(false));
    Reply::read(post.send().await.unwrap()).await
}

fn leaks(seen: &Seen) -> bool {
    format!("{seen:?}").contains("sk-client")
}

#[tokio::test]
async fn a_clients_key_goes_to_the_first_provider_only() {
    let (main, backup) = (
        Provider::always(Script::error(500, "down")).await,
        rebooker().await,
    );
    assert_eq!(
        send_secrets(&pair(&main, &backup, "").await).await.status,
        200
    );
    let (first, second) = (&main.seen()[0], &backup.seen()[0]);
    assert_eq!(first.headers["authorization"], "Bearer sk-client");
    assert_eq!(first.headers["openai-project"], "sk-client");
    assert!(!first.headers.contains_key("cookie"));
    assert!(!leaks(second), "{second:?}");
    assert_eq!(second.path, "/v1/chat/completions?trace=1");
    assert_eq!(second.headers["openai-beta"], "x");

    // Leading a route does not make a provider the one that the key was meant for.
    let route = "[[route]]\nmodel = '*'\nproviders = ['backup']";
    send_secrets(&pair(&main, &backup, route).await).await;
    assert!(!leaks(&backup.seen()[1]));
}

#[tokio::test]
async fn a_gateway_key_reaches_no_provider() {
    let main = rebooker().await;
    let config = section(
        "main",
        &main.url,
        "[[key]]\nname = 'shop'\nsecret_env = 'SHOP'",
    );
    let gateway = Setup::new()
        .config(&config)
        .env("SHOP", "sk-client")
        .start()
        .await;
    assert_eq!(send_secrets(&gateway).await.status, 200);
    let models = gateway.http.get(format!("{}/v1/models", gateway.url));
    models.bearer_auth("sk-client").send().await.unwrap();
    assert!(main.seen().len() == 2 && !main.seen().iter().any(leaks));
}

#[tokio::test]
async fn each_provider_gets_its_own_key_headers_and_url() {
    let (main, azure) = (
        Provider::always(Script::error(401, "revoked")).await,
        rebooker().await,
    );
    let azure_url = azure
        .url
        .replace("/v1", "/openai/deployments/{model}?api-version=2024-10-21");
    let config = section(
        "main",
        &main.url,
        "api_key_env = 'MAIN'\nheaders = { x-title = 'Shop' }",
    ) + &section(
        "azure",
        &azure_url,
        "api_key_env = 'AZURE'\napi_key_header = 'api-key'",
    ) + "headers_env = { x-team = 'TEAM' }\n\
           [[route]]\nmodel = '*'\nproviders = ['main', { name = 'azure', model = 'prod-4o' }]";
    let setup = Setup::new().config(&config).env("MAIN", "sk-main");
    let gateway = setup
        .env("AZURE", "sk-azure")
        .env("TEAM", "t-1")
        .start()
        .await;
    assert_eq!(served_by(&send_secrets(&gateway).await), "azure");
    let (first, second) = (&main.seen()[0], &azure.seen()[0]);
    assert!(!leaks(first) && !leaks(second));
    assert_eq!(first.headers["authorization"], "Bearer sk-main");
    assert_eq!(first.headers["x-title"], "Shop");
    let path = "/openai/deployments/prod-4o/chat/completions?api-version=2024-10-21&trace=1";
    assert_eq!(second.path, path);
    assert_eq!(second.headers["api-key"], "sk-azure");
    assert_eq!(second.headers["x-team"], "t-1");
    assert!(
        !second.headers.contains_key("authorization") && !second.headers.contains_key("x-title")
    );
}

#[tokio::test]
async fn a_providers_key_reaches_neither_the_client_nor_the_log() {
    let main = Provider::always(Script::error(401, "Incorrect key: sk-main-123")).await;
    let setup = Setup::new().config(&section("main", &main.url, "api_key_env = 'MAIN'"));
    let gateway = setup.env("MAIN", "sk-main-123").start().await;
    let reply = send_secrets(&gateway).await;
    assert_eq!(reply.error["message"], "Incorrect key: [redacted]");
    gateway.logged("key_refused").await;
    assert!(!gateway.log().contains("sk-"), "{}", gateway.log());
}

#[tokio::test]
async fn a_redirect_is_neither_followed_nor_passed_on() {
    let elsewhere = rebooker().await;
    for status in [301, 302, 307, 308] {
        let location = format!("{}/chat/completions", elsewhere.url);
        let main = Provider::always(Script::json(status, "").header("location", &location)).await;
        let reply = send_secrets(&Gateway::start(&main).await).await;
        assert_eq!((reply.status, header(&reply, "location")), (502, ""));
        assert!(reply.raw.contains("redirect") && elsewhere.seen().is_empty());
    }
}

#[tokio::test]
async fn a_providers_cookies_and_cors_headers_are_not_passed_on() {
    let script = Script::text("Hi")
        .render(&small_talk(false))
        .header("set-cookie", "a=b");
    let script = script
        .header("access-control-allow-origin", "*")
        .header("openai-version", "1");
    let main = Provider::always(script).await;
    let reply = Gateway::start(&main).await.chat(&small_talk(false)).await;
    let names = [
        "set-cookie",
        "access-control-allow-origin",
        "openai-version",
    ];
    assert_eq!(names.map(|name| header(&reply, name)), ["", "", "1"]);
}

#[tokio::test]
async fn a_key_file_is_read_again_when_it_changes() {
    let (main, _) = hesitant().await;
    let setup = Setup::new().config(&section("main", &main.url, "api_key_file = 'token'"));
    setup.write("token", "\u{feff}first-token\r\n");
    let gateway = setup.start().await;
    gateway.chat(&small_talk(false)).await;
    setup.write("token", "second-token");
    gateway.logged("reloaded").await;
    gateway.chat(&small_talk(false)).await;
    let sent = Vec::from_iter(
        main.seen()
            .into_iter()
            .map(|seen| seen.headers["authorization"].clone()),
    );
    assert_eq!(sent, ["Bearer first-token", "Bearer second-token"]);
}

#[tokio::test]
async fn an_azure_clients_deployment_is_its_model() {
    let main = rebooker().await;
    let gateway = lone(&main, "").await;
    let post = gateway.http.post(format!(
        "{}/openai/deployments/shop-gpt/chat/completions?api-version=1",
        gateway.url
    ));
    Reply::read(post.json(&without_date(false)).send().await.unwrap())
        .await
        .assert_asks("new_date");
    assert_eq!(main.seen()[0].json["model"], "shop-gpt");
}
