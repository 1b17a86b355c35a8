//! Providers: fallback, retries, quirks, keys on the wire, TLS, metering, and a running gateway.

mod credentials;
mod lifecycle;
mod metering;
mod outages;
mod quirks;
mod reply_quirks;
mod retries;
mod transport;
mod weights;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::sync::Notify;

pub use crate::support::shop::rebooking;
use crate::support::{
    Gateway, Piece, Provider, Reply, Script, Seen, Setup, eventually, guessing, request, user,
};

/// A model that makes the same call whether or not the date was given.
pub async fn rebooker() -> Provider {
    Provider::start(guessing("rebook_order", &rebooking())).await
}

pub fn with_date(stream: bool) -> Value {
    request(&[user("Rebook order A-1182 for 2027-01-15.")], stream)
}

pub fn without_date(stream: bool) -> Value {
    request(&[user("Rebook order A-1182")], stream)
}

/// A request with no tools.
pub fn small_talk(stream: bool) -> Value {
    json!({"model": "m", "messages": [user("Hello")], "stream": stream})
}

pub fn section(name: &str, url: &str, more: &str) -> String {
    format!("[[provider]]\nname = '{name}'\nurl = '{url}'\n{more}\n")
}

/// `more` follows the section of "main".
async fn lone(main: &Provider, more: &str) -> Gateway {
    Setup::new()
        .config(&section("main", &main.url, more))
        .start()
        .await
}

/// `more` follows the section of "backup".
async fn pair(main: &Provider, backup: &Provider, more: &str) -> Gateway {
    let config = section("main", &main.url, "") + &section("backup", &backup.url, more);
    Setup::new().config(&config).start().await
}

pub fn header<'a>(reply: &'a Reply, name: &str) -> &'a str {
    reply
        .headers
        .get(name)
        .map_or("", |value| value.to_str().unwrap())
}

fn served_by(reply: &Reply) -> &str {
    header(reply, "x-clarigate-provider")
}

/// A port that refuses connections for as long as the socket is kept, and its address.
pub fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    (socket, address)
}

/// The sum of a metric's series that have all of these `label="value"` pairs.
pub async fn total(gateway: &Gateway, name: &str, labels: &[(&str, &str)]) -> f64 {
    let has_labels = |line: &&str| {
        labels
            .iter()
            .all(|(k, v)| line.contains(&format!("{k}=\"{v}\"")))
    };
    (gateway.admin_text("/metrics").await.lines())
        .filter(|line| line.split(['{', ' ']).next() == Some(name))
        .filter(has_labels)
        .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
        .sum()
}

async fn tries(gateway: &Gateway, provider: &str, result: &str) -> f64 {
    let labels = [("provider", provider), ("result", result)];
    total(gateway, "clarigate_provider_tries_total", &labels).await
}

/// Writes the config, and waits until the gateway has taken it up.
pub async fn reconfigure(gateway: &Gateway, config: &str) {
    let reloads = || gateway.log().matches("reloaded").count();
    let before = reloads();
    gateway.setup.write("next.toml", config);
    std::fs::rename(
        gateway.setup.path("next.toml"),
        gateway.setup.path("clarigate.toml"),
    )
    .unwrap();
    eventually("a reload", async || (reloads() > before).then_some(())).await;
}

/// Streams "Hello", and " world" once notified. An unstreamed request is answered at once.
pub async fn hesitant() -> (Provider, Arc<Notify>) {
    let go_on = Arc::new(Notify::new());
    let stream = Script::stream(vec![
        Piece::delta(json!({"role": "assistant", "content": "Hello"})),
        Piece::Wait(go_on.clone()),
        Piece::delta(json!({"content": " world"})),
        Piece::finish("stop"),
        Piece::event("[DONE]"),
    ]);
    let answer = move |seen: &Seen| match seen.json["stream"].as_bool() {
        Some(true) => stream.clone(),
        _ => Script::text("Hi"),
    };
    (Provider::start(answer).await, go_on)
}
