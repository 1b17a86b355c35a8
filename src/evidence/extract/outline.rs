//! A message cut into pages, none of which has been read closely yet.
//!
//! The index of a dense table is twenty times its size. An outline is about as large as its
//! message, and any one page can be indexed from it, with the keys and records of the whole.

use std::ops::Range;
use std::sync::OnceLock;

use super::excerpt::{Excerpt, resolve_escapes};
use super::glance::{Notes, Summary};
use super::index::{Index, Key, Leaf};
use super::prose::{self, Form};
use super::structure::{self, Cut};
use crate::text::{Measure, Span};
use crate::wire::Role;

/// About how many bytes a page has.
pub const PAGE: usize = 32 << 10;

#[derive(Default)]
pub struct Outline {
    pub pages: Vec<Page>,
    /// A result's leaves, as the differences that [`Unpacker`] reads.
    packed: Vec<u8>,
    keys: Vec<Key>,
    records: Vec<[u32; 2]>,
}

#[derive(Default)]
pub struct Page {
    pub bytes: Span,
    packed: Range<usize>,
    /// The leaf before its first.
    previous: Cut,
    pub notes: Notes,
    /// Set once the page has been read closely.
    pub summary: OnceLock<Summary>,
}

impl Outline {
    /// It is left unfinished once it is no longer wanted.
    pub fn new(role: Role, text: &str, page_size: usize, is_wanted: &dyn Fn() -> bool) -> Self {
        // Offsets are kept in 32 bits.
        let text = &text[..text.floor_char_boundary(u32::MAX as usize)];
        let mut outline = Self {
            pages: vec![Page::default()],
            ..Self::default()
        };
        match role {
            Role::Tool => outline.cut_result(text, page_size, is_wanted),
            _ => outline.cut_speech(text, page_size),
        }
        if let Some(last) = outline.pages.last_mut() {
            (last.bytes.end, last.packed.end) = (text.len(), outline.packed.len());
        }
        outline
    }

    /// Begins a page here, unless the last one or the rest would be small.
    fn turn_page(&mut self, mut page: Page, length: usize, page_size: usize) {
        let start = page.bytes.start;
        let is_full = |last: &&mut Page| start >= last.bytes.start + page_size;
        if let Some(last) = self.pages.last_mut().filter(is_full)
            && start + page_size / 2 < length
        {
            (last.bytes.end, last.packed.end) = (start, page.packed.start);
            page.bytes.end = length;
            self.pages.push(page);
        }
    }

    fn cut_speech(&mut self, text: &str, page_size: usize) {
        for bytes in prose::parts(text) {
            let page = Page {
                bytes,
                ..Page::default()
            };
            self.turn_page(page, text.len(), page_size);
        }
    }

    fn cut_result(&mut self, text: &str, page_size: usize, is_wanted: &dyn Fn() -> bool) {
        let (mut packed, mut previous) = (Vec::new(), Cut::default());
        (self.keys, self.records) = structure::read(text, &mut |cut| {
            pack(cut, std::mem::replace(&mut previous, cut), &mut packed);
            // Asking takes a lock, so only about one leaf in a thousand does.
            packed.len() % 4096 >= 4 || is_wanted()
        });
        packed.shrink_to_fit();
        if text.len() > page_size && is_wanted() {
            self.cut_between_records(&packed, text.len(), page_size);
        }
        self.packed = packed;
    }

    /// A record that fits on a page stays whole, since its values are read together.
    fn cut_between_records(&mut self, packed: &[u8], length: usize, page_size: usize) {
        let mut leaves = Unpacker {
            rest: packed,
            previous: Cut::default(),
        };
        let (mut opened, mut whole_until) = (0, 0);
        loop {
            let (offset, previous) = (packed.len() - leaves.rest.len(), leaves.previous);
            let Some(Cut { bytes, .. }) = leaves.next() else {
                return;
            };
            while let Some([start, end]) = self.records.get(opened).copied()
                && start < previous.bytes[1]
            {
                opened += 1;
                if end.saturating_sub(start) as usize <= page_size {
                    whole_until = whole_until.max(end);
                }
            }
            if bytes[0] >= whole_until {
                let page = Page {
                    bytes: bytes[0] as usize..0,
                    packed: offset..0,
                    previous,
                    ..Page::default()
                };
                self.turn_page(page, length, page_size);
            }
        }
    }

    /// The memory that it takes once each page has its letters and its summary.
    pub fn bytes(&self) -> usize {
        let length = self.pages.last().map_or(0, |last| last.bytes.end);
        self.packed.len() + size_of_val(&*self.keys) + size_of_val(&*self.records) + 2 * length
    }

    /// Reads one page closely. `text` is the whole message.
    pub fn index(&self, role: Role, text: &str, page: &Page) -> Index {
        let (text, mut index) = (Excerpt::whole(text), Index::of(page.bytes.clone()));
        if role != Role::Tool {
            prose::read(&text.part(page.bytes.clone()), Form::Speech, &mut index);
            return index.seal();
        }
        index.keys.clone_from(&self.keys);
        let leaves = Unpacker {
            rest: &self.packed[page.packed.clone()],
            previous: page.previous,
        };
        for cut in leaves {
            let record = self.records.get(cut.record as usize);
            let leaf = Leaf {
                bytes: cut.bytes,
                key: cut.key,
                record: record.copied().unwrap_or(cut.bytes),
            };
            let unit = index.key_of(&leaf).map(|key| key.unit);
            let form = Form::Data(unit.filter(|unit| unit.measure != Measure::Unknown));
            index.leaves.push(leaf);
            read_in_strings(&text.part(leaf.span()), cut.strings, form, &mut index);
        }
        index.seal()
    }
}

fn read_in_strings(text: &Excerpt, strings: u32, form: Form, index: &mut Index) {
    if strings == 0 || !text.text.contains('\\') {
        return prose::read(text, form, index);
    }
    let (resolved, shifts) = resolve_escapes(text.text);
    read_in_strings(&text.resolved(&resolved, &shifts), strings - 1, form, index);
}

fn pack(cut: Cut, previous: Cut, out: &mut Vec<u8>) {
    for number in [
        cut.bytes[0].wrapping_sub(previous.bytes[1]),
        cut.bytes[1] - cut.bytes[0],
        cut.key.wrapping_add(1) << 3 | cut.strings,
        cut.record.wrapping_sub(previous.record),
    ] {
        // Writing to a vector cannot fail.
        _ = leb128::write::unsigned(out, number.into());
    }
}

struct Unpacker<'a> {
    rest: &'a [u8],
    previous: Cut,
}

impl Iterator for Unpacker<'_> {
    type Item = Cut;

    fn next(&mut self) -> Option<Cut> {
        let mut next = || Some(leb128::read::unsigned(&mut self.rest).ok()? as u32);
        let (gap, length, key, record) = (next()?, next()?, next()?, next()?);
        let start = self.previous.bytes[1].wrapping_add(gap);
        self.previous = Cut {
            bytes: [start, start + length],
            key: (key >> 3).wrapping_sub(1),
            record: self.previous.record.wrapping_add(record),
            strings: key & 7,
        };
        Some(self.previous)
    }
}
