//! Feeds the bytes of a chat reply to a `wire` translator as they arrive, so that an `Upstream`
//! yields them in the client's API.

use std::num::NonZeroUsize;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue};
use sse_core::{SseDecoder, SseEvent};

use super::{Fault, Outbound};
use crate::wire::chat::translate::Translator;

pub struct Translation {
    translator: Translator,
    source: Source,
    received: usize,
    limit: usize,
    /// How the reply ended. A fault is returned only after the events that came before it.
    end: Option<Result<(), Fault>>,
}

enum Source {
    Events(SseDecoder),
    Body(Vec<u8>),
}

impl Translation {
    /// Sets the content type in the reply's headers.
    pub fn new(translator: Translator, headers: &mut HeaderMap, outbound: &Outbound) -> Self {
        // Some providers answer a stream request with plain JSON, and some the other way round.
        let given = headers.get(CONTENT_TYPE).and_then(|v| v.to_str().ok());
        let given = given.unwrap_or_default();
        let is_events =
            given.contains("event-stream") || outbound.stream && !given.contains("json");
        let limit = outbound.reply_limit;
        let (source, content_type) = if is_events {
            let limit = NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MAX);
            (
                Source::Events(SseDecoder::with_limit(limit)),
                "text/event-stream",
            )
        } else {
            (Source::Body(Vec::new()), "application/json")
        };
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
        Self {
            translator,
            source,
            received: 0,
            limit,
            end: None,
        }
    }

    pub fn has_token(&self) -> bool {
        self.translator.has_token()
    }

    pub fn end(&self) -> Option<Result<(), Fault>> {
        self.end.clone()
    }

    /// Takes the provider's next bytes, its end or its fault, and returns what that yields.
    pub fn take(&mut self, next: Result<Option<Bytes>, Fault>) -> String {
        let mut out = String::new();
        self.end = match next {
            Ok(Some(chunk)) => self.read(&chunk, &mut out).err().map(Err),
            Ok(None) => Some(self.finish(&mut out)),
            // A connection that breaks after the reply has finished has lost nothing.
            Err(fault) => Some(self.translator.stop(&mut out).map_err(|_| fault)),
        };
        out
    }

    fn read(&mut self, mut chunk: &[u8], out: &mut String) -> Result<(), Fault> {
        self.received += chunk.len();
        if self.received > self.limit {
            return Err(Fault::TooLarge(self.limit));
        }
        match &mut self.source {
            Source::Body(body) => body.extend_from_slice(chunk),
            Source::Events(decoder) => {
                while let Some(event) = decoder.next(&mut chunk) {
                    let event = event.map_err(|_| Fault::TooLarge(self.limit))?;
                    if let SseEvent::Message(event) = event {
                        self.translator.event(&event.data, out)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut String) -> Result<(), Fault> {
        if let Source::Body(body) = &self.source {
            *out = self.translator.body(&String::from_utf8_lossy(body))?;
            return Ok(());
        }
        // The last event may lack its blank line. If it is unreadable, it was cut.
        match self.read(b"\n\n", out) {
            Ok(()) => self.translator.stop(out).map_err(Fault::from),
            Err(Fault::Garbled(_)) => Err(Fault::Cut),
            Err(other) => Err(other),
        }
    }
}
