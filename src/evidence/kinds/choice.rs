//! Listed values and categories, in their own words or in others.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::Fit;
use crate::contract::infer::{in_words, is_function_word};
use crate::evidence::text::{Class, Phrases, Span, Text, is_everyday};

/// Words that stand for one another. The first of a group is what a schema would call it.
struct Thesaurus {
    /// Each group's family, such as genres or sizes.
    families: Vec<&'static str>,
    words: Phrases,
    heads: Phrases,
}

static THESAURUS: LazyLock<Thesaurus> = LazyLock::new(|| {
    let mut all = Thesaurus {
        families: Vec::new(),
        words: Phrases::default(),
        heads: Phrases::default(),
    };
    let mut family = "";
    for line in include_str!("../data/thesaurus.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        match line.split_once(':') {
            Some((heads, others)) => {
                let group = all.families.len();
                all.families.push(family);
                heads.split(',').for_each(|head| all.heads.add(head, group));
                for word in heads.split(',').chain(others.split(',')) {
                    all.words.add(word, group);
                    all.words.add(&format!("{word}s"), group);
                }
            }
            None => family = line,
        }
    }
    all
});

/// The thesaurus's words in a text, each with its group.
pub fn concepts(text: &Text) -> Vec<(Span, usize)> {
    THESAURUS.words.scan(text)
}

pub struct Choice {
    compact: String,
    stems: Vec<String>,
    groups: Vec<usize>,
}

impl Choice {
    pub fn new(value: &str) -> Self {
        let words = in_words(value);
        let text = Text::new(if words.is_empty() { value } else { &words });
        let whole = |phrases: &Phrases| -> Vec<usize> {
            phrases
                .all_at(&text, 0)
                .filter(|(_, end)| *end == text.len())
                .map(|(group, _)| group)
                .collect()
        };
        let groups = Some(whole(&THESAURUS.heads))
            .filter(|groups| !groups.is_empty())
            .unwrap_or_else(|| whole(&THESAURUS.words));
        let stemmer = Stemmer::create(Algorithm::English);
        let telling = text
            .all_words()
            .filter(|word| !is_function_word(word))
            .take(16);
        Self {
            compact: if words.is_empty() {
                value.to_owned()
            } else {
                text.compact(0..text.len())
            },
            stems: telling
                .map(|word| stemmer.stem(word).into_owned())
                .collect(),
            groups,
        }
    }

    /// Whether the other is this and more, as "basic economy" is to "economy".
    pub fn is_part_of(&self, other: &Self) -> bool {
        other.compact.len() > self.compact.len() && other.compact.contains(&self.compact)
    }

    /// Whether the thesaurus has other words for it.
    pub fn is_listed(&self) -> bool {
        !self.groups.is_empty()
    }

    /// Whether a group is another of its family, as horror is to comedy.
    pub fn is_rivalled_by(&self, group: usize) -> bool {
        let family = |group: &usize| THESAURUS.families.get(*group);
        !self.groups.contains(&group) && self.groups.iter().any(|own| family(own) == family(&group))
    }

    pub fn occurrences(&self, text: &Text, concepts: &[(Span, usize)]) -> Vec<(Span, Fit)> {
        let mut spans = text.spellings(&self.compact, |sign| {
            matches!(sign, "-" | "_" | "'" | "&" | "/" | ".")
        });
        spans.retain(|span| {
            let is_grammar = span.len() == 1
                && is_function_word(text.word(span.start))
                && !matches!(text.word(span.start), "on" | "no");
            text.stands_alone(span, "@'")
                && (!is_grammar
                    || text.len() <= 2
                    || span.start > 0 && text.tokens[span.start].capital)
                || text.word(span.end) == "'" && text.word(span.end + 1) == "s" && !is_grammar
        });
        if spans.is_empty() {
            spans.extend(self.inflected(text));
        }
        let same = spans.into_iter().map(|span| (span, Fit::Same));
        let related = concepts
            .iter()
            .filter(|(_, group)| self.groups.contains(group));
        same.chain(related.map(|(span, _)| (span.clone(), Fit::Likely)))
            .collect()
    }

    /// All of its words within one clause, in any form or order.
    fn inflected(&self, text: &Text) -> Option<Span> {
        let stemmer = Stemmer::create(Algorithm::English);
        let position = |wanted: &String| {
            let opening = &wanted[..wanted.floor_char_boundary(3)];
            (0..text.len()).rfind(|at| {
                !text.is(*at, Class::Sign)
                    && text.word(*at).starts_with(opening)
                    && !(self.compact.ends_with("ing") && is_everyday(text.word(*at)))
                    && stemmer.stem(text.word(*at)) == *wanted
            })
        };
        let positions: Vec<_> = self.stems.iter().map(position).collect::<Option<_>>()?;
        let span = *positions.iter().min()?..positions.iter().max()? + 1;
        (span.len() <= self.stems.len() + 4).then_some(span)
    }

    /// Whether the text has one of its words, or the start of one.
    pub fn is_touched_by(&self, word: &str) -> bool {
        self.stems.iter().any(|stem| {
            let shared = stem
                .bytes()
                .zip(word.bytes())
                .take_while(|(one, other)| one == other)
                .count();
            shared >= 5 || shared >= 3 && shared == stem.len().min(word.len())
        })
    }
}
