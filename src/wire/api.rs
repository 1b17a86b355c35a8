//! The APIs that clients speak, and what differs between them outside an [`Exchange`].

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::chat::ChatExchange;
use super::json::Object;
use super::messages::{self, MessagesExchange};
use super::responses::{ResponseStore, ResponsesExchange};
use super::{ApiError, Exchange, GeneratedId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    #[default]
    Chat,
    Responses,
    Messages,
}

/// The form of `tool_choice` with which a provider can be made to call a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Forcing {
    #[default]
    Required,
    Named,
    None,
}

impl Api {
    /// For logs and metrics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Messages => "messages",
        }
    }

    /// Below a provider's base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }

    /// The API that a logged request, and perhaps its response, are in.
    pub fn of_logged(request: &str, response: Option<&str>) -> Self {
        let body = Object::parse(request).unwrap_or_default();
        let has = |member: &str, word: &str| body.get(member).is_some_and(|raw| raw.contains(word));
        let in_response = |word: &str| response.is_some_and(|text| text.contains(word));
        let is_chat = in_response("\"choices\"") || has("messages", "\"tool_calls\"");
        match body.has("messages") {
            false => Self::Responses,
            true if !is_chat
                && (has("tools", "\"input_schema\"")
                    || has("messages", "\"tool_use\"")
                    || in_response("\"stop_reason\"")) =>
            {
                Self::Messages
            }
            true => Self::Chat,
        }
    }

    /// The API of a request that ends in the calls to check. Their own form tells it.
    pub fn of_checked(request: &str) -> Self {
        let body = Object::parse(request.trim_start_matches('\u{feff}')).unwrap_or_default();
        if body.has("input") && !body.has("messages") {
            return Self::Responses;
        }
        let messages: Vec<&RawValue> = body.read("messages").unwrap_or_default();
        let last = messages
            .last()
            .and_then(|last| Object::parse(last.get()).ok());
        let last = last.unwrap_or_default();
        let blocks: Vec<Object> = last.read("content").unwrap_or_default();
        let is_call = |block: &Object| block.text("type").as_deref() == Some("tool_use");
        let listed: Vec<&RawValue> = last.read("tool_calls").unwrap_or_default();
        match listed.is_empty() && blocks.iter().any(is_call) {
            true => Self::Messages,
            false => Self::Chat,
        }
    }

    /// Reads a request's body.
    pub fn open<'a>(
        self,
        body: &'a [u8],
        store: &'a dyn ResponseStore,
        id: GeneratedId,
    ) -> Result<Box<dyn Exchange + 'a>, ApiError> {
        Ok(match self {
            Self::Chat => Box::new(ChatExchange::new(body, id)?),
            Self::Responses => Box::new(ResponsesExchange::new(body, store, id)?),
            Self::Messages => Box::new(MessagesExchange::new(body, id)?),
        })
    }

    /// Changes a request that requires a call of its one tool to another form of forcing.
    pub fn force(self, request: &mut Object, form: Forcing, tool: &str) {
        match form {
            // The legacy `function_call` names the function already.
            Forcing::Named if request.get("tool_choice").is_some() => {
                let named = match self {
                    Self::Chat => json!({"type": "function", "function": {"name": tool}}),
                    Self::Responses => json!({"type": "function", "name": tool}),
                    Self::Messages => json!({"type": "tool", "name": tool}),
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

    /// A provider's error in this API's shape, where it has another.
    pub fn reshape_error(self, status: u16, body: &[u8]) -> Option<String> {
        (self == Self::Messages).then(|| messages::from_provider_error(status, body))?
    }

    pub fn error_body(self, error: &ApiError) -> String {
        let text = if self == Self::Messages {
            messages::error_body(error)
        } else {
            error.to_json()
        }
        .to_string();
        let mut body = Object::parse(&text).unwrap_or_default();
        if let Some(report) = &error.report {
            // The SDKs keep only `error`, so it stands there as well.
            body.edit("error", |error| error.set("clarigate", report.to_owned()));
            body.set("clarigate", report);
        }
        body.to_json()
    }
}
