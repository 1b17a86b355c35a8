//! A turn through the real gate, with the verdict that no ordinary client sees.

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::extract::rejection::BytesRejection;
use axum::response::{IntoResponse, Response};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Console;
use crate::contract::Contract;
use crate::gate::Verdict;
use crate::server::VerdictHandle;
use crate::server::admin::refusal;
use crate::text::in_words;
use crate::wire::{ApiError, Call};

const MAX_OPENERS: usize = 6;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlaygroundRequest<'a> {
    #[serde(borrow)]
    messages: &'a RawValue,
    model: String,
    tools: Vec<&'a RawValue>,
    session: String,
    /// A gateway key or the provider's, as a client would send it.
    #[serde(default)]
    key: String,
}

#[derive(Serialize)]
struct Chat<'a> {
    model: &'a str,
    messages: &'a RawValue,
    /// Providers refuse an empty list.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tools: &'a [&'a RawValue],
}

/// What the playground begins with.
pub async fn preset(State(Console { gateway, scripted }): State<Console>) -> Json<Value> {
    let live = gateway.live();
    let contracts = || {
        live.policy
            .contracts
            .values()
            .filter(|contract| !contract.exempt && !contract.task.contains(['*', '?']))
    };
    let routed = live.config.upstream.routes.iter();
    let mut models = routed.map(|route| route.model.to_string());
    let (model, openers) = match scripted {
        Some(scripted) => (Some(scripted.model.to_owned()), json!(scripted.openers)),
        None => {
            let opener = |contract: &Contract| format!("Please {}.", in_words(&contract.task));
            let openers = contracts().take(MAX_OPENERS).map(opener).collect();
            (models.find(|name| !name.contains(['*', '?'])), openers)
        }
    };
    Json(json!({
        "model": model.unwrap_or_default(),
        "openers": openers,
        "tools": Value::from_iter(contracts().map(Contract::tool)),
        "needs_key": !live.config.access.keys.is_empty(),
    }))
}

/// The proxy's own status stands inside the reply, so that a refused key is not taken for a
/// refused admin token.
pub async fn turn(State(console): State<Console>, body: Result<Bytes, BytesRejection>) -> Response {
    match play(&console, body).await {
        Ok(played) => Json(played).into_response(),
        Err(error) => refusal(&error),
    }
}

async fn play(console: &Console, body: Result<Bytes, BytesRejection>) -> Result<Value, ApiError> {
    let body = body.map_err(|fault| {
        let message = format!("The conversation cannot be read: {}", fault.body_text());
        ApiError::new(fault.status().as_u16(), "invalid_request", message)
    })?;
    let verdict_handle = VerdictHandle::default();
    let mut request = chat_request(&body)?;
    request.extensions_mut().insert(verdict_handle.clone());

    let limit = console.gateway.live().config.limits.reply_bytes;
    let (head, reply) = console.gateway.respond(request).await.into_parts();
    let reply = axum::body::to_bytes(reply, limit).await.map_err(|cause| {
        let message = format!("The provider's reply cannot be read: {cause}");
        ApiError::new(502, "upstream_error", message)
    })?;
    let not_json = |_| json!({"error": {"message": "The provider's reply is not JSON."}});
    Ok(json!({
        "status": head.status.as_u16(),
        "reply": serde_json::from_slice::<Value>(&reply).unwrap_or_else(not_json),
        "verdict": verdict_handle.verdict().as_deref().map(verdict_json),
    }))
}

/// None of the admin request's own headers is carried over, least of all its token.
fn chat_request(body: &[u8]) -> Result<Request<Body>, ApiError> {
    let invalid = |cause: &dyn std::fmt::Display| {
        let message = format!("The playground cannot send this: {cause}.");
        ApiError::new(400, "invalid_request", message)
    };
    let asked: PlaygroundRequest = serde_json::from_slice(body).map_err(|cause| invalid(&cause))?;
    let header = |name, text: &str| {
        let fault = format!("the {name} holds a character that no header can carry");
        HeaderValue::from_str(text).map_err(|_| invalid(&fault))
    };
    let mut request = Request::post("/v1/chat/completions")
        .header(CONTENT_TYPE, "application/json")
        .header("x-clarigate-session", header("session", &asked.session)?);
    if !asked.key.is_empty() {
        let mut key = header("key", &format!("Bearer {}", asked.key))?;
        key.set_sensitive(true);
        request = request.header(AUTHORIZATION, key);
    }
    let chat = Chat {
        model: &asked.model,
        messages: asked.messages,
        tools: &asked.tools,
    };
    let chat = serde_json::to_vec(&chat).map_err(|cause| invalid(&cause))?;
    request.body(chat.into()).map_err(|cause| invalid(&cause))
}

/// What the gate did in the turn, for the page to show beside the reply.
fn verdict_json(verdict: &Verdict) -> Value {
    let call = |call: &Call| json!({"name": call.name, "arguments": call.arguments});
    let stops = verdict.stops.iter().map(|stop| {
        json!({
            "call": call(&stop.call),
            "mode": stop.mode,
            "look": stop.look,
            "faults": stop.faults,
            "evidence": stop.evidence,
            "assumptions": stop.assumptions,
        })
    });
    let second_look = verdict.second_look.as_ref().map(|look| {
        let values = look.values.iter().map(|claim| {
            let mut shown = json!(claim);
            (shown["quotes"], shown["sum"]) = (json!(claim.quotes), json!(claim.sum));
            shown
        });
        json!({"outcome": look.outcome, "values": Value::from_iter(values)})
    });
    json!({
        "outcome": verdict.outcome,
        "declines": verdict.tells_declines,
        "question_kind": verdict.question.as_ref().map(|question| question.kind),
        "held": Value::from_iter(verdict.held.iter().map(call)),
        "violations": verdict.violations,
        "evidence": verdict.evidence,
        "assumptions": verdict.assumptions,
        "second_look": second_look,
        "stops": Value::from_iter(stops),
        "asked_field": verdict.question.as_ref().map(|question| &question.field),
    })
}
