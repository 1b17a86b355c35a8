//! Names of people, places and things, with other accents or case, a small typo, or in short.

use super::{Fit, known};
use crate::contract::infer::{Kind, among, is_function_word, stem};
use crate::evidence::text::{Class, Span, Text, is_everyday};

/// Only so many words of a value are compared one by one.
const MAX_WORDS: usize = 32;

pub struct Name {
    whole: String,
    /// What comes before a qualifier: "Austin" in "Austin, TX".
    pub head: String,
    pub qualifier: String,
    /// The head's words that tell it from other names.
    pub words: Vec<String>,
    kind: Kind,
}

impl Name {
    pub fn new(value: &Text, kind: Kind) -> Self {
        let parts = |at: &usize| {
            matches!(value.word(*at), "," | "(") || value.word(*at) == "-" && !value.glued(*at)
        };
        let end = (1..value.len())
            .find(parts)
            .filter(|_| kind != Kind::Person)
            .unwrap_or(value.len());
        let qualifier_end = (end + 1..value.len()).find(parts).unwrap_or(value.len());
        let telling = value
            .words(0..end)
            .filter(|word| !is_function_word(word) && !is_suffix(word));
        Self {
            whole: value.compact(0..value.len()),
            head: value.compact(0..end),
            qualifier: value.compact(end..qualifier_end),
            words: telling.take(MAX_WORDS).map(str::to_owned).collect(),
            kind,
        }
    }

    pub fn occurrences(&self, text: &Text, proper: impl FnOnce() -> Vec<Span>) -> Vec<(Span, Fit)> {
        for compact in [&self.whole, &self.head] {
            let mut spans = text.spellings(compact, |sign| sign != "\n");
            spans.retain(|span| text.stands_alone(span, "@") && self.is_meant(text, span));
            if !spans.is_empty() {
                return spans.into_iter().map(|span| (span, Fit::Same)).collect();
            }
        }
        let spelt: Vec<_> = (0..text.len())
            .filter_map(|at| self.word_by_word(text, at))
            .collect();
        if !spelt.is_empty() {
            return spelt;
        }
        let mut spans = proper();
        spans.retain(|span| self.is_shortened_to(text, span));
        let loosely = self.scattered(text).or_else(|| self.without_its_town(text));
        spans.extend(loosely.filter(|_| spans.is_empty()));
        spans.into_iter().map(|span| (span, Fit::Likely)).collect()
    }

    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|own| stem(own) == stem(word))
    }

    /// The state OR is not the word "or".
    fn is_meant(&self, text: &Text, span: &Span) -> bool {
        span.len() > 1
            || !is_function_word(text.word(span.start))
            || text.len() <= 2
            || span.start > 0 && text.tokens[span.start].capital
    }

    /// The same words in the same order, allowing for inflection, abbreviation and a typo.
    fn word_by_word(&self, text: &Text, start: usize) -> Option<(Span, Fit)> {
        let (mut at, mut fit, mut typos) = (start, Fit::Same, 0);
        for (index, word) in self.words.iter().enumerate() {
            let is_filler =
                |at: &usize| text.is(*at, Class::Sign) || is_function_word(text.word(*at));
            if index > 0 {
                at = (at..at + 4).find(|at| !is_filler(at))?;
            }
            let said = text.word(at);
            if said != word
                && short_form(said) != short_form(word)
                && (self.kind == Kind::Person || stem(said) != stem(word))
            {
                typos += 1;
                fit = fit.min(misspelling(said, word, self.words.len() > 1)?);
            }
            at += 1;
        }
        (at > start && typos <= 2 && text.stands_alone(&(start..at), "@"))
            .then_some((start..at, fit))
    }

    /// "Regent" for "Regent Thai". More of a person's name than was said is a guess.
    fn is_shortened_to(&self, text: &Text, span: &Span) -> bool {
        let said: Vec<_> = text
            .words(span.clone())
            .filter(|word| !is_function_word(word))
            .collect();
        let is_address = self.head.starts_with(char::is_numeric);
        let initials: String = self
            .words
            .iter()
            .filter_map(|word| word.chars().next())
            .collect();
        let clipped = said.len() == self.words.len()
            && said
                .iter()
                .zip(&self.words)
                .all(|(said, word)| said.len() >= 3 && word.starts_with(said));
        let opens = said
            .first()
            .zip(self.words.first())
            .is_some_and(|(said, first)| said == first);
        let is_part = opens
            && said
                .iter()
                .all(|said| self.words.iter().any(|word| word == said))
            && !said.iter().all(|word| is_everyday(word));
        self.kind != Kind::Person
            && !is_address
            && (is_part && self.kind != Kind::Place
                || initials.len() > 1 && said == [initials.as_str()])
            || clipped && !is_address
    }

    /// "Lakers" for "Los Angeles Lakers".
    fn without_its_town(&self, text: &Text) -> Option<Span> {
        let (last, town) = self.words.split_last()?;
        if self.kind != Kind::Name || !last.ends_with('s') || is_everyday(last) {
            return None;
        }
        let at = (0..text.len()).find(|at| text.word(*at) == last)?;
        (!known::lookup(&town.concat()).is_empty()).then_some(at..at + 1)
    }

    /// Most of its words, in any order.
    fn scattered(&self, text: &Text) -> Option<Span> {
        let position =
            |word: &String| (0..text.len()).find(|at| stem(text.word(*at)) == stem(word));
        if self.words.len() < 2 {
            return None;
        }
        let (mut first, mut missing) = (None, 0);
        for word in &self.words {
            match position(word) {
                Some(at) => first = first.or(Some(at)),
                None if word.starts_with(char::is_numeric)
                    || matches!(self.kind, Kind::Person | Kind::Place) =>
                {
                    return None;
                }
                None => missing += 1,
            }
        }
        first
            .filter(|_| missing * 3 <= self.words.len())
            .map(|at| at..at + 1)
    }
}

fn is_suffix(word: &str) -> bool {
    among!(
        word,
        "inc ltd llc corp corporation company co gmbh dr mr mrs ms"
    )
}

fn short_form(word: &str) -> &str {
    match word {
        "street" | "saint" => "st",
        "avenue" => "ave",
        "road" => "rd",
        "boulevard" => "blvd",
        "mount" => "mt",
        "fort" => "ft",
        "north" => "n",
        "south" => "s",
        "east" => "e",
        "west" => "w",
        other => other,
    }
}

/// How surely one word is a slip for the other. "Mario" and "Maria" may be two people.
fn misspelling(said: &str, word: &str, among_others: bool) -> Option<Fit> {
    if said.chars().next() != word.chars().next()
        || said.len().abs_diff(word.len()) > 4
        || word.len() > 64
        || word.starts_with(char::is_numeric)
    {
        return None;
    }
    let (said_length, length) = (said.chars().count(), word.chars().count());
    // German writes ü as ue where it must.
    let unlauted = |word: &str| {
        word.replace("ue", "u")
            .replace("oe", "o")
            .replace("ae", "a")
    };
    if length < 4 || is_everyday(said) {
        return None;
    }
    match strsim::damerau_levenshtein(said, word) {
        1 if said_length == length && strsim::levenshtein(said, word) == 2 => Some(Fit::Same),
        1 if length >= 6 || among_others && said_length != length => Some(Fit::Same),
        1 if length == 5 || said_length != length => Some(Fit::Likely),
        2 if length >= 9 => Some(Fit::Likely),
        _ => (unlauted(said) == unlauted(word)).then_some(Fit::Same),
    }
}

/// Runs of capitalised words, and whatever stands in quotation marks.
pub fn proper(text: &Text) -> Vec<Span> {
    let is_proper = |at: usize| {
        text.tokens.get(at).is_some_and(|token| {
            let opens_sentence = at == 0 || text.tokens[at - 1].sentence != token.sentence;
            token.capital
                && text.word(at) != "i"
                && !((opens_sentence || !text.tokens.get(at + 1).is_some_and(|next| next.capital))
                    && is_everyday(text.word(at)))
        })
    };
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let start = at;
        at += 1;
        if matches!(text.word(start), "'" | "\"")
            && !text.glued(start)
            && text.glued(at)
            && let Some(close) = (at + 1..at + 12)
                .find(|close| text.word(*close) == text.word(start) && text.glued(*close))
        {
            spans.push(at..close);
            at = close + 1;
        } else if is_proper(start) {
            let links = |at: usize| among!(text.word(at), "of the vs & de - '");
            while let Some(next) = (at..at + 2).find(|next| !links(*next)).filter(|next| {
                text.tokens
                    .get(*next)
                    .is_some_and(|token| token.capital && text.word(*next) != "i")
            }) {
                at = next + 1;
            }
            spans.push(start..at);
        }
    }
    spans
}

/// Whether a code such as AAPL or MSFT could stand for this word.
pub fn abbreviates(code: &str, word: &str) -> bool {
    let mut rest = word.chars();
    let kept = code
        .chars()
        .filter(|letter| {
            rest.clone().any(|other| other == *letter) && rest.any(|other| other == *letter)
        })
        .count();
    code.chars().next() == word.chars().next()
        && word.len() >= code.len()
        && kept >= 2
        && kept + 1 >= code.len()
}
