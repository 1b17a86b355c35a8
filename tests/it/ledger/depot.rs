//! A depot's tools, and a model that makes whichever calls a test gives it.

use serde_json::{Value, json};

use crate::support::*;

pub struct Depot {
    pub gateway: Gateway,
    _provider: Provider,
}

pub fn tools() -> Value {
    let text = json!({"type": "string"});
    let (parcel, both) = (json!({"parcel_id": text}), ["parcel_id", "depot_id"]);
    let route = json!({"parcel_id": text, "depot_id": text});
    json!([
        tool("ship_small", route.clone(), &both),
        tool("ship_large", route.clone(), &both),
        tool("ship_abroad", route, &both),
        tool("get_parcel", parcel, &["parcel_id"]),
        tool("weather", json!({"date": text}), &["date"]),
        tool("move_to", json!({"city": text}), &["city"]),
    ])
}

pub fn ship(tool: &str, parcel: &str, depot: &str) -> Value {
    json!([tool, {"parcel_id": parcel, "depot_id": depot}])
}

impl Depot {
    /// A second look gets `look` for an answer.
    pub async fn open(config: &str, contracts: &[(&str, &str)], look: Value) -> Self {
        let provider = Provider::start(move |seen| {
            let calls = seen.json["user"].as_str().unwrap_or("[]");
            let calls: Vec<(String, Value)> = serde_json::from_str(calls).unwrap();
            match seen.forced_field() {
                _ if seen.is_second_look() => Script::call("cite", &look),
                Some(_) => Script::error(400, "the contract's own question will do"),
                None => calls.iter().fold(Script::text(""), |script, (name, call)| {
                    script.and_call(name, call)
                }),
            }
        })
        .await;
        let setup = Setup::upstream(&provider).config(config);
        let setup =
            (contracts.iter()).fold(setup, |setup, (file, text)| setup.contract(file, text));
        Self {
            gateway: setup.start().await,
            _provider: provider,
        }
    }

    pub async fn turn(&self, said: &str, calls: &[Value]) -> Reply {
        self.turn_after(&[user(said)], calls).await
    }

    pub async fn turn_after(&self, messages: &[Value], calls: &[Value]) -> Reply {
        let calls = json!(calls).to_string();
        let body = json!({"model": "m", "messages": messages, "tools": tools(), "user": calls});
        self.gateway.chat(&body).await
    }
}
