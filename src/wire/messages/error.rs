//! Writes the gateway's errors, and those of chat providers, in Anthropic's format.

use serde_json::{Value, json};

use super::thread;
use crate::wire::{ApiError, overflow};

const KINDS: [(u16, &str); 10] = [
    (400, "invalid_request_error"),
    (401, "authentication_error"),
    (402, "billing_error"),
    (403, "permission_error"),
    (404, "not_found_error"),
    (413, "request_too_large"),
    (429, "rate_limit_error"),
    (500, "api_error"),
    (504, "timeout_error"),
    (529, "overloaded_error"),
];

fn kind(status: u16) -> &'static str {
    let usual = if status < 500 {
        "invalid_request_error"
    } else {
        "api_error"
    };
    KINDS
        .iter()
        .find(|(own, _)| *own == status)
        .map_or(usual, |(_, kind)| kind)
}

/// `code` is the gateway's addition, and is the same in every API.
pub fn error_body(error: &ApiError) -> Value {
    let mut body = json!({"type": "error", "error": {"type": kind(error.status), "message": error.message, "code": error.code}});
    if error.code == thread::LOST {
        body["error"]["details"] = json!({"error_code": thread::LOST});
    }
    body
}

/// Another API's error in this shape. None where it has the shape already.
pub fn from_provider_error(status: u16, body: &[u8]) -> Option<String> {
    let given: Value = serde_json::from_slice(body).unwrap_or_default();
    if given["type"] == "error" && given["error"].is_object() {
        return None;
    }
    let given = given.get(0).unwrap_or(&given);
    let error = given.get("error").unwrap_or(given);
    let usual = format!("The provider answered with the status {status}.");
    let message = error["message"]
        .as_str()
        .or(error.as_str())
        .unwrap_or(&usual);
    let own_kind = error["type"]
        .as_str()
        .filter(|own| status == 502 && KINDS.iter().any(|(_, kind)| kind == own));
    let mut error_member = json!({"type": own_kind.unwrap_or(kind(status)), "message": message});
    if error["code"] == overflow::CODE {
        error_member["type"] = kind(400).into();
        error_member["message"] = format!("{}: {message}", overflow::MESSAGES_WORDS).into();
    }
    if !error["code"].is_null() {
        error_member["code"] = error["code"].clone();
    }
    Some(json!({"type": "error", "error": error_member}).to_string())
}
