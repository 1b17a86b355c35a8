//! Named lists of words and phrases. The lists are data, in `lexicons/`.
//!
//! A list starts with `[name]`. Each further line is one row of entries, apart by commas, and
//! an indented line continues the row above. Case and accents do not matter.

use std::collections::HashMap;

use super::{Class, Span, Text};

const FILES: [&str; 6] = [
    include_str!("lexicons/calendar.txt"),
    include_str!("lexicons/dialogue.txt"),
    include_str!("lexicons/language.txt"),
    include_str!("lexicons/numbers.txt"),
    include_str!("lexicons/places.txt"),
    include_str!("lexicons/schema.txt"),
];

/// The lexicon of this name, which is indexed on first use.
macro_rules! lexicon {
    ($name:literal) => {{
        static LEXICON: std::sync::LazyLock<$crate::text::Lexicon> =
            std::sync::LazyLock::new(|| $crate::text::Lexicon::named($name));
        &*LEXICON
    }};
}
pub(crate) use lexicon;

/// Words and phrases, each with the number of its row.
#[derive(Default)]
pub struct Lexicon {
    /// Of the first words. Nearly every look-up is a miss, and ends here.
    filter: Filter,
    /// By first word: the remaining words, and the row.
    entries: Table<String, Vec<(Vec<String>, usize)>>,
}

impl Lexicon {
    pub fn named(name: &str) -> Self {
        let mut lexicon = Self::default();
        for (row, entries) in Self::rows(name).iter().enumerate() {
            entries.iter().for_each(|entry| lexicon.add(entry, row));
        }
        lexicon
    }

    /// Several lexicons in one, so that one look-up serves for all. An entry's row is the place of its lexicon.
    pub fn union<'a>(lexicons: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        for (place, lexicon) in lexicons.into_iter().enumerate() {
            for (first, entries) in &lexicon.entries {
                union.filter.add(first);
                let entries = entries.iter().map(|(rest, _)| (rest.clone(), place));
                union
                    .entries
                    .entry(first.clone())
                    .or_default()
                    .extend(entries);
            }
        }
        union
    }

    /// The entries of a named list as they are written, row by row.
    pub fn rows(name: &str) -> Vec<Vec<&'static str>> {
        let heading = format!("[{name}]");
        let lines = FILES.iter().flat_map(|file| file.lines().chain([""]));
        let mut rows: Vec<Vec<&str>> = Vec::new();
        for line in lines.skip_while(|line| *line != heading).skip(1) {
            let entries = line.split(',').map(str::trim).filter(|e| !e.is_empty());
            match rows.last_mut() {
                _ if line.is_empty() => break,
                Some(row) if line.starts_with(' ') => row.extend(entries),
                _ => rows.push(entries.collect()),
            }
        }
        rows
    }

    pub fn add(&mut self, phrase: &str, row: usize) {
        let text = Text::new(phrase.trim());
        let words = (0..text.len()).map(|at| text.word(at));
        let mut words = words.filter(|word| !is_joiner(word)).map(str::to_owned);
        if let Some(first) = words.next() {
            self.filter.add(&first);
            let entry = (words.collect(), row);
            self.entries.entry(first).or_default().push(entry);
        }
    }

    #[inline]
    fn starting_with(&self, word: &str) -> &[(Vec<String>, usize)] {
        match self.filter.may_hold(word) {
            true => self.look_up(word),
            false => &[],
        }
    }

    /// Kept out of line, so that the filter's test is small enough to inline.
    #[inline(never)]
    fn look_up(&self, word: &str) -> &[(Vec<String>, usize)] {
        self.entries.get(word).map_or(&[], Vec::as_slice)
    }

    /// Whether any entry starts with this folded word.
    pub fn may_start_with(&self, word: &str) -> bool {
        !self.starting_with(word).is_empty()
    }

    /// The first row that has this folded word as an entry.
    #[inline]
    pub fn row(&self, word: &str) -> Option<usize> {
        let mut entries = self.starting_with(word).iter();
        entries.find_map(|(rest, row)| rest.is_empty().then_some(*row))
    }

    pub fn has(&self, word: &str) -> bool {
        self.row(word).is_some()
    }

    /// Every entry that starts at this token: its row, and the token after it.
    #[inline]
    pub fn all_at(&self, text: &Text, at: usize) -> impl Iterator<Item = (usize, usize)> {
        let entries = self.starting_with(text.word(at)).iter();
        entries.filter_map(move |(rest, row)| {
            let mut next = at + 1;
            for word in rest {
                next += usize::from(text.is(next, Class::Sign) && is_joiner(text.word(next)));
                if text.word(next) != word {
                    return None;
                }
                next += 1;
            }
            Some((*row, next))
        })
    }

    /// The row of every entry that starts with this folded word and goes on as `rest` does.
    #[inline]
    pub fn all_from<'w>(
        &self,
        word: &str,
        rest: impl Iterator<Item = &'w str> + Clone,
    ) -> impl Iterator<Item = usize> {
        let entries = self.starting_with(word).iter();
        entries.filter_map(move |(own, row)| {
            let mut rest = rest.clone();
            (own.iter().all(|word| rest.next() == Some(word))).then_some(*row)
        })
    }

    /// The longest entry that starts at this token.
    #[inline]
    pub fn at(&self, text: &Text, at: usize) -> Option<(usize, usize)> {
        self.filter.may_hold(text.word(at)).then_some(())?;
        self.all_at(text, at)
            .min_by_key(|(_, end)| std::cmp::Reverse(*end))
    }

    pub fn within(&self, text: &Text, mut span: Span) -> bool {
        span.any(|at| self.at(text, at).is_some())
    }

    pub fn occurs_in(&self, text: &Text) -> bool {
        self.within(text, 0..text.len())
    }

    /// The longest entries from left to right. One that stands in several rows comes once for each.
    pub fn scan(&self, text: &Text) -> Vec<(Span, usize)> {
        let (mut found, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let Some((_, end)) = self.at(text, at) else {
                at += 1;
                continue;
            };
            let longest = self.all_at(text, at).filter(|found| found.1 == end);
            found.extend(longest.map(|(row, _)| (at..end, row)));
            at = end;
        }
        found
    }
}

/// A sign that may or may not stand between the words of a phrase.
fn is_joiner(sign: &str) -> bool {
    matches!(sign, "-" | "'" | "." | "_")
}

/// A Bloom filter of words, which goes by a word's length and three of its bytes.
struct Filter([u64; 128]);

impl Default for Filter {
    fn default() -> Self {
        Self([0; 128])
    }
}

impl Filter {
    fn add(&mut self, word: &str) {
        let bit = Self::bit(word);
        self.0[bit / 64] |= 1 << (bit % 64);
    }

    #[inline]
    fn may_hold(&self, word: &str) -> bool {
        let bit = Self::bit(word);
        self.0[bit / 64] & 1 << (bit % 64) != 0
    }

    #[inline]
    fn bit(word: &str) -> usize {
        let (bytes, length) = (word.as_bytes(), word.len());
        let byte = |at: usize| bytes.get(at).copied().unwrap_or(0);
        let sample = [
            byte(0),
            byte(length / 2),
            byte(length.wrapping_sub(1)),
            length as u8,
        ];
        // Fibonacci hashing, of which the top 13 bits are kept.
        (u32::from_le_bytes(sample).wrapping_mul(0x9e37_79b9) >> 19) as usize
    }
}

/// A hash map for fixed keys. No input adds a key, so a quick, unkeyed hash is safe.
pub type Table<K, V> = HashMap<K, V, foldhash::fast::FixedState>;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use super::*;

    fn names_used(folder: &Path, names: &mut BTreeSet<String>) {
        for entry in folder.read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                names_used(&path, names);
            } else if let Ok(code) = std::fs::read_to_string(&path) {
                for opening in [concat!("lexicon!", "(\""), concat!("Lexicon::rows", "(\"")] {
                    let uses = code.split(opening).skip(1);
                    names.extend(uses.map(|rest| rest.split('"').next().unwrap().to_owned()));
                }
            }
        }
    }

    #[test]
    fn every_lexicon_is_defined_once_and_used() {
        let lines = FILES.iter().flat_map(|file| file.lines());
        let mut defined: Vec<_> = lines
            .filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'))
            .collect();
        defined.sort_unstable();
        let mut used = BTreeSet::new();
        names_used(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
            &mut used,
        );
        assert_eq!(defined, Vec::from_iter(&used));
    }
}
