//! Applies a provider's `Quirks` to a request's body, just before `endpoint` sends it. Changes to
//! the messages are in `history`.

mod history;

use bytes::Bytes;
use serde_json::json;

use super::Outbound;
use crate::config::upstream::Quirks;
use crate::wire::json::{Object, quote};
use crate::wire::{Api, ApiError, Forcing};

/// With nothing to change, the body is not even parsed.
pub fn rewrite(
    outbound: &Outbound,
    quirks: &Quirks,
    model: Option<&str>,
) -> Result<Bytes, ApiError> {
    let forced_tool = outbound
        .forced_tool
        .filter(|_| quirks.force_clarify != Forcing::Required);
    let changes_history = outbound.api == Api::Chat && history::is_changed_by(quirks);
    let changes_params = !quirks.drop_params.is_empty()
        || !quirks.default_params.is_empty()
        || !quirks.rename_params.is_empty();
    if model.is_none() && forced_tool.is_none() && !changes_history && !changes_params {
        return Ok(outbound.body.clone());
    }
    edit(&outbound.body, |request| {
        if let Some(model) = model {
            request.set("model", quote(model));
        }
        if let Some(tool) = forced_tool {
            outbound.api.force(request, quirks.force_clarify, tool);
        }
        if changes_history {
            request.edit_list("messages", |messages| history::rewrite(messages, quirks));
        }
        for name in &quirks.drop_params {
            request.remove(name);
        }
        for (old, new) in quirks
            .rename_params
            .iter()
            .filter(|_| outbound.api == Api::Chat)
        {
            if let Some(raw) = request.original(old).filter(|_| !request.has(new)) {
                request.set(new.clone(), raw);
            }
            request.remove(old);
        }
        for (name, value) in &quirks.default_params {
            // They go by chat's names, which the Responses API would refuse.
            if outbound.api == Api::Chat && request.get(name).is_none() {
                request.set(name.clone(), json!(value).to_string());
            }
        }
    })
}

pub fn with_model(body: &[u8], model: &str) -> Result<Bytes, ApiError> {
    edit(body, |request| request.set("model", quote(model)))
}

fn edit(body: &[u8], change: impl FnOnce(&mut Object)) -> Result<Bytes, ApiError> {
    let unreadable = |error: serde_json::Error| {
        let message = format!("The body cannot be read as a JSON object: {error}.");
        ApiError::new(400, "invalid_request", message)
    };
    let mut request: Object = serde_json::from_slice(body).map_err(unreadable)?;
    change(&mut request);
    Ok(request.to_json().into())
}
