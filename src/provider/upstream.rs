//! A provider's 2xx reply. The driver reads its chunks from an [`Upstream`], which enforces the
//! first-token and idle timeouts.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use http_body::Body as _;
use tokio::time::{Instant, Sleep, sleep_until};

use super::attempt_error::AttemptError;
use super::health::Health;
use super::translation::Translation;
use super::{Failure, Fault, headers};
use crate::config::upstream::{Provider, Timeouts};

pub const FIRST_TOKEN_TIMEOUT: Fault = Fault::Timeout("first_token_timeout");
const IDLE_TIMEOUT: Fault = Fault::Timeout("idle_timeout");

/// Dropping it cancels the call.
pub struct Upstream {
    pub provider: Arc<str>,
    pub status: StatusCode,
    /// Fit to send on to the client.
    pub headers: HeaderMap,
    health: Arc<Health>,
    body: Body,
    translation: Option<Box<Translation>>,
}

/// The bytes as the provider sends them.
struct Body {
    frames: reqwest::Body,
    /// It is reset only when it fires before the deadline, not at every chunk.
    timer: Option<Pin<Box<Sleep>>>,
    timeouts: Timeouts,
    sent: Instant,
    /// The body is a stream of events. Its reader then reports the first token, with `saw_token`.
    is_events: bool,
    has_token: bool,
    /// Set by the first read after some progress, so a slow client's time is not the provider's.
    idle_since: Option<Instant>,
}

impl Upstream {
    pub(super) fn new(
        settings: &Provider,
        health: &Arc<Health>,
        response: reqwest::Response,
        sent: Instant,
        is_events: bool,
    ) -> Self {
        Self {
            provider: Arc::clone(&settings.name),
            health: Arc::clone(health),
            status: response.status(),
            headers: headers::for_client(response.headers()),
            body: Body {
                frames: response.into(),
                timer: None,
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

    /// Like `chunk`, if that has arrived already. It never waits for the provider.
    pub async fn arrived_chunk(&mut self) -> Option<Result<Option<Bytes>, Fault>> {
        // The connection's task hands over one chunk at a time, so it must get a turn. hyper
        // polls a reply's body twice before it lets another task run.
        let (mut chunk, mut waits) = (pin!(self.chunk()), 0..2);
        poll_fn(|context| match chunk.as_mut().poll(context) {
            Poll::Ready(chunk) => Poll::Ready(Some(chunk)),
            Poll::Pending if waits.next().is_none() => Poll::Ready(None),
            Poll::Pending => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
        })
        .await
    }

    /// Restarts the idle timeout, after time that was spent waiting for the client.
    pub fn restart_idle_time(&mut self) {
        self.body.idle_since = None;
    }

    /// Ends the first-token timeout and starts the idle one.
    pub fn saw_token(&mut self) {
        self.health.record_token();
        self.body.has_token = true;
    }

    /// The failure that an error inside this reply stands for.
    pub fn error_in_body(&self, body: Bytes) -> Failure {
        AttemptError::of_error_in_body(&self.provider, &self.headers, body).failure
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.body.sent.elapsed()
    }
}

impl Body {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Fault> {
        let chunk = poll_fn(|context| match self.poll_data(context) {
            Poll::Pending => self.poll_timeout(context).map(Err),
            ready => ready,
        });
        let Some(chunk) = chunk.await? else {
            return Ok(None);
        };
        if !self.is_filler(&chunk) {
            self.idle_since = None;
            self.has_token |= !self.is_events;
        }

        Ok(Some(chunk))
    }

    fn poll_data(&mut self, context: &mut Context) -> Poll<Result<Option<Bytes>, Fault>> {
        loop {
            let Some(frame) = ready!(Pin::new(&mut self.frames).poll_frame(context)) else {
                return Poll::Ready(Ok(None));
            };
            if let Ok(data) = frame.map_err(|_| Fault::Cut)?.into_data() {
                return Poll::Ready(Ok(Some(data)));
            }
        }
    }

    fn poll_timeout(&mut self, context: &mut Context) -> Poll<Fault> {
        let (deadline, late) = self.deadline();
        let timer = (self.timer).get_or_insert_with(|| Box::pin(sleep_until(deadline)));
        if timer.deadline() > deadline {
            timer.as_mut().reset(deadline);
        }
        ready!(timer.as_mut().poll(context));
        if timer.deadline() < deadline {
            timer.as_mut().reset(deadline);
            ready!(timer.as_mut().poll(context));
        }
        Poll::Ready(late)
    }

    fn deadline(&mut self) -> (Instant, Fault) {
        if self.has_token {
            let since = *self.idle_since.get_or_insert_with(Instant::now);
            (since + self.timeouts.idle, IDLE_TIMEOUT)
        } else {
            (self.sent + self.timeouts.first_token, FIRST_TOKEN_TIMEOUT)
        }
    }

    /// Comments and blank lines keep a connection open while the model behind it may be stuck.
    fn is_filler(&self, bytes: &[u8]) -> bool {
        let is_comment = |line: &[u8]| self.is_events && line.starts_with(b":");
        !bytes.starts_with(b"data")
            && (bytes.split(|byte| *byte == b'\n'))
                .all(|line| is_comment(line) || line.trim_ascii().is_empty())
    }
}
