//! The APIs that clients speak, and what differs between them outside an [`Exchange`].

use serde::Deserialize;
use serde_json::json;

use super::chat::ChatExchange;
use super::json::Object;
use super::responses::{ResponseStore, ResponsesExchange};
use super::{ApiError, Exchange, GeneratedId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Api {
    #[default]
    Chat,
    Responses,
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
        }
    }

    /// Below a provider's base URL.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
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

    pub fn error_body(self, error: &ApiError) -> String {
        let text = error.to_json().to_string();
        let mut body = Object::parse(&text).unwrap_or_default();
        if let Some(report) = &error.report {
            // The SDKs keep only `error`, so it stands there as well.
            body.edit("error", |error| error.set("clarigate", report.to_owned()));
            body.set("clarigate", report);
        }
        body.to_json()
    }
}
