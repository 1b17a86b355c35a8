//! [`ApiError`], an error that the gateway itself returns to a client. `Api::error_body` writes it
//! in the format of the client's API.

use serde_json::{Value, json};

/// An error for the client. Its message names the cause and holds no secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    pub param: Option<&'static str>,
    /// The `clarigate` object of a turn that ends in this error, as JSON.
    pub report: Option<String>,
}

impl ApiError {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            param: None,
            report: None,
        }
    }

    /// A 400 about one member of the request.
    pub fn invalid(param: &'static str, message: impl Into<String>) -> Self {
        Self {
            param: Some(param),
            ..Self::new(400, "invalid_request", message)
        }
    }

    /// The 422 for a held call, where the turn has no reply that this client can take. No SDK
    /// retries that status.
    pub fn held(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(422, code, message)
    }

    pub fn unusable_schema(tool: &str, cause: &str) -> Self {
        let message = format!("The schema of the tool `{tool:.100}` is unusable: {cause}.");
        Self {
            param: Some("tools"),
            ..Self::new(400, "invalid_tool_schema", message)
        }
    }

    pub fn unknown_task(name: &str) -> Self {
        let message = format!(
            "The header x-clarigate-task names `{name:.100}`, which is not a task that this request may call."
        );
        Self::new(400, "unknown_task", message)
    }

    /// In OpenAI's shape.
    pub fn to_json(&self) -> Value {
        let kind = match self.status {
            401 => "authentication_error",
            403 => "permission_error",
            429 if self.code == "insufficient_quota" => self.code,
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        json!({"error": {
            "message": self.message,
            "type": kind,
            "param": self.param,
            "code": self.code,
        }})
    }
}
