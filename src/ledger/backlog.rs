//! The bounded queue of turns between [`Ledger::record`](super::Ledger::record) and the writer
//! thread. It also holds them while the database is down.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;

use super::entry::Entry;
use super::lock;

/// In bytes.
const CAPACITY: usize = 16 << 20;
/// The last quarter is kept for questions, escalations and proceeds.
const ROUTINE_CAPACITY: usize = CAPACITY / 4 * 3;
const BATCH: usize = 512;

pub struct QueuedEntry {
    pub entry: Entry,
    /// Gets the id for the client, and is dropped if the write fails.
    pub waiter: Option<oneshot::Sender<String>>,
    /// If the write fails, it has been counted and logged already, or its caller will do that.
    pub is_reported: bool,
}

#[derive(Default)]
pub struct Backlog {
    state: Mutex<State>,
    wake: Condvar,
    pub lost: AtomicU64,
}

#[derive(Default)]
struct State {
    queue: VecDeque<QueuedEntry>,
    size_in_bytes: usize,
    flushes: Vec<oneshot::Sender<()>>,
    is_urgent: bool,
    dropped: u64,
}

/// The work of one round of the writer.
pub struct Round {
    pub turns: usize,
    /// Dropping these at the end of the round wakes the callers of [`Backlog::flush`].
    pub flushes: Vec<oneshot::Sender<()>>,
    /// Turns that have found no room since the last round.
    pub dropped: u64,
}

impl Backlog {
    /// Queues a turn for the next batch. Returns false if there is no room.
    pub fn push(&self, entry: Entry) -> bool {
        self.add(QueuedEntry {
            entry,
            waiter: None,
            is_reported: false,
        })
    }

    /// Keeps a turn for when the ledger is back.
    pub fn push_while_down(&self, entry: Entry) {
        self.add(QueuedEntry {
            entry,
            waiter: None,
            is_reported: true,
        });
    }

    /// Queues a turn and wakes the writer. The receiver gets the reply's id after the commit.
    pub fn push_urgent(&self, entry: Entry) -> oneshot::Receiver<String> {
        let (waiter, written) = oneshot::channel();
        self.add(QueuedEntry {
            entry,
            waiter: Some(waiter),
            is_reported: true,
        });
        written
    }

    /// The receiver resolves when the writer has tried to write all that is queued now.
    pub fn flush(&self) -> oneshot::Receiver<()> {
        let (flush, done) = oneshot::channel();
        let mut state = lock(&self.state);
        state.flushes.retain(|flush| !flush.is_closed());
        state.flushes.push(flush);
        state.is_urgent = true;
        self.wake.notify_one();
        done
    }

    fn add(&self, queued: QueuedEntry) -> bool {
        let entry = &queued.entry;
        let matters = entry.question.is_some()
            || entry.proceeded_without.is_some()
            || entry.changes_escalations();
        let capacity = if matters { CAPACITY } else { ROUTINE_CAPACITY };
        let size_in_bytes = entry.size_in_bytes();
        let mut state = lock(&self.state);
        if state.size_in_bytes + size_in_bytes > capacity {
            state.dropped += 1;
            self.lost.fetch_add(1, Ordering::Relaxed);
            return false;
        }
        state.size_in_bytes += size_in_bytes;
        let is_urgent = queued.waiter.is_some() || state.size_in_bytes > CAPACITY / 4;
        state.queue.push_back(queued);
        if is_urgent && !std::mem::replace(&mut state.is_urgent, true) {
            self.wake.notify_one();
        }
        true
    }

    /// Blocks until something is urgent, or `interval` has passed.
    pub fn next_round(&self, interval: Duration) -> Round {
        let state = lock(&self.state);
        let woken = self
            .wake
            .wait_timeout_while(state, interval, |state| !state.is_urgent);
        let (mut state, _) = woken.unwrap_or_else(std::sync::PoisonError::into_inner);
        state.is_urgent = false;
        Round {
            turns: state.queue.len(),
            flushes: std::mem::take(&mut state.flushes),
            dropped: std::mem::take(&mut state.dropped),
        }
    }

    pub fn take_batch(&self) -> Vec<QueuedEntry> {
        let mut state = lock(&self.state);
        let count = state.queue.len().min(BATCH);
        let batch: Vec<_> = state.queue.drain(..count).collect();
        state.size_in_bytes -= batch
            .iter()
            .map(|queued| queued.entry.size_in_bytes())
            .sum::<usize>();
        batch
    }

    pub fn put_back(&self, batch: Vec<QueuedEntry>) {
        let mut state = lock(&self.state);
        for queued in batch.into_iter().rev() {
            state.size_in_bytes += queued.entry.size_in_bytes();
            state.queue.push_front(queued);
        }
    }

    /// Stops every caller from waiting for a commit, and passes the turns that are not yet counted
    /// as unrecorded to `report`. The turns stay queued.
    pub fn release_waiters(&self, mut report: impl FnMut(&Entry)) {
        for queued in &mut lock(&self.state).queue {
            queued.waiter = None;
            if !std::mem::replace(&mut queued.is_reported, true) {
                report(&queued.entry);
            }
        }
    }

    pub fn count(&self) -> usize {
        lock(&self.state).queue.len()
    }
}
