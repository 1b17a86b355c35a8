//! Without gateway keys, a client's own credentials keep its data apart from other clients'.

use sha2::{Digest, Sha256};

use super::*;
use crate::support::Script;

type Client<'a> = (&'a [(&'a str, &'a str)], &'a str);

async fn respond(gateway: &Gateway, (headers, query): Client<'_>, previous: &Value) -> Reply {
    let post = gateway
        .http
        .post(format!("{}/v1/responses{query}", gateway.url));
    let post = headers
        .iter()
        .fold(post, |post, (name, value)| post.header(*name, *value));
    let body = json!({"model": "m", "input": "Hi", "previous_response_id": previous});
    Reply::read(post.json(&body).send().await.unwrap()).await
}

async fn translating(main: &Provider) -> Gateway {
    Setup::new()
        .config(&section("main", &main.url, "responses_api = 'translate'"))
        .start()
        .await
}

#[tokio::test]
async fn clients_that_differ_by_any_credential_share_no_stored_response() {
    let main = Provider::always(Script::text("Hi")).await;
    let gateway = translating(&main).await;
    let shared = ("authorization", "Bearer shared");
    let pairs: [(Client, Client, u16); 7] = [
        (
            (&[("authorization", "Basic YTpi")], ""),
            (&[("authorization", "Basic Yzpk")], ""),
            400,
        ),
        ((&[("x-goog-api-key", "ann")], ""), (&[], ""), 400),
        (
            (&[shared, ("x-api-key", "ann")], ""),
            (&[shared, ("x-api-key", "bob")], ""),
            400,
        ),
        (
            (&[shared, ("cf-aig-authorization", "ann")], ""),
            (&[shared], ""),
            400,
        ),
        ((&[], "?key=ann"), (&[], "?key=bob"), 400),
        (
            (&[shared, ("idempotency-key", "1")], "?beta=true"),
            (&[shared, ("idempotency-key", "2")], ""),
            200,
        ),
        ((&[shared], ""), (&[("api-key", "shared")], ""), 200),
    ];
    for (ann, bob, status) in pairs {
        let id = &respond(&gateway, ann, &Value::Null).await.parts[0]["id"];
        assert_eq!(respond(&gateway, ann, id).await.status, 200, "{ann:?}");
        assert_eq!(respond(&gateway, bob, id).await.status, status, "{bob:?}");
    }
}

/// Approvals are stored under this name.
#[tokio::test]
async fn a_lone_key_has_the_name_in_the_ledger_that_it_always_had() {
    let main = Provider::always(Script::text("Hi")).await;
    let gateway = translating(&main).await;
    respond(
        &gateway,
        (
            &[("authorization", "Bearer sk-1"), ("x-api-key", "sk-1")],
            "",
        ),
        &Value::Null,
    )
    .await;
    let name = format!("key:{}", hex::encode(&Sha256::digest("sk-1")[..8]));
    assert_eq!(
        gateway.admin_json("measures").await["spend"][0]["key"],
        name
    );
}

#[tokio::test]
async fn one_key_cannot_list_what_another_stored_at_the_provider() {
    let main = Provider::always(Script::json(200, "{}")).await;
    for (settings, listed) in [
        ("", 403),
        ("mode = 'observe'\n", 403),
        ("pass_through = ['/v1/files']\n", 200),
        ("pass_through = ['/v1/file']\n", 403),
    ] {
        let setup = Setup::new().config(&(settings.to_owned() + &config(&main, "")));
        let gateway = setup
            .env("FREE", "sk-free")
            .env("SHOP", "sk-shop")
            .start()
            .await;
        for (path, status) in [
            ("files", listed),
            ("files/?purpose=batch", listed),
            ("files/file-7Qx/content", 200),
            ("fine_tuning/jobs", 403),
            ("models", 200),
        ] {
            let get = gateway.http.get(format!("{}/v1/{path}", gateway.url));
            let reply = get.bearer_auth("sk-shop").send().await.unwrap();
            assert_eq!(reply.status(), status, "{settings}{path}");
        }
    }
}
