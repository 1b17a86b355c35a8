//! A refund desk, at which amounts over 100 need a lead, and a model that does as each request says.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const CONTRACT: &str = "task = 'refund'\napproved_by = 'lead'\n[[field]]\nname = 'amount'\n\
    why = 'over 100 needs a lead'\non_silence = 'stop'\nwhen = 'args.amount > 100'\n\
    source = []\nowner = 'the lead'\n[[rule]]\ncheck = 'args.amount > 0'\nfield = 'amount'\n\
    say = 'A refund must be more than nothing.'";

/// How long the model thinks, so that a test can act between a turn's start and its end.
pub const THINKING: Duration = Duration::from_millis(60);

/// The header `x-does` holds a text to say, or a list of arguments of `refund`. Every call gets a
/// new id, as at a real provider.
pub async fn model() -> Provider {
    Provider::start(|seen| {
        let does = seen.headers.get("x-does").map(|does| does.as_bytes());
        let script = match does.map(serde_json::from_slice) {
            _ if seen.forced_field().is_some() || seen.is_second_look() => {
                return Script::error(400, "the contract's own question will do");
            }
            Some(Ok(Value::String(text))) => Script::text(&text),
            Some(Ok(Value::Array(calls))) => calls.iter().fold(Script::text(""), |script, call| {
                script.and_call("refund", call)
            }),
            _ => return Script::error(400, "nothing to do"),
        };
        let mut script = script.in_api_of(seen).render(&seen.json);
        if let Script::Raw { body, .. } = &mut script {
            let own = fastrand::u64(..);
            for piece in body.iter_mut() {
                if let Piece::Data(data) = piece {
                    let text = String::from_utf8_lossy(data)
                        .replace("\"call_0", &format!("\"call_{own}a"))
                        .replace("\"call_1\"", &format!("\"call_{own}b\""))
                        .replace("\"toolu_", &format!("\"toolu_{own}"));
                    *data = text.into();
                }
            }
            body.insert(0, Piece::Pause(THINKING));
        }
        script
    })
    .await
}

pub fn desk(provider: &Provider, config: &str) -> Setup {
    let setup = Setup::upstream(provider).config(config);
    setup.contract("refund.toml", CONTRACT)
}

pub const SHOWING: &str = "[escalation]\nshow_arguments = true";

pub fn refund_tool() -> Value {
    let text = json!({"type": "string"});
    let properties = json!({"order_id": text, "amount": {"type": "number"}, "note": text});
    tool("refund", properties, &["order_id", "amount"])
}

/// What the model does when it makes this one call.
pub fn refund(order: &str, amount: u64) -> Value {
    json!([{"order_id": order, "amount": amount}])
}

/// The ids of the calls that a client would run.
pub fn call_ids(reply: &Reply) -> Vec<String> {
    let choices = reply
        .parts
        .iter()
        .flat_map(|part| part["choices"].as_array());
    let said = choices
        .flatten()
        .map(|it| it.get("message").unwrap_or(&it["delta"]));
    let calls = said
        .flat_map(|said| said["tool_calls"].as_array())
        .flatten();
    calls
        .filter_map(|call| Some(call["id"].as_str()?.to_owned()))
        .collect()
}

#[derive(Clone)]
pub struct Session {
    pub name: String,
    pub history: Vec<Value>,
    pub streams: bool,
}

impl Session {
    pub fn new() -> Self {
        Self {
            name: fastrand::u64(..).to_string(),
            history: Vec::new(),
            streams: false,
        }
    }

    pub fn post(&self, gateway: &Gateway, path: &str, does: &Value) -> reqwest::RequestBuilder {
        let post = gateway.http.post(format!("{}/v1/{path}", gateway.url));
        post.header("x-clarigate-session", &self.name)
            .header("x-does", does.to_string())
    }

    /// The request of the next turn, which leaves the history as it is.
    pub fn request(&self, gateway: &Gateway, said: &str, does: &Value) -> reqwest::RequestBuilder {
        let mut messages = self.history.clone();
        messages.extend((!said.is_empty()).then(|| user(said)));
        let body = json!({"model": "m", "messages": messages, "tools": [refund_tool()], "stream": self.streams});
        self.post(gateway, "chat/completions", does).json(&body)
    }

    pub async fn send(&self, gateway: &Gateway, said: &str, does: &Value) -> Reply {
        Reply::read(self.request(gateway, said, does).send().await.unwrap()).await
    }

    pub async fn say(&mut self, gateway: &Gateway, said: &str, does: Value) -> Reply {
        let reply = self.send(gateway, said, &does).await;
        self.add(said, &reply);
        reply
    }

    pub fn add(&mut self, said: &str, reply: &Reply) {
        self.history.extend((!said.is_empty()).then(|| user(said)));
        match reply.calls.first() {
            Some((name, arguments)) => self.history.extend(called(name, arguments, "done")),
            None => self.history.push(assistant(&reply.text)),
        }
    }

    /// Newest first.
    pub async fn entries(&self, gateway: &Gateway) -> Vec<Value> {
        let path = format!("escalations?limit=500&session={}", self.name);
        let page = gateway.admin_json(&path).await;
        page["data"].as_array().unwrap().clone()
    }

    /// The states of its escalations, oldest first.
    pub async fn states(&self, gateway: &Gateway) -> String {
        let entries = self.entries(gateway).await;
        let states = entries.iter().rev().map(|it| it["state"].as_str().unwrap());
        states.collect::<Vec<_>>().join(" ")
    }
}

/// Returns the status and the entry.
pub async fn decide(gateway: &Gateway, id: &Value, body: Value) -> (u16, Value) {
    let path = format!("escalations/{}/answer", id.as_str().unwrap());
    gateway.admin_post(&path, body).await
}
