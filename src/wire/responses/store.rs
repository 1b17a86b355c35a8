//! What the Responses API needs of a store of earlier replies. The server has the store itself.
//!
//! A provider's own store will not do: it holds the call that was held back instead of the
//! question, and the gate cannot read evidence there.

use std::sync::Arc;

use twox_hash::XxHash3_64;

use crate::wire::json;

/// A conversation is stored whole again after this many responses, which bounds the steps to recall it.
pub const MAX_CHAIN: usize = 256;

/// What is stored under an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// What a response added to its conversation, for `previous_response_id`.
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
    /// The response that it continues.
    pub previous: Option<Link>,
}

/// A response's id, and its [`Stored::digest`]. A provider may use the id again for another conversation.
pub type Link = (String, u64);

impl Stored {
    /// Stands for these items and all before them.
    pub fn digest(&self) -> u64 {
        let earlier = self.previous.as_ref().map_or(0, |(_, digest)| *digest);
        XxHash3_64::oneshot_with_seed(earlier, self.items.as_bytes())
    }

    /// The link as a JSON array, if there is one, and then the items.
    pub fn to_text(&self) -> String {
        let link = (self.previous.as_ref()).and_then(|link| serde_json::to_string(link).ok());
        link.unwrap_or_default() + &self.items
    }

    pub fn from_text(text: &str) -> Self {
        let mut items = text;
        let previous = json::take_value(&mut items).map(|(link, _)| link);
        Self {
            items: items.into(),
            is_at_provider: false,
            previous,
        }
    }
}

/// Recent replies to one key, as their client saw them.
pub trait ResponseStore: Sync {
    fn get(&self, entry: Entry, id: &str) -> Option<Stored>;

    fn put(&self, entry: Entry, id: &str, stored: Stored);

    fn recall(&self, entry: Entry, id: &str) -> Option<Stored> {
        self.get(entry, id)
            .filter(|stored| !stored.items.is_empty())
    }

    /// A conversation's responses, newest first. None unless it is whole.
    fn chain(&self, id: &str) -> Option<Vec<Stored>> {
        let mut chain = vec![self.recall(Entry::Conversation, id)?];
        while let Some((id, digest)) = &chain.last()?.previous {
            let earlier = self.recall(Entry::Conversation, id)?;
            (earlier.digest() == *digest && chain.len() < MAX_CHAIN).then_some(())?;
            chain.push(earlier);
        }
        Some(chain)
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

#[cfg(test)]
mod tests {
    use super::*;

    struct Two([Stored; 2]);

    impl ResponseStore for Two {
        fn get(&self, _: Entry, id: &str) -> Option<Stored> {
            self.0.get(id.parse::<usize>().ok()?).cloned()
        }

        fn put(&self, _: Entry, _: &str, _: Stored) {}
    }

    #[test]
    fn a_link_survives_as_text_and_leads_only_to_its_own_conversation() {
        let [ann, bob] = [r#"{"content":"Ann"}"#, r#"{"content":"Bob"}"#].map(Stored::from_text);
        let next = Stored {
            previous: Some(("0".into(), ann.digest())),
            ..Stored::from_text("{},{}")
        };
        assert_eq!(Stored::from_text(&next.to_text()), next);
        assert_eq!(
            Two([ann.clone(), next.clone()]).chain("1"),
            Some(vec![next.clone(), ann])
        );
        assert_eq!(Two([bob, next]).chain("1"), None);
    }
}
