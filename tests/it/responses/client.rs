//! Reads a response, and checks that a stream's events add up to it.

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use crate::support::Gateway;

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub raw: String,
    /// The body, the last event's response, or the error's event.
    pub body: Value,
}

pub fn post(gateway: &Gateway, request: &Value) -> reqwest::RequestBuilder {
    let url = gateway.url.trim_end_matches("/v1");
    gateway
        .http
        .post(format!("{url}/v1/responses"))
        .json(request)
}

pub async fn respond(gateway: &Gateway, request: &Value) -> Response {
    Response::read(post(gateway, request).send().await.unwrap()).await
}

impl Response {
    pub async fn read(response: reqwest::Response) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let raw = response.text().await.unwrap();
        let body = serde_json::from_str(&raw).unwrap_or_else(|_| follow(&raw));
        Self {
            status,
            headers,
            raw,
            body,
        }
    }

    pub fn output(&self) -> Vec<Value> {
        self.body["output"].as_array().cloned().unwrap_or_default()
    }

    pub fn kinds(&self) -> Vec<String> {
        self.output()
            .iter()
            .map(|item| text(&item["type"]))
            .collect()
    }

    pub fn text(&self) -> String {
        let texts = self
            .output()
            .into_iter()
            .map(|item| text(&item["content"][0]["text"]));
        texts.collect()
    }

    pub fn calls(&self) -> Vec<(String, String)> {
        let calls = self
            .output()
            .into_iter()
            .filter(|item| item["type"] == "function_call");
        calls
            .map(|call| (text(&call["name"]), text(&call["arguments"])))
            .collect()
    }

    pub fn outcome(&self) -> &Value {
        &self.body["clarigate"]["outcome"]
    }

    #[track_caller]
    pub fn assert_asks(&self, field: &str) {
        let asked = &self.body["clarigate"]["pending"]["asked_field"];
        assert_eq!((self.status, asked), (200, &json!(field)), "{}", self.raw);
        assert_eq!(self.body["status"], "completed");
        assert_eq!(
            (self.text().matches('?').count(), self.calls().len()),
            (1, 0)
        );
    }

    #[track_caller]
    pub fn assert_delivers(&self, name: &str, arguments: impl ToString) {
        assert_eq!(self.outcome(), "deliver", "{}", self.raw);
        assert_eq!(self.calls(), [(name.to_owned(), arguments.to_string())]);
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, says: &str) {
        assert_eq!(self.status, status, "{}", self.raw);
        assert!(
            text(&self.body["error"]["message"]).contains(says),
            "{}",
            self.raw
        );
    }

    #[track_caller]
    pub fn assert_lacks(&self, words: &str) {
        assert!(!self.raw.contains(words), "`{words}` leaked: {}", self.raw);
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn follow(raw: &str) -> Value {
    let mut events = Vec::new();
    for (number, event) in raw.split_terminator("\n\n").enumerate() {
        let (name, data) = event.split_once("\ndata: ").expect(raw);
        let event: Value = data.parse().unwrap();
        assert_eq!(name, format!("event: {}", text(&event["type"])));
        assert_eq!(event["sequence_number"], number, "{raw}");
        events.push(event);
    }
    assert_eq!(events[0]["type"], "response.created", "{raw}");
    let last = events.pop().unwrap();
    if last["type"] == "error" {
        return last;
    }
    let response = &last["response"];
    assert_eq!(
        last["type"],
        format!("response.{}", text(&response["status"]))
    );
    assert_eq!(response["id"], events[0]["response"]["id"]);
    assert_eq!(json!(items(&events, raw)), response["output"], "{raw}");
    response.clone()
}

/// Each item as its `done` event has it, which must be what its deltas spelt.
fn items(events: &[Value], raw: &str) -> Vec<Value> {
    let mut items: Vec<(Value, String, Value)> = Vec::new();
    for event in events {
        let Some(index) = event["output_index"].as_u64() else {
            continue;
        };
        if event["type"] == "response.output_item.added" {
            assert_eq!(index as usize, items.len(), "{raw}");
            items.push((event["item"]["id"].clone(), String::new(), Value::Null));
        }
        let (id, spelt, done) = &mut items[index as usize];
        assert!(done.is_null(), "an event follows its item's end: {raw}");
        assert_eq!(event.get("item_id").unwrap_or(&event["item"]["id"]), id);
        *spelt += &text(&event["delta"]);
        if event["type"] == "response.output_item.done" {
            *done = event["item"].clone();
            let part = &done["content"][0];
            let words = [&part["text"], &part["refusal"], &done["summary"][0]["text"]];
            let words = words
                .into_iter()
                .chain([&done["arguments"], &done["input"]]);
            if done["type"] != "mcp_call" {
                assert_eq!(words.map(text).collect::<String>(), *spelt, "{raw}");
            }
        }
    }
    items.into_iter().map(|(_, _, done)| done).collect()
}
