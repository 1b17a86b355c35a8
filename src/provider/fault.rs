//! The errors of an upstream call. A [`Fault`] is what went wrong with one reply, and a [`Failure`]
//! is what the client is told when no provider gave a usable one.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};

use crate::wire::{ApiError, ReplyError};

/// A reply that cannot be used, though its status was no error.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// Holds the name of the setting that ran out.
    #[error("the provider was silent for longer than its `{0}`")]
    Timeout(&'static str),
    #[error("the provider cannot be reached: {0}")]
    Unreachable(String),
    #[error(
        "the provider answered with a redirect ({0}), which is never followed; check its `url`"
    )]
    Redirect(u16),
    #[error("the provider's reply broke off before its end")]
    Cut,
    #[error("the provider's reply cannot be read: {0}")]
    Garbled(String),
    #[error("the provider's reply is over the limit of {0} bytes")]
    TooLarge(usize),
    /// Holds the provider's JSON, which may quote a user and so is not shown.
    #[error("the provider reported an error in its reply")]
    ErrorInBody(Bytes),
    /// Like `ErrorInBody`, where it concerns this one request.
    #[error("the model gave up on the request")]
    Aborted(Bytes),
}

impl Fault {
    /// One of a small fixed set, for metrics and logs.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Timeout(setting) => setting,
            Self::Unreachable(_) => "unreachable",
            Self::Redirect(_) => "redirect",
            Self::Cut => "cut",
            Self::Garbled(_) => "garbled",
            Self::TooLarge(_) => "too_large",
            Self::ErrorInBody(_) | Self::Aborted(_) => "error_in_body",
        }
    }

    pub fn to_error(&self) -> ApiError {
        let (status, code) = match self {
            Self::Timeout(_) => (504, "upstream_timeout"),
            Self::Unreachable(_) => (502, "upstream_unreachable"),
            _ => (502, "upstream_error"),
        };
        ApiError::new(status, code, self.to_string())
    }
}

impl From<ReplyError> for Fault {
    fn from(error: ReplyError) -> Self {
        match error {
            ReplyError::Cut => Self::Cut,
            ReplyError::Garbled(cause) => Self::Garbled(cause),
            ReplyError::Aborted(body) => Self::Aborted(body.into()),
            ReplyError::Provider(body) => Self::ErrorInBody(body.into()),
        }
    }
}

/// Why no provider gave a usable reply.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The provider's own error, to be returned as it is.
    Provider {
        provider: Arc<str>,
        status: StatusCode,
        headers: HeaderMap,
        body: Bytes,
        /// The conversation is too long, and the Responses API would say so inside its stream.
        is_streamed_overflow: bool,
    },
    Gateway(ApiError),
}

impl Failure {
    pub fn status(&self) -> u16 {
        match self {
            Self::Provider { status, .. } => status.as_u16(),
            Self::Gateway(error) => error.status,
        }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self::Gateway(error)
    }
}
