//! Whether a question is about a property.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::{End, Kind, Property};
use crate::text::{Lexicon, Measure, Unit, is_function_word, lexicon, split, stem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    No,
    /// A cue for its kind, or a part of its name.
    Hinted,
    /// Its whole name or an equivalent: "order number" for `order_id`.
    Named,
}

/// One word for all that mean the same in a field's name.
pub fn cue(word: &str) -> &str {
    static ROWS: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| Lexicon::rows("name_synonyms"));
    let row = lexicon!("name_synonyms").row(word);
    row.and_then(|row| ROWS.get(row)?.first().copied())
        .unwrap_or_else(|| stem(word))
}

/// The words of a name that a person would repeat, as cues.
pub(super) fn cues(name: &[String]) -> Vec<String> {
    let counts = name.len() > 1 && lexicon!("counting").has(&name[0]);
    let spoken = |(at, word): &(usize, &String)| {
        let is_unit =
            *at > 0 && !counts && Unit::named(word).is_some_and(|unit| unit.size().is_some());
        !(is_function_word(word)
            || is_unit
            || *at == 0 && counts
            || *at > 0 && lexicon!("type_words").has(word))
    };
    name.iter()
        .enumerate()
        .filter(spoken)
        .map(|(_, word)| cue(word).to_owned())
        .collect()
}

impl Property {
    /// How plainly a question's text names this property.
    pub fn named_in(&self, text: &str) -> Naming {
        self.named_by(&split(text))
    }

    /// The same, for folded words.
    pub fn named_by(&self, words: &[Cow<str>]) -> Naming {
        let pair = |first: &str, second: &str| {
            words
                .windows(2)
                .any(|pair| pair[0] == first && pair[1] == second)
        };
        let said = |wanted: &String| {
            words.iter().any(|word| cue(word) == wanted)
                || words.windows(2).any(|pair| {
                    wanted.strip_prefix(&*pair[0]).is_some_and(|rest| {
                        rest == stem(&pair[1])
                            || stem(rest) == cue(&pair[1])
                            || rest == "zon" && pair[1] == "zone"
                    })
                })
        };
        // "time zone" does not name a time, nor "email address" a place.
        let borrowed = match self.leaf().kind {
            Kind::Time => {
                pair("time", "zone") && words.iter().filter(|word| *word == "time").count() == 1
            }
            Kind::Place => pair("email", "address") || pair("mail", "address"),
            _ => false,
        };
        let end = end_asked(words);
        let other_end = self.end.is_some() && end.is_some() && end != self.end;
        if borrowed {
            return Naming::No;
        }
        let whole = !self.cues.is_empty() && self.cues.iter().all(said);
        let by_kind = self.kind_is_asked(words);
        if whole && !other_end || by_kind && self.end.is_some() && end == self.end {
            Naming::Named
        } else if whole
            || by_kind
            || self
                .cues
                .iter()
                .any(|cue| !matches!(cue.as_str(), "id" | "new" | "nam") && said(cue))
        {
            Naming::Hinted
        } else {
            Naming::No
        }
    }

    fn kind_is_asked(&self, words: &[Cow<str>]) -> bool {
        use Kind::*;
        let leaf = self.leaf();
        let kinds: [&[Kind]; 6] = [
            &[Date, Time, DateTime],
            &[Date, DateTime],
            &[Time, DateTime],
            &[Place],
            &[Person, Email],
            &[Category, Choice],
        ];
        let asks = |word: &Cow<str>| match lexicon!("asking").row(word) {
            Some(4) if self.has_cue("email") => false,
            Some(row) => kinds[row].contains(&leaf.kind),
            None => leaf.kind != Identifier && Kind::of_noun(word) == Some(leaf.kind),
        };
        let listed = leaf.choices.iter().take(64).filter_map(|c| c.as_str());
        let offered = listed.filter(|choice| words.iter().any(|w| w.eq_ignore_ascii_case(choice)));
        match leaf.kind {
            Number => measures_asked(words).any(|asked| {
                asked == leaf.unit.measure
                    || asked == Measure::Count
                        && matches!(leaf.unit.measure, Measure::People | Measure::Unknown)
                    || asked == Measure::People && leaf.unit.measure == Measure::Count
            }),
            _ => words.iter().any(asks) || offered.count() > 1,
        }
    }
}

/// What each "how long", "how much" or "how many nights" in a question asks for.
fn measures_asked<'a>(words: &'a [Cow<str>]) -> impl Iterator<Item = Measure> + 'a {
    let word = |at: usize| words.get(at).map_or("", AsRef::as_ref);
    (0..words.len()).filter_map(move |at| match (word(at), word(at + 1)) {
        ("how", "long")
        | ("wie", "lange")
        | ("duration" | "length" | "dauer" | "duree" | "duracion", _) => Some(Measure::Duration),
        ("how", "much") if word(at + 2) == "time" => Some(Measure::Duration),
        ("how", "much") | ("amount" | "budget", _) => Some(Measure::Money),
        ("how", "old") => Some(Measure::Age),
        ("how", "far") => Some(Measure::Length),
        ("how", "many") | ("number", "of") => {
            let unit = Unit::named(word(at + 2)).or_else(|| Unit::named(word(at + 3)));
            Some(unit.map_or(Measure::Count, |unit| unit.measure))
        }
        _ => None,
    })
}

/// The end of a journey that a question asks about, if it is just one.
fn end_asked(words: &[Cow<str>]) -> Option<End> {
    let (mut from, mut to) = (false, false);
    for (at, word) in words.iter().enumerate() {
        let previous = at.checked_sub(1).map_or("", |at| &words[at]);
        let checks = previous.starts_with("check");
        let end = End::by(lexicon!("ends"), word).filter(|_| !is_function_word(word));
        from |= end == Some(End::From) || word == "from" || checks && word == "in";
        to |= end == Some(End::To) && !matches!(&**word, "new" | "out")
            || checks && word == "out"
            || word == "to"
                && (at + 1 == words.len() || matches!(previous, "where" | "go" | "travel"));
    }
    match (from, to) {
        (true, false) => Some(End::From),
        (false, true) => Some(End::To),
        _ => None,
    }
}
