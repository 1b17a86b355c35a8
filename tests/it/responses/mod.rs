//! `POST /v1/responses`, at providers that have it and at those that have only chat completions.

mod client;
mod gate;
mod leaks;
pub mod native;
mod newer;
mod routing;
mod stored;
mod translation;

use serde_json::{Value, json};

use crate::support::*;
use client::{Response, respond};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Speaks {
    Responses,
    Chat,
}

const BOTH: [bool; 2] = [false, true];

/// Each kind of provider, streamed and not.
const WAYS: [(Speaks, bool); 4] = [
    (Speaks::Responses, false),
    (Speaks::Responses, true),
    (Speaks::Chat, false),
    (Speaks::Chat, true),
];

async fn provider(
    speaks: Speaks,
    model: impl Fn(&Seen) -> Script + Send + Sync + 'static,
) -> Provider {
    Provider::start(move |seen| match (speaks, seen.path.as_str()) {
        (Speaks::Responses, "/v1/responses") => native::render(model(seen), &seen.json),
        (Speaks::Chat, "/v1/chat/completions") => model(seen),
        _ => Script::error(404, "no such route"),
    })
    .await
}

async fn start(
    speaks: Speaks,
    model: impl Fn(&Seen) -> Script + Send + Sync + 'static,
) -> (Provider, Gateway) {
    let provider = provider(speaks, model).await;
    let config = section("main", &provider, speaks);
    (provider, Setup::new().config(&config).start().await)
}

fn section(name: &str, provider: &Provider, speaks: Speaks) -> String {
    let api = match speaks {
        Speaks::Responses => "native",
        Speaks::Chat => "translate",
    };
    let url = &provider.url;
    format!("[[provider]]\nname = '{name}'\nurl = '{url}'\nresponses_api = '{api}'\n")
}

/// A request with the shop's tools.
fn asking(input: impl Into<Value>, stream: bool) -> Value {
    let flat = |tool: &Value| with(tool["function"].clone(), json!({"type": "function"}));
    let tools: Vec<_> = tools().as_array().unwrap().iter().map(flat).collect();
    json!({"model": "m", "input": input.into(), "tools": tools, "stream": stream})
}

const VAGUE: &str = "Rebook order A-1182.";
const WHOLE: &str = "Rebook order A-1182 for 2031-01-05.";
const DATE: &str = "2031-01-05";

fn rebooking() -> Value {
    json!({"order_id": "A-1182", "new_date": DATE})
}

fn is_repair(seen: &Seen) -> bool {
    String::from_utf8_lossy(&seen.body).contains("Not carried out")
}
