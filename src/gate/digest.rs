//! Hashes that let the ledger recognise a text without storing it.

use sha2::{Digest as _, Sha256};

use crate::wire::{Message, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            absorb(&mut hasher, part);
        }
        Self::finish(hasher)
    }

    /// A question's fingerprint. Clients may re-wrap or trim the text that they echo.
    pub(super) fn of_question(text: &str) -> Self {
        Self::of(text.split_whitespace())
    }

    /// The position before each message, and last the one after them all.
    ///
    /// A position is made of the person's words alone, because clients rewrite system prompts
    /// and trim replies between turns. A retry has the same position; the next turn has another.
    pub(super) fn positions(messages: &[Message]) -> Vec<Self> {
        let mut hasher = Sha256::new();
        let mut current = Self::finish(hasher.clone());
        let mut positions = vec![current];
        for message in messages {
            if message.role == Role::User {
                absorb(&mut hasher, &message.text);
                current = Self::finish(hasher.clone());
            }
            positions.push(current);
        }
        positions
    }

    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }

    fn finish(hasher: Sha256) -> Self {
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&hasher.finalize()[..16]);
        Self(bytes)
    }
}

fn absorb(hasher: &mut Sha256, part: &str) {
    hasher.update((part.len() as u64).to_le_bytes());
    hasher.update(part.as_bytes());
}
