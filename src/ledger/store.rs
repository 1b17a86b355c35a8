//! Runs blocking database work for async callers, with a bound on the connections in use.
//!
//! `read`, `answer` and `review` add their queries as methods of [`Store`]. `clarigate report`
//! opens a store on its own, with no writer thread.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::error::{LedgerError, Result};
use super::sql::{Database, IfAbsent, Sql};
use super::writer;
use crate::config::ledger::Settings;

const READ_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Store {
    pub(super) database: Arc<Database>,
    pub settings: Settings,
    /// Look-ups and small writes have their own connections, so that no report holds up a turn.
    short_queries: Arc<Semaphore>,
    long_queries: Arc<Semaphore>,
}

impl Store {
    pub(super) fn new(database: Database, settings: &Settings) -> Self {
        Self {
            database: Arc::new(database),
            settings: settings.clone(),
            short_queries: Arc::new(Semaphore::new(4)),
            long_queries: Arc::new(Semaphore::new(2)),
        }
    }

    /// Opens a ledger that a server has made, and may still be writing.
    pub async fn open_existing(settings: &Settings, data_dir: &Path) -> Result<Self> {
        let database = Database::new(settings.url.as_ref(), data_dir, IfAbsent::Refuse)?;
        let store = Self::new(database, settings);
        store.run(writer::QUERY_TIMEOUT, |_| Ok(())).await?;
        store.wait_for_other_replicas().await;
        Ok(store)
    }

    /// "sqlite", "postgresql" or "memory".
    pub fn database_name(&self) -> &'static str {
        self.database.name()
    }

    /// Waits long enough for other replicas to write the turns that they have just queued.
    pub(super) async fn wait_for_other_replicas(&self) {
        tokio::time::sleep(2 * writer::INTERVAL).await;
    }

    /// Runs a look-up or a small write.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        timeout: Duration,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_in(&self.short_queries, timeout, work).await
    }

    /// Runs a query that may scan many rows.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_in(&self.long_queries, READ_TIMEOUT, work).await
    }

    async fn run_in<T: Send + 'static>(
        &self,
        permits: &Arc<Semaphore>,
        timeout: Duration,
        work: impl FnMut(&mut Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = tokio::time::timeout(timeout, permits.clone().acquire_owned()).await;
        let permit = permit.map_err(|_| LedgerError::Unavailable("it is too busy".into()))?;
        let database = self.database.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            database.with(timeout, work)
        });
        task.await
            .map_err(|error| LedgerError::Unavailable(error.to_string()))?
    }
}
