//! A reply that is being read, under its provider's timeouts.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use tokio::time::{Instant, timeout_at};

use super::endpoint::Target;
use super::translation::Translation;
use super::{Fault, headers};
use crate::config::upstream::Timeouts;

pub const FIRST_TOKEN_TIMEOUT: Fault = Fault::Timeout("first_token_timeout");
const IDLE_TIMEOUT: Fault = Fault::Timeout("idle_timeout");

/// Dropping it cancels the call.
pub struct Upstream {
    pub provider: Arc<str>,
    /// The model's name at that provider.
    pub model: Arc<str>,
    pub status: StatusCode,
    /// Fit to send on to the client.
    pub headers: HeaderMap,
    body: Body,
    translation: Option<Box<Translation>>,
}

/// The bytes as the provider sends them.
struct Body {
    response: reqwest::Response,
    timeouts: Timeouts,
    sent: Instant,
    /// In a stream of events, only whoever parses them can tell a token from a preamble.
    is_events: bool,
    has_token: bool,
    /// Set by the first read after some progress, so a slow client's time is not the provider's.
    idle_since: Option<Instant>,
}

impl Upstream {
    pub(super) fn new(
        target: &Target,
        response: reqwest::Response,
        sent: Instant,
        is_events: bool,
    ) -> Self {
        let settings = &target.endpoint.settings;
        Self {
            provider: Arc::clone(&settings.name),
            model: Arc::clone(&target.model),
            status: response.status(),
            headers: headers::for_client(response.headers()),
            body: Body {
                response,
                timeouts: settings.timeouts,
                sent,
                is_events,
                has_token: false,
                idle_since: None,
            },
            translation: None,
        }
    }

    pub(super) fn translate(&mut self, translation: Translation) {
        self.translation = Some(Box::new(translation));
    }

    /// The next bytes, or `None` at the end. Cancel-safe.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let Some(translation) = &mut self.translation else {
            return self.body.chunk().await;
        };
        loop {
            if let Some(end) = translation.end() {
                return end.map(|()| None);
            }
            let translated = translation.take(self.body.chunk().await);
            // A call's deltas yield nothing until the call is whole.
            self.body.has_token |= translation.has_token();
            if !translated.is_empty() {
                return Ok(Some(translated.into()));
            }
        }
    }

    /// Ends the first-token timeout and starts the idle one.
    pub fn saw_token(&mut self) {
        self.body.has_token = true;
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.body.sent.elapsed()
    }
}

impl Body {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let (deadline, late) = if self.has_token {
            let since = *self.idle_since.get_or_insert_with(Instant::now);
            (since + self.timeouts.idle, IDLE_TIMEOUT)
        } else {
            (self.sent + self.timeouts.first_token, FIRST_TOKEN_TIMEOUT)
        };
        let chunk = timeout_at(deadline, self.response.chunk())
            .await
            .map_err(|_| late)?
            .map_err(|_| Fault::Cut)?;
        if chunk.as_ref().is_some_and(|bytes| !self.is_filler(bytes)) {
            self.idle_since = None;
            self.has_token |= !self.is_events;
        }
        Ok(chunk)
    }

    /// Comments and blank lines keep a connection open while the model behind it may be stuck.
    fn is_filler(&self, bytes: &[u8]) -> bool {
        let is_comment = |line: &[u8]| self.is_events && line.starts_with(b":");
        (bytes.split(|byte| *byte == b'\n'))
            .all(|line| is_comment(line) || line.trim_ascii().is_empty())
    }
}
