//! A shop that rebooks orders, its customers, and the operator's view of them.

use serde_json::{Value, json};

use crate::support::*;

pub const OPENING: &str = "Please rebook order A-1042.";
pub const DATE: &str = "2031-01-05";
pub const SHOP_KEY: &str = "shop-0123456789abcdef0123456789";
pub const BANK_KEY: &str = "bank-0123456789abcdef0123456789";

pub fn rebooking() -> Value {
    json!({"order_id": "A-1042", "new_date": DATE})
}

/// Always rebooks to the same date. Its questions are its own, so only the ledger knows them.
pub async fn guesser() -> Provider {
    Provider::start(guessing("rebook_order", &rebooking())).await
}

/// The contract with further keys, for the task and for `new_date`.
pub fn shop(provider: &Provider, task_keys: &str, date_keys: &str) -> Setup {
    let contract = format!(
        "task = 'rebook_order'\napproved_by = 'support lead'\n{task_keys}\n\
         [[field]]\nname = 'order_id'\nwhy = 'it names the order'\non_silence = 'stop'\n\
         [[field]]\nname = 'new_date'\nwhy = 'it is the target'\non_silence = 'stop'\n\
         constraint = 'date'\n{date_keys}\n"
    );
    Setup::upstream(provider).contract("rebook_order.toml", &contract)
}

pub fn with_two_keys(setup: Setup) -> Setup {
    let keys = "[[key]]\nname = 'shop'\nsecret_env = 'SHOP'\n\
                [[key]]\nname = 'bank'\nsecret_env = 'BANK'";
    setup
        .config(keys)
        .env("SHOP", SHOP_KEY)
        .env("BANK", BANK_KEY)
}

/// A client that echoes only the text of each reply.
#[derive(Clone, Default)]
pub struct Customer {
    pub session: Option<&'static str>,
    pub key: Option<&'static str>,
    pub user: Option<&'static str>,
    pub streams: bool,
    pub history: Vec<Value>,
}

impl Customer {
    pub fn named(session: &'static str) -> Self {
        Self {
            session: Some(session),
            ..Self::default()
        }
    }

    pub async fn says(&mut self, gateway: &Gateway, words: &str) -> Reply {
        self.history.push(user(words));
        let reply = self.sends(gateway).await;
        match reply.calls.first() {
            Some((name, arguments)) => self.history.extend(called(name, arguments, "done")),
            None => self.history.push(assistant(&reply.text)),
        }
        reply
    }

    pub async fn sends(&self, gateway: &Gateway) -> Reply {
        let mut body = request(&self.history, self.streams);
        if let Some(user) = self.user {
            body["user"] = user.into();
        }
        let mut post = gateway.post().json(&body);
        if let Some(session) = self.session {
            post = post.header("x-clarigate-session", session);
        }
        if let Some(key) = self.key {
            post = post.bearer_auth(key);
        }
        Reply::read(post.send().await.unwrap()).await
    }

    /// Asked twice in vain, on these gateways in turn. Returns the third reply.
    pub async fn stalls(&mut self, gateways: [&Gateway; 3]) -> Reply {
        self.says(gateways[0], OPENING)
            .await
            .assert_asks("new_date");
        self.says(gateways[1], "Hmm.").await.assert_asks("new_date");
        self.says(gateways[2], "Hard to say.").await
    }
}

#[track_caller]
pub fn assert_escalates(reply: &Reply) {
    assert_eq!(
        (reply.outcome(), reply.calls.len()),
        ("escalate", 0),
        "{}",
        reply.raw
    );
    assert!(
        reply.text.contains("a person will take over"),
        "{}",
        reply.text
    );
}

pub fn id(reply: &Reply) -> &str {
    reply.clarigate["id"].as_str().unwrap()
}

pub async fn api(gateway: &Gateway, path: &str) -> Value {
    let body: Value = gateway
        .admin_text(&format!("/api/{path}"))
        .await
        .parse()
        .unwrap();
    assert!(body["error"].is_null(), "{path}: {body}");
    body
}

pub fn each<'a>(list: &'a Value, member: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[member].as_str().unwrap()).collect()
}

/// The kinds of a question's events, with spaces between.
pub async fn timeline(gateway: &Gateway, reply: &Reply) -> String {
    let question = api(gateway, &format!("questions/{}", id(reply))).await;
    each(&question["events"], "kind").join(" ")
}

pub async fn answer(gateway: &Gateway, escalated: &Reply, text: &str) {
    let url = format!("{}/api/escalations/{}/answer", gateway.admin, id(escalated));
    let response = gateway
        .http
        .post(url)
        .json(&json!({"value": text}))
        .send()
        .await
        .unwrap();
    assert_eq!(response.status(), 200, "{:?}", response.text().await);
}

pub async fn rate(gateway: &Gateway, key: &str, reply: &Reply, rating: &str) -> u16 {
    let post = gateway
        .http
        .post(format!("{}/v1/clarigate/feedback", gateway.url));
    let body = json!({"id": id(reply), "rating": rating});
    post.bearer_auth(key)
        .json(&body)
        .send()
        .await
        .unwrap()
        .status()
        .as_u16()
}

/// The exit code of `clarigate report`, and all that it printed.
pub fn report(setup: &Setup, args: &[&str]) -> (i32, String) {
    let output = setup.command().arg("report").args(args).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}
