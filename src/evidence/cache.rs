//! Keeps each message's index, so that a growing conversation pays only for its new messages.

use std::hash::BuildHasher;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use twox_hash::XxHash3_128;

use super::{Index, Indexer};
use crate::wire::Role;

const CAPACITY: u64 = 32 << 20;
/// What the cache and the allocator add to each entry.
const ENTRY_BYTES: usize = 256;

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
        let seed = std::hash::RandomState::new().hash_one(0);
        Self { indexes, seed }
    }
}

fn cache_key(seed: u64, role: Role, text: &str) -> u128 {
    XxHash3_128::oneshot_with_seed(seed, text.as_bytes()) ^ u128::from(role == Role::Tool)
}

impl IndexCache {
    /// The seed under which one gateway key's entries are kept.
    pub fn seed_for(&self, scope: &str) -> u64 {
        XxHash3_128::oneshot_with_seed(self.seed, scope.as_bytes()) as u64
    }

    pub fn contains(&self, seed: u64, role: Role, text: &str) -> bool {
        self.indexes.contains_key(&cache_key(seed, role, text))
    }

    pub fn get_or_build(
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

/// For a caller that serves no keys and has no limit on memory.
impl Indexer for IndexCache {
    fn index(&self, role: Role, text: &str) -> Arc<Index> {
        let build = || Some(Index::new(role, text));
        self.get_or_build(self.seed, role, text, build)
            .unwrap_or_default()
    }
}
