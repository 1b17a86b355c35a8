//! Runs one upstream call through a route's providers, with retries, until one gives a 2xx reply.
//! It skips providers that `health` shows to be failing or paused.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::attempt_error::{AttemptError, Blame, UNTRANSLATABLE};
use super::endpoint::Target;
use super::health::{BreakerStatus, QuotaKey};
use super::{Failure, Fault, Outbound, Upstream, no_provider};
use crate::config::upstream::{ApiSupport, Retry};
use crate::wire::Spend;

pub struct FallbackChain {
    candidates: Vec<Candidate>,
    retry: Retry,
    tries_each: u32,
    started: Instant,
    tries: Vec<Attempt>,
    /// The candidate of the latest try.
    current: usize,
    retries: u32,
    last_failure: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub provider: Arc<str>,
    pub model: Arc<str>,
    /// One of a small fixed set of labels.
    pub fault: Option<&'static str>,
    pub elapsed: Duration,
}

struct Candidate {
    target: Target,
    quota_key: QuotaKey,
    tries: u32,
    is_ruled_out: bool,
    cannot_translate: bool,
}

impl Candidate {
    fn status(&self, now: Instant) -> BreakerStatus {
        self.target.endpoint.health.status(self.quota_key, now)
    }
}

impl FallbackChain {
    pub(super) fn new(targets: Vec<Target>, retry: Retry) -> Self {
        let candidate = |target| Candidate {
            target,
            quota_key: 0,
            tries: 0,
            is_ruled_out: false,
            cannot_translate: false,
        };
        Self {
            tries_each: retry.tries_each(targets.len()),
            candidates: targets.into_iter().map(candidate).collect(),
            retry,
            started: Instant::now(),
            tries: Vec::new(),
            current: 0,
            retries: 0,
            last_failure: None,
        }
    }

    /// Text from this provider has reached the client, so no other may add to the reply.
    pub fn only(&mut self, provider: &str) {
        for candidate in &mut self.candidates {
            candidate.is_ruled_out |= candidate.target.provider() != provider;
        }
    }

    /// The next 2xx reply, or the failure that the client should see. Each attempt that may be
    /// billed leaves its estimate in `spend`, so the reply's is the last.
    pub async fn next(
        &mut self,
        outbound: &Outbound<'_>,
        spend: &mut Vec<Spend>,
    ) -> Result<Upstream, Failure> {
        if self.tries.is_empty() {
            for candidate in &mut self.candidates {
                candidate.quota_key = candidate.target.quota_key(outbound.caller);
            }
        }
        while let Some((index, start)) = self.choose(Instant::now()) {
            if start > Instant::now() {
                tokio::time::sleep_until(start).await;
                self.retries += 1;
            }
            let may_be_native = |(at, other): (usize, &Candidate)| {
                at != index
                    && !other.cannot_translate
                    && other.target.endpoint.support(outbound.api) != Some(ApiSupport::Translate)
            };
            let is_last_resort = !self.candidates.iter().enumerate().any(may_be_native);
            let candidate = &mut self.candidates[index];
            candidate.tries += 1;
            self.current = index;
            self.tries.push(Attempt {
                provider: Arc::clone(&candidate.target.endpoint.settings.name),
                model: Arc::clone(&candidate.target.model),
                fault: None,
                elapsed: Duration::ZERO,
            });
            let target = &candidate.target;
            spend.push(Spend::estimate(
                target.provider(),
                &target.model,
                outbound.purpose,
                &outbound.body,
            ));
            match target.call(outbound, is_last_resort).await {
                Ok(upstream) => {
                    self.end_try(start.elapsed(), None);
                    return Ok(upstream);
                }
                Err(error) => {
                    spend.pop_if(|_| !error.may_be_billed());
                    self.record_error(*error, start.elapsed());
                }
            }
        }
        Err((self.last_failure.clone()).unwrap_or_else(|| no_provider().into()))
    }

    pub fn succeeded(&mut self, upstream: &Upstream) {
        self.end_try(upstream.elapsed(), None);
        if let Some(Candidate {
            target, quota_key, ..
        }) = self.candidates.get(self.current)
        {
            let health = &target.endpoint.health;
            health.record_success(target.provider(), *quota_key, Instant::now());
        }
    }

    /// Reports that a 2xx reply could not be used. If none of it has reached the client, call
    /// `next` again.
    pub fn failed(&mut self, upstream: &Upstream, fault: Fault) {
        let in_body =
            |body| AttemptError::of_error_in_body(&upstream.provider, &upstream.headers, body);
        let error = match fault {
            Fault::ErrorInBody(body) => in_body(body),
            Fault::Aborted(body) => AttemptError {
                blame: Blame::Request,
                ..in_body(body)
            },
            fault => AttemptError::of_fault(&upstream.provider, &fault),
        };
        self.record_error(error, upstream.elapsed());
    }

    pub fn tries(&self) -> &[Attempt] {
        &self.tries
    }

    /// The candidate to try next, and when.
    fn choose(&self, now: Instant) -> Option<(usize, Instant)> {
        let usable = || {
            (self.candidates.iter().enumerate()).filter(|(_, candidate)| !candidate.is_ruled_out)
        };
        let untried = || usable().filter(|(_, candidate)| candidate.tries == 0);
        let at_once = |(index, _)| (index, now);
        let is_healthy = |candidate: &Candidate| {
            let health = &candidate.target.endpoint.health;
            health.admit(candidate.quota_key, now, &self.retry)
        };
        // A degraded provider is still better than an error.
        let is_not_paused = |candidate: &Candidate| candidate.status(now).paused_until.is_none();
        if let Some(found) = (untried().find(|(_, candidate)| is_healthy(candidate)))
            .or_else(|| untried().find(|(_, candidate)| is_not_paused(candidate)))
        {
            return Some(at_once(found));
        }
        let retry = usable()
            .filter_map(|(index, candidate)| {
                Some((index, candidate.tries, self.retry_time(candidate, now)?))
            })
            .min_by_key(|(_, tries, start)| (*start, *tries))
            .map(|(index, _, start)| (index, start + self.jitter()));
        // If there is no error to return yet, call a paused provider anyway and let it answer.
        retry.or_else(|| {
            untried()
                .next()
                .filter(|_| self.tries.is_empty())
                .map(at_once)
        })
    }

    /// An open breaker stops retries, which would only add to the load on a failing provider.
    fn retry_time(&self, candidate: &Candidate, now: Instant) -> Option<Instant> {
        let status = candidate.status(now);
        let start = status.paused_until.unwrap_or(now + self.backoff() / 2);
        let may_retry = self.tries_each > 1 && candidate.tries < self.tries_each && !status.is_open;
        let latest = start + self.backoff() / 2;
        (may_retry && latest <= self.started + self.retry.budget).then_some(start)
    }

    fn backoff(&self) -> Duration {
        self.retry.backoff.saturating_mul(1 << self.retries.min(6))
    }

    fn jitter(&self) -> Duration {
        self.backoff().mul_f64(fastrand::f64() / 2.0)
    }

    fn record_error(&mut self, mut error: AttemptError, elapsed: Duration) {
        self.end_try(elapsed, Some(error.label));
        if let Some(candidate) = self.candidates.get_mut(self.current) {
            if self.current > 0 || candidate.target.renames {
                error.fall_back_if_not_found();
            }
            let (provider, fault) = (candidate.target.provider(), error.label);
            let health = &candidate.target.endpoint.health;
            health.record_error(
                provider,
                candidate.quota_key,
                &error,
                Instant::now(),
                &self.retry,
            );
            // A provider's own words may quote a user, so they stay out of the log.
            match &error.failure {
                _ if error.blame == Blame::Client => {}
                Failure::Provider { status, .. } => {
                    tracing::warn!(provider, fault, status = status.as_u16(), "a try failed");
                }
                Failure::Gateway(_) => tracing::warn!(provider, fault, "a try failed"),
            }
            candidate.is_ruled_out |= !error.is_transient;
            candidate.cannot_translate = error.label == UNTRANSLATABLE;
        }
        if error.blame == Blame::Client {
            for candidate in &mut self.candidates {
                candidate.is_ruled_out = true;
            }
        }
        if !error.would_mislead() || self.last_failure.is_none() {
            self.last_failure = Some(error.failure);
        }
    }

    fn end_try(&mut self, elapsed: Duration, fault: Option<&'static str>) {
        if let Some(latest) = self.tries.last_mut() {
            latest.elapsed = elapsed;
            latest.fault = fault;
        }
    }
}
