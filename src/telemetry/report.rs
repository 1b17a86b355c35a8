//! The facts about a finished request. The server fills in a [`Report`], and the metrics, the log
//! line and the span are all made from it.

use std::time::Duration;

use crate::gate::{Mode, Verdict};
use crate::wire::Spend;

#[derive(Default)]
pub struct Report<'a> {
    /// "chat", "responses", "messages", "count_tokens", "passthrough", "feedback" or "other".
    pub route: &'static str,
    /// 499 where the client hung up.
    pub status: u16,
    /// An error's code, also of one inside a stream.
    pub error: Option<&'a str>,
    /// The gateway key's name.
    pub key: &'a str,
    pub model: &'a str,
    pub stream: bool,
    pub mode: Mode,
    /// Set for each finished turn; `Pass` where there was no task.
    pub verdict: Option<&'a Verdict>,
    pub reply_id: Option<&'a str>,
    /// The provider that served the reply.
    pub provider: Option<&'a str>,
    pub tries: &'a [UpstreamAttempt<'a>],
    pub fallbacks: u32,
    pub spend: &'a [Spend],
    /// The limit that refused the request, or "overload".
    pub limited: Option<&'static str>,
    pub duration: Duration,
    pub first_token: Option<Duration>,
    /// The time spent in the gateway itself.
    pub overhead: Duration,
}

/// One call to a provider.
pub struct UpstreamAttempt<'a> {
    pub provider: &'a str,
    pub model: &'a str,
    pub fault: Option<&'static str>,
    pub elapsed: Duration,
}

impl Report<'_> {
    /// Whether the request asked a model for a reply.
    pub(super) fn is_inference(&self) -> bool {
        matches!(self.route, "chat" | "responses" | "messages")
    }

    /// The error's code, or failing that the kind of its status.
    pub(super) fn error_code(&self) -> Option<&str> {
        self.error.or(match self.status {
            499 => Some("client_closed"),
            400..500 => Some("client_error"),
            500.. => Some("server_error"),
            _ => None,
        })
    }

    /// Input and output tokens over every upstream call.
    pub(super) fn tokens(&self) -> (u64, u64) {
        self.spend.iter().fold((0, 0), |(input, output), spend| {
            (
                spend.usage.input.saturating_add(input),
                spend.usage.output.saturating_add(output),
            )
        })
    }
}
