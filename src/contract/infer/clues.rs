//! The words around a property, from which everything else about it is inferred.

use std::borrow::Cow;

use crate::text::{Lexicon, in_words, is_function_word, lexicon, split};

/// How much of a description is read. Its opening says what the thing is.
const OPENING_WORDS: usize = 40;

/// What a whole tool is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Purpose {
    /// It makes something new, whose title is the model's to write.
    pub creates: bool,
    /// It only looks something up.
    pub reads: bool,
    /// It arranges something for a day to come.
    pub plans: bool,
    /// It works on files, code, a shell or a screen.
    pub technical: bool,
    /// It runs a program, or has no description to say otherwise.
    pub runs_code: bool,
    /// It holds the agent's own thoughts or its final answer.
    pub reports: bool,
}

impl Purpose {
    pub fn of(tool_name: &str, tool_description: &str) -> Self {
        let name = in_words(tool_name);
        let name: Vec<_> = name.split(' ').collect();
        let described = opening(tool_description);
        let named = |list: &Lexicon| name.iter().any(|word| list.has(word));
        let does =
            |verbs: &Lexicon| named(verbs) || described.first().is_some_and(|v| verbs.has(v));
        let (creates, reads) = (does(lexicon!("creating")), does(lexicon!("reading")));
        // The first word is a verb: to file a claim is no work on files.
        let objects = name.iter().copied().skip(usize::from(name[0] == "file"));
        let mut objects = objects.chain(described.iter().skip(1).take(13).map(AsRef::as_ref));
        let is_report = name.last().is_some_and(|w| lexicon!("reports").has(w));
        Self {
            creates,
            reads,
            plans: !reads && named(lexicon!("planning")),
            technical: objects.any(|word| lexicon!("technical").has(word)),
            runs_code: described.is_empty()
                || named(lexicon!("programs"))
                || described.iter().any(|word| lexicon!("programs").has(word)),
            reports: is_report && !named(lexicon!("reading")),
        }
    }
}

pub struct Clues<'a> {
    pub name: Vec<String>,
    pub description: Vec<Cow<'a, str>>,
    /// How many of those words stand before a list of values, as in "Doors: driver, passenger".
    lead_words: usize,
    pub purpose: Purpose,
}

impl<'a> Clues<'a> {
    pub fn new(name: &str, description: &'a str, purpose: Purpose) -> Self {
        let words = in_words(name);
        let name = split(&words).into_iter().take(OPENING_WORDS);
        let name = name.map(|word| word.trim_end_matches(char::is_numeric).to_owned());
        Self {
            name: name.filter(|word| !word.is_empty()).collect(),
            description: opening(description),
            lead_words: description
                .split_once(':')
                .filter(|(_, list)| list.matches(',').count() >= 2)
                .map_or(usize::MAX, |(lead, _)| opening(lead).len()),
            purpose,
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

    /// The words of the phrase that opens the description: "body" in "The body of the email".
    pub fn subject(&self) -> impl DoubleEndedIterator<Item = &str> {
        let is_empty = |word: &str| is_function_word(word) || lexicon!("empty_nouns").has(word);
        let words = self
            .description
            .iter()
            .take(self.lead_words)
            .map(AsRef::as_ref)
            .skip_while(|word| is_empty(word));
        let phrase = words
            .take_while(|word| *word == "s" || !is_function_word(word))
            .take(3);
        phrase.collect::<Vec<_>>().into_iter()
    }

    pub fn described(&self, list: &Lexicon) -> bool {
        self.description.iter().any(|word| list.has(word))
    }
}

fn opening(description: &str) -> Vec<Cow<'_, str>> {
    let mut words = split(&description[..description.floor_char_boundary(OPENING_WORDS * 10)]);
    words.truncate(OPENING_WORDS);
    words
}
