//! Keeps each message's index from one request to the next, so that a growing conversation pays
//! only for its new messages, and counts the memory of judging against `buffered_bytes`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use twox_hash::XxHash3_128;

use super::capacity::{Gauge, Reservation, overloaded};
use crate::evidence::{Index, Indexer};
use crate::wire::{ApiError, Message, Role};

const CAPACITY: u64 = 32 << 20;
/// What the cache and the allocator add to each entry.
const ENTRY_BYTES: usize = 256;
/// While a request is judged, its history is held as text and in the amended body too.
const HISTORY_COPIES: usize = 2;
/// What an index takes for each word of its message, before it is built and can be measured.
const BYTES_PER_WORD: usize = 24;

pub struct IndexCache {
    /// By a hash of the gateway key, the role and the text.
    indexes: Cache<u128, Arc<Index>, BySize, foldhash::fast::FixedState>,
    /// Secret, so that no client can make two texts collide.
    seed: u64,
}

#[derive(Clone)]
struct BySize;

impl Weighter<u128, Arc<Index>> for BySize {
    fn weight(&self, _: &u128, index: &Arc<Index>) -> u64 {
        (ENTRY_BYTES + index.bytes()) as u64
    }
}

impl Default for IndexCache {
    fn default() -> Self {
        // Few shards, because no entry can be larger than its shard.
        let options = quick_cache::OptionsBuilder::new()
            .estimated_items_capacity(4096)
            .weight_capacity(CAPACITY)
            .shards(4)
            .build();
        let indexes = match options {
            Ok(options) => {
                Cache::with_options(options, BySize, Default::default(), Default::default())
            }
            Err(_) => Cache::with(
                4096,
                CAPACITY,
                BySize,
                Default::default(),
                Default::default(),
            ),
        };
        let seed = getrandom::u64().unwrap_or_else(|_| fastrand::u64(..));
        Self { indexes, seed }
    }
}

fn cache_key(seed: u64, role: Role, text: &str) -> u128 {
    XxHash3_128::oneshot_with_seed(seed, text.as_bytes()) ^ u128::from(role == Role::Tool)
}

impl IndexCache {
    fn get_or_build(
        &self,
        seed: u64,
        role: Role,
        text: &str,
        build: impl FnOnce() -> Option<Index>,
    ) -> Option<Arc<Index>> {
        let key = cache_key(seed, role, text);
        self.indexes.get(&key).or_else(|| {
            let index = Arc::new(build()?);
            self.indexes.insert(key, Arc::clone(&index));
            Some(index)
        })
    }
}

/// For a command that serves no keys and has no limit on memory.
impl Indexer for IndexCache {
    fn index(&self, role: Role, text: &str) -> Arc<Index> {
        let build = || Some(Index::new(role, text));
        self.get_or_build(self.seed, role, text, build)
            .unwrap_or_default()
    }
}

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
            seed: XxHash3_128::oneshot_with_seed(cache.seed, scope.as_bytes()) as u64,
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
        probes.into_iter().flatten().any(|message| {
            self.cache
                .indexes
                .contains_key(&cache_key(self.seed, Role::User, &message.text))
        })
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
