//! What the gate borrows from the server to judge one request: its key's part of the index cache,
//! room in `buffered_bytes`, and a thread for as long as the client waits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use tokio_util::sync::CancellationToken;

use super::blocking::run_blocking_if_large;
use super::capacity::{Gauge, Reservation, overloaded};
use super::lock;
use crate::evidence::{IndexCache, Indexer};
use crate::wire::ApiError;

/// Reading a text closely takes about this many times as long as parsing it.
const READING_WEIGHT: usize = 8;

pub(super) struct RequestIndexer<'a> {
    cache: &'a IndexCache,
    seed: u64,
    /// What the request holds beside its body.
    reservation: Mutex<Reservation>,
    body_bytes: usize,
    limit: usize,
    bytes_read: AtomicUsize,
    /// Only a request with a task of its own can learn, in mid-judgement, that its client has left.
    pub hung_up: OnceLock<CancellationToken>,
}

impl<'a> RequestIndexer<'a> {
    pub fn new(
        cache: &'a IndexCache,
        buffered_bytes: &Arc<Gauge>,
        scope: &str,
        body_bytes: usize,
        limit: usize,
    ) -> Self {
        Self {
            cache,
            seed: cache.seed_for(scope),
            reservation: Mutex::new(Reservation::of(buffered_bytes)),
            body_bytes,
            limit,
            bytes_read: AtomicUsize::default(),
            hung_up: OnceLock::new(),
        }
    }

    /// Reserves what the request cannot do without.
    pub fn require(&self, bytes: usize) -> Result<(), ApiError> {
        let mut held = lock(&self.reservation);
        let needed = self.body_bytes + held.amount() + bytes;
        if needed > self.limit {
            let message = format!(
                "Serving this request takes {needed} bytes, which is over the limit of {} (`buffered_bytes`).",
                self.limit
            );
            return Err(ApiError::new(413, "request_too_large", message));
        }
        let has_room = held.grow(bytes, self.limit);
        has_room
            .then_some(())
            .ok_or_else(|| overloaded("buffered_bytes"))
    }

    /// A judgement that was cut short must not be used. Its task is about to be dropped.
    pub async fn stop_if_abandoned(&self) {
        if self.is_abandoned() {
            std::future::pending::<()>().await;
        }
    }
}

impl Indexer for RequestIndexer<'_> {
    fn cache(&self) -> Option<(&IndexCache, u64)> {
        Some((self.cache, self.seed))
    }

    fn is_abandoned(&self) -> bool {
        self.hung_up
            .get()
            .is_some_and(CancellationToken::is_cancelled)
    }

    /// Many small reads add up, so the total decides when to leave the I/O thread.
    fn run(&self, bytes: usize, read: &mut dyn FnMut()) {
        let total = self.bytes_read.fetch_add(bytes, Ordering::Relaxed) + bytes;
        run_blocking_if_large(total.saturating_mul(READING_WEIGHT), read);
    }

    /// An index that finds no room is only read again, so half of the room is left to other requests.
    fn reserve(&self, bytes: usize) -> bool {
        let mut held = lock(&self.reservation);
        held.grow(bytes, self.limit / 2)
    }
}
