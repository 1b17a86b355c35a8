//! The words around a property, from which everything else about it is inferred.

use std::borrow::Cow;

use crate::text::{Lexicon, in_words, is_function_word, lexicon, split};

/// How much of a description is read. Its opening says what the thing is.
const OPENING_WORDS: usize = 40;

pub struct Clues<'a> {
    pub name: Vec<String>,
    pub description: Vec<Cow<'a, str>>,
}

impl<'a> Clues<'a> {
    pub fn new(name: &str, description: &'a str) -> Self {
        let words = in_words(name);
        let name = split(&words).into_iter().take(OPENING_WORDS);
        let name = name.map(|word| word.trim_end_matches(char::is_numeric).to_owned());
        let opening = &description[..description.floor_char_boundary(OPENING_WORDS * 10)];
        Self {
            name: name.filter(|word| !word.is_empty()).collect(),
            description: split(opening).into_iter().take(OPENING_WORDS).collect(),
        }
    }

    /// The noun that the name is about: "city" in `city_of_event` and in `from_city`.
    pub fn head(&self) -> &str {
        let opens_a_phrase = |pair: &[String]| {
            matches!(pair[1].as_str(), "of" | "for" | "to" | "in")
                && !lexicon!("verbs_with_a_particle").has(&pair[0])
        };
        let end = self.name.windows(2).position(opens_a_phrase);
        let phrase = self.name.iter().take(end.map_or(usize::MAX, |end| end + 1));
        let mut nouns = phrase.rev().filter(|w| !lexicon!("type_words").has(w));
        match nouns.next().or(self.name.last()).map_or("", String::as_str) {
            "names" => "name",
            head => head,
        }
    }

    pub fn named(&self, list: &Lexicon) -> bool {
        self.name.iter().any(|word| list.has(word))
    }

    /// The words of the phrase that opens the description: "city" in "The name of the city".
    pub fn subject(&self) -> Vec<&str> {
        let is_empty = |word: &&str| {
            is_function_word(word) || *word == "name" || lexicon!("type_words").has(word)
        };
        let words = self.description.iter().map(AsRef::as_ref);
        let phrase = words.skip_while(is_empty);
        phrase
            .take_while(|word| *word == "s" || !is_function_word(word))
            .collect()
    }

    pub fn described(&self, list: &Lexicon) -> bool {
        self.description.iter().any(|word| list.has(word))
    }
}
