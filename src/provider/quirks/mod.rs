//! Rewrites a request into the form that one provider takes.

mod history;

use bytes::Bytes;
use serde_json::json;

use super::{Api, Outbound};
use crate::config::upstream::{Forcing, Quirks};
use crate::wire::ApiError;
use crate::wire::json::{Object, quote};

/// With nothing to change, the body is not even parsed.
pub fn rewrite(
    outbound: &Outbound,
    quirks: &Quirks,
    model: Option<&str>,
) -> Result<Bytes, ApiError> {
    let changes_forcing = outbound.forces_clarify && quirks.force_clarify != Forcing::Required;
    let changes_history = outbound.api == Api::Chat && history::is_changed_by(quirks);
    let changes_params = !quirks.drop_params.is_empty() || !quirks.default_params.is_empty();
    if model.is_none() && !changes_forcing && !changes_history && !changes_params {
        return Ok(outbound.body.clone());
    }
    edit(&outbound.body, |request| {
        if let Some(model) = model {
            request.set("model", quote(model));
        }
        if changes_forcing {
            force(request, quirks.force_clarify, outbound.api);
        }
        if changes_history {
            request.edit_list("messages", |messages| history::rewrite(messages, quirks));
        }
        for name in &quirks.drop_params {
            request.remove(name);
        }
        for (name, value) in &quirks.default_params {
            // They go by chat's names, which the Responses API would refuse.
            if outbound.api == Api::Chat && request.get(name).is_none() {
                request.set(name.clone(), json!(value).to_string());
            }
        }
    })
}

pub fn rename(body: &[u8], model: &str) -> Result<Bytes, ApiError> {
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

fn force(request: &mut Object, form: Forcing, api: Api) {
    match form {
        // The legacy `function_call` names the function already.
        Forcing::Named if request.get("tool_choice").is_some() => {
            let named = match api {
                Api::Chat => json!({"type": "function", "function": {"name": "clarify"}}),
                Api::Responses => json!({"type": "function", "name": "clarify"}),
            };
            request.set("tool_choice", named.to_string());
        }
        Forcing::None => {
            request.remove("tool_choice");
            request.remove("function_call");
        }
        Forcing::Named | Forcing::Required => {}
    }
}
