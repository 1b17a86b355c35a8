//! Keeps what has been read, so that a growing conversation pays only for its new messages.

use std::hash::BuildHasher;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use twox_hash::XxHash3_128;

use crate::evidence::extract::{Index, Outline};
use crate::wire::Role;

const INDEX_BYTES: u64 = 28 << 20;
const OUTLINE_BYTES: u64 = 48 << 20;
/// What the cache and the allocator add to each entry.
const ENTRY_BYTES: usize = 256;

/// Lends a conversation its cache, its time and its memory.
pub trait Indexer: Sync {
    /// The cache, and the seed under which this caller's entries are kept.
    fn cache(&self) -> Option<(&IndexCache, u64)>;

    /// Nobody waits for the verdict any more, so nothing more is read.
    fn is_abandoned(&self) -> bool {
        false
    }

    /// Runs the reading of so many bytes.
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
        Self {
            indexes: by_hash(INDEX_BYTES, 4),
            outlines: by_hash(OUTLINE_BYTES, 1),
            seed: std::hash::RandomState::new().hash_one(0),
        }
    }
}

/// It has few shards, because no entry can be larger than the hot part of its shard.
fn by_hash<T>(bytes: u64, shards: usize) -> ByHash<T>
where
    BySize: Weighter<u128, Arc<T>>,
{
    // A new entry waits in the cold part, which must hold it until its conversation's next turn.
    let options = quick_cache::OptionsBuilder::new()
        .estimated_items_capacity(4096)
        .weight_capacity(bytes)
        .hot_allocation(0.55)
        .shards(shards)
        .build();
    let (hasher, lifecycle) = (Default::default(), Default::default());
    match options {
        Ok(options) => Cache::with_options(options, BySize, hasher, lifecycle),
        Err(_) => Cache::with(4096, bytes, BySize, hasher, lifecycle),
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
