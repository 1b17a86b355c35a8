//! Hashes that let the ledger recognise a text without storing it.

use sha2::{Digest as _, Sha256};

use crate::wire::{Message, Part, Role};

/// With the first one and their number, enough to tell conversations apart without reading all.
const LATEST_MESSAGES: usize = 8;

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
    pub(in crate::gate) fn of_question(text: &str) -> Self {
        let text = text.trim();
        let bytes = text.as_bytes();
        // Folds without an early exit are vectorised.
        let is_odd = (bytes.iter()).fold(false, |odd, byte| odd | !matches!(byte, b' '..=b'~'));
        let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
        let has_gap = pairs.fold(false, |gap, (a, b)| gap | ((*a == b' ') & (*b == b' ')));
        if is_odd || has_gap {
            Self::of([text
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
                .as_str()])
        } else {
            Self::of([text])
        }
    }

    /// Where a conversation stands after these messages.
    ///
    /// A position is made of the person's words alone, because clients rewrite system prompts
    /// and trim replies between turns. A retry has the same position; the next turn has another.
    pub fn position(messages: &[Part]) -> Self {
        let said = messages.iter().filter(|message| message.role == Role::User);
        let count = said.clone().count().to_string();
        let texts = said.map(|message| message.text);
        let ends = texts
            .clone()
            .take(1)
            .chain(texts.rev().take(LATEST_MESSAGES));
        Self::of(ends.chain([count.as_str()]))
    }

    /// The same for a request and its retries. Unlike the position, it also changes with each step
    /// of an agent's loop.
    pub fn of_turn(messages: &[Message]) -> Self {
        let (position, count) = (
            Self::position(&Part::of_each(messages)).to_hex(),
            messages.len(),
        );
        let last = messages.last().map_or("", |message| &message.text);
        Self::of([position.as_str(), &count.to_string(), last])
    }

    /// The 64 bits that the ledger stores.
    pub fn short(self) -> i64 {
        u128::from_le_bytes(self.0) as i64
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_alone_changes_no_fingerprint() {
        let plain = Digest::of_question("Which new date?");
        for echo in [
            " Which  new date?",
            "Which\r\nnew\tdate?\n",
            "Which\u{a0}new date?",
        ] {
            assert_eq!(Digest::of_question(echo), plain, "{echo}");
        }
        assert_ne!(Digest::of_question("Whichnew date?"), plain);
    }
}
