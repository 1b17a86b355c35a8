//! Anthropic's Messages API, at a provider that has it and at one that does not.

mod native;
mod newer;
mod thinking;
mod translation;

use serde_json::{Value, json};

use crate::support::shop::rebooking;
use crate::support::*;

const NO_DATE: &str = "Rebook order A-1182";
const WITH_DATE: &str = "Rebook order A-1182 for 2027-01-15.";

fn asking(messages: &[Value], stream: bool) -> Value {
    let own = |tool: &Value| json!({"name": tool["function"]["name"], "input_schema": tool["function"]["parameters"]});
    json!({"model": "m", "max_tokens": 500, "stream": stream, "messages": messages, "tools": Value::from_iter(tools().as_array().unwrap().iter().map(own))})
}

/// A model's reply as a message.
pub fn render(script: Script, request: &Value) -> Script {
    let Script::Model { text: said, calls } = script else {
        return script;
    };
    let said = Some(text(&said)).filter(|_| !said.is_empty());
    let calls = calls
        .iter()
        .map(|(name, input)| tool_use(name, input.parse().unwrap()));
    answer(
        json!({"content": Value::from_iter(said.into_iter().chain(calls))}),
        request,
    )
}

fn tool_use(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": format!("toolu_{}", fastrand::u32(..)), "name": name, "input": input})
}

/// A message with these members, streamed or not as the request asks.
pub fn answer(members: Value, request: &Value) -> Script {
    let calls = members["content"]
        .as_array()
        .unwrap()
        .iter()
        .any(|block| block["type"] == "tool_use");
    let usual = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": request["model"],
        "stop_reason": if calls { "tool_use" } else { "end_turn" },
        "usage": {"input_tokens": 10, "output_tokens": 5},
    });
    let message = with(usual, members);
    match request["stream"] == true {
        true => stream_of(&events(&message)),
        false => Script::json(200, message),
    }
}

pub fn stream_of(events: &[Value]) -> Script {
    let piece = |event: &Value| {
        Piece::Data(
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
            .into(),
        )
    };
    Script::stream(events.iter().map(piece).collect())
}

/// A reply's blocks as a stream's events.
pub fn events(message: &Value) -> Vec<Value> {
    let mut opening = message.clone();
    (opening["content"], opening["stop_reason"]) = (json!([]), Value::Null);
    let mut events = vec![
        json!({"type": "message_start", "message": opening}),
        json!({"type": "ping"}),
    ];
    for (index, whole) in message["content"].as_array().unwrap().iter().enumerate() {
        let (mut block, mut deltas) = (whole.clone(), Vec::new());
        for (member, kind, key) in [
            ("text", "text_delta", "text"),
            ("thinking", "thinking_delta", "thinking"),
            ("signature", "signature_delta", "signature"),
            ("input", "input_json_delta", "partial_json"),
        ] {
            let Some(value) = whole.get(member) else {
                continue;
            };
            block[member] = if member == "input" {
                json!({})
            } else {
                json!("")
            };
            let text: Vec<_> = value
                .as_str()
                .map_or(value.to_string(), str::to_owned)
                .chars()
                .collect();
            deltas.extend(
                text.chunks(if member == "signature" { 999 } else { 23 })
                    .map(|piece| json!({"type": kind, key: String::from_iter(piece)})),
            );
        }
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 5}}));
    events.push(json!({"type": "message_stop"}));
    events
}

/// Puts a stream together as strictly as the SDKs do.
fn accumulate(raw: &str) -> Value {
    let (mut message, mut input, mut is_open) = (Value::Null, String::new(), false);
    for event in raw.split_terminator("\n\n") {
        let (name, data) = event
            .strip_prefix("event: ")
            .unwrap()
            .split_once("\ndata: ")
            .unwrap();
        let event: Value = data.parse().unwrap();
        assert_eq!(event["type"], name);
        let at = event["index"].as_u64().unwrap_or(0) as usize;
        match name {
            "message_start" => {
                assert!(std::mem::replace(&mut message, event["message"].clone()).is_null())
            }
            "content_block_start" => {
                let content = message["content"].as_array_mut().unwrap();
                assert_eq!(
                    (at, std::mem::replace(&mut is_open, true)),
                    (content.len(), false),
                    "{raw}"
                );
                content.push(event["content_block"].clone());
            }
            "content_block_delta" => {
                input += event["delta"]["partial_json"].as_str().unwrap_or_default();
                for (key, piece) in ["text", "thinking", "signature"]
                    .iter()
                    .filter_map(|key| Some((key, event["delta"][key].as_str()?)))
                {
                    message["content"][at][key] =
                        (message["content"][at][key].as_str().unwrap().to_owned() + piece).into();
                }
            }
            "content_block_stop" => {
                assert!(std::mem::take(&mut is_open));
                if event["incomplete"] == true {
                    message["content"].as_array_mut().unwrap().pop();
                } else if !input.is_empty() {
                    message["content"][at]["input"] = std::mem::take(&mut input).parse().unwrap();
                }
            }
            "message_delta" => {
                (
                    message["stop_reason"],
                    message["usage"],
                    message["clarigate"],
                ) = (
                    event["delta"]["stop_reason"].clone(),
                    event["usage"].clone(),
                    event["clarigate"].clone(),
                )
            }
            "message_stop" => return Some(message).filter(|_| !is_open).unwrap(),
            "error" => return event,
            _ => {}
        }
    }
    panic!("the stream has no end: {raw}")
}

async fn post(gateway: &Gateway, path: &str, body: &Value) -> (u16, Value) {
    let post = gateway
        .http
        .post(format!("{}/v1/{path}?beta=true", gateway.url))
        .header("x-api-key", "the-clients-key")
        .header("anthropic-beta", "some-beta");
    let response = post.json(body).send().await.unwrap();
    let (status, raw) = (response.status().as_u16(), response.text().await.unwrap());
    (status, raw.parse().unwrap_or_else(|_| accumulate(&raw)))
}

async fn send(gateway: &Gateway, body: &Value) -> Value {
    let (status, message) = post(gateway, "messages", body).await;
    assert_eq!(status, 200, "{message}");
    message
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// Ask, answer, deliver, with a model that always makes the same call.
async fn converse(gateway: &Gateway) {
    for stream in [false, true] {
        let asked = send(gateway, &asking(&[user(NO_DATE)], stream)).await;
        assert_eq!(
            asked["content"],
            json!([text("Could you tell me the new date?")])
        );
        assert_eq!(
            [
                &asked["stop_reason"],
                &asked["clarigate"]["pending"]["asked_field"]
            ],
            ["end_turn", "new_date"]
        );
        assert_eq!(
            [
                &asked["usage"]["input_tokens"],
                &asked["usage"]["output_tokens"]
            ],
            [20, 10]
        );
        let history = [
            user(NO_DATE),
            json!({"role": "assistant", "content": asked["content"]}),
            user("2027-01-15"),
        ];
        let delivered = send(gateway, &asking(&history, stream)).await;
        assert_eq!(
            (&delivered["content"][0]["input"], &delivered["stop_reason"]),
            (&rebooking(), &json!("tool_use"))
        );
    }
}
