//! The stored records, for async callers. `report` opens one with no writer beside it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::error::{LedgerError, Result};
use super::sql::{Database, IfAbsent, Sql};
use super::writer;
use crate::config::ledger::Settings;

const READ_PATIENCE: Duration = Duration::from_secs(120);

pub struct Store {
    pub(super) database: Arc<Database>,
    pub settings: Settings,
    /// Short work has connections of its own, so that no report holds up a turn.
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
}

impl Store {
    pub(super) fn new(database: Database, settings: &Settings) -> Self {
        Self {
            database: Arc::new(database),
            settings: settings.clone(),
            quick: Arc::new(Semaphore::new(4)),
            slow: Arc::new(Semaphore::new(2)),
        }
    }

    /// Opens a ledger that a server has made, and may still be writing.
    pub async fn open_existing(settings: &Settings, data_dir: &Path) -> Result<Self> {
        let database = Database::new(settings.url.as_ref(), data_dir, IfAbsent::Refuse)?;
        let store = Self::new(database, settings);
        store.run(writer::PATIENCE, |_| Ok(())).await?;
        store.let_others_write().await;
        Ok(store)
    }

    /// "sqlite", "postgresql" or "memory".
    pub fn database_name(&self) -> &'static str {
        self.database.name()
    }

    /// Waits out the batch in which another process may hold a turn that has just ended.
    pub(super) async fn let_others_write(&self) {
        tokio::time::sleep(2 * writer::INTERVAL).await;
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        patience: Duration,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_in(&self.quick, patience, work).await
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_in(&self.slow, READ_PATIENCE, work).await
    }

    async fn run_in<T: Send + 'static>(
        &self,
        lane: &Arc<Semaphore>,
        patience: Duration,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = tokio::time::timeout(patience, lane.clone().acquire_owned()).await;
        let permit = permit.map_err(|_| LedgerError::Unavailable("it is too busy".into()))?;
        let database = self.database.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            database.with(patience, work)
        });
        task.await
            .map_err(|error| LedgerError::Unavailable(error.to_string()))?
    }
}
