//! One upstream call, through as many providers and retries as it takes.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::endpoint::Target;
use super::health::{Share, Standing};
use super::setback::{Blame, Setback};
use super::{Failure, Fault, Outbound, Upstream, no_provider};
use crate::config::upstream::Retry;

pub struct Chain {
    links: Vec<Link>,
    asks_with_marker: bool,
    retry: Retry,
    tries_each: u32,
    started: Instant,
    tries: Vec<Try>,
    /// The link of the latest try.
    current: usize,
    retries: u32,
    last_failure: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Try {
    pub provider: Arc<str>,
    pub model: Arc<str>,
    /// One of a small fixed set of labels.
    pub fault: Option<&'static str>,
    pub elapsed: Duration,
}

struct Link {
    target: Target,
    share: Share,
    tries: u32,
    is_ruled_out: bool,
}

impl Link {
    fn standing(&self, now: Instant) -> Standing {
        self.target.endpoint.health.standing(self.share, now)
    }
}

impl Chain {
    pub(super) fn new(targets: Vec<Target>, retry: Retry, asks_with_marker: bool) -> Self {
        let link = |target| Link {
            target,
            share: 0,
            tries: 0,
            is_ruled_out: false,
        };
        Self {
            tries_each: retry.tries_each(targets.len()),
            links: targets.into_iter().map(link).collect(),
            asks_with_marker,
            retry,
            started: Instant::now(),
            tries: Vec::new(),
            current: 0,
            retries: 0,
            last_failure: None,
        }
    }

    /// The route has `questions = "marker"`.
    pub fn asks_with_marker(&self) -> bool {
        self.asks_with_marker
    }

    /// Text from this provider has reached the client, so no other may add to the reply.
    pub fn only(&mut self, provider: &str) {
        for link in &mut self.links {
            link.is_ruled_out |= link.target.provider() != provider;
        }
    }

    /// The next 2xx reply, or the failure that the client should see.
    pub async fn next(&mut self, outbound: &Outbound<'_>) -> Result<Upstream, Failure> {
        if self.tries.is_empty() {
            for link in &mut self.links {
                link.share = link.target.share(outbound.caller);
            }
        }
        while let Some((index, start)) = self.choose(Instant::now()) {
            if start > Instant::now() {
                tokio::time::sleep_until(start).await;
                self.retries += 1;
            }
            let link = &mut self.links[index];
            link.tries += 1;
            self.current = index;
            self.tries.push(Try {
                provider: Arc::clone(&link.target.endpoint.settings.name),
                model: Arc::clone(&link.target.model),
                fault: None,
                elapsed: Duration::ZERO,
            });
            match link.target.call(outbound).await {
                Ok(upstream) => {
                    self.end_try(start.elapsed(), None);
                    return Ok(upstream);
                }
                Err(setback) => self.suffer(*setback, start.elapsed()),
            }
        }
        Err((self.last_failure.clone()).unwrap_or_else(|| no_provider().into()))
    }

    pub fn succeeded(&mut self, upstream: &Upstream) {
        self.end_try(upstream.elapsed(), None);
        if let Some(Link { target, share, .. }) = self.links.get(self.current) {
            let health = &target.endpoint.health;
            health.record_success(target.provider(), *share, Instant::now());
        }
    }

    /// The 2xx reply turned out bad. If nothing of it has reached the client, call `next` again.
    pub fn failed(&mut self, upstream: &Upstream, fault: Fault) {
        let setback = match fault {
            Fault::ErrorInBody(body) => Setback::of_error_in_body(upstream, body),
            fault => Setback::of_fault(&upstream.provider, &fault),
        };
        self.suffer(setback, upstream.elapsed());
    }

    pub fn tries(&self) -> &[Try] {
        &self.tries
    }

    /// The link to try next, and when.
    fn choose(&self, now: Instant) -> Option<(usize, Instant)> {
        let usable = || (self.links.iter().enumerate()).filter(|(_, link)| !link.is_ruled_out);
        let untried = || usable().filter(|(_, link)| link.tries == 0);
        let at_once = |(index, _)| (index, now);
        let is_healthy = |link: &Link| {
            let health = &link.target.endpoint.health;
            health.admit(link.share, now, &self.retry)
        };
        // A degraded provider is still better than an error.
        let is_not_paused = |link: &Link| link.standing(now).paused_until.is_none();
        if let Some(found) = (untried().find(|(_, link)| is_healthy(link)))
            .or_else(|| untried().find(|(_, link)| is_not_paused(link)))
        {
            return Some(at_once(found));
        }
        let retry = usable()
            .filter_map(|(index, link)| Some((index, link.tries, self.retry_time(link, now)?)))
            .min_by_key(|(_, tries, start)| (*start, *tries))
            .map(|(index, _, start)| (index, start + self.jitter()));
        // With no failure to show yet, the provider itself gets to say that it is still limited.
        retry.or_else(|| {
            untried()
                .next()
                .filter(|_| self.tries.is_empty())
                .map(at_once)
        })
    }

    /// An open breaker stops retries, which would only add to the load on a failing provider.
    fn retry_time(&self, link: &Link, now: Instant) -> Option<Instant> {
        let standing = link.standing(now);
        let start = standing.paused_until.unwrap_or(now + self.backoff() / 2);
        let may_retry = self.tries_each > 1 && link.tries < self.tries_each && !standing.is_open;
        let latest = start + self.backoff() / 2;
        (may_retry && latest <= self.started + self.retry.budget).then_some(start)
    }

    fn backoff(&self) -> Duration {
        self.retry.backoff.saturating_mul(1 << self.retries.min(6))
    }

    fn jitter(&self) -> Duration {
        self.backoff().mul_f64(fastrand::f64() / 2.0)
    }

    fn suffer(&mut self, mut setback: Setback, elapsed: Duration) {
        self.end_try(elapsed, Some(setback.label));
        if let Some(link) = self.links.get_mut(self.current) {
            if self.current > 0 || link.target.renames {
                setback.excuse_not_found();
            }
            let (provider, fault) = (link.target.provider(), setback.label);
            let health = &link.target.endpoint.health;
            health.record_setback(provider, link.share, &setback, Instant::now(), &self.retry);
            // A provider's own words may quote a user, so they stay out of the log.
            match &setback.failure {
                _ if setback.blame == Blame::Client => {}
                Failure::Provider { status, .. } => {
                    tracing::warn!(provider, fault, status = status.as_u16(), "a try failed");
                }
                Failure::Gateway(_) => tracing::warn!(provider, fault, "a try failed"),
            }
            link.is_ruled_out |= !setback.is_passing;
        }
        if setback.blame == Blame::Client {
            for link in &mut self.links {
                link.is_ruled_out = true;
            }
        }
        if !setback.would_mislead() || self.last_failure.is_none() {
            self.last_failure = Some(setback.failure);
        }
    }

    fn end_try(&mut self, elapsed: Duration, fault: Option<&'static str>) {
        if let Some(latest) = self.tries.last_mut() {
            latest.elapsed = elapsed;
            latest.fault = fault;
        }
    }
}
