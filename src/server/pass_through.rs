//! Routes that carry no tool calls, such as embeddings.

use std::sync::Arc;

use bytes::Bytes;
use http::Method;
use http::header::CONTENT_TYPE;
use serde_json::Value;

use super::body::off_io_thread;
use super::client::Client;
use crate::provider::{Caller, Upstream};
use crate::wire::json::Object;
use crate::wire::{ApiError, Purpose, Spend, Usage};

/// A reply's `usage` stands at its end; this much of it is kept to find it.
const TAIL: usize = 2048;

pub async fn serve(
    client: &mut Client,
    method: Method,
    path: &str,
    caller: &Caller,
    body: Bytes,
) -> Result<(), ApiError> {
    let live = Arc::clone(&client.visit.live);
    let model = off_io_thread(body.len(), || {
        let object = Object::parse(str::from_utf8(&body).ok()?).ok()?;
        object.text("model")
    });
    if !body.is_empty() && !path.starts_with("/files") {
        let named = model.clone().or_else(|| model_in_form(caller, &body));
        client.visit.identity.allow_model(named.as_deref())?;
        client.visit.model = named.unwrap_or_default();
    }
    let target = match &caller.query {
        Some(query) => format!("{path}?{query}"),
        None => path.to_owned(),
    };
    let call = live
        .providers
        .pass_through(method, &target, caller, model.as_deref(), body.into());
    match client.visit.wait_for(call).await {
        Ok(upstream) => copy(client, upstream).await,
        Err(failure) => client.fail(failure),
    }
    Ok(())
}

/// The one `model` part of a multipart form.
fn model_in_form(caller: &Caller, body: &[u8]) -> Option<String> {
    let content_type = caller.headers.get(CONTENT_TYPE)?.to_str().ok()?;
    let mut parts = memchr::memmem::find_iter(body, b"; name=\"model\"");
    let at = parts
        .next()
        .filter(|_| content_type.starts_with("multipart/") && parts.next().is_none())?;
    let part = String::from_utf8_lossy(&body[at..body.len().min(at + 512)]);
    let (_, value) = part.split_once("\r\n\r\n")?;
    Some(value.split_once("\r\n")?.0.to_owned())
}

async fn copy(client: &mut Client, mut upstream: Upstream) {
    client.visit.provider = Some(Arc::clone(&upstream.provider));
    client.provider_headers = std::mem::take(&mut upstream.headers);
    let mut tail = Vec::new();
    loop {
        match client.visit.wait_for(upstream.chunk()).await {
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
    if let Some(usage) = usage_in(&tail).filter(|_| !client.visit.model.is_empty()) {
        client.visit.spend.push(Spend {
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
