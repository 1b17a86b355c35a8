//! The library's error type, made from the gateway's HTTP errors or from a faulty agent.

use std::fmt::Display;

use serde_json::Value;

/// Why a turn gave no reply. Nothing was delivered, and the history keeps the person's message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct DialogueError {
    /// The code that the proxy or the provider gave, such as `contract_violation` or
    /// `upstream_unreachable`; or `invalid_agent`, `invalid_context` or `invalid_output`.
    pub code: String,
    /// The cause, in words.
    pub message: String,
    /// The HTTP status that a client of the proxy would have got; none for the library's own codes.
    pub status: Option<u16>,
}

impl DialogueError {
    pub(super) fn new(code: &str, message: impl Display) -> Self {
        Self {
            code: code.to_owned(),
            message: message.to_string(),
            status: None,
        }
    }

    pub(super) fn invalid_agent(cause: impl Display) -> Self {
        Self::new("invalid_agent", cause)
    }

    /// A provider's error passes as it came, so it may have any shape.
    pub(super) fn from_reply(status: u16, body: &[u8]) -> Self {
        let json: Value = serde_json::from_slice(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let message = match error["message"].as_str().or(error.as_str()) {
            Some(message) => message.to_owned(),
            None => {
                let text = String::from_utf8_lossy(body);
                format!("the provider answered {status} {:.200}", text.trim())
            }
        };
        Self {
            code: error["code"].as_str().unwrap_or("provider_error").into(),
            message: message.trim().to_owned(),
            status: Some(status),
        }
    }
}
