//! Gives a request its id and its W3C trace context, and sets the `traceparent` that goes to the
//! provider. `otlp` exports the span when the request ends.

use http::{HeaderMap, HeaderName, HeaderValue};
use prometheus::IntGauge;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
const TRACESTATE: HeaderName = HeaderName::from_static("tracestate");
const SAMPLED: u8 = 1;

/// Which requests get a span.
#[derive(Clone, Copy)]
pub struct Sampler {
    pub ratio: f64,
    /// Where a client sends a `traceparent`, its choice holds.
    pub follows_parent: bool,
}

/// Counts as a request in flight until it is dropped.
pub struct Trace {
    request_id: String,
    /// The client's span, where it named one.
    pub(super) parent: Option<Context>,
    /// The gateway's own span, where one is exported.
    pub(super) span: Option<Context>,
    in_flight: IntGauge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context {
    pub trace_id: u128,
    pub span_id: u64,
    flags: u8,
}

impl Trace {
    /// `sampler` is none where no spans are exported.
    pub(super) fn begin(
        headers: &mut HeaderMap,
        sampler: Option<Sampler>,
        in_flight: IntGauge,
    ) -> Self {
        let request_id = headers
            .get(REQUEST_ID)
            .and_then(|id| id.to_str().ok())
            .filter(|id| is_request_id(id))
            .map_or_else(|| format!("req_{:032x}", fastrand::u128(..)), String::from);
        let mut written = headers.get_all(TRACEPARENT).iter();
        let parent = match (written.next(), written.next()) {
            (Some(only), None) => only.to_str().ok().and_then(Context::parse),
            _ => None,
        };
        if parent.is_none() {
            headers.remove(TRACEPARENT);
            headers.remove(TRACESTATE);
        }
        // With no span of ours, the header goes on as it came: a parent that no collector
        // ever sees would cut the provider's span off from the client's.
        let span = sampler.and_then(|sampler| Context::child(parent, sampler));
        if let Some(header) = span.and_then(Context::header) {
            headers.insert(TRACEPARENT, header);
        }
        in_flight.inc();
        Self {
            request_id,
            parent,
            span,
            in_flight,
        }
    }

    pub fn request_id(&self) -> &str {
        &self.request_id
    }

    pub(super) fn trace_id(&self) -> Option<String> {
        let context = self.span.or(self.parent)?;
        Some(format!("{:032x}", context.trace_id))
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.in_flight.dec();
    }
}

fn is_request_id(id: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/+=".contains(&byte);
    (1..=128).contains(&id.len()) && id.bytes().all(is_plain)
}

impl Context {
    fn parse(header: &str) -> Option<Self> {
        let mut parts = header.split('-');
        let mut hex = |digits: usize| {
            let part = parts.next().filter(|part| part.len() == digits)?;
            let is_lower_hex = part.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
            u128::from_str_radix(part, 16).ok().filter(|_| is_lower_hex)
        };
        let (version, trace_id, span_id, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        // Only a later version may have more parts.
        let is_whole = version != 0xff && (version != 0 || parts.next().is_none());
        (is_whole && trace_id != 0 && span_id != 0).then_some(Self {
            trace_id,
            span_id: span_id.try_into().ok()?,
            flags: flags.try_into().ok()?,
        })
    }

    fn child(parent: Option<Self>, sampler: Sampler) -> Option<Self> {
        let chosen = parent.filter(|_| sampler.follows_parent);
        let sampled = chosen.map_or_else(
            || fastrand::f64() < sampler.ratio,
            |p| p.flags & SAMPLED != 0,
        );
        sampled.then(|| Self {
            trace_id: parent.map_or_else(|| fastrand::u128(1..), |parent| parent.trace_id),
            span_id: fastrand::u64(1..),
            flags: SAMPLED,
        })
    }

    fn header(self) -> Option<HeaderValue> {
        let (trace_id, span_id, flags) = (self.trace_id, self.span_id, self.flags);
        format!("00-{trace_id:032x}-{span_id:016x}-{flags:02x}")
            .try_into()
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARENT: &str = "00-0123456789abcdef0123456789abcdef-00000000000000aa-01";

    fn begin(sent: &[(&'static str, &str)], ratio: Option<f64>) -> (Trace, HeaderMap) {
        let sampler = ratio.map(|ratio| Sampler {
            ratio,
            follows_parent: true,
        });
        let mut headers = HeaderMap::new();
        for (name, value) in sent {
            headers.append(*name, value.parse().unwrap());
        }
        let gauge = IntGauge::new("in_flight", "In flight.").unwrap();
        (Trace::begin(&mut headers, sampler, gauge), headers)
    }

    #[test]
    fn without_a_span_of_ours_the_header_goes_on_unchanged() {
        let unsampled = PARENT.replace("-01", "-00");
        for (header, ratio) in [(PARENT, None), (unsampled.as_str(), Some(1.0))] {
            let (trace, headers) = begin(&[("traceparent", header)], ratio);
            assert_eq!(headers["traceparent"], header);
            assert_eq!(trace.span, None);
        }
    }

    #[test]
    fn our_span_becomes_the_providers_parent() {
        let (trace, headers) = begin(&[("traceparent", PARENT)], Some(0.0));
        let sent = Context::parse(headers["traceparent"].to_str().unwrap()).unwrap();
        assert_eq!(Some(sent), trace.span);
        assert_eq!(trace.trace_id().unwrap(), PARENT[3..35]);
        assert_ne!(sent.span_id, 0xaa);
    }

    #[test]
    fn the_ratio_decides_on_new_traces() {
        assert!(begin(&[], Some(1.0)).1.contains_key("traceparent"));
        assert!(begin(&[], Some(0.0)).1.is_empty());
    }

    #[test]
    fn a_broken_header_is_dropped_with_its_state() {
        for broken in [
            PARENT.to_uppercase(),
            PARENT.replacen("00", "ff", 1),
            PARENT.replace("aa", "00"),
            PARENT.replace("aa-01", "aa-+1"),
            format!("{PARENT}-more"),
            "00".to_owned(),
        ] {
            let (_, headers) = begin(&[("traceparent", &broken), ("tracestate", "a=b")], None);
            assert!(headers.is_empty(), "{broken}");
        }
    }

    #[test]
    fn only_a_plain_request_id_is_taken() {
        let id_for = |sent| begin(&[("x-request-id", sent)], None).0.request_id.clone();
        assert_eq!(id_for("order-17"), "order-17");
        assert!(id_for("a\" outcome=\"deliver").starts_with("req_"));
        assert_ne!(id_for(""), id_for(""));
    }
}
