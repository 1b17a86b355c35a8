//! Words: splitting names, folding case and accents, and fixed word lists.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

/// A property's name as a person would write it: `new_date` and `newDate` are "new date".
pub fn in_words(name: &str) -> String {
    let mut words = String::with_capacity(name.len() + 2);
    let mut previous = ' ';
    let mut letters = name.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter.is_alphanumeric() || !letter.is_ascii() {
            let ends_acronym = previous.is_uppercase()
                && letters
                    .peek()
                    .is_some_and(|next| next.is_lowercase() && *next != 's');
            let starts_word = previous == ' '
                || letter.is_uppercase() && (!previous.is_uppercase() || ends_acronym);
            if starts_word && !words.is_empty() {
                words.push(' ');
            }
            words.extend(letter.to_lowercase());
            previous = letter;
        } else {
            previous = ' ';
        }
    }
    words
}

/// Lower case, without accents or width variants.
pub fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        return match word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => Cow::Owned(word.to_ascii_lowercase()),
            false => Cow::Borrowed(word),
        };
    }
    let bare = word
        .nfkd()
        .filter(|letter| !('\u{300}'..='\u{36f}').contains(letter));
    let mut folded = String::with_capacity(word.len());
    for letter in bare.nfc().flat_map(char::to_lowercase) {
        match letter {
            'ς' => folded.push('σ'),
            '\u{df}'..='\u{24f}' => {
                folded.push_str(deunicode::deunicode_char(letter).unwrap_or(""))
            }
            _ => folded.push(letter),
        }
    }
    Cow::Owned(folded)
}

/// The folded words of a text.
pub fn split(text: &str) -> Vec<Cow<'_, str>> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(fold)
        .collect()
}

/// Cuts an English inflection without allocating, which a full stemmer would do for every word.
pub fn stem(word: &str) -> &str {
    ["ing", "ies", "ed", "es", "s", "e", "y"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= 3))
        .unwrap_or(word)
}

/// FNV-1a. The tables that use it have fixed keys, so nobody can flood a bucket.
pub struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for Fnv {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = (self.0 ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

pub type Table<K, V> = HashMap<K, V, BuildHasherDefault<Fnv>>;

/// The first and last bytes and the lengths of a list's words. Nearly every look-up is a miss,
/// and this tells most of them without hashing.
#[derive(Default)]
pub struct Outlines([u64; 16]);

impl Outlines {
    pub fn add(&mut self, word: &str) {
        let (at, bit) = Self::place(word);
        self.0[at] |= bit;
    }

    #[inline]
    pub fn may_hold(&self, word: &str) -> bool {
        let (at, bit) = Self::place(word);
        self.0[at] & bit != 0
    }

    #[inline]
    fn place(word: &str) -> (usize, u64) {
        let byte = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or(0));
        let (first, last) = (byte(word.as_bytes().first()), byte(word.as_bytes().last()));
        (word.len() % 16, 1 << ((first + 27 * last) % 64))
    }
}

/// Words apart by spaces, in rows apart by `|`. Indexed on first use.
pub struct WordList {
    source: &'static str,
    rows: OnceLock<(Outlines, Table<Cow<'static, str>, usize>)>,
}

impl WordList {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            rows: OnceLock::new(),
        }
    }

    /// The first row that holds this folded word.
    pub fn row(&self, word: &str) -> Option<usize> {
        let (outlines, rows) = self.rows.get_or_init(|| {
            let (mut outlines, mut rows) = (Outlines::default(), Table::default());
            for (row, words) in self.source.split('|').enumerate() {
                for word in words.split_whitespace().map(fold) {
                    outlines.add(&word);
                    rows.entry(word).or_insert(row);
                }
            }
            (outlines, rows)
        });
        outlines.may_hold(word).then(|| rows.get(word).copied())?
    }
}

/// The row of a word list that holds the word.
macro_rules! row {
    ($word:expr, $list:expr) => {{
        static LIST: $crate::contract::infer::WordList =
            $crate::contract::infer::WordList::new($list);
        LIST.row($word)
    }};
}

/// Whether a word list holds the word.
macro_rules! among {
    ($word:expr, $list:expr) => {
        $crate::contract::infer::row!($word, $list).is_some()
    };
}

pub(crate) use {among, row};

/// An English word that carries grammar rather than meaning.
pub fn is_function_word(word: &str) -> bool {
    among!(
        word,
        "a an the of to in on at for from by with and or but if as is are was were be been am do does did
         it its this that these those there here i me my we us our you your he him his she her they them
         their what which who whom where when how why will would can could should shall may might must
         have has had not no so than then also any some into about s m d ll re ve vs per via e g eg"
    )
}
