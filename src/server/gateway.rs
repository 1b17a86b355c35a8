//! What all requests share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arc_swap::{ArcSwap, ArcSwapOption};
use tokio_util::sync::CancellationToken;

use super::StartError;
use super::access::{Access, BudgetStatus, Budgets};
use super::stored_responses::StoredResponses;
use crate::config::Config;
use crate::gate::Policy;
use crate::ledger::Ledger;
use crate::provider::Providers;
use crate::telemetry::Telemetry;

pub struct Gateway {
    live: ArcSwap<LiveConfig>,
    pub ledger: Ledger,
    pub telemetry: Telemetry,
    /// Cancelled once the process has been told to stop.
    pub stopping: CancellationToken,
    /// Why the latest reload was refused, if it was.
    pub reload_fault: ArcSwapOption<String>,
    pub(super) budgets: Budgets,
    pub(super) responses: StoredResponses,
    pub(super) indexes: super::IndexCache,
    pub(super) requests: Arc<Gauge>,
    pub(super) buffered_bytes: Arc<Gauge>,
}

/// The part that a reload replaces. A request keeps the one that it began with.
pub struct LiveConfig {
    pub config: Config,
    pub policy: Policy,
    pub providers: Providers,
    pub access: Access,
}

/// Refuses settings that cannot be served, or not safely.
pub fn check(config: &Config) -> Result<(), StartError> {
    if config.upstream.is_empty() {
        let cause =
            "there is no provider: give --upstream URL, or a config file with a [[provider]]";
        return Err(cause.into());
    }
    if config.access.share_responses_for.is_some() && config.access.valkey_url.is_none() {
        return Err("`share_responses_for` needs Valkey: give `valkey_url` or --valkey-url".into());
    }
    let holds_keys = config.upstream.holds_keys();
    Ok(config
        .access
        .check_exposure(config.listen, config.admin_listen, holds_keys)?)
}

impl LiveConfig {
    fn new(config: Config, policy: Policy, previous: Option<&Self>) -> Result<Self, StartError> {
        check(&config)?;
        Ok(Self {
            providers: Providers::new(&config.upstream, previous.map(|live| &live.providers))?,
            access: Access::new(&config.access, previous.map(|live| &live.access))?,
            config,
            policy,
        })
    }
}

impl Gateway {
    pub fn new(config: Config, policy: Policy, ledger: Ledger) -> Result<Arc<Self>, StartError> {
        Ok(Arc::new(Self {
            telemetry: Telemetry::new(&config.telemetry)?,
            live: ArcSwap::from_pointee(LiveConfig::new(config, policy, None)?),
            ledger,
            stopping: CancellationToken::new(),
            reload_fault: ArcSwapOption::empty(),
            budgets: Budgets::default(),
            responses: StoredResponses::default(),
            indexes: super::IndexCache::default(),
            requests: Arc::default(),
            buffered_bytes: Arc::default(),
        }))
    }

    pub fn live(&self) -> Arc<LiveConfig> {
        self.live.load_full()
    }

    pub async fn budgets(&self) -> Vec<BudgetStatus> {
        self.budgets.all(&self.ledger, &self.live()).await
    }

    /// The addresses, the ledger and telemetry stay as they were started.
    pub(super) fn replace(&self, config: Config, policy: Policy) -> Result<(), StartError> {
        let old = self.live();
        if config.ledger.keeps_month {
            self.ledger.keep_a_months_spend();
        }
        let config = Config {
            listen: old.config.listen,
            admin_listen: old.config.admin_listen,
            ledger: old.config.ledger.clone(),
            ..config
        };
        self.live
            .store(Arc::new(LiveConfig::new(config, policy, Some(&old))?));
        Ok(())
    }
}

/// How much of something is in use.
#[derive(Default)]
pub(super) struct Gauge(AtomicUsize);

/// A part of a gauge, given back when dropped.
pub(super) struct Reservation {
    gauge: Arc<Gauge>,
    amount: usize,
}

impl Reservation {
    pub fn of(gauge: &Arc<Gauge>) -> Self {
        let gauge = Arc::clone(gauge);
        Self { gauge, amount: 0 }
    }

    /// False where the gauge would pass its limit.
    pub fn grow(&mut self, amount: usize, limit: usize) -> bool {
        let within = |used: usize| used.checked_add(amount).filter(|&sum| sum <= limit);
        let grown = self
            .gauge
            .0
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, within);
        self.amount += grown.map_or(0, |_| amount);
        grown.is_ok()
    }
}

impl Reservation {
    /// Like `grow`, but a request that has the gauge to itself may pass the limit. It would
    /// otherwise be refused on every try. `held` is what it holds through other shares.
    pub fn grow_or_be_alone(&mut self, amount: usize, limit: usize, held: usize) -> bool {
        self.grow(amount, limit.max(held + self.amount + amount))
    }

    pub fn shrink(&mut self, amount: usize) {
        let amount = amount.min(self.amount);
        self.gauge.0.fetch_sub(amount, Ordering::Relaxed);
        self.amount -= amount;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.gauge.0.fetch_sub(self.amount, Ordering::Relaxed);
    }
}
