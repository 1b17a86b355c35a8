//! The one thread that writes turns to the database.
//!
//! Each round it writes the backlog and the metered spend. On timers it also halts unanswered
//! questions, erases used answers and applies retention. Its results tell the health monitor
//! whether the ledger is up.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backlog::QueuedEntry;
use super::error::{LedgerError, Result};
use super::sql::Sql;
use super::time::{millis, now};
use super::write::{self, AppliedChanges, maintenance};
use super::{Shared, meter};

/// The longest that a queued turn waits before it is written.
pub const INTERVAL: Duration = Duration::from_millis(100);
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
const CASE_BYTES_BETWEEN_PRUNES: usize = 16 << 20;
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);

pub fn start(shared: Arc<Shared>) -> Result<()> {
    let writer = Writer {
        shared,
        applied: AppliedChanges::default(),
        next_sweep: Instant::now(),
        next_prune: Instant::now(),
        case_bytes: 0,
    };
    let thread = std::thread::Builder::new().name("ledger".into());
    match thread.spawn(move || writer.run()) {
        Ok(_) => Ok(()),
        Err(error) => Err(LedgerError::Unavailable(error.to_string())),
    }
}

struct Writer {
    shared: Arc<Shared>,
    applied: AppliedChanges,
    next_sweep: Instant,
    next_prune: Instant,
    /// The size of the cases written since the last pruning.
    case_bytes: usize,
}

impl Writer {
    fn run(mut self) {
        let shared = self.shared.clone();
        let _stopped = shared.stopped.clone().drop_guard();
        let Shared {
            backlog, monitor, ..
        } = &*shared;
        loop {
            let is_last = shared.stop.is_cancelled();
            let round = backlog.next_round(if is_last { Duration::ZERO } else { INTERVAL });
            if round.dropped > 0 {
                tracing::error!(
                    turns = round.dropped,
                    "the ledger's backlog is full: turns are lost"
                );
            }
            // Only a real query shows that a ledger is back.
            let must_sweep = !round.flushes.is_empty() || !monitor.is_up();
            let result = self.work(round.turns, must_sweep);
            match &result {
                Ok(true) => monitor.mark_up(),
                Ok(false) => {}
                Err(error) => {
                    monitor.mark_down(error);
                    backlog.release_waiters(|entry| monitor.count_unrecorded(entry.summary()));
                }
            }
            drop(round);
            if is_last {
                break;
            }
            if result.is_err() && !shared.stop.is_cancelled() {
                std::thread::sleep(RETRY_INTERVAL);
            }
        }
        monitor.mark_closed();
        backlog.release_waiters(|entry| monitor.count_unrecorded(entry.summary()));
        if backlog.count() > 0 {
            tracing::error!(
                turns = backlog.count(),
                "the ledger closed with turns unwritten"
            );
        }
        shared.store.database.disconnect();
    }

    /// One round. Returns true if it ran a query that shows the database to be up.
    fn work(&mut self, turns: usize, must_sweep: bool) -> Result<bool> {
        // Retention goes first and may fail alone: it is what makes room in a full ledger.
        if self.next_prune <= Instant::now() || self.case_bytes > CASE_BYTES_BETWEEN_PRUNES {
            self.case_bytes = 0;
            self.prune();
        }
        let mut written = 0;
        while written < turns {
            let batch = self.shared.backlog.take_batch();
            written += batch.len().max(1);
            self.write(batch)?;
        }
        self.write_spend()?;
        let sweeps = must_sweep || self.next_sweep <= Instant::now();
        if sweeps {
            self.sweep()?;
        }
        Ok(sweeps)
    }

    fn with<T>(&self, work: impl FnMut(&mut Sql) -> Result<T>) -> Result<T> {
        self.shared.store.database.with(QUERY_TIMEOUT, work)
    }

    /// Writes a batch in one transaction. If the database is down, the batch goes back in the
    /// queue.
    fn write(&mut self, mut batch: Vec<QueuedEntry>) -> Result<()> {
        let entries: Vec<_> = batch.iter().map(|queued| &queued.entry).collect();
        let has_webhook = self.shared.settings.webhook.is_some();
        let write = |sql: &mut Sql| write::batch(sql, &entries, &self.applied, has_webhook);
        match self.with(|sql| sql.transaction(write)) {
            Ok(written) => {
                self.applied.extend(written.applied);
                self.case_bytes += entries
                    .iter()
                    .filter_map(|entry| entry.case.as_ref())
                    .map(String::len)
                    .sum::<usize>();
                if written.has_webhooks {
                    self.shared.webhook_due.notify_one();
                }
                let mut ids = written.replaced_ids;
                for (index, queued) in batch.into_iter().enumerate() {
                    if let Some(waiter) = queued.waiter {
                        let _ = waiter.send(ids.remove(&index).unwrap_or(queued.entry.id));
                    }
                }
                Ok(())
            }
            // One record that can never be written must not take the others with it.
            Err(LedgerError::BadRecord(_)) if batch.len() > 1 => {
                let second_half = batch.split_off(batch.len() / 2);
                self.shared.backlog.put_back(second_half);
                self.write(batch)?;
                let rest = self.shared.backlog.take_batch();
                self.write(rest)
            }
            Err(error @ LedgerError::BadRecord(_)) => {
                for queued in batch {
                    tracing::error!(id = queued.entry.id, "{error}");
                    self.shared
                        .backlog
                        .lost
                        .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                    if !queued.is_reported {
                        self.shared.monitor.count_unrecorded(queued.entry.summary());
                    }
                }
                Ok(())
            }
            Err(error) => {
                self.shared.backlog.put_back(batch);
                Err(error)
            }
        }
    }

    fn write_spend(&self) -> Result<()> {
        let lines = self.shared.meter.unwritten();
        if !lines.is_empty() {
            match self.with(|sql| sql.transaction(|sql| meter::write(sql, &lines))) {
                Err(error @ LedgerError::BadRecord(_)) => tracing::error!("spend is lost: {error}"),
                result => result?,
            }
        }
        self.shared.meter.subtract_written(&lines, now());
        Ok(())
    }

    /// Halts unanswered questions, erases used answers and refreshes the recall cache.
    fn sweep(&mut self) -> Result<()> {
        let now = now();
        self.with(|sql| {
            self.shared
                .monitor
                .count_halted(maintenance::halt_unanswered(sql, now)?);
            self.shared.cache.refresh_escalated(sql, now)?;
            self.shared.cache.filter.load_next_page(sql)?;
            maintenance::erase_used_answers(sql, now)
        })?;
        self.next_sweep = Instant::now() + SWEEP_INTERVAL;
        Ok(())
    }

    /// Applies retention and the size limit on cases.
    fn prune(&mut self) {
        let (retention, keeps_month) = (
            self.shared.settings.retention,
            self.shared
                .keeps_month
                .load(std::sync::atomic::Ordering::Relaxed),
        );
        let cutoff = now().saturating_sub(millis(retention));
        match self.with(|sql| {
            maintenance::trim_cases(sql)
                .and_then(|()| maintenance::delete_some_before(sql, cutoff, keeps_month))
        }) {
            // More rows are due, so the next round prunes again.
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => tracing::warn!("retention was not applied: {error}"),
        }
        self.next_prune = Instant::now() + PRUNE_INTERVAL.min(retention);
    }
}
