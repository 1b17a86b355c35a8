//! Recent Responses replies, for requests that refer to one by id.
//!
//! They are kept in memory, where the key that holds the most loses its oldest first. Where the
//! operator opts in, they also go to Valkey, so that any replica can go on from them.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::{join, join_all};
use hashlink::LruCache;

use super::lock;
use super::valkey::Valkey;
use crate::wire::responses::{Entry, MAX_CHAIN, ResponseStore, Stored};

const CONVERSATION_BYTES: usize = 32 << 20;
const ITEM_BYTES: usize = 16 << 20;
/// What an entry takes beside its id and its text.
const OVERHEAD: usize = 128;
/// Each costs a round trip to Valkey.
const MAX_FETCHED: usize = 256;

/// Items are kept apart, so that long conversations do not push them out.
pub struct StoredResponses {
    conversations: Mutex<Pool>,
    items: Mutex<Pool>,
}

impl Default for StoredResponses {
    fn default() -> Self {
        Self {
            conversations: Mutex::new(Pool::new(CONVERSATION_BYTES)),
            items: Mutex::new(Pool::new(ITEM_BYTES)),
        }
    }
}

/// The store as one request sees it: only its own key's entries.
pub struct KeyResponses<'a> {
    all: &'a StoredResponses,
    scope: &'a str,
    /// Valkey and its entries' lifetime, if responses are shared.
    shared: Option<(&'a Valkey, Duration)>,
    /// What this request has stored and Valkey still lacks.
    unshared: Mutex<Vec<(String, Stored)>>,
    /// The earlier responses of its conversation, which must last as long as its own.
    earlier: Mutex<Vec<(String, Stored)>>,
}

impl<'a> KeyResponses<'a> {
    pub fn new(
        all: &'a StoredResponses,
        scope: &'a str,
        shared: Option<(&'a Valkey, Duration)>,
    ) -> Self {
        Self {
            all,
            scope,
            shared,
            unshared: Mutex::default(),
            earlier: Mutex::default(),
        }
    }

    fn pool(&self, entry: Entry) -> MutexGuard<'_, Pool> {
        let pool = match entry {
            Entry::Conversation => &self.all.conversations,
            Entry::Item => &self.all.items,
        };
        lock(pool)
    }

    fn valkey_key(&self, entry: Entry, id: &str) -> String {
        format!("clarigate:{{{}}}:{entry:?}:{id}", self.scope)
    }

    /// Brings in from Valkey what a request refers to and this replica lacks.
    pub async fn fetch(&self, references: impl FnOnce() -> Vec<(Entry, String)>) {
        let Some((valkey, _)) = self.shared else {
            return;
        };
        let (mut wanted, mut earlier, mut fetched) = (references(), Vec::new(), 0);
        while let Some((entry, id)) = wanted.pop()
            && fetched < MAX_FETCHED + MAX_CHAIN
        {
            let (key, mut found) = (self.valkey_key(entry, &id), self.get(entry, &id));
            if found.is_none() {
                fetched += 1;
                let text = valkey.query::<String>(redis::Cmd::get(&key)).await;
                found = text.as_deref().map(Stored::from_text);
                if let Some(stored) = &found {
                    self.pool(entry).insert(self.scope, &id, stored.clone());
                }
            }
            if let Some(stored) =
                found.filter(|_| entry == Entry::Conversation && earlier.len() < MAX_CHAIN)
            {
                wanted.extend(stored.previous.clone().map(|(id, _)| (entry, id)));
                earlier.push((key, stored));
            }
        }
        *lock(&self.earlier) = earlier;
    }

    /// Sends this request's entries to Valkey, before the client can learn their ids.
    pub async fn share(&self) {
        let Some((valkey, lifetime)) = self.shared else {
            return;
        };
        let seconds = lifetime.as_secs().clamp(1, i32::MAX as u64);
        let write = async |(key, stored): &(String, Stored)| {
            let command = redis::Cmd::set_ex(key, stored.to_text(), seconds);
            valkey.query::<()>(command).await;
        };
        let renew = async |entry: &(String, Stored)| {
            let command = redis::Cmd::expire(&entry.0, seconds as i64);
            if valkey.query::<bool>(command).await == Some(false) {
                write(entry).await;
            }
        };
        let new = std::mem::take(&mut *lock(&self.unshared));
        let earlier = std::mem::take(&mut *lock(&self.earlier));
        let (writes, renewals) = (new.iter().map(write), earlier.iter().map(|it| renew(it)));
        join(join_all(writes), join_all(renewals)).await;
    }
}

impl ResponseStore for KeyResponses<'_> {
    fn get(&self, entry: Entry, id: &str) -> Option<Stored> {
        self.pool(entry).get(self.scope, id)
    }

    fn put(&self, entry: Entry, id: &str, mut stored: Stored) {
        let mut pool = self.pool(entry);
        if pool.get(self.scope, id).is_some_and(|earlier| {
            (&earlier.items, &earlier.previous) != (&stored.items, &stored.previous)
        }) {
            stored.items = "".into();
        }
        if pool.insert(self.scope, id, stored.clone()) && self.shared.is_some() {
            lock(&self.unshared).push((self.valkey_key(entry, id), stored));
        }
    }
}

struct Pool {
    /// For each gateway key: the bytes that it holds, and its entries.
    by_scope: HashMap<String, (usize, LruCache<String, Stored>)>,
    used: usize,
    capacity: usize,
}

impl Pool {
    fn new(capacity: usize) -> Self {
        Self {
            by_scope: HashMap::new(),
            used: 0,
            capacity,
        }
    }

    fn get(&mut self, scope: &str, id: &str) -> Option<Stored> {
        self.by_scope.get_mut(scope)?.1.get(id).cloned()
    }

    /// Returns false for an entry that is too large to keep.
    fn insert(&mut self, scope: &str, id: &str, stored: Stored) -> bool {
        let size = |id: &str, stored: &Stored| OVERHEAD + id.len() + stored.items.len();
        let added = size(id, &stored);
        if added > self.capacity / 4 {
            return false;
        }
        let new = || (0, LruCache::new_unbounded());
        let (bytes, entries) = self.by_scope.entry(scope.to_owned()).or_insert_with(new);
        let replaced = entries
            .insert(id.to_owned(), stored)
            .map_or(0, |old| size(id, &old));
        *bytes = *bytes + added - replaced;
        self.used = self.used + added - replaced;
        while self.used > self.capacity
            && let Some((scope, (bytes, entries))) = self
                .by_scope
                .iter_mut()
                .max_by_key(|(_, (bytes, _))| *bytes)
        {
            let freed = entries
                .remove_lru()
                .map_or(0, |(id, stored)| size(&id, &stored));
            (*bytes, self.used) = (*bytes - freed, self.used - freed);
            if entries.is_empty() {
                let scope = scope.clone();
                self.by_scope.remove(&scope);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(bytes: usize) -> Stored {
        Stored {
            items: "x".repeat(bytes).into(),
            is_at_provider: false,
            previous: None,
        }
    }

    #[test]
    fn one_key_can_use_all_the_room() {
        let mut pool = Pool::new(CONVERSATION_BYTES);
        for id in 0..160 {
            pool.insert("a", &id.to_string(), stored(200_000));
        }
        assert!((0..160).all(|id| pool.get("a", &id.to_string()).is_some()));
    }

    #[test]
    fn the_key_that_holds_the_most_loses_its_least_used() {
        let mut pool = Pool::new(10_000);
        pool.insert("quiet", "old", stored(800));
        pool.insert("busy", "in use", stored(800));
        for id in 0..100 {
            pool.insert("busy", &id.to_string(), stored(800));
            assert!(pool.get("busy", "in use").is_some() && pool.used <= 10_000);
        }
        assert!(pool.get("quiet", "old").is_some() && pool.get("busy", "99").is_some());
        assert!(pool.get("busy", "0").is_none() && pool.get("busy", "old").is_none());
        assert!(!pool.insert("busy", "huge", stored(5_000)));
    }
}
