//! Gives a request its key's part of the index cache, and counts the memory of judging against
//! `buffered_bytes`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::capacity::{Gauge, Reservation, overloaded};
use crate::evidence::{Index, IndexCache, Indexer};
use crate::wire::{ApiError, Message, Role};

/// While a request is judged, its history is held as text and in the amended body too.
const HISTORY_COPIES: usize = 2;
/// What an index takes for each word of its message, before it is built and can be measured.
const BYTES_PER_WORD: usize = 24;

/// The cache as one request sees it: only its own key's entries, and only while there is room.
pub(super) struct RequestIndexer<'a> {
    cache: &'a IndexCache,
    seed: u64,
    reservation: Mutex<Reservation>,
    body_bytes: usize,
    room: usize,
    is_refused: AtomicBool,
}

impl<'a> RequestIndexer<'a> {
    pub fn new(
        cache: &'a IndexCache,
        buffered_bytes: &Arc<Gauge>,
        scope: &str,
        body_bytes: usize,
        room: usize,
    ) -> Self {
        Self {
            cache,
            seed: cache.seed_for(scope),
            reservation: Mutex::new(Reservation::of(buffered_bytes)),
            body_bytes,
            room,
            is_refused: AtomicBool::new(false),
        }
    }

    /// Whether an earlier request seems to have indexed this history, going by two of the person's messages.
    pub fn has_seen(&self, messages: &[Message]) -> bool {
        let mut said = messages.iter().filter(|message| message.role == Role::User);
        let probes = [said.next(), said.nth_back(1)];
        probes
            .into_iter()
            .flatten()
            .any(|message| self.cache.contains(self.seed, Role::User, &message.text))
    }

    pub fn reserve_history(&self) -> Result<(), ApiError> {
        self.resize(0, HISTORY_COPIES * self.body_bytes);
        self.check_memory()
    }

    /// Fails if a message was not indexed for lack of memory. A verdict made since then must not be
    /// used.
    pub fn check_memory(&self) -> Result<(), ApiError> {
        match self.is_refused.load(Ordering::Relaxed) {
            true => Err(overloaded("buffered_bytes")),
            false => Ok(()),
        }
    }

    /// Changes a reservation, and returns whether there has been room for all so far.
    fn resize(&self, from: usize, to: usize) -> bool {
        let mut reservation = self
            .reservation
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        reservation.shrink(from.saturating_sub(to));
        let has_room = to <= from
            || reservation.grow_past_limit_if_alone(to - from, self.room, self.body_bytes);
        !self.is_refused.fetch_or(!has_room, Ordering::Relaxed) && has_room
    }
}

impl Indexer for RequestIndexer<'_> {
    fn index(&self, role: Role, text: &str) -> Arc<Index> {
        let build = || {
            let words = text
                .as_bytes()
                .chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
            let estimate = words.count() / 2 * BYTES_PER_WORD;
            let index = self.resize(0, estimate).then(|| Index::new(role, text))?;
            self.resize(estimate, index.bytes()).then_some(index)
        };
        self.cache
            .get_or_build(self.seed, role, text, build)
            .unwrap_or_default()
    }
}
