//! The turns that wait to be written, in order and within a bound.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use tokio::sync::oneshot;

use super::entry::Entry;
use super::lock;

const CAPACITY: usize = 16 << 20;
/// The last quarter is kept for questions, escalations and proceeds.
const PLAIN_CAPACITY: usize = CAPACITY / 4 * 3;
const BATCH: usize = 512;

pub struct Queued {
    pub entry: Entry,
    /// Gets the id for the client, and is dropped if the write fails.
    pub waiter: Option<oneshot::Sender<String>>,
    /// A failure to write it is, or has been, reported by the turn itself.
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
    queue: VecDeque<Queued>,
    weight: usize,
    flushes: Vec<oneshot::Sender<()>>,
    is_urgent: bool,
    dropped: u64,
}

/// The work of one round of the writer.
pub struct Round {
    pub turns: usize,
    /// Dropped when the round is over.
    pub flushes: Vec<oneshot::Sender<()>>,
    /// Turns that have found no room since the last round.
    pub dropped: u64,
}

impl Backlog {
    /// False if there is no room.
    pub fn push(&self, entry: Entry) -> bool {
        self.add(Queued {
            entry,
            waiter: None,
            is_reported: false,
        })
    }

    /// Keeps a turn for when the ledger is back.
    pub fn push_late(&self, entry: Entry) {
        self.add(Queued {
            entry,
            waiter: None,
            is_reported: true,
        });
    }

    pub fn push_urgent(&self, entry: Entry) -> oneshot::Receiver<String> {
        let (waiter, written) = oneshot::channel();
        self.add(Queued {
            entry,
            waiter: Some(waiter),
            is_reported: true,
        });
        written
    }

    /// Ends when all that is queued now has been tried.
    pub fn flush(&self) -> oneshot::Receiver<()> {
        let (flush, done) = oneshot::channel();
        let mut state = lock(&self.state);
        state.flushes.retain(|flush| !flush.is_closed());
        state.flushes.push(flush);
        state.is_urgent = true;
        self.wake.notify_one();
        done
    }

    fn add(&self, queued: Queued) -> bool {
        let entry = &queued.entry;
        let matters = entry.question.is_some() || entry.proceeded_without.is_some();
        let capacity = if matters { CAPACITY } else { PLAIN_CAPACITY };
        let weight = entry.weight();
        let mut state = lock(&self.state);
        if state.weight + weight > capacity {
            state.dropped += 1;
            self.lost.fetch_add(1, Ordering::Relaxed);
            return false;
        }
        state.weight += weight;
        let is_urgent = queued.waiter.is_some() || state.weight > CAPACITY / 4;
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

    pub fn take_batch(&self) -> Vec<Queued> {
        let mut state = lock(&self.state);
        let count = state.queue.len().min(BATCH);
        let batch: Vec<_> = state.queue.drain(..count).collect();
        state.weight -= batch
            .iter()
            .map(|queued| queued.entry.weight())
            .sum::<usize>();
        batch
    }

    pub fn put_back(&self, batch: Vec<Queued>) {
        let mut state = lock(&self.state);
        for queued in batch.into_iter().rev() {
            state.weight += queued.entry.weight();
            state.queue.push_front(queued);
        }
    }

    /// Lets every waiting turn go, and hands over those that nobody has reported yet.
    pub fn give_up_waiting(&self, mut report: impl FnMut(&Entry)) {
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
