//! Reads a conversation's pages as they are needed, and holds on to only so many.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::cache::{Indexer, cache_key};
use super::indexed::Indexed;
use crate::evidence::extract::{Glance, Index, Notes, Outline, PAGE, SHORT, Summary};
use crate::wire::{Message, Part, Role};

/// A turn holds this many bytes of indexes, and as many more as its history has. Others are
/// dropped after each use, and come from the cache or are read again.
const KEPT: usize = 512 << 10;

pub struct Pages<'a> {
    messages: Arc<[Part<'a>]>,
    indexer: &'a dyn Indexer,
    slots: Vec<Slot>,
    room: AtomicUsize,
    page_size: usize,
    /// Where it is off, every page is read.
    skips: bool,
}

#[derive(Default)]
struct Slot {
    /// These two are for a message of one page.
    index: OnceLock<Arc<Index>>,
    notes: Notes,
    long: OnceLock<Box<Long>>,
}

struct Long {
    key: u128,
    outline: Arc<Outline>,
    indexes: Vec<OnceLock<Arc<Index>>>,
}

impl<'a> Pages<'a> {
    pub fn new(messages: Arc<[Part<'a>]>, indexer: &'a dyn Indexer) -> Self {
        let bytes: usize = messages.iter().map(|part| part.text.len()).sum();
        Self {
            slots: messages.iter().map(|_| Slot::default()).collect(),
            room: (KEPT + bytes).into(),
            messages,
            indexer,
            page_size: PAGE,
            skips: true,
        }
    }

    #[cfg(test)]
    pub fn with(self, page_size: usize, skips: bool) -> Self {
        Self {
            page_size,
            skips,
            ..self
        }
    }

    pub fn is_long(&self, at: usize) -> bool {
        self.messages[at].text.len() > self.page_size + self.page_size / 2
    }

    pub fn count(&self, at: usize) -> usize {
        self.long(at).map_or(1, |long| long.indexes.len().max(1))
    }

    /// The number of the page that holds this byte of a message.
    pub fn page_at(&self, at: usize, byte: usize) -> usize {
        let pages = self.long(at).map_or(&[][..], |long| &long.outline.pages);
        let later = pages.partition_point(|page| page.bytes.start <= byte);
        later.saturating_sub(1)
    }

    pub fn get(&self, at: usize, page: usize) -> Indexed<'a> {
        let index = self.index(at, page, |_| true).unwrap_or_default();
        self.indexed(at, page, index)
    }

    /// None where a glance shows that the page need not be read.
    pub fn get_if(
        &self,
        at: usize,
        page: usize,
        may_matter: impl Fn(&Glance) -> bool,
    ) -> Option<Indexed<'a>> {
        let index = self.index(at, page, |glance| !self.skips || may_matter(glance))?;
        Some(self.indexed(at, page, index))
    }

    fn indexed(&self, at: usize, page: usize, index: Arc<Index>) -> Indexed<'a> {
        let Part { role, text, .. } = self.messages[at];
        Indexed {
            at,
            page,
            role,
            text,
            index,
        }
    }

    /// Whether some page of a text that is no message passes a test.
    pub fn any_of_text(&self, role: Role, text: &str, test: impl Fn(&Indexed) -> bool) -> bool {
        let message = Message::new(role, "");
        let mut parts = Part::of_each(std::slice::from_ref(&message));
        parts.iter_mut().for_each(|part| part.text = text);
        let pages = Pages::new(parts.into(), self.indexer);
        // It is read again for each question, so its indexes are left to the cache.
        pages.room.store(0, Ordering::Relaxed);
        (0..pages.count(0)).any(|page| {
            test(&Indexed {
                at: usize::MAX,
                ..pages.get(0, page)
            })
        })
    }

    fn index(
        &self,
        at: usize,
        number: usize,
        may_matter: impl Fn(&Glance) -> bool,
    ) -> Option<Arc<Index>> {
        let (Part { role, text, .. }, slot) = (self.messages[at], &self.slots[at]);
        let Some(long) = self.long(at) else {
            return self.kept(&slot.index, || {
                let glance = Glance {
                    at,
                    role,
                    text,
                    notes: &slot.notes,
                    summary: None,
                };
                // At a short page, a glance is quicker than the cache.
                let is_short = text.len() < SHORT;
                (!is_short || may_matter(&glance)).then_some(())?;
                let key = self.key(role, text);
                self.cached(key).or_else(|| {
                    (is_short || may_matter(&glance)).then_some(())?;
                    self.read(key, text.len(), || Index::new(role, text))
                })
            });
        };
        let page = long.outline.pages.get(number)?;
        self.kept(&long.indexes[number], || {
            let glance = Glance {
                at,
                role,
                text: &text[page.bytes.clone()],
                notes: &page.notes,
                summary: page.summary.get(),
            };
            may_matter(&glance).then_some(())?;
            let key = long.key.wrapping_add(2 * (number as u128 + 1));
            let read = || long.outline.index(role, text, page);
            let index = (self.cached(key)).or_else(|| self.read(key, page.bytes.len(), read))?;
            page.summary.get_or_init(|| Summary::of(&index));
            Some(index)
        })
    }

    fn long(&self, at: usize) -> Option<&Long> {
        let Part { role, text, .. } = self.is_long(at).then(|| self.messages[at])?;
        Some(self.slots[at].long.get_or_init(|| {
            let key = self.key(role, text);
            let cache = self.indexer.cache().map(|(cache, _)| &cache.outlines);
            let mut outline = cache.and_then(|cache| cache.get(&key));
            if outline.is_none() {
                self.indexer.run(text.len(), &mut || {
                    let is_wanted = || !self.indexer.is_abandoned();
                    let made = Arc::new(Outline::new(role, text, self.page_size, &is_wanted));
                    if is_wanted() {
                        cache.inspect(|cache| cache.insert(key, Arc::clone(&made)));
                        outline = Some(made);
                    }
                });
            }
            let outline = outline.unwrap_or_default();
            Box::new(Long {
                key,
                indexes: outline.pages.iter().map(|_| OnceLock::new()).collect(),
                outline,
            })
        }))
    }

    fn kept(
        &self,
        place: &OnceLock<Arc<Index>>,
        fetch: impl FnOnce() -> Option<Arc<Index>>,
    ) -> Option<Arc<Index>> {
        if let Some(index) = place.get() {
            return Some(Arc::clone(index));
        }
        let index = (!self.indexer.is_abandoned()).then(fetch)??;
        let left = self.room.load(Ordering::Relaxed).checked_sub(index.bytes());
        if let Some(left) = left.filter(|_| self.indexer.reserve(index.bytes())) {
            self.room.store(left, Ordering::Relaxed);
            place.get_or_init(|| Arc::clone(&index));
        }
        Some(index)
    }

    fn key(&self, role: Role, text: &str) -> u128 {
        let cache = self.indexer.cache();
        cache.map_or(0, |(_, seed)| cache_key(seed, role, text))
    }

    fn cached(&self, key: u128) -> Option<Arc<Index>> {
        self.indexer.cache()?.0.indexes.get(&key)
    }

    fn read(&self, key: u128, bytes: usize, read: impl Fn() -> Index) -> Option<Arc<Index>> {
        let mut index = None;
        (self.indexer).run(bytes, &mut || index = Some(Arc::new(read())));
        if let Some(((cache, _), index)) = self.indexer.cache().zip(index.clone()) {
            cache.indexes.insert(key, index);
        }
        index
    }
}
