//! Stored questions, events and spend.
//!
//! No verdict waits long for the ledger or fails with it. Turns join a bounded backlog, which one
//! thread writes in batches; only a turn that a client must be able to rely on waits for its batch.

mod answer;
mod backlog;
mod entry;
mod error;
mod health;
mod meter;
mod names;
mod read;
mod recall;
mod review;
mod shipped;
mod sql;
mod store;
mod webhook;
mod write;
mod writer;

#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::{CancellationToken, DropGuard};

pub use answer::Answer;
pub use entry::TurnRecord;
pub use error::LedgerError;
pub use health::Health;
pub use names::new_id;
pub use read::{
    EventQuery, Filter, Measures, Paging, QuestionQuery, Run, StopQuery, StoredCase, parse_time,
};
pub use review::{Rating, Review};
pub use store::Store;

use crate::config::ledger::Settings;
use crate::gate::{Digest, Recalled};
use crate::wire::Spend;
use backlog::Backlog;
use entry::Entry;
use error::Result;
use health::Monitor;
use meter::Meter;
use recall::Memory;
use sql::{Database, IfAbsent};

/// How long a turn or an admin request waits for the writer.
const WRITE_WAIT: Duration = Duration::from_secs(2);
const CLOSE_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Ledger {
    shared: Arc<Shared>,
    /// Ends the background work when the last handle goes.
    _running: Arc<DropGuard>,
}

/// What the handles, the writer and the webhook sender share.
struct Shared {
    settings: Settings,
    store: Store,
    backlog: Backlog,
    memory: Memory,
    meter: Meter,
    monitor: Monitor,
    /// As in the settings, or since a reload that brought a budget.
    keeps_month: AtomicBool,
    webhook_due: tokio::sync::Notify,
    stop: CancellationToken,
    stopped: CancellationToken,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The id that the client gets: on a retry, the first record's.
    pub id: String,
    /// It is written, or queued for a ledger that is up.
    pub recorded: bool,
}

impl Ledger {
    /// A ledger that is down still opens, and keeps trying.
    pub async fn open(settings: &Settings, data_dir: &Path) -> Result<Self> {
        let database = Database::new(settings.url.as_ref(), data_dir, IfAbsent::Create)?;
        Self::start(database, settings.clone()).await
    }

    pub async fn in_memory() -> Result<Self> {
        let settings = Settings {
            store_text: true,
            store_cases: true,
            ..Settings::default()
        };
        Self::start(Database::in_memory()?, settings).await
    }

    async fn start(database: Database, settings: Settings) -> Result<Self> {
        let shared = Arc::new(Shared {
            memory: Memory::new(database.is_shared()),
            store: Store::new(database, &settings),
            keeps_month: AtomicBool::new(settings.keeps_month),
            settings,
            backlog: Backlog::default(),
            meter: Meter::default(),
            monitor: Monitor::default(),

            webhook_due: tokio::sync::Notify::new(),
            stop: CancellationToken::new(),
            stopped: CancellationToken::new(),
        });
        let running = Arc::new(shared.stop.clone().drop_guard());
        match shared.store.run(writer::PATIENCE, |_| Ok(())).await {
            Ok(()) => {}
            Err(error @ LedgerError::NewerSchema { .. }) => return Err(error),
            Err(error) => shared.monitor.went_down(&error),
        }
        if let Some(file) = shared.store.database.file() {
            shared.memory.shipped.move_in(file);
        }
        writer::start(shared.clone())?;
        if let Some(webhook) = shared.settings.webhook.clone() {
            tokio::spawn(webhook::send_until_stopped(shared.clone(), webhook));
        }
        Ok(Self {
            shared,
            _running: running,
        })
    }

    /// Which of these texts were shipped as questions under this key, and what owners have
    /// answered to this session.
    pub async fn recall(
        &self,
        key: &str,
        session: Option<&str>,
        position: impl FnOnce() -> Digest,
        fingerprints: &[Digest],
    ) -> Recalled {
        recall::recall(&self.shared, key, session, position, fingerprints).await
    }

    pub async fn record(&self, turn: TurnRecord) -> Receipt {
        let Shared {
            backlog,
            memory,
            monitor,
            settings,
            ..
        } = &*self.shared;
        self.shared
            .meter
            .add(turn.at.as_millisecond(), &turn.key, &turn.spend);
        let id = turn.id.clone();
        let entry = Entry::new(turn, settings);
        memory.learn(&entry);
        monitor.count_proceeds(&entry);

        // The next turn must not find an owner's answer that this one has used up.
        let waits = entry.question.is_some()
            || entry.tells_decline.is_some()
            || entry.calls_off
            || memory.uses_answer(&entry);
        let is_up = monitor.is_up();
        let summary = (waits || !is_up).then(|| entry.summary());
        let receipt = if !is_up {
            backlog.push_late(entry);
            None
        } else if waits {
            let written = tokio::time::timeout(WRITE_WAIT, backlog.push_urgent(entry)).await;
            if written.is_err() {
                monitor.went_down(&LedgerError::Unavailable("a write took over 2s".into()));
            }
            written.ok().and_then(Result::ok)
        } else {
            backlog.push(entry).then(|| id.clone())
        };
        if receipt.is_none() {
            monitor.missed(summary.flatten());
        }
        Receipt {
            recorded: receipt.is_some(),
            id: receipt.unwrap_or(id),
        }
    }

    /// Adds the spend of a turn with no task to the totals.
    pub fn meter(&self, key: &str, spend: &[Spend]) {
        self.shared.meter.add(names::now(), key, spend);
    }

    pub fn keep_a_months_spend(&self) {
        self.shared.keeps_month.store(true, Ordering::Relaxed);
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn health(&self) -> Health {
        self.shared.monitor.health()
    }

    /// The turns that will never be written, for lack of room or a fault of their own.
    pub fn lost(&self) -> u64 {
        self.shared.backlog.lost.load(Ordering::Relaxed)
    }

    /// Why the ledger is down.
    pub fn fault(&self) -> Option<String> {
        self.shared.monitor.fault()
    }

    pub async fn measures(&self, filter: &Filter) -> Result<Measures> {
        self.store().await.measures(filter).await
    }

    /// The records, once all that this process has queued is among them.
    pub async fn store(&self) -> &Store {
        if self.shared.monitor.is_up() {
            // Past the wait, older records are better than none.
            let _ = tokio::time::timeout(WRITE_WAIT, self.shared.backlog.flush()).await;
        }
        &self.shared.store
    }

    /// Answers an escalation, as evidence for the next turn of its session.
    pub async fn answer(&self, id: &str, answer: Answer) -> Result<()> {
        let origin = self.store().await.answer(id, answer).await?;
        self.shared.memory.expect_answer(origin);
        Ok(())
    }

    /// Writes what is queued, and ends the background work.
    pub async fn close(&self) {
        self.shared.stop.cancel();
        drop(self.shared.backlog.flush());
        let stopped = self.shared.stopped.cancelled();
        if tokio::time::timeout(CLOSE_WAIT, stopped).await.is_err() {
            tracing::error!("the ledger did not finish writing in time; the last turns are lost");
        }
    }
}

/// No lock here guards a state that a panic could leave half made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
