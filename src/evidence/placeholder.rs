//! Values that stand in for one that the model does not have.

use crate::text::{Text, in_words, lexicon};

const LONGEST: usize = 60;

/// A slot of a template, such as `<user_email>` or `YOUR_API_KEY`. Nobody means such a value.
pub fn is_slot(text: &str) -> bool {
    if text.len() > LONGEST {
        return false;
    }
    let inner = text
        .trim_start_matches(['<', '{', '[', '$'])
        .trim_end_matches(['>', '}', ']']);
    let is_name = inner
        .chars()
        .all(|c| c.is_alphabetic() || " _-.'".contains(c));
    let words = in_words(text);
    let is_shouted = text.contains('_') && !text.contains(char::is_lowercase);
    text.chars().all(|letter| " ?._-…".contains(letter))
        || is_name && inner.len() + 2 <= text.len()
        || words.starts_with("your ") && (is_shouted || !text.contains(' '))
        || words.ends_with(" here") && (words.starts_with("insert ") || !text.contains(' '))
}

/// Words such as "unknown" or "no idea", which say that there is no value.
pub fn is_shrug(text: &str) -> bool {
    let covers = |text: Text| {
        let found = lexicon!("shrugs").at(&text, 0);
        found.is_some_and(|(_, end)| text.words(end..text.len()).next().is_none())
    };
    text.len() <= LONGEST && covers(Text::new(text))
}
