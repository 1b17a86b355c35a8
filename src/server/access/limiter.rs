//! One key's limits within this process. `limits.lua` keeps the same rules across replicas.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use governor::clock::{Clock, DefaultClock};
use governor::middleware::StateInformationMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};

use crate::config::access::Limits;

pub const MINUTE: Duration = Duration::from_secs(60);
/// One absurd usage figure must not lock a key out for days.
pub const LONGEST_DEBT: Duration = Duration::from_secs(3600);

type RequestLimiter =
    RateLimiter<NotKeyed, InMemoryState, DefaultClock, StateInformationMiddleware>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Requests,
    Tokens,
    Concurrency,
}

/// Whether one request may start. Each rate limit is given as the time that it needs to refill:
/// zero if it is unused, a minute if it is used up, and longer if it is overdrawn.
#[derive(Clone, Copy, Debug, Default)]
pub struct LimitStatus {
    pub exceeded: Option<Limit>,
    pub requests_refill: Duration,
    pub tokens_refill: Duration,
}

/// How long a budget needs to regain `amount`.
pub fn refill_time(amount: u64, per_minute: NonZeroU32) -> Duration {
    let nanos = MINUTE.as_nanos() * u128::from(amount) / u128::from(per_minute.get());
    Duration::from_nanos(u64::try_from(nanos).unwrap_or(u64::MAX)).min(LONGEST_DEBT)
}

pub struct Limiter {
    limits: Limits,
    requests: Option<Arc<RequestLimiter>>,
    used: Arc<Mutex<Used>>,
}

/// Tokens are known only after the reply, so their limit can be overdrawn. The `governor` crate
/// does not allow that.
struct Used {
    running: u32,
    requests_full_at: Instant,
    tokens_full_at: Instant,
}

impl Limiter {
    pub fn new(limits: Limits, previous: Option<&Self>) -> Self {
        let fresh_requests = |rate| RateLimiter::direct(Quota::per_minute(rate)).with_middleware();
        let requests = previous
            .filter(|old| old.limits.requests_per_minute == limits.requests_per_minute)
            .and_then(|old| old.requests.clone())
            .or_else(|| limits.requests_per_minute.map(fresh_requests).map(Arc::new));
        let fresh = || Used {
            running: 0,
            requests_full_at: Instant::now(),
            tokens_full_at: Instant::now(),
        };
        let used = previous.map_or_else(|| Arc::new(Mutex::new(fresh())), |old| old.used.clone());
        let limiter = Self {
            limits,
            requests,
            used,
        };
        if previous.is_some_and(|old| old.limits.tokens_per_minute != limits.tokens_per_minute) {
            limiter.used().tokens_full_at = Instant::now();
        }
        limiter
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a request unless it exceeds a limit. A refused one uses up nothing.
    pub fn start(&self, now: Instant) -> LimitStatus {
        let mut used = self.used();
        let tokens_refill = used.tokens_full_at.saturating_duration_since(now);
        let is_crowded = |most: NonZeroU32| used.running >= most.get();
        let is_spent = |rate| tokens_refill + refill_time(1, rate) > MINUTE;
        let exceeded = if self.limits.concurrent_requests.is_some_and(is_crowded) {
            Some(Limit::Concurrency)
        } else if self.limits.tokens_per_minute.is_some_and(is_spent) {
            Some(Limit::Tokens)
        } else if !self.take_request(&mut used, now) {
            Some(Limit::Requests)
        } else {
            used.running += 1;
            None
        };
        LimitStatus {
            exceeded,
            requests_refill: used.requests_full_at.saturating_duration_since(now),
            tokens_refill,
        }
    }

    /// Counts a request that Valkey admitted, so that an outage does not begin with full budgets.
    pub fn start_anyway(&self, now: Instant) {
        let mut used = self.used();
        self.take_request(&mut used, now);
        used.running += 1;
    }

    pub fn finish(&self) {
        let mut used = self.used();
        used.running = used.running.saturating_sub(1);
    }

    pub fn charge(&self, refill: Duration, now: Instant) {
        let mut used = self.used();
        used.tokens_full_at = (used.tokens_full_at.max(now) + refill).min(now + LONGEST_DEBT);
    }

    fn take_request(&self, used: &mut Used, now: Instant) -> bool {
        let (Some(requests), Some(rate)) = (&self.requests, self.limits.requests_per_minute) else {
            return true;
        };
        let outcome = requests.check();
        let refill = match &outcome {
            Ok(state) => {
                let taken = rate.get().saturating_sub(state.remaining_burst_capacity());
                refill_time(taken.into(), rate)
            }
            Err(later) => {
                MINUTE - refill_time(1, rate) + later.wait_time_from(requests.clock().now())
            }
        };
        used.requests_full_at = now + refill;
        outcome.is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overdrawn_token_budget_is_paid_off_before_the_next_request() {
        let rate = NonZeroU32::new(600).unwrap();
        let limits = Limits {
            tokens_per_minute: Some(rate),
            ..Limits::default()
        };
        let (limiter, now) = (Limiter::new(limits, None), Instant::now());
        limiter.charge(refill_time(900, rate), now);
        let after = |seconds| limiter.start(now + Duration::from_secs(seconds)).exceeded;
        assert_eq!((after(30), after(31)), (Some(Limit::Tokens), None));
        limiter.charge(refill_time(u64::MAX, rate), now);
        assert_eq!((after(3500), after(3600)), (Some(Limit::Tokens), None));
    }

    #[test]
    fn a_refused_request_uses_up_nothing_and_a_reload_forgets_nothing() {
        let limits = Limits {
            requests_per_minute: NonZeroU32::new(2),
            concurrent_requests: NonZeroU32::new(1),
            ..Limits::default()
        };
        let (old, now) = (Limiter::new(limits, None), Instant::now());
        assert_eq!(old.start(now).exceeded, None);
        let new = Limiter::new(limits, Some(&old));
        assert_eq!(new.start(now).exceeded, Some(Limit::Concurrency));
        old.finish();
        assert_eq!(new.start(now).exceeded, None);
        new.finish();
        assert_eq!(new.start(now).exceeded, Some(Limit::Requests));
    }
}
