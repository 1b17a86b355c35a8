//! Collects the facts of one request while it runs. When the [`RequestContext`] is dropped, it
//! charges the key and reports to `telemetry`, so a client that hangs up is counted too.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;

use super::access::{Identity, Permit};
use super::capacity::Reservation;
use super::live_config::LiveConfig;
use super::{Gateway, VerdictHandle};
use crate::gate::{Mode, Recalled, Verdict};
use crate::provider::Attempt;
use crate::telemetry::{Report, Trace, UpstreamAttempt};
use crate::wire::Spend;

/// nginx's status for a client that hung up.
const HUNG_UP: u16 = 499;

pub struct RequestContext {
    pub gateway: Arc<Gateway>,
    pub live: Arc<LiveConfig>,
    pub trace: Trace,
    pub identity: Identity,
    pub permit: Option<Permit>,
    pub slot: Reservation,
    pub route: &'static str,
    pub status: u16,
    pub error: Option<&'static str>,
    pub limited: Option<&'static str>,
    pub model: String,
    pub stream: bool,
    pub mode: Mode,
    pub verdict_handle: Option<VerdictHandle>,
    /// For telemetry, so it has no name that the model wrote.
    pub verdict: Option<Arc<Verdict>>,
    /// Set once the ledger has the turn, and with it the spend.
    pub reply_id: Option<String>,
    pub provider: Option<Arc<str>>,
    pub spend: Vec<Spend>,
    pub reply_bytes: usize,
    first_token: Option<Duration>,
    tries: Vec<Attempt>,
    fallbacks: u32,
    started: Instant,
    pub waiting: Waiting,
}

/// Time spent on the client or a provider, which is no overhead of ours.
#[derive(Default)]
pub struct Waiting {
    ended: Duration,
    since: Option<Instant>,
}

impl Waiting {
    pub async fn on<T>(&mut self, other_side: impl Future<Output = T>) -> T {
        let since = *self.since.insert(Instant::now());
        let result = other_side.await;
        self.ended += since.elapsed();
        self.since = None;
        result
    }

    fn total(&self) -> Duration {
        self.ended + self.since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

impl RequestContext {
    pub fn new(gateway: Arc<Gateway>, headers: &mut HeaderMap) -> Self {
        let live = gateway.live();
        Self {
            trace: gateway.telemetry.begin(headers),
            identity: Identity::anonymous(),
            permit: None,
            slot: Reservation::of(&gateway.requests),
            route: "other",
            status: HUNG_UP,
            error: None,
            limited: None,
            model: String::new(),
            stream: false,
            mode: live.config.mode,
            verdict_handle: None,
            verdict: None,
            reply_id: None,
            provider: None,
            spend: Vec::new(),
            reply_bytes: 0,
            first_token: None,
            tries: Vec::new(),
            fallbacks: 0,
            started: Instant::now(),
            waiting: Waiting::default(),
            gateway,
            live,
        }
    }

    pub fn wait_for<T>(&mut self, other_side: impl Future<Output = T>) -> impl Future<Output = T> {
        self.waiting.on(other_side)
    }

    /// Whether any call of this key could be held: by its mode, or by a contract's own.
    pub fn holds_calls(&self) -> bool {
        let mut contracts = self.live.policy.contracts.values();
        self.mode == Mode::Enforce || contracts.any(|contract| contract.mode == Some(Mode::Enforce))
    }

    /// Whether anything depends on which model used a token.
    pub fn minds_models(&self) -> bool {
        self.identity.is_limited_by_model() || self.live.config.upstream.has_prices()
    }

    /// The earlier questions that a library caller supplied in place of the ledger, if it did.
    pub fn local_memory(&self) -> Option<&Recalled> {
        self.verdict_handle.as_ref()?.recalled.as_ref()
    }

    pub fn saw_token(&mut self) {
        self.first_token
            .get_or_insert_with(|| self.started.elapsed());
    }

    /// Records the attempts of one upstream call.
    pub fn tried(&mut self, tries: &[Attempt]) {
        let moves = tries
            .windows(2)
            .filter(|two| two[0].provider != two[1].provider);
        self.fallbacks += moves.count() as u32;
        self.tries.extend_from_slice(tries);
    }
}

impl Drop for RequestContext {
    fn drop(&mut self) {
        if let Some((verdict_handle, verdict)) =
            self.verdict_handle.as_ref().zip(self.verdict.as_ref())
        {
            verdict_handle.verdict.get_or_init(|| Arc::clone(verdict));
        }
        self.live.providers.price(&mut self.spend);
        self.gateway.budgets.charge(
            &self.live,
            &self.identity,
            self.spend.iter().map(|spend| spend.cost).sum(),
        );
        if let Some(permit) = &self.permit {
            let tokens = self.spend.iter().map(|spend| spend.usage.total());
            permit.charge(tokens.fold(0, u64::saturating_add));
        }
        if self.reply_id.is_none() && !self.spend.is_empty() {
            self.gateway
                .ledger
                .meter(self.identity.scope(), &self.spend);
        }
        let tries = self.tries.iter().map(|tried| UpstreamAttempt {
            provider: &tried.provider,
            model: &tried.model,
            fault: tried.fault,
            elapsed: tried.elapsed,
        });
        let duration = self.started.elapsed();
        let report = Report {
            route: self.route,
            status: self.status,
            error: self.error,
            key: self.identity.name(),
            model: &self.model,
            stream: self.stream,
            mode: self.mode,
            verdict: self.verdict.as_deref(),
            reply_id: self.reply_id.as_deref(),
            provider: self.provider.as_deref(),
            tries: &tries.collect::<Vec<_>>(),
            fallbacks: self.fallbacks,
            spend: &self.spend,
            limited: self.limited,
            duration,
            first_token: self.first_token,
            overhead: duration.saturating_sub(self.waiting.total()),
        };
        self.gateway.telemetry.finish(&self.trace, &report);
    }
}
