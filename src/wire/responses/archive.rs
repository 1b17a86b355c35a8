//! Recent replies as their clients saw them, for requests that refer to one by id.
//!
//! A provider's own store will not do: it holds the call that was held back instead of the
//! question, and the gate cannot read evidence there.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CONVERSATION_BYTES: usize = 32 << 20;
const ITEM_BYTES: usize = 16 << 20;
/// What an entry takes beside its key and its text.
const OVERHEAD: usize = 128;

/// Items are kept apart, so that long conversations do not push them out.
pub struct Archive {
    conversations: Mutex<Recent>,
    items: Mutex<Recent>,
}

impl Default for Archive {
    fn default() -> Self {
        Self {
            conversations: Mutex::new(Recent::new(CONVERSATION_BYTES)),
            items: Mutex::new(Recent::new(ITEM_BYTES)),
        }
    }
}

/// One key's part of the archive.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub archive: &'a Archive,
    pub scope: &'a str,
}

#[derive(Clone)]
pub(super) struct Kept {
    /// Raw items, with commas between them.
    pub items: Arc<str>,
    /// The provider has the very same under this id.
    pub is_at_provider: bool,
}

impl Shelf<'_> {
    pub(super) fn conversation(&self, id: &str) -> Option<Kept> {
        self.recall(&self.archive.conversations, id)
    }

    pub(super) fn item(&self, id: &str) -> Option<Kept> {
        self.recall(&self.archive.items, id)
    }

    pub(super) fn keep_conversation(&self, id: &str, kept: Kept) {
        self.keep(&self.archive.conversations, id, kept);
    }

    pub(super) fn keep_item(&self, id: &str, kept: Kept) {
        self.keep(&self.archive.items, id, kept);
    }

    pub(super) fn has_seen(&self, id: &str) -> bool {
        let both = [&self.archive.conversations, &self.archive.items];
        both.into_iter()
            .any(|recent| lock(recent).get(self.key(id)).is_some())
    }

    fn recall(&self, recent: &Mutex<Recent>, id: &str) -> Option<Kept> {
        lock(recent)
            .get(self.key(id))
            .filter(|kept| !kept.items.is_empty())
    }

    /// An id that comes again with other items is left empty: it must not lead one person into
    /// another's conversation.
    fn keep(&self, recent: &Mutex<Recent>, id: &str, mut kept: Kept) {
        let mut recent = lock(recent);
        if recent
            .get(self.key(id))
            .is_some_and(|earlier| earlier.items != kept.items)
        {
            kept.items = "".into();
        }
        recent.insert(self.key(id), kept);
    }

    fn key(&self, id: &str) -> String {
        format!("{}:{}{id}", self.scope.len(), self.scope)
    }
}

fn lock(recent: &Mutex<Recent>) -> MutexGuard<'_, Recent> {
    recent.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Two generations, of which the older goes when the newer is full. A cache that favours
/// frequent keys would drop a new entry first, and here the newest is the one wanted next.
struct Recent {
    newer: HashMap<String, Kept>,
    older: HashMap<String, Kept>,
    used: usize,
    generation_bytes: usize,
}

impl Recent {
    fn new(bytes: usize) -> Self {
        Self {
            newer: HashMap::new(),
            older: HashMap::new(),
            used: 0,
            generation_bytes: bytes / 2,
        }
    }

    fn get(&mut self, key: String) -> Option<Kept> {
        if let Some(kept) = self.newer.get(&key) {
            return Some(kept.clone());
        }
        let kept = self.older.remove(&key)?;
        self.insert(key, kept.clone());
        Some(kept)
    }

    fn insert(&mut self, key: String, kept: Kept) {
        let size = OVERHEAD + key.len() + kept.items.len();
        if size > self.generation_bytes / 2 {
            self.newer.remove(&key);
            self.older.remove(&key);
            return;
        }
        if self.used + size > self.generation_bytes {
            self.older = std::mem::take(&mut self.newer);
            self.used = 0;
        }
        self.used += size;
        self.newer.insert(key, kept);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(bytes: usize) -> Kept {
        Kept {
            items: "x".repeat(bytes).into(),
            is_at_provider: false,
        }
    }

    #[test]
    fn what_is_new_or_in_use_stays_and_the_rest_goes() {
        let mut recent = Recent::new(10_000);
        recent.insert("in use".into(), kept(800));
        for number in 0..100 {
            recent.insert(number.to_string(), kept(800));
            assert!(recent.get("in use".into()).is_some());
            assert!(recent.newer.len() + recent.older.len() <= 10);
        }
        assert!(recent.get("99".into()).is_some());
        assert!(recent.get("0".into()).is_none());
        recent.insert("huge".into(), kept(5_000));
        assert!(recent.get("huge".into()).is_none());
    }
}
