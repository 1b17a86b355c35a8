//! The result of `Access::admit`: a [`Permit`] with the key's rate-limit headers, or a 429.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::{HeaderMap, HeaderValue, RETRY_AFTER};

use super::identity::KeyState;
use super::lease::Lease;
use super::limiter::{Limit, LimitStatus, MINUTE, refill_time};
use crate::config::access::{Key, Limits};
use crate::server::valkey::Valkey;
use crate::wire::ApiError;

/// Held until the reply ends. The default one is under no limit.
#[derive(Default)]
pub struct Permit {
    headers: HeaderMap,
    key_state: Option<Arc<KeyState>>,
    lease: Option<Lease>,
}

#[derive(Debug)]
pub struct LimitExceeded {
    pub error: ApiError,
    pub headers: HeaderMap,
    /// "requests", "tokens", "concurrency" or "budget".
    pub limit: &'static str,
}

impl Permit {
    pub(super) async fn request(
        key_state: &Arc<KeyState>,
        valkey: Option<&Valkey>,
    ) -> Result<Self, LimitExceeded> {
        let lease = valkey.map(|valkey| Lease::new(valkey, &key_state.key));
        let shared = match &lease {
            Some(lease) => lease.start().await,
            None => None,
        };
        let now = Instant::now();
        let status = shared.unwrap_or_else(|| key_state.limiter.start(now));
        if let Some(limit) = status.exceeded {
            return Err(LimitExceeded::new(&key_state.key, limit, status));
        }
        if shared.is_some() {
            key_state.limiter.start_anyway(now);
        }
        Ok(Self {
            headers: rate_headers(key_state.key.limits, status),
            key_state: Some(Arc::clone(key_state)),
            lease,
        })
    }

    /// The key's `x-ratelimit-*` headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    pub fn charge(&self, tokens: u64) {
        if let Some(key_state) = &self.key_state
            && let Some(rate) = key_state.key.limits.tokens_per_minute
        {
            let refill = refill_time(tokens, rate);
            key_state.limiter.charge(refill, Instant::now());
            if let Some(lease) = &self.lease {
                lease.charge(refill);
            }
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(key_state) = &self.key_state {
            key_state.limiter.finish();
        }
    }
}

impl LimitExceeded {
    fn new(key: &Key, limit: Limit, status: LimitStatus) -> Self {
        let limits = key.limits;
        let (label, most, unit) = match limit {
            Limit::Requests => ("requests", limits.requests_per_minute, "requests a minute"),
            Limit::Tokens => ("tokens", limits.tokens_per_minute, "tokens a minute"),
            Limit::Concurrency => (
                "concurrency",
                limits.concurrent_requests,
                "requests at once",
            ),
        };
        let until_one_is_left = |refill: Duration, rate: Option<NonZeroU32>| {
            let one = rate.map_or(Duration::ZERO, |rate| refill_time(1, rate));
            (refill + one).saturating_sub(MINUTE)
        };
        let mut wait = until_one_is_left(status.requests_refill, limits.requests_per_minute).max(
            until_one_is_left(status.tokens_refill, limits.tokens_per_minute),
        );
        if limit == Limit::Concurrency {
            // Nobody knows when a running request will end.
            wait = wait.max(Duration::from_secs(1));
        }
        let milliseconds = whole_milliseconds(wait).max(1);
        let seconds = milliseconds.div_ceil(1000);
        let mut headers = rate_headers(limits, status);
        headers.insert(RETRY_AFTER, seconds.into());
        headers.insert("retry-after-ms", milliseconds.into());
        let (name, most) = (&key.name, most.map_or(0, NonZeroU32::get));
        let message = format!(
            "The key `{name}` has reached its limit of {most} {unit}. Try again in {seconds}s."
        );
        Self {
            error: ApiError::new(429, "rate_limit_exceeded", message),
            headers,
            limit: label,
        }
    }
}

fn rate_headers(limits: Limits, status: LimitStatus) -> HeaderMap {
    const REQUESTS: [&str; 3] = [
        "x-ratelimit-limit-requests",
        "x-ratelimit-remaining-requests",
        "x-ratelimit-reset-requests",
    ];
    const TOKENS: [&str; 3] = [
        "x-ratelimit-limit-tokens",
        "x-ratelimit-remaining-tokens",
        "x-ratelimit-reset-tokens",
    ];
    let mut headers = HeaderMap::new();
    for ([limit, remaining, reset], rate, refill) in [
        (REQUESTS, limits.requests_per_minute, status.requests_refill),
        (TOKENS, limits.tokens_per_minute, status.tokens_refill),
    ] {
        let Some(rate) = rate else { continue };
        let unused = MINUTE.saturating_sub(refill).as_nanos();
        let left = unused * u128::from(rate.get()) / MINUTE.as_nanos();
        headers.insert(limit, rate.get().into());
        headers.insert(remaining, u32::try_from(left).unwrap_or(0).into());
        if let Ok(value) = HeaderValue::try_from(reset_text(refill)) {
            headers.insert(reset, value);
        }
    }
    headers
}

/// As OpenAI writes it: "120ms", "1.5s", "6m0s".
fn reset_text(span: Duration) -> String {
    let milliseconds = whole_milliseconds(span);
    let seconds = (milliseconds % 60_000) as f64 / 1000.0;
    match milliseconds {
        1..1000 => format!("{milliseconds}ms"),
        0 | 1000..60_000 => format!("{seconds}s"),
        _ => format!("{}m{seconds}s", milliseconds / 60_000),
    }
}

fn whole_milliseconds(span: Duration) -> u64 {
    u64::try_from(span.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resets_are_written_as_openai_writes_them() {
        let texts = [0, 120, 1500, 360_000].map(|ms| reset_text(Duration::from_millis(ms)));
        assert_eq!(texts, ["0s", "120ms", "1.5s", "6m0s"]);
    }
}
