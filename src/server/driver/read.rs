//! Reads one upstream reply into the `Exchange`, and streams to the client whatever need not wait
//! for the verdict. `upstream_call` uses it for each attempt.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use sse_core::{SseDecoder, SseEvent};

use super::Driver;
use crate::provider::{Fault, Upstream};
use crate::server::blocking::run_blocking_if_large;
use crate::server::responder::EVENT_STREAM;
use crate::wire::{Progress, Reply, ReplyError, ReplyMode, Usage};

/// The body's end usually follows the last event at once; reading it keeps the connection.
const LINGER: Duration = Duration::from_millis(20);

/// Chunks that arrive together go out in one write, of up to about this many bytes.
const LARGEST_WRITE: usize = 16 << 10;

pub enum ReadError {
    Fault(Fault),
    /// A reply that is being copied called a tool that the request does not offer.
    Undeclared(String),
}

impl From<Fault> for ReadError {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<ReplyError> for ReadError {
    fn from(error: ReplyError) -> Self {
        Self::Fault(error.into())
    }
}

struct StreamState {
    decoder: SseDecoder,
    reply_mode: ReplyMode,
    hides_usage: bool,
    /// The bytes of an event that has yet to end, when copying.
    partial: Vec<u8>,
    written: String,
    /// Output that is safe to send whatever the verdict. It gathers while more chunks are at hand.
    due: Vec<u8>,
    read_when_sent: usize,
    /// There is something for the client to see.
    shown: bool,
    has_token: bool,
    /// A copied call has no name yet, so it cannot be told from an undeclared one.
    awaits_name: bool,
    ended: bool,
}

impl Driver<'_> {
    /// `hides_usage` says that usage was asked for on the gateway's behalf.
    pub(super) async fn read(
        &mut self,
        upstream: &mut Upstream,
        reply_mode: ReplyMode,
        hides_usage: bool,
    ) -> Result<Reply, ReadError> {
        // Some providers answer a stream request with plain JSON, and some the other way round.
        let content_type = upstream
            .headers
            .get(CONTENT_TYPE)
            .and_then(|v| v.to_str().ok());
        let is_stream = match content_type.unwrap_or_default() {
            given if given.contains("event-stream") => true,
            given if given.contains("json") => false,
            _ => self.exchange.request().stream,
        };
        self.client.provider_headers = std::mem::take(&mut upstream.headers);
        self.client.context.reply_bytes = 0;
        let cut = if is_stream {
            self.read_events(upstream, reply_mode, hides_usage).await?
        } else {
            self.read_body(upstream, reply_mode).await?;
            None
        };
        let reply = match (
            run_blocking_if_large(self.client.context.reply_bytes, || self.exchange.end()),
            cut,
        ) {
            // A connection that breaks after the reply has finished has lost nothing.
            (Ok(reply), _) => reply,
            (Err(_), Some(fault)) => return Err(fault.into()),
            (Err(_), None)
                if reply_mode == ReplyMode::Observed && (self.client.has_begun() || !is_stream) =>
            {
                Reply::default()
            }
            (Err(error), None) => return Err(error.into()),
        };
        if reply_mode == ReplyMode::Relayed {
            let calls = reply.answers.iter().flat_map(|answer| &answer.calls);
            self.check_offered(calls.map(|call| call.name.as_str()), |tool, name| {
                tool == name
            })?;
        }
        Ok(reply)
    }

    async fn next_chunk(&mut self, upstream: &mut Upstream) -> Result<Option<Bytes>, Fault> {
        let chunk = self.client.context.wait_for(upstream.chunk()).await?;
        self.count(chunk)
    }

    /// Sends what the client may see before it waits for the provider.
    async fn next_events(
        &mut self,
        upstream: &mut Upstream,
        events: &mut StreamState,
    ) -> Result<Option<Bytes>, Fault> {
        if events.shown && !events.awaits_name {
            events.due.append(&mut self.unsent);
        }
        if !events.due.is_empty() {
            if self.client.has_begun()
                && self.client.context.reply_bytes - events.read_when_sent < LARGEST_WRITE
                && let Some(chunk) = upstream.arrived_chunk().await
            {
                return self.count(chunk?);
            }
            self.send_due(events).await;
            upstream.restart_idle_time();
        }
        self.next_chunk(upstream).await
    }

    async fn send_due(&mut self, events: &mut StreamState) {
        if events.due.is_empty() {
            return;
        }
        if !self.client.has_begun() {
            self.client.set_content_type(EVENT_STREAM);
        }
        events.read_when_sent = self.client.context.reply_bytes;
        let data = std::mem::take(&mut events.due).into();
        self.client.send(StatusCode::OK, data).await;
    }

    fn count(&mut self, chunk: Option<Bytes>) -> Result<Option<Bytes>, Fault> {
        let context = &mut self.client.context;
        context.reply_bytes += chunk.as_ref().map_or(0, Bytes::len);
        let limit = self.live.config.limits.reply_bytes;
        if context.reply_bytes > limit {
            return Err(Fault::TooLarge(limit));
        }
        Ok(chunk)
    }

    async fn read_body(
        &mut self,
        upstream: &mut Upstream,
        reply_mode: ReplyMode,
    ) -> Result<(), ReadError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.next_chunk(upstream).await? {
            body.extend_from_slice(&chunk);
        }
        let read = run_blocking_if_large(body.len(), || match str::from_utf8(&body) {
            Ok(text) => self.exchange.read_body(text),
            Err(_) => self.exchange.read_body(&String::from_utf8_lossy(&body)),
        });
        match read {
            // In observe mode a reply passes unchanged even if the gate cannot read it.
            Err(ReplyError::Garbled(_)) if reply_mode == ReplyMode::Observed => {}
            read => read?,
        }
        if reply_mode.is_copied() {
            self.unsent = body;
        }
        Ok(())
    }

    /// Returns the fault that broke the connection, which matters only if the reply is unfinished.
    async fn read_events(
        &mut self,
        upstream: &mut Upstream,
        reply_mode: ReplyMode,
        hides_usage: bool,
    ) -> Result<Option<Fault>, ReadError> {
        let limit = NonZeroUsize::new(self.live.config.limits.reply_bytes);
        let mut events = StreamState {
            decoder: SseDecoder::with_limit(limit.unwrap_or(NonZeroUsize::MAX)),
            reply_mode,
            hides_usage,
            partial: Vec::new(),
            written: String::new(),
            due: Vec::new(),
            read_when_sent: 0,
            shown: false,
            has_token: false,
            awaits_name: false,
            ended: false,
        };
        let read = self.relay_events(upstream, &mut events).await;
        if events.ended && reply_mode == ReplyMode::Filtered && self.client.has_begun() {
            // Text must not wait for a verdict, which may take further upstream calls.
            events.due.append(&mut self.unsent);
        }
        self.send_due(&mut events).await;
        if events.ended && read.is_ok() {
            // Whatever follows the last event is dropped.
            let _ = tokio::time::timeout(LINGER, upstream.chunk()).await;
        }
        if events.awaits_name {
            self.unsent.clear();
            return read.and(Err(ReadError::Undeclared(String::new())));
        }
        read
    }

    async fn relay_events(
        &mut self,
        upstream: &mut Upstream,
        events: &mut StreamState,
    ) -> Result<Option<Fault>, ReadError> {
        loop {
            let chunk = match self.next_events(upstream, events).await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => {
                    // The last event may lack its blank line. If it is unreadable, it was cut.
                    let last = self.take_events(events, b"\n\n", upstream);
                    return match last {
                        Err(ReadError::Fault(Fault::Garbled(_))) => Err(Fault::Cut.into()),
                        last => last.map(|()| None),
                    };
                }
                Err(fault @ Fault::TooLarge(_)) => return Err(fault.into()),
                Err(fault) => return Ok(Some(fault)),
            };
            self.take_events(events, &chunk, upstream)?;
            if events.ended {
                return Ok(None);
            }
        }
    }

    fn take_events(
        &mut self,
        events: &mut StreamState,
        chunk: &[u8],
        upstream: &mut Upstream,
    ) -> Result<(), ReadError> {
        let copies = events.reply_mode.is_copied();
        let (mut rest, mut copied) = (chunk, 0);
        while !events.ended
            && let Some(event) = events.decoder.next(&mut rest)
        {
            let event = event.map_err(|_| Fault::TooLarge(self.live.config.limits.reply_bytes))?;
            let SseEvent::Message(event) = event else {
                continue;
            };
            let progress = self.exchange.read_event(&event.data, &mut events.written);
            let progress = match progress {
                Err(error) if events.reply_mode == ReplyMode::Observed => {
                    self.pass_unread(error, events)?
                }
                progress => progress?,
            };
            self.note(progress, events, upstream)?;
            self.unsent.extend_from_slice(events.written.as_bytes());
            events.written.clear();
            if copies {
                let end = end_of_event(chunk, chunk.len() - rest.len());
                // The SDKs fail on an event with no data.
                let is_blank =
                    event.data.trim().is_empty() && events.reply_mode == ReplyMode::Relayed;
                if !(is_blank || progress.unasked && events.hides_usage) {
                    self.unsent.extend_from_slice(&events.partial);
                    self.unsent.extend_from_slice(&chunk[copied..end]);
                }
                events.partial.clear();
                copied = end;
            }
        }
        if copies {
            events.partial.extend_from_slice(&chunk[copied..]);
        }
        Ok(())
    }

    /// In observe mode an event passes even if the gate cannot read it, and so does the provider's
    /// own error once it is too late to fall back.
    fn pass_unread(
        &mut self,
        error: ReplyError,
        events: &StreamState,
    ) -> Result<Progress, ReplyError> {
        match error {
            ReplyError::Garbled(_) => {}
            _ if events.shown => self.client.context.error = Some("provider_error"),
            error => return Err(error),
        }
        Ok(Progress {
            token: true,
            ..Progress::default()
        })
    }

    fn note(
        &mut self,
        progress: Progress,
        events: &mut StreamState,
        upstream: &mut Upstream,
    ) -> Result<(), ReadError> {
        let copies = events.reply_mode.is_copied();
        if progress.token {
            let is_first = !std::mem::replace(&mut events.has_token, true);
            if is_first {
                upstream.saw_token();
                self.client.context.saw_token();
            }
            if let Some(spend) = self.client.context.spend.last_mut() {
                if is_first && let Some(reported) = self.exchange.early_usage() {
                    spend.usage = reported;
                }
                let tokens = Usage::tokens_in(progress.bytes).max(1);
                spend.usage.output = spend.usage.output.saturating_add(tokens);
            }
        }
        events.shown |= if copies {
            progress.token
        } else {
            progress.shown
        };
        events.ended |= progress.last;
        if events.reply_mode == ReplyMode::Relayed && progress.about_call {
            let called = self.exchange.called();
            events.awaits_name = called.contains(&"");
            self.check_offered(called.into_iter(), |tool, name| tool.starts_with(name))?;
        }
        Ok(())
    }

    fn check_offered<'n>(
        &self,
        mut called: impl Iterator<Item = &'n str>,
        fits: impl Fn(&str, &str) -> bool,
    ) -> Result<(), ReadError> {
        let choice = &self.exchange.request().choice;
        let is_offered = |name: &str| self.plan.offered(choice).any(|tool| fits(tool, name));
        match called.find(|name| !is_offered(name)) {
            Some(name) => Err(ReadError::Undeclared(name.to_owned())),
            None => Ok(()),
        }
    }
}

/// The decoder ends an event at its last CR, but a client would wait for the LF after it.
fn end_of_event(chunk: &[u8], decoded: usize) -> usize {
    let (event, rest) = chunk.split_at(decoded);
    decoded + usize::from(event.ends_with(b"\r") && rest.starts_with(b"\n"))
}
