//! Single words: splitting names, folding case and accents, and stemming.

use std::borrow::Cow;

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
