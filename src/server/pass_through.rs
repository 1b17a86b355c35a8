//! Serves the routes that are not judged, such as embeddings. The key's models and budget are
//! checked, and the provider's reply is copied to the client.

use std::sync::Arc;

use bytes::Bytes;
use http::{Method, StatusCode};
use memchr::memmem;
use serde_json::{Value, json};

use super::access::named_model;
use super::blocking::run_blocking_if_large;
use super::responder::{JSON, Responder};
use super::route::Cost;
use super::stored_responses::KeyResponses;
use crate::provider::{Caller, Upstream};
use crate::wire::{ApiError, ModelUsage, Reply, Usage, other_models, responses};

/// A reply's `usage` stands at its end; this much of it is kept to find it.
const TAIL: usize = 2048;

pub async fn serve(
    client: &mut Responder,
    method: Method,
    path: &str,
    cost: Cost,
    caller: &Caller,
    mut body: Bytes,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.context.live);
    let model = run_blocking_if_large(body.len(), || named_model(&caller.headers, &body));
    client.context.model = model.clone().unwrap_or_default();
    let cost = if body.is_empty() { Cost::Nothing } else { cost };
    let mut others = Vec::new();
    match cost {
        Cost::Nothing if model.is_none() || path.starts_with("/files") => {}
        Cost::Nothing => client.context.identity.allow_model(model.as_deref())?,
        Cost::Unseen if client.context.identity.is_limited_by_model() => {
            let message = format!(
                "The key `{}` has a budget or a list of models, and this gateway cannot see what {path:.200} uses.",
                client.context.identity.name()
            );
            return Err(ApiError::new(403, "route_not_allowed", message));
        }
        Cost::Unseen => {}
        Cost::Tokens => {
            others = run_blocking_if_large(body.len(), || other_models(&body, None));
            client.check_key(model.as_deref(), &others).await?;
        }
    }
    if path.starts_with("/responses/") && !body.is_empty() {
        body = with_stored_history(client, body).await?;
    }
    let target = match &caller.query {
        Some(query) => format!("{path}?{query}"),
        None => path.to_owned(),
    };
    let (context, mut uncharged) = (&mut client.context, Vec::new());
    let spend = match cost {
        Cost::Tokens => &mut context.spend,
        Cost::Nothing | Cost::Unseen => &mut uncharged,
    };
    let call = live
        .providers
        .pass_through(method, &target, caller, model.as_deref(), body, spend);
    match context.waiting.on(call).await {
        Ok(upstream) => {
            let reply = copy(client, upstream).await;
            live.providers
                .settle(&mut client.context.spend, &reply, &others);
        }
        Err(failure) => client.fail(failure),
    }
    Ok(())
}

/// A request to compact or count a conversation may refer to replies that only the gateway has.
async fn with_stored_history(client: &Responder, body: Bytes) -> Result<Bytes, ApiError> {
    let context = &client.context;
    let access = &context.live.access;
    let shared = access
        .valkey()
        .zip(context.live.config.access.share_responses_for);
    let store = KeyResponses::new(&context.gateway.responses, context.identity.scope(), shared);
    store.fetch(|| responses::references(&body)).await;
    let resolved = run_blocking_if_large(body.len(), || responses::for_provider(&body, &store))?;
    Ok(resolved.map_or(body, Bytes::from))
}

/// The provider's own count where it has one, and otherwise an estimate from the body's length.
pub async fn count_tokens(
    client: &mut Responder,
    caller: &Caller,
    body: Bytes,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.context.live);
    let model = run_blocking_if_large(body.len(), || named_model(&caller.headers, &body));
    let model = model.ok_or_else(|| {
        ApiError::invalid(
            "model",
            "The body must be a JSON object that names a `model`.",
        )
    })?;
    client.context.identity.allow_model(Some(&model))?;
    let estimate = json!({"input_tokens": Usage::tokens_in_body(&body)});
    match client
        .context
        .wait_for(live.providers.count_tokens(caller, &model, body))
        .await
    {
        Ok(Some(upstream)) => drop(copy(client, upstream).await),
        Ok(None) => {
            client.set_content_type(JSON);
            client.finish(StatusCode::OK, estimate.to_string().into());
        }
        Err(failure) => client.fail(failure),
    }
    Ok(())
}

/// Returns what the reply says of its usage.
async fn copy(client: &mut Responder, mut upstream: Upstream) -> Reply {
    client.context.provider = Some(Arc::clone(&upstream.provider));
    client.provider_headers = std::mem::take(&mut upstream.headers);
    let mut tail = Vec::new();
    loop {
        match client.context.wait_for(upstream.chunk()).await {
            Ok(Some(data)) => {
                upstream.saw_token();
                tail.extend_from_slice(&data[data.len().saturating_sub(TAIL)..]);
                tail.drain(..tail.len().saturating_sub(TAIL));
                // An event of a stream holds about one token.
                if let Some(spend) = client.context.spend.last_mut() {
                    spend.usage.output += memmem::find_iter(&data, "data: {").count() as u64;
                }
                client.send(upstream.status, data).await;
            }
            Ok(None) => break client.finish(upstream.status, Bytes::new()),
            Err(fault) if client.has_begun() => break client.abort(&fault.to_error()),
            Err(fault) => break client.refuse(&fault.to_error()),
        }
    }
    Reply {
        usage: ModelUsage::read(&usage_in(&tail).unwrap_or_default()),
        ..Reply::default()
    }
}

fn usage_in(tail: &[u8]) -> Option<Value> {
    let key = b"\"usage\":";
    let value = &tail[memmem::rfind(tail, key)? + key.len()..];
    serde_json::Deserializer::from_slice(value)
        .into_iter()
        .next()?
        .ok()
}
