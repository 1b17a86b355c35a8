//! Which field some words are for: by their unit, their label, or the question that they answer.

use crate::contract::infer::{End, Kind, Naming, Property, Stake, cue, measure_named};
use crate::evidence::Inquiry;
use crate::evidence::compare::{self, number, thesaurus, words};
use crate::evidence::extract::gazetteer::Family;
use crate::evidence::extract::{Class, Marks, Typed};
use crate::evidence::indexed::Indexed;
use crate::text::{Measure, Span, Unit, is_everyday, is_function_word, lexicon, overlap, split};
use crate::wire::Role;

/// A reply with no more words than this beside a value is just an answer to its question.
const SHORT_ANSWER: usize = 6;

/// The field that words are sought for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub field: usize,
    pub property: &'a Property,
    pub kind: Kind,
}

impl<'a> Target<'a> {
    /// The task's other fields that the same words could fill.
    pub fn siblings(self) -> impl Iterator<Item = (usize, &'a Property)> {
        let all = self.inquiry.task.properties.iter().enumerate();
        all.filter(move |(at, other)| {
            let is_named = |kind| matches!(kind, Kind::Name | Kind::Place | Kind::Person);
            let kind = other.leaf().kind;
            *at != self.field
                && other.stake != Stake::Own
                && (kind.resembles(self.kind) || is_named(kind) && is_named(self.kind))
        })
    }

    /// Whether these words plainly are for something other than this field.
    pub fn is_for_another(self, message: Indexed, bytes: &Span) -> bool {
        if self.is_another_kind(message, bytes) {
            return true;
        }
        let own = || self.pointer(message, bytes, self.property);
        let takes_them = |(at, other): (usize, &Property)| {
            let theirs = self.pointer(message, bytes, other);
            // A bare number that another field takes is no length of time as well.
            let is_bare = self.property.unit.size().is_some()
                && other.unit.size().is_none()
                && self.kind == Kind::Number
                && self.measure(message, bytes).is_none();
            // Nor does a stay end on the day on which it begins.
            let is_one_day = self.kind == Kind::Date
                && self.property.purpose.plans
                && (other.end, self.property.end) == (Some(End::From), Some(End::To));
            if theirs <= own() && !((is_bare || is_one_day) && own() == Naming::No) {
                return false;
            }
            let marked = message
                .leading(bytes)
                .next()
                .and_then(|word| End::by(lexicon!("end_markers"), word));
            let is_other_end = self.kind == Kind::Place
                && marked.is_some()
                && marked == other.end
                && self.property.end.is_some();
            let mut said = self.inquiry.conversation.by(Role::User);
            self.is_filled_by(at, message, bytes)
                || theirs == Naming::Named
                    && !self.inquiry.has_value(other)
                    && self.property.end == other.end
                || is_other_end
                    && message.role == Role::User
                    && !said.any(|m| m.marks.contains(Marks::RETURN))
        };
        // One day can be both ends of a span of time.
        let may_share = self.kind == Kind::Date
            && (self.property.kind != Kind::Date || self.property.purpose.reads);
        !may_share && self.siblings().any(takes_them)
    }

    fn is_filled_by(self, field: usize, message: Indexed, bytes: &Span) -> bool {
        let leaves = self
            .inquiry
            .leaves()
            .iter()
            .filter(|leaf| leaf.field == field && !leaf.in_list);
        let mut found =
            leaves.flat_map(|leaf| compare::find(leaf, message, self.inquiry.conversation));
        found.any(|found| overlap(&found.bytes, bytes))
    }

    /// What the number on these bytes measures, by its unit or the word before it.
    pub fn measure(self, message: Indexed, bytes: &Span) -> Option<Measure> {
        let said = message.mention_at(bytes).find_map(|value| match value {
            Typed::Number(number) => number.measure(),
            _ => None,
        });
        said.or_else(|| match message.leading(bytes).next()? {
            "room" | "order" | "number" | "id" => Some(Measure::Label),
            _ => None,
        })
    }

    /// A date's digits are no identifier, four stars are not four nights, and a folder is nobody.
    pub fn is_another_kind(self, message: Indexed, bytes: &Span) -> bool {
        match self.kind {
            Kind::Identifier => message.mention_at(bytes).any(|value| match value {
                Typed::Date(_) | Typed::Time(_) => {
                    !message.slice(bytes).contains(char::is_alphabetic)
                        && !message
                            .leading(bytes)
                            .take(2)
                            .any(|word| self.property.has_cue(cue(word)))
                }
                Typed::Number(number) => {
                    number.size().is_some()
                        && bytes.len() < 5
                        && message.slice(bytes).parse::<f64>().is_ok()
                }
                _ => false,
            }),
            Kind::Number => {
                let is_its_label = || {
                    message
                        .leading(bytes)
                        .take(1)
                        .any(|w| self.property.has_cue(cue(w)))
                };
                let said = self.measure(message, bytes);
                said.is_some_and(|said| {
                    !number::can_fill(said, self.property.unit.measure) && !is_its_label()
                })
            }
            Kind::Person => {
                let before = message.slice(&(bytes.start.saturating_sub(64)..bytes.start));
                let path = before
                    .rsplit(char::is_whitespace)
                    .next()
                    .unwrap_or_default();
                let path = path.trim_start_matches(['`', '"', '\'', '(']);
                path.ends_with(['/', '\\']) && (path.starts_with(['/', '~']) || path.contains('\\'))
            }
            _ => false,
        }
    }

    /// How plainly these words are marked as the value of a property.
    pub fn pointer(self, message: Indexed, bytes: &Span, property: &Property) -> Naming {
        let words = message.words_in(bytes);
        let before = message.leading(bytes).take(3);
        let mut near = before
            .clone()
            .chain(message.words(words.clone()))
            .chain(message.trailing(bytes).take(1));
        let is_own_word = |word: &str| {
            let shared = |other: &Property| other.name != property.name && other.has_cue(cue(word));
            property.has_cue(cue(word)) && !self.inquiry.task.properties.iter().any(shared)
        };
        let end = before
            .filter(|word| !matches!(*word, "the" | "on" | "at"))
            .take(1)
            .find_map(|word| End::by(lexicon!("end_markers"), word));
        let measure = self.measure(message, bytes);
        if end.is_some() && end == property.end
            || measure.is_some_and(|m| m == property.unit.measure)
        {
            return Naming::Named;
        }
        if near.any(is_own_word) {
            return if end.is_some() && property.end.is_some() {
                Naming::Hinted
            } else {
                Naming::Named
            };
        }
        match message.role == Role::User && is_short_answer(message, bytes) && end.is_none() {
            true => self.inquiry.asks_for(message.at, property),
            false => Naming::No,
        }
    }
}

pub fn is_short_answer(message: Indexed, bytes: &Span) -> bool {
    message.word_count() <= message.words_in(bytes).len() + SHORT_ANSWER
}

/// Every value of the target's kind in a message, in the order of the text.
/// `like` is the value's own spelling, since a category or a street address is rivalled by its like.
pub fn candidates(target: Target, like: &str, message: Indexed) -> Vec<Span> {
    let spans = |class| message.mentions(class).iter().map(|mention| mention.span());
    let known = |test: fn(Family, &str) -> bool| {
        let mentions = message.mentions(Class::Known).iter();
        let found = mentions
            .filter(move |m| matches!(m.value, Typed::Known(e) if test(e.family, &e.zones)));
        found.map(|mention| mention.span())
    };
    let codes = |test: fn(&str) -> bool| {
        message
            .codes()
            .filter(move |code| test(message.slice(code)))
    };
    let mut found: Vec<_> = match target.kind {
        Kind::Date => spans(Class::Date).collect(),
        Kind::Time => spans(Class::Time).collect(),
        Kind::DateTime => spans(Class::Date).chain(spans(Class::Time)).collect(),
        Kind::Number => spans(Class::Number).chain(spans(Class::Measured)).collect(),
        Kind::Phone => spans(Class::Phone).collect(),
        Kind::Email => codes(|code| code.contains('@')).collect(),
        Kind::Url => codes(|code| code.contains('/') && code.contains('.')).collect(),
        Kind::Identifier => codes(|code| !code.contains('@')).collect(),
        Kind::TimeZone => known(|_, zones| !zones.is_empty())
            .chain(spans(Class::Offset))
            .collect(),
        Kind::Place if like.starts_with(char::is_numeric) => {
            known(|family, _| family == Family::City)
                .chain(streets(message))
                .collect()
        }
        Kind::Place => known(|family, _| family == Family::City).collect(),
        Kind::Currency => known(|family, _| family == Family::Currency).collect(),
        Kind::Language => known(|family, _| family == Family::Language).collect(),
        Kind::Person => names(message)
            .chain(codes(|code| code.contains('@')))
            .collect(),
        Kind::Choice | Kind::Category => options(target.property, like, message),
        Kind::Name | Kind::Boolean | Kind::List | Kind::Object => Vec::new(),
    };
    found.sort_unstable_by_key(|span| (span.start, span.end));
    found.dedup();
    found
}

/// A house number with its street, such as "215 Pine Street".
fn streets(message: Indexed) -> impl Iterator<Item = Span> {
    let numbers = message.index.mentions(Class::Number).iter();
    numbers.filter_map(move |number| {
        let words = message.words_in(&number.span());
        let name = (words.end..words.end + 4)
            .take_while(|at| message.marks_of(*at).contains(Marks::CAPITAL));
        let last = name
            .skip(1)
            .find(|at| lexicon!("street_words").row(message.word(*at)) == Some(0))?;
        Some(message.bytes_of(&(words.start..last + 1)))
    })
}

/// Words with a capital inside a sentence that are nothing else that is known.
pub fn names(message: Indexed) -> impl Iterator<Item = Span> {
    let is_name = move |at: &usize| {
        let (marks, word) = (message.marks_of(*at), message.word(*at));
        marks.contains(Marks::CAPITAL)
            && !marks.contains(Marks::OPENS_SENTENCE)
            && !is_everyday(word)
            && Unit::named(word).is_none()
            && measure_named(word).is_none()
    };
    let names = (0..message.word_count())
        .filter(is_name)
        .map(move |at| message.bytes_of(&(at..at + 1)));
    names.filter(move |bytes| message.mention_at(bytes).next().is_none())
}

/// The schema's listed values and their synonyms, or the thesaurus's relatives of a category.
fn options(property: &Property, like: &str, message: Indexed) -> Vec<Span> {
    let listed = property.choices.iter().filter_map(|choice| choice.as_str());
    let listed: Vec<_> = listed.map(|choice| split(choice).concat()).collect();
    let synonyms = listed.iter().flat_map(|name| thesaurus::meanings(name));
    let relatives = thesaurus::relatives(like).filter(|_| listed.is_empty());
    let spellings = synonyms
        .chain(relatives)
        .flat_map(|meaning| &meaning.spellings)
        .chain(&listed);
    let spellings = spellings.filter(|name| !is_function_word(name) && !lexicon!("yes").has(name));
    let found = spellings.flat_map(|spelling| words::inflected(message, spelling));
    found.map(|words| message.bytes_of(&words)).collect()
}
