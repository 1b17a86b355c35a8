//! Which language a text is in, and whether its words say anything.

use super::{Class, Text, lexicon};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    /// Its numbers, dates and times are read, but not its other words. Holds the ISO 639-1 code.
    Partly(&'static str),
    Unread,
}

impl Language {
    pub fn of(text: &Text) -> Self {
        const CODES: [&str; 6] = ["de", "fr", "es", "it", "pt", "nl"];
        let (mut english, mut foreign, mut han, mut other_script) = (0, 0, 0, 0);
        let mut russian = 0;
        let mut votes = [0; CODES.len() + 1];
        for (at, token) in text.tokens.iter().enumerate() {
            // Addresses and identifiers are in no language.
            if text.joins(at + 1, "@._/") || text.joins(at.wrapping_sub(1), "@._/") {
                continue;
            }
            let word = text.word_of(token);
            if token.class == Class::Unspaced
                && word.starts_with(|first| ('\u{3000}'..='\u{9fff}').contains(&first))
            {
                han += 1;
            } else if matches!(token.class, Class::Word | Class::Unspaced) && !word.is_ascii() {
                other_script += 1;
                russian += i32::from(word.chars().all(|letter| ('а'..='я').contains(&letter)));
            } else if token.class == Class::Word && !is_shared_with_english(text, at) {
                if let Some(vote) = marker(word)
                    .filter(|_| {
                        !(token.capital && text.tokens.get(at + 1).is_some_and(|next| next.capital))
                    })
                    .and_then(|row| votes.get_mut(row))
                {
                    *vote += 1;
                } else if word.len() > 2 && is_filler(word)
                    || matches!(word, "to" | "of" | "is" | "it" | "at" | "my")
                {
                    english += 1;
                } else if !token.capital && word.len() > 2 {
                    foreign += 1;
                }
            }
        }
        let (row, most) = votes
            .into_iter()
            .enumerate()
            .rev()
            .max_by_key(|(_, votes)| *votes)
            .unwrap_or((0, 0));
        if han > 2 * english && han >= other_script {
            Self::Partly("zh")
        } else if other_script > english {
            if russian == other_script {
                Self::Partly("ru")
            } else {
                Self::Unread
            }
        } else if most > english {
            CODES
                .get(row)
                .map_or(Self::Unread, |code| Self::Partly(code))
        } else if english == 0
            && foreign >= 3
            && text
                .raw
                .contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii())
        {
            Self::Unread
        } else {
            Self::English
        }
    }
}

/// The ISO 639-1 code of a text's language, where the gate has sentences in it, and else English.
pub fn language_code(text: &str) -> &'static str {
    match Language::of(&Text::new(text)) {
        Language::Partly("zh") if text.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c)) => "ja",
        Language::Partly(code) => code,
        Language::Unread if text.contains(|c| ('\u{ac00}'..='\u{d7af}').contains(&c)) => "ko",
        Language::English | Language::Unread => super::catalogue::ENGLISH,
    }
}

/// "för" and "réserve" mark their languages only with the accent, and "ve" only outside "I've".
pub const SHARED_WITH_ENGLISH: [&str; 3] = ["for", "reserve", "ve"];

fn is_shared_with_english(text: &Text, at: usize) -> bool {
    match text.word(at) {
        "ve" => text.back(at, 1) == "'",
        word => SHARED_WITH_ENGLISH.contains(&word) && text.slice(&(at..at + 1)).is_ascii(),
    }
}

/// The row of a language whose everyday word this is. The last row holds those that we don't read.
fn marker(word: &str) -> Option<usize> {
    lexicon!("language_markers").row(word)
}

pub fn is_function_word(word: &str) -> bool {
    lexicon!("function_words").has(word)
}

/// A word that names nothing, so that a number before it counts nothing either.
pub fn is_filler(word: &str) -> bool {
    is_function_word(word) || lexicon!("fillers").has(word)
}

/// At least half of the words are keyboard mashing.
pub fn is_gibberish(text: &Text) -> bool {
    let mashed = text.all_words().filter(|word| is_mashed(word)).count();
    mashed * 2 >= text.all_words().count()
}

fn is_mashed(word: &str) -> bool {
    const ROWS: [&str; 5] = [
        "qwertyuiop",
        "asdfghjkl",
        "zxcvbnm",
        "poiuytrewq",
        "lkjhgfdsa",
    ];
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) || word.len() < 3 {
        return false;
    }
    let along_a_row = |run: &str| run != "erty" && ROWS.iter().any(|row| row.contains(run));
    let consonants = word
        .split(['a', 'e', 'i', 'o', 'u', 'y'])
        .map(str::len)
        .max()
        .unwrap_or(0);
    (0..word.len())
        .filter_map(|at| word.get(at..at + 4))
        .any(along_a_row)
        || word.len() == 3 && along_a_row(word)
        || consonants >= word.len().clamp(4, 6)
        || word
            .as_bytes()
            .windows(3)
            .any(|run| run[0] == run[1] && run[1] == run[2])
}
