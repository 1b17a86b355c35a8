//! The ledger: the database of turns, stops, questions, escalations and spend.
//!
//! The server calls [`Ledger::recall`] before a turn and [`Ledger::record`] after it. No verdict
//! waits long for the ledger or fails with it: only a turn that a client must be able to rely on,
//! such as a question, waits for its commit.
//!
//! - Writing: `entry` reduces a turn to what may be stored, `backlog` queues it, and the `writer`
//!   thread turns batches into rows through `write`. `meter` adds up spend, and `sampler` picks
//!   the delivered actions to keep.
//! - Reading: `recall` serves the gate, and `read` serves the admin API and `clarigate report`.
//! - `claim` uses up the answer to an escalation, before its call leaves.
//! - People's changes: `answer` for escalations, and `review` for reviews, notes and ratings.
//! - `sql` hides the difference between SQLite and PostgreSQL, and holds the schema.
//!
//! Four words recur. An *origin* is the hash of a key and a named session or, without a session, of
//! the key, the user and the first user message. A *conversation* is an origin, split where several
//! people turn out to share it. A *position* is the hash of the history at one turn. A *visitor* is
//! the hash of the request's `user`.

mod answer;
mod backlog;
mod claim;
mod entry;
mod error;
mod fingerprint_filter;
mod health;
mod ids;
mod meter;
mod read;
mod recall;
mod review;
mod sampler;
mod sql;
mod store;
mod text;
mod time;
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
pub use claim::Claimant;
pub use entry::counts::Counts;
pub use entry::{SessionNews, TurnRecord};
pub use error::LedgerError;
pub use health::Health;
pub use ids::new_id;
pub use read::{
    EventQuery, Filter, Measures, NotReady, Paging, QuestionQuery, Run, StopQuery, StoredCase,
    parse_time,
};
pub use review::{Rating, Review, Reviewed};
pub use store::Store;

use crate::config::ledger::Settings;
use crate::gate::{Digest, Recalled};
use crate::wire::Spend;
use backlog::Backlog;
use entry::Entry;
use error::Result;
use health::HealthMonitor;
use meter::Meter;
use recall::RecallCache;
use sampler::Sampler;
use sql::{Database, IfAbsent};

/// How long a turn or an admin request waits for the writer.
const WRITE_WAIT: Duration = Duration::from_secs(2);
const CLOSE_WAIT: Duration = Duration::from_secs(10);

/// A handle to the ledger of a running server. Clones share one writer thread.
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
    cache: RecallCache,
    meter: Meter,
    sampler: Sampler,
    monitor: HealthMonitor,
    /// Retention must leave a month's spend for a budget. A reload can turn this on.
    keeps_month: AtomicBool,
    webhook_due: tokio::sync::Notify,
    stop: CancellationToken,
    stopped: CancellationToken,
}

/// What [`Ledger::record`] did with a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The id that the client gets: on a retry, the first record's.
    pub id: String,
    /// It is written, or queued for a ledger that is up.
    pub recorded: bool,
}

impl Ledger {
    /// Connects, migrates and starts the writer. A database that is down is no error, and is
    /// retried in the background. A bad setting or a newer schema is an error.
    pub async fn open(settings: &Settings, data_dir: &Path) -> Result<Self> {
        let database = Database::new(settings.url.as_ref(), data_dir, IfAbsent::Create)?;
        Self::start(database, settings.clone()).await
    }

    /// A ledger that stores all text and ends with the process.
    pub async fn in_memory() -> Result<Self> {
        let settings = Settings {
            store_text: true,
            store_cases: true,
            sample_actions: true,
            ..Settings::default()
        };
        Self::start(Database::in_memory()?, settings).await
    }

    async fn start(database: Database, settings: Settings) -> Result<Self> {
        let shared = Arc::new(Shared {
            cache: RecallCache::new(database.is_shared()),
            store: Store::new(database, &settings),
            keeps_month: AtomicBool::new(settings.keeps_month),
            settings,
            backlog: Backlog::default(),
            meter: Meter::default(),
            sampler: Sampler::default(),
            monitor: HealthMonitor::default(),
            webhook_due: tokio::sync::Notify::new(),
            stop: CancellationToken::new(),
            stopped: CancellationToken::new(),
        });
        let running = Arc::new(shared.stop.clone().drop_guard());
        match shared.store.run(writer::QUERY_TIMEOUT, |_| Ok(())).await {
            Ok(()) => {}
            Err(error @ LedgerError::NewerSchema { .. }) => return Err(error),
            Err(error) => shared.monitor.mark_down(&error),
        }
        if let Some(file) = shared.store.database.file() {
            shared.cache.filter.register_server(file);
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

    /// Finds which of these fingerprints belong to questions sent under this key, and this session's
    /// escalations. `turn` gives the request's [`Digest::of_turn`].
    pub async fn recall(
        &self,
        key: &str,
        session: Option<&str>,
        turn: impl FnOnce() -> Digest,
        fingerprints: &[Digest],
    ) -> Recalled {
        recall::recall(&self.shared, key, session, turn, fingerprints).await
    }

    /// Queues a finished turn. It waits for the commit only if a later turn depends on it.
    pub async fn record(&self, turn: TurnRecord) -> Receipt {
        let Shared {
            backlog,
            cache,
            monitor,
            settings,
            ..
        } = &*self.shared;
        self.shared
            .meter
            .add(turn.at.as_millisecond(), &turn.key, &turn.spend);
        let id = turn.id.clone();
        let entry = Entry::new(turn, settings);
        cache.add_question(&entry);
        monitor.count_proceeds(&entry);

        // The next turn must find what this one has asked, ended or told.
        let waits = entry.question.is_some() || entry.changes_escalations();
        let escalates = (entry.escalates() && entry.session.is_some()).then_some(entry.origin);
        let is_up = monitor.is_up();
        let summary = (waits || !is_up).then(|| entry.summary());
        let receipt = if !is_up {
            backlog.push_while_down(entry);
            None
        } else if waits {
            let written = tokio::time::timeout(WRITE_WAIT, backlog.push_urgent(entry)).await;
            if written.is_err() {
                monitor.mark_down(&LedgerError::Unavailable("a write took over 2s".into()));
            }
            written.ok().and_then(Result::ok)
        } else {
            backlog.push(entry).then(|| id.clone())
        };
        if let Some(origin) = escalates {
            cache.expect_escalation(origin);
        }
        if receipt.is_none() {
            monitor.count_unrecorded(summary.flatten());
        }
        Receipt {
            recorded: receipt.is_some(),
            id: receipt.unwrap_or(id),
        }
    }

    /// Adds the spend of a turn with no task to the totals.
    pub fn meter(&self, key: &str, spend: &[Spend]) {
        self.shared.meter.add(time::now(), key, spend);
    }

    /// Makes retention leave a month's spend, which a monthly budget is checked against.
    pub fn keep_a_months_spend(&self) {
        self.shared.keeps_month.store(true, Ordering::Relaxed);
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    pub fn health(&self) -> Health {
        self.shared.monitor.health()
    }

    /// How many turns will never be written, because the backlog was full or the database refused
    /// them.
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

    /// Waits for the turns that this process has queued to be written, and returns the store.
    pub async fn store(&self) -> &Store {
        if self.shared.monitor.is_up() {
            // If the writer is slow, read what is stored so far.
            let _ = tokio::time::timeout(WRITE_WAIT, self.shared.backlog.flush()).await;
        }
        &self.shared.store
    }

    /// Answers an escalation, as evidence for the next turn of its session.
    pub async fn answer(&self, id: &str, answer: Answer) -> Result<()> {
        let origin = self.store().await.answer(id, answer).await?;
        self.shared.cache.expect_escalation(origin);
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

/// Ignores poisoning: no mutex here guards a state that a panic could leave inconsistent.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
