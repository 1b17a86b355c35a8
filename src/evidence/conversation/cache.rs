//! Keeps what has been read, so that a growing conversation pays only for its new messages.

use std::hash::BuildHasher;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use twox_hash::XxHash3_128;

use crate::evidence::extract::{Index, Outline};
use crate::wire::Role;

const INDEX_BYTES: u64 = 32 << 20;
const OUTLINE_BYTES: u64 = 48 << 20;
/// What the cache and the allocator add to each entry.
const ENTRY_BYTES: usize = 256;

/// Lends a conversation its cache, its time and its memory.
pub trait Indexer: Sync {
    /// The cache, and the seed under which this caller's entries are kept.
    fn cache(&self) -> Option<(&IndexCache, u64)>;

    /// Runs the reading of so many bytes, unless nobody waits for the verdict any more.
    fn run(&self, _bytes: usize, read: &mut dyn FnMut()) {
        read();
    }

    /// Whether there is room to hold so many more bytes until the turn ends.
    fn reserve(&self, _bytes: usize) -> bool {
        true
    }
}

#[cfg(any(test, fuzzing))]
pub struct Uncached;

#[cfg(any(test, fuzzing))]
impl Indexer for Uncached {
    fn cache(&self) -> Option<(&IndexCache, u64)> {
        None
    }
}

type ByHash<T> = Cache<u128, Arc<T>, BySize, foldhash::fast::FixedState>;

pub struct IndexCache {
    pub(in crate::evidence) indexes: ByHash<Index>,
    pub(in crate::evidence) outlines: ByHash<Outline>,
    /// Secret, so that no client can make two texts collide.
    seed: u64,
}

#[derive(Clone)]
pub(in crate::evidence) struct BySize;

impl Weighter<u128, Arc<Index>> for BySize {
    fn weight(&self, _: &u128, index: &Arc<Index>) -> u64 {
        (ENTRY_BYTES + index.bytes()) as u64
    }
}

impl Weighter<u128, Arc<Outline>> for BySize {
    fn weight(&self, _: &u128, outline: &Arc<Outline>) -> u64 {
        (ENTRY_BYTES + outline.bytes()) as u64
    }
}

impl Default for IndexCache {
    fn default() -> Self {
        // No entry can be larger than its shard, and a cache has a shard for each 32 expected items.
        let (hasher, lifecycle) = (Default::default, Default::default);
        Self {
            indexes: Cache::with(128, INDEX_BYTES, BySize, hasher(), lifecycle()),
            outlines: Cache::with(32, OUTLINE_BYTES, BySize, hasher(), Default::default()),
            seed: std::hash::RandomState::new().hash_one(0),
        }
    }
}

pub(in crate::evidence) fn cache_key(seed: u64, role: Role, text: &str) -> u128 {
    XxHash3_128::oneshot_with_seed(seed, text.as_bytes()) ^ u128::from(role == Role::Tool)
}

impl IndexCache {
    /// The seed under which one gateway key's entries are kept.
    pub fn seed_for(&self, scope: &str) -> u64 {
        XxHash3_128::oneshot_with_seed(self.seed, scope.as_bytes()) as u64
    }
}

/// For a caller that serves no keys.
impl Indexer for IndexCache {
    fn cache(&self) -> Option<(&IndexCache, u64)> {
        Some((self, self.seed))
    }
}
