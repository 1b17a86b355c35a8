//! Tracks whether the ledger is up, and logs the turns that it could not record.
//!
//! The counts live in memory, so `/metrics` and `/api/status` can show them during an outage.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;
use serde::Serialize;

use super::entry::{Entry, LogSummary};
use super::{LedgerError, lock};
use crate::gate::QuestionOutcome;

const REMINDER: Duration = Duration::from_secs(30);
const CALLS_REMEMBERED: usize = 16_384;

/// The counts are this process's, since it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Health {
    pub up: bool,
    /// Turns that could not be written when they ended. Those that fit the backlog follow later.
    pub unrecorded: u64,
    pub proceeds_after_silence: u64,
    pub halted: u64,
}

pub struct HealthMonitor {
    is_up: AtomicBool,
    /// The cause, and when it was last logged.
    fault: Mutex<Option<(String, Instant)>>,
    unrecorded: AtomicU64,
    proceeds: AtomicU64,
    halted: AtomicU64,
    /// When each call that went ahead was counted.
    counted_calls: Cache<i64, i64>,
}

impl Default for HealthMonitor {
    fn default() -> Self {
        Self {
            is_up: AtomicBool::new(true),
            fault: Mutex::default(),
            unrecorded: AtomicU64::default(),
            proceeds: AtomicU64::default(),
            halted: AtomicU64::default(),
            counted_calls: Cache::new(CALLS_REMEMBERED),
        }
    }
}

impl HealthMonitor {
    pub fn health(&self) -> Health {
        Health {
            up: self.is_up(),
            unrecorded: self.unrecorded.load(Relaxed),
            proceeds_after_silence: self.proceeds.load(Relaxed),
            halted: self.halted.load(Relaxed),
        }
    }

    pub fn is_up(&self) -> bool {
        self.is_up.load(Relaxed)
    }

    pub fn fault(&self) -> Option<String> {
        lock(&self.fault).as_ref().map(|(cause, _)| cause.clone())
    }

    /// Marks the ledger as down, and logs the cause at most once in `REMINDER`.
    pub fn mark_down(&self, error: &LedgerError) {
        let mut fault = lock(&self.fault);
        self.is_up.store(false, Relaxed);
        let logged = fault.as_ref().map(|(_, logged)| *logged);
        let logged = logged.filter(|logged| logged.elapsed() < REMINDER);
        if logged.is_none() {
            tracing::error!(
                unrecorded = self.unrecorded.load(Relaxed),
                "{error}; calls are still judged, but turns are not recorded until it is back"
            );
        }
        *fault = Some((error.to_string(), logged.unwrap_or_else(Instant::now)));
    }

    pub fn mark_up(&self) {
        let mut fault = lock(&self.fault);
        self.is_up.store(true, Relaxed);
        if fault.take().is_some() {
            tracing::warn!("the ledger is back, and has written the turns that waited");
        }
    }

    pub fn mark_closed(&self) {
        self.is_up.store(false, Relaxed);
    }

    /// Counts a turn that could not be written, and logs it if it has a summary.
    pub fn count_unrecorded(&self, summary: Option<LogSummary>) {
        self.unrecorded.fetch_add(1, Relaxed);
        if let Some(LogSummary {
            id,
            outcome,
            session,
            task,
            field,
        }) = summary
        {
            tracing::error!(
                id,
                outcome,
                session,
                task,
                field,
                "the ledger could not record this"
            );
        }
    }

    pub fn count_halted(&self, count: u64) {
        self.halted.fetch_add(count, Relaxed);
    }

    /// Counts each call that went ahead with its question unanswered, once however many turns show
    /// it.
    pub fn count_proceeds(&self, entry: &Entry) {
        if entry.proceeded_without.is_some() {
            let call = entry.call_id(entry.position, entry.task());
            self.count_call(call, entry.at, entry.retry_window_start());
        }
        for earlier in &entry.earlier {
            if let QuestionOutcome::Ignored { called_at } = earlier.outcome {
                self.count_call(
                    entry.call_id(called_at.short(), &earlier.task),
                    entry.at,
                    i64::MIN,
                );
            }
        }
    }

    fn count_call(&self, call: i64, at: i64, earliest: i64) {
        self.counted_calls
            .remove_if(&call, |counted| *counted < earliest);
        let _ = self.counted_calls.get_or_insert_with(&call, || {
            self.proceeds.fetch_add(1, Relaxed);
            Ok::<_, ()>(at)
        });
    }
}
