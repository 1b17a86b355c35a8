//! A provider's circuit breaker, and the pauses that its 429s have asked for. `fallback` consults
//! it before each attempt, and reports the result to it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use std::time::Duration;

use tokio::time::Instant;

use super::attempt_error::{AttemptError, Blame};
use crate::config::upstream::Retry;

const MAX_QUOTAS: usize = 4096;

/// A hash of a model and a key. Providers limit each such pair apart, so one client's 429 must
/// not turn the others away.
pub type QuotaKey = u64;

#[derive(Default)]
pub struct Health(Mutex<State>);

/// A provider that has sent no first token for this long is shown as silent.
const SILENT_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
struct State {
    provider: Breaker,
    has_answered: bool,
    /// Why its latest call failed, unless the request was at fault.
    last_fault: Option<&'static str>,
    /// When the oldest call that is still unanswered was sent.
    silent_since: Option<Instant>,
    /// Only the pairs of model and key that are being rate-limited.
    quotas: HashMap<QuotaKey, QuotaState>,
}

#[derive(Default)]
struct QuotaState {
    breaker: Breaker,
    paused_until: Option<Instant>,
}

#[derive(Default)]
struct Breaker {
    failures_in_a_row: u32,
    /// Set while it is open.
    next_probe: Option<Instant>,
}

impl Breaker {
    fn lets_through(&self, now: Instant) -> bool {
        self.next_probe.is_none_or(|probe| probe <= now)
    }

    /// A probe that never reports back, because its client left, only delays the next one.
    fn start_probe(&mut self, now: Instant, retry: &Retry) {
        if let Some(probe) = &mut self.next_probe {
            *probe = now + retry.breaker_cooldown;
        }
    }

    /// Tells whether this failure opened it.
    fn count_failure(&mut self, now: Instant, retry: &Retry) -> bool {
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        self.failures_in_a_row >= retry.breaker_failures
            && (self.next_probe.replace(now + retry.breaker_cooldown)).is_none()
    }
}

/// The reasons for not calling a provider at the moment.
#[derive(Clone, Copy)]
pub struct BreakerStatus {
    pub is_open: bool,
    pub paused_until: Option<Instant>,
}

impl Health {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_closed(&self) -> bool {
        self.state().provider.next_probe.is_none()
    }

    /// What is wrong with it as far as its latest calls show, as a fault's label or "silent".
    pub fn trouble(&self) -> Option<&'static str> {
        let state = self.state();
        state.last_fault.or(state
            .silent_since
            .filter(|since| since.elapsed() > SILENT_AFTER)
            .map(|_| "silent"))
    }

    pub fn has_answered(&self) -> bool {
        self.state().has_answered
    }

    pub fn record_token(&self) {
        let mut state = self.state();
        (state.silent_since, state.has_answered) = (None, true);
    }

    /// Whether a call should go out now. An open breaker lets one through in each cooldown.
    pub fn admit(&self, quota_key: QuotaKey, now: Instant, retry: &Retry) -> bool {
        let State {
            provider,
            quotas,
            silent_since,
            ..
        } = &mut *self.state();
        if !provider.lets_through(now) {
            return false;
        }
        if let Some(quota) = quotas.get_mut(&quota_key) {
            if !quota.breaker.lets_through(now) || quota.paused_until > Some(now) {
                return false;
            }
            quota.breaker.start_probe(now, retry);
        }
        provider.start_probe(now, retry);
        silent_since.get_or_insert(now);
        true
    }

    pub fn status(&self, quota_key: QuotaKey, now: Instant) -> BreakerStatus {
        let state = self.state();
        let quota = state.quotas.get(&quota_key);
        BreakerStatus {
            is_open: state.provider.next_probe.is_some()
                || quota.is_some_and(|quota| quota.breaker.next_probe.is_some()),
            paused_until: (quota.and_then(|quota| quota.paused_until)).filter(|until| *until > now),
        }
    }

    pub fn record_success(&self, name: &str, quota_key: QuotaKey, now: Instant) {
        let mut state = self.state();
        (state.last_fault, state.silent_since, state.has_answered) = (None, None, true);
        let was_open = std::mem::take(&mut state.provider).next_probe.is_some();
        // A reply that began before a 429 does not lift the pause.
        let quota = state.quotas.get(&quota_key);
        if quota.is_some_and(|quota| quota.paused_until <= Some(now)) {
            state.quotas.remove(&quota_key);
        }
        drop(state);
        if was_open {
            tracing::info!(provider = name, "the provider is back; its breaker closed");
        }
    }

    pub fn record_error(
        &self,
        name: &str,
        quota_key: QuotaKey,
        error: &AttemptError,
        now: Instant,
        retry: &Retry,
    ) {
        let mut state = self.state();
        state.silent_since = None;
        if matches!(error.blame, Blame::Client | Blame::Request) {
            return;
        }
        state.last_fault = Some(error.label);
        if error.blame == Blame::Quota || error.pause.is_some() {
            let quota = state.quota(quota_key, now);
            match error.pause {
                Some(pause) => quota.paused_until = quota.paused_until.max(Some(now + pause)),
                None => _ = quota.breaker.count_failure(now, retry),
            }
        }
        let opened = error.blame == Blame::Provider && state.provider.count_failure(now, retry);
        drop(state);
        if opened {
            let fault = error.label;
            tracing::warn!(
                provider = name,
                fault,
                "the provider keeps failing; its breaker opened"
            );
        }
    }
}

impl State {
    fn quota(&mut self, quota_key: QuotaKey, now: Instant) -> &mut QuotaState {
        if self.quotas.len() >= MAX_QUOTAS {
            self.quotas
                .retain(|_, quota| quota.paused_until > Some(now));
            // Forgetting a pause costs one more 429.
            if self.quotas.len() > MAX_QUOTAS / 2 {
                self.quotas.clear();
            }
        }
        self.quotas.entry(quota_key).or_default()
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::provider::Fault;

    fn rate_limited(pause: Option<Duration>) -> AttemptError {
        AttemptError {
            blame: Blame::Quota,
            pause,
            ..AttemptError::of_fault("main", &Fault::Cut)
        }
    }

    #[test]
    fn an_open_breaker_lets_one_probe_through_in_each_cooldown() {
        let (health, retry, start) = (Health::default(), Retry::default(), Instant::now());
        for _ in 0..retry.breaker_failures {
            assert!(health.admit(1, start, &retry));
            let cut = AttemptError::of_fault("main", &Fault::Cut);
            health.record_error("main", 1, &cut, start, &retry);
        }
        assert!(!health.is_closed() && !health.admit(2, start, &retry));
        let later = start + retry.breaker_cooldown;
        assert!(health.admit(1, later, &retry));
        assert!(!health.admit(1, later, &retry));
        health.record_success("main", 1, later);
        assert!(health.is_closed() && health.admit(1, later, &retry));
    }

    #[test]
    fn a_rate_limit_pauses_only_its_own_model_and_key() {
        let (health, retry, start) = (Health::default(), Retry::default(), Instant::now());
        let pause = Duration::from_secs(30);
        health.record_error("main", 1, &rate_limited(Some(pause)), start, &retry);
        health.record_success("main", 1, start);
        for _ in 0..retry.breaker_failures {
            health.record_error("main", 2, &rate_limited(None), start, &retry);
        }
        let admitted = [1, 2, 3].map(|quota_key| health.admit(quota_key, start, &retry));
        assert_eq!(admitted, [false, false, true]);
        assert!(health.is_closed() && health.admit(1, start + pause, &retry));
    }

    #[test]
    fn the_table_of_rate_limited_keys_is_bounded() {
        let (health, retry, now) = (Health::default(), Retry::default(), Instant::now());
        let error = rate_limited(Some(Duration::from_secs(30)));
        for quota_key in 0..3 * MAX_QUOTAS as u64 {
            health.record_error("main", quota_key, &error, now, &retry);
        }
        assert!(health.state().quotas.len() <= MAX_QUOTAS);
    }
}
