//! The [`Gateway`]: the state that all requests share. The server has one, and so does each `Agent`
//! of the library.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use tokio_util::sync::CancellationToken;

use super::StartError;
use super::budget::{BudgetStatus, Budgets};
use super::capacity::Gauge;
use super::live_config::LiveConfig;
use super::stored_responses::StoredResponses;
use crate::config::Config;
use crate::evidence::IndexCache;
use crate::gate::Policy;
use crate::ledger::Ledger;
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
    pub(super) indexes: IndexCache,
    pub(super) requests: Arc<Gauge>,
    pub(super) buffered_bytes: Arc<Gauge>,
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
            indexes: IndexCache::default(),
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
