//! Serves the routes that carry no tool calls, such as embeddings. The key's models and budget are
//! checked, and the provider's reply is copied to the client.

use std::sync::Arc;

use bytes::Bytes;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::access::named_model;
use super::body::run_blocking_if_large;
use super::responder::{JSON, Responder};
use crate::provider::{Caller, Upstream};
use crate::wire::{ApiError, Purpose, Spend, Usage};

/// A reply's `usage` stands at its end; this much of it is kept to find it.
const TAIL: usize = 2048;

pub async fn serve(
    client: &mut Responder,
    method: Method,
    path: &str,
    caller: &Caller,
    body: Bytes,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.context.live);
    let model = run_blocking_if_large(body.len(), || named_model(&caller.headers, &body));
    if !body.is_empty() && !path.starts_with("/files") {
        client.context.identity.allow_model(model.as_deref())?;
        client.context.model = model.clone().unwrap_or_default();
    }
    if let Some(model) = model.as_ref().filter(|_| !path.starts_with("/files")) {
        client.check_budget(model).await?;
    }
    let target = match &caller.query {
        Some(query) => format!("{path}?{query}"),
        None => path.to_owned(),
    };
    let call = live
        .providers
        .pass_through(method, &target, caller, model.as_deref(), body);
    match client.context.wait_for(call).await {
        Ok(upstream) => copy(client, upstream).await,
        Err(failure) => client.fail(failure),
    }
    Ok(())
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
    let estimate = json!({"input_tokens": Usage::tokens_in(body.len())});
    match client
        .context
        .wait_for(live.providers.count_tokens(caller, &model, body))
        .await
    {
        Ok(Some(upstream)) => copy(client, upstream).await,
        Ok(None) => {
            client.set_content_type(JSON);
            client.finish(StatusCode::OK, estimate.to_string().into());
        }
        Err(failure) => client.fail(failure),
    }
    Ok(())
}

async fn copy(client: &mut Responder, mut upstream: Upstream) {
    client.context.provider = Some(Arc::clone(&upstream.provider));
    client.provider_headers = std::mem::take(&mut upstream.headers);
    let mut tail = Vec::new();
    loop {
        match client.context.wait_for(upstream.chunk()).await {
            Ok(Some(data)) => {
                upstream.saw_token();
                tail.extend_from_slice(&data[data.len().saturating_sub(TAIL)..]);
                tail.drain(..tail.len().saturating_sub(TAIL));
                client.send(upstream.status, data).await;
            }
            Ok(None) => break,
            Err(fault) if client.has_begun() => return client.abort(&fault.to_error()),
            Err(fault) => return client.refuse(&fault.to_error()),
        }
    }
    if let Some(usage) = usage_in(&tail).filter(|_| !client.context.model.is_empty()) {
        client.context.spend.push(Spend {
            provider: upstream.provider.to_string(),
            model: upstream.model.to_string(),
            purpose: Purpose::Reply,
            usage,
            estimated: false,
            cost: 0.0,
        });
    }
    client.finish(upstream.status, Bytes::new());
}

fn usage_in(tail: &[u8]) -> Option<Usage> {
    let key = b"\"usage\":";
    let value = &tail[memchr::memmem::rfind(tail, key)? + key.len()..];
    let counts: Value = serde_json::Deserializer::from_slice(value)
        .into_iter()
        .next()?
        .ok()?;
    let count = |names: [&str; 2]| names.iter().find_map(|name| counts[name].as_u64());
    Some(Usage {
        input: count(["prompt_tokens", "input_tokens"])?,
        cached_input: 0,
        output: count(["completion_tokens", "output_tokens"]).unwrap_or(0),
    })
}
