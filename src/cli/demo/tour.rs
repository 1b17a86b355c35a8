//! A guess without the gate and with it, and then a wrong pick, as text for a terminal. Every line is a real reply.

use std::io::IsTerminal;
use std::sync::Arc;

use axum::response::Response;
use http::Request;
use serde_json::{Value, json};

use super::{model, pick};
use crate::contract::Contract;
use crate::gate::Verdict;
use crate::server::{Gateway, StartError, VerdictHandle};

const PREFACE: &str = "The gate here is real. The model is scripted: it guesses missing values as \
    real\nmodels do, and needs no key and no network.\n";
const REQUEST: &str = "Rebook order A-1182.";
const LARGEST_REPLY: usize = 1 << 20;

const BOLD: u8 = 1;
const DIM: u8 = 2;
const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;

pub async fn of(gateway: &Arc<Gateway>) -> Result<String, StartError> {
    let tools = Value::from_iter(gateway.live().policy.contracts.values().map(Contract::tool));
    let body = |messages: &[Value]| {
        json!({"model": model::NAME, "messages": messages, "tools": tools}).to_string()
    };
    let user = |text: &str| json!({"role": "user", "content": text});
    let mut page = Page::new();

    page.heading("Without Clarigate");
    page.line("you", BOLD, REQUEST);
    let unguarded = model::complete(body(&[user(REQUEST)]).as_bytes());
    let message = message_of(unguarded.map_err(|error| error.message)?).await?;
    for function in message["tool_calls"].as_array().into_iter().flatten() {
        let text = |key: &str| function["function"][key].as_str().unwrap_or_default();
        page.call("runs", RED, text("name"), text("arguments"));
    }
    page.line("", DIM, "Valid JSON, with a date that nobody gave.");

    page.heading("With Clarigate");
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
    let answer = format!("15 January {}, please.", today.year() + 1);
    let mut messages = Vec::new();
    for said in [REQUEST, &answer] {
        page.line("you", BOLD, said);
        messages.push(user(said));
        let (message, verdict) = send(gateway, body(&messages)).await?;
        for call in &verdict.held {
            page.call("held", YELLOW, &call.name, &call.arguments);
        }
        if let Some(text) = message["content"].as_str() {
            page.line("asks", BOLD, text);
        }
        for call in &verdict.calls {
            page.call("runs", GREEN, &call.name, &call.arguments);
        }
        for cited in verdict
            .evidence
            .iter()
            .filter(|_| !verdict.calls.is_empty())
        {
            page.line(
                "",
                DIM,
                &format!("{} comes from {:?}", cited.field, cited.words),
            );
        }
        for assumed in &verdict.assumptions {
            page.line(
                "",
                DIM,
                &format!("{} is assumed: {}", assumed.field, assumed.why),
            );
        }
        messages.push(message);
    }
    wrong_pick(gateway, &mut page).await?;
    Ok(page.text)
}

async fn wrong_pick(gateway: &Arc<Gateway>, page: &mut Page) -> Result<(), StartError> {
    page.heading("A wrong pick");
    page.line("you", BOLD, pick::REQUEST);
    page.call("found", DIM, "list_orders", &pick::orders().to_string());
    let listing = json!({"id": "call_1", "type": "function", "function": {"name": "list_orders", "arguments": "{}"}});
    let body = json!({"model": model::NAME, "tools": [pick::tool()], "messages": [
        {"role": "user", "content": pick::REQUEST},
        {"role": "assistant", "tool_calls": [listing]},
        {"role": "tool", "tool_call_id": "call_1", "content": pick::orders().to_string()},
    ]});
    let (_, verdict) = send(gateway, body.to_string()).await?;
    for stop in &verdict.stops {
        page.call("held", YELLOW, &stop.call.name, &stop.call.arguments);
        stop.faults
            .iter()
            .for_each(|fault| page.line("", DIM, &fault.detail));
    }
    for call in &verdict.calls {
        page.call("runs", GREEN, &call.name, &call.arguments);
    }
    Ok(())
}

async fn send(gateway: &Arc<Gateway>, body: String) -> Result<(Value, Arc<Verdict>), StartError> {
    let verdict_handle = VerdictHandle::default();
    let request = Request::post("/v1/chat/completions")
        .header("content-type", "application/json")
        .header("x-clarigate-session", "tour")
        .extension(verdict_handle.clone())
        .body(body.into())?;
    let message = message_of(gateway.respond(request).await).await?;
    let verdict = verdict_handle.verdict().ok_or("the gate gave no verdict")?;
    Ok((message, verdict))
}

async fn message_of(response: Response) -> Result<Value, StartError> {
    let body = axum::body::to_bytes(response.into_body(), LARGEST_REPLY).await?;
    let reply: Value = serde_json::from_slice(&body)?;
    let message = reply.pointer("/choices/0/message").cloned();
    message.ok_or_else(|| format!("the demo's turn failed: {}", reply["error"]["message"]).into())
}

struct Page {
    text: String,
    has_colour: bool,
}

impl Page {
    fn new() -> Self {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self {
            text: PREFACE.to_owned(),
            has_colour: std::io::stdout().is_terminal() && !is_refused,
        }
    }

    fn styled(&self, style: u8, text: &str) -> String {
        match self.has_colour {
            true => format!("\x1b[{style}m{text}\x1b[0m"),
            false => text.to_owned(),
        }
    }

    fn heading(&mut self, text: &str) {
        self.text += &format!("\n{}\n", self.styled(BOLD, text));
    }

    fn line(&mut self, label: &str, style: u8, text: &str) {
        self.text += &format!("  {label:<6}{}\n", self.styled(style, text));
    }

    fn call(&mut self, label: &str, style: u8, name: &str, arguments: &str) {
        self.line(label, style, &format!("{name} {arguments}"));
    }
}
