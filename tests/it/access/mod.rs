//! Gateway keys, their limits, and who may reach each address.

mod budgets;
mod charges;
mod guards;
mod keys;
mod limits;
mod scope;
mod valkey;

use serde_json::{Value, json};

use crate::fallback::{header, hesitant, reconfigure, section, small_talk};
use crate::support::{Gateway, Provider, Reply, Setup, eventually};

/// Has the unrestricted key "free", and then "shop", whose section `more` follows.
fn config(main: &Provider, more: &str) -> String {
    let keys =
        "[[key]]\nname = 'free'\nsecret_env = 'FREE'\n[[key]]\nname = 'shop'\nsecret_env = 'SHOP'";
    section("main", &main.url, keys) + more
}

async fn keyed(main: &Provider, more: &str) -> Gateway {
    let setup = Setup::new().config(&config(main, more));
    setup
        .env("FREE", "sk-free")
        .env("SHOP", "sk-shop")
        .start()
        .await
}

/// Returns once the reply has begun.
async fn begin(gateway: &Gateway, key: &str, request: &Value) -> reqwest::Response {
    let post = gateway.post().bearer_auth(format!("sk-{key}"));
    post.json(request).send().await.unwrap()
}

async fn chat_as(gateway: &Gateway, key: &str, request: &Value) -> Reply {
    Reply::read(begin(gateway, key, request).await).await
}

/// The status of some small talk under the key "shop".
async fn shop_status(gateway: &Gateway) -> u16 {
    chat_as(gateway, "shop", &small_talk(false)).await.status
}

async fn wait_until_admitted(gateway: &Gateway) {
    let is_admitted = async || (shop_status(gateway).await == 200).then_some(());
    eventually("a request to be admitted", is_admitted).await;
}
