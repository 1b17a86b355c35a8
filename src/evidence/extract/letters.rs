//! A page's words, folded and run together, so that spacing and signs never hide a value.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use memchr::memmem;

/// A call that lists many values would search every page for each. So after this many searches, a
/// long page gets a Bloom filter of its runs of [`GRAM`] bytes.
const SEARCHES: u32 = 32;
const GRAM: usize = 6;
/// A page of fewer bytes is quicker to search than to remember anything about.
pub const SHORT: usize = 1024;

#[derive(Default)]
pub struct Letters {
    pub text: String,
    searches: AtomicU32,
    filter: OnceLock<Vec<u8>>,
}

impl From<String> for Letters {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl Letters {
    /// The first place from `from` on where the needle starts.
    pub fn find(&self, from: usize, needle: &str) -> Option<usize> {
        let (text, needle) = (self.text.as_bytes(), needle.as_bytes());
        if from == 0 && text.len() >= SHORT && !self.may_hold(needle) {
            return None;
        }
        Some(from + memmem::find(&text[from..], needle)?)
    }

    fn may_hold(&self, needle: &[u8]) -> bool {
        if self.filter.get().is_none() && self.searches.fetch_add(1, Ordering::Relaxed) < SEARCHES {
            return true;
        }
        let filter = self.filter.get_or_init(|| {
            let mut filter = vec![0; self.text.len()];
            (self.bits(self.text.as_bytes())).for_each(|(byte, bit)| filter[byte] |= bit);
            filter
        });
        self.bits(needle).all(|(byte, bit)| filter[byte] & bit != 0)
    }

    fn bits(&self, text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
        text.windows(GRAM).map(|gram| {
            let hash = twox_hash::XxHash3_64::oneshot(gram);
            ((hash >> 3) as usize % self.text.len(), 1 << (hash & 7))
        })
    }

    /// The memory that it may come to take.
    pub fn bytes(&self) -> usize {
        self.text.len() * if self.text.len() < SHORT { 1 } else { 2 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_filter_hides_nothing() {
        let letters = Letters::from(String::from_iter((0..500).map(|n| format!("ab{}", 7 * n))));
        for needle in (0..4000).map(|n| format!("ab{n}")) {
            assert_eq!(letters.find(0, &needle), letters.text.find(&needle));
        }
        assert!(letters.filter.get().is_some());
    }
}
