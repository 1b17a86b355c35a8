//! What the admin address serves for the console.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const TOKEN: &str = "the-admin-token-of-this-test";

fn turn(text: &str) -> Value {
    json!({"model": "m", "session": "s", "messages": [user(text)], "tools": tools()})
}

async fn play(gateway: &Gateway, turn: &Value) -> (u16, Value) {
    let url = format!("{}/api/console/playground", gateway.admin);
    let post = gateway.http.post(url).bearer_auth(TOKEN).json(turn);
    let response = post.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn guesser() -> Provider {
    let guess = json!({"order_id": "A-1182", "new_date": "2027-01-05"});
    Provider::start(guessing("rebook_order", &guess)).await
}

async fn guarded(provider: &Provider) -> Gateway {
    let setup = Setup::upstream(provider).env("CLARIGATE_ADMIN_TOKEN", TOKEN);
    setup.start().await
}

#[tokio::test]
async fn every_asset_is_served_under_the_policy_and_without_a_token() {
    let provider = guesser().await;
    let gateway = guarded(&provider).await;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/console/assets");
    let mut unread = vec![root.clone()];
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let url = match path.strip_prefix(&root).unwrap().to_str().unwrap() {
            "types.d.ts" => continue,
            "index.html" => format!("{}/", gateway.admin),
            name => format!("{}/console/{name}", gateway.admin),
        };
        let response = gateway.http.get(&url).send().await.unwrap();
        assert_eq!(response.status(), 200, "{url}");
        let policy = response.headers()["content-security-policy"].to_str();
        assert!(policy.is_ok_and(|p| p.starts_with("default-src 'none'") && !p.contains("unsafe")));
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(response.text().await.unwrap(), text);
    }
}

#[tokio::test]
async fn data_needs_the_token_and_the_proxy_address_has_none_of_it() {
    let provider = guesser().await;
    let gateway = guarded(&provider).await;
    for name in ["gateway", "contracts", "playground"] {
        let get = |base: &str| gateway.http.get(format!("{base}/api/console/{name}"));
        let status = async |get: reqwest::RequestBuilder| get.send().await.unwrap().status();
        assert_eq!(status(get(&gateway.admin)).await, 401);
        assert_eq!(status(get(&gateway.admin).bearer_auth(TOKEN)).await, 200);
        assert_eq!(status(get(&gateway.url).bearer_auth(TOKEN)).await, 404);
    }
}

#[tokio::test]
async fn the_playground_sees_the_held_call_beside_a_reply_that_does_not_hold_it() {
    let provider = guesser().await;
    let gateway = guarded(&provider).await;
    let (_, played) = play(&gateway, &turn("Rebook order A-1182.")).await;
    assert_eq!(played["verdict"]["asked_field"], "new_date");
    assert!(played["verdict"]["held"].to_string().contains("2027-01-05"));
    assert_eq!(played["reply"]["clarigate"]["outcome"], "ask");
    assert!(!played["reply"].to_string().contains("2027-01-05"));
}

#[tokio::test]
async fn the_provider_gets_the_key_that_was_typed_and_never_the_admin_token() {
    let provider = Provider::always(Script::text("Hello.")).await;
    let gateway = guarded(&provider).await;
    let mut asked = turn("Hi");
    play(&gateway, &asked).await;
    asked["key"] = "sk-typed".into();
    play(&gateway, &asked).await;
    let seen = provider.seen();
    assert_eq!(seen[0].headers.get("authorization"), None);
    assert_eq!(seen[1].headers["authorization"], "Bearer sk-typed");
}

#[tokio::test]
async fn the_playground_needs_a_gateway_key_like_any_client() {
    let provider = guesser().await;
    let setup = Setup::upstream(&provider).env("SHOP_KEY", "the-key-of-the-shop-in-this-test");
    let setup = setup.config("[[key]]\nname = 'shop'\nsecret_env = 'SHOP_KEY'");
    let (status, played) = play(&setup.start().await, &turn("Hi")).await;
    assert_eq!((status, &played["status"]), (200, &json!(401)));
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn bad_input_names_its_cause() {
    let provider = guesser().await;
    let gateway = guarded(&provider).await;
    for (member, value, cause) in [
        ("tools", json!({}), "expected a sequence"),
        ("key", json!("two\nlines"), "the key holds"),
        ("modle", json!("m"), "unknown field `modle`"),
    ] {
        let mut asked = turn("Hi");
        asked[member] = value;
        let (got, reply) = play(&gateway, &asked).await;
        assert_eq!(got, 400);
        assert!(
            reply["error"]["message"].to_string().contains(cause),
            "{reply}"
        );
    }
}
