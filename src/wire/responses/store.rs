//! What the Responses API needs of a store of earlier replies. The server has the store itself.
//!
//! A provider's own store will not do: it holds the call that was held back instead of the
//! question, and the gate cannot read evidence there.

use std::sync::Arc;

/// What is stored under an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A response's whole conversation, for `previous_response_id`.
    Conversation,
    /// One item of a response, for `item_reference`.
    Item,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    /// Raw items, with commas between them. It is empty where an id came twice with other items,
    /// since it must not lead one person into another's conversation.
    pub items: Arc<str>,
    /// The provider has the very same under this id.
    pub is_at_provider: bool,
}

/// Recent replies to one key, as their client saw them.
pub trait ResponseStore: Sync {
    fn get(&self, entry: Entry, id: &str) -> Option<Stored>;

    fn put(&self, entry: Entry, id: &str, stored: Stored);

    fn recall(&self, entry: Entry, id: &str) -> Option<Stored> {
        self.get(entry, id)
            .filter(|stored| !stored.items.is_empty())
    }

    fn has_seen(&self, id: &str) -> bool {
        self.get(Entry::Conversation, id)
            .or_else(|| self.get(Entry::Item, id))
            .is_some()
    }
}

/// For a request that neither refers to an earlier reply nor is referred to.
pub struct NoStore;

impl ResponseStore for NoStore {
    fn get(&self, _: Entry, _: &str) -> Option<Stored> {
        None
    }

    fn put(&self, _: Entry, _: &str, _: Stored) {}
}
