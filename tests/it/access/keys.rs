//! Gateway keys: which requests, models and contracts each one allows.

use serde_json::json;

use super::*;
use crate::fallback::{rebooker, rebooking, with_date, without_date};

#[tokio::test]
async fn only_a_whole_key_lets_a_request_in() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "").await;
    for (name, value, status) in [
        ("authorization", "Bearer sk-shop", 200),
        ("authorization", "bearer  sk-free", 200),
        ("api-key", "sk-shop", 200),
        ("x-api-key", "sk-shop", 200),
        ("authorization", "Bearer sk-sho", 401),
        ("authorization", "Bearer sk-shopp", 401),
        ("authorization", "Bearer SK-SHOP", 401),
        ("authorization", "Basic sk-shop", 401),
        ("authorization", "Bearer", 401),
        ("x-other", "sk-shop", 401),
    ] {
        let reply = gateway
            .chat_with(&small_talk(false), &[(name, value)])
            .await;
        assert_eq!(reply.status, status, "{name}: {value}");
        assert!(status == 200 || reply.error_code() == "invalid_api_key");
        assert!(!reply.raw.contains("sk-"));
    }
    let models = gateway
        .http
        .get(format!("{}/v1/models", gateway.url))
        .send()
        .await;
    assert_eq!(
        (models.unwrap().status().as_u16(), main.seen().len()),
        (401, 4)
    );
    assert!(!gateway.log().contains("sk-"));
}

#[tokio::test]
async fn a_key_is_held_to_its_models_on_every_route() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "models = ['small-*']").await;
    let status = async |route: &str, content_type: &str, body: String| {
        let post = gateway.http.post(format!("{}/v1/{route}", gateway.url));
        let post = post
            .bearer_auth("sk-shop")
            .header("content-type", content_type);
        post.body(body).send().await.unwrap().status().as_u16()
    };
    let form = "multipart/form-data; boundary=b";
    let part = |name: &str, value: &str| {
        format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
    };
    for (model, expected) in [("small-1", 200), ("big", 403)] {
        let body = json!({"model": model, "messages": small_talk(false)["messages"]}).to_string();
        for route in ["chat/completions", "embeddings"] {
            assert_eq!(
                status(route, "application/json", body.clone()).await,
                expected
            );
        }
        let upload = part("\"model\"", model) + "--b--\r\n";
        assert_eq!(status("audio/transcriptions", form, upload).await, expected);
    }
    main.take_seen();
    let decoy = part("\"file\"", "; name=\"model\"\r\n\r\nsmall-1\r\n")
        + &part("model", "big")
        + "--b--\r\n";
    assert_eq!(status("audio/transcriptions", form, decoy).await, 403);
    for twice in [
        r#"{"model":"big","model":"small-1"}"#,
        r#"{"model":"small-1","model":"big"}"#,
    ] {
        status("embeddings", "application/json", twice.into()).await;
    }
    assert!(
        main.seen()
            .iter()
            .all(|seen| !format!("{:?}", seen.body).contains("big"))
    );
    let models = gateway.http.get(format!("{}/v1/models", gateway.url));
    assert_eq!(
        models.bearer_auth("sk-shop").send().await.unwrap().status(),
        200
    );
}

#[tokio::test]
async fn a_task_outside_a_keys_contracts_is_refused() {
    let main = rebooker().await;
    let gateway = keyed(&main, "contracts = ['rebook_*']").await;
    let refused = chat_as(&gateway, "shop", &with_date(false)).await;
    assert_eq!(
        (refused.status, refused.error_code()),
        (403, "contract_not_allowed")
    );
    assert!(main.seen().is_empty());
    let mut request = without_date(false);
    request["tools"] = json!([request["tools"][1]]);
    chat_as(&gateway, "shop", &request)
        .await
        .assert_asks("new_date");
}

#[tokio::test]
async fn a_key_has_its_own_mode() {
    let main = rebooker().await;
    let gateway = keyed(&main, "mode = 'observe'").await;
    let observed = chat_as(&gateway, "shop", &without_date(false)).await;
    assert_eq!(
        observed.calls,
        [("rebook_order".into(), rebooking().to_string())]
    );
    chat_as(&gateway, "free", &without_date(false))
        .await
        .assert_asks("new_date");
}

#[tokio::test]
async fn a_reload_revokes_a_key() {
    let (main, _) = hesitant().await;
    let gateway = keyed(&main, "").await;
    assert_eq!(shop_status(&gateway).await, 200);
    let only_free = "[[key]]\nname = 'free'\nsecret_env = 'FREE'";
    reconfigure(&gateway, &section("main", &main.url, only_free)).await;
    assert_eq!(shop_status(&gateway).await, 401);
}
