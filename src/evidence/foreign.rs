//! Whether a value may stand in words of a language that is read only in part, or not at all.

use deunicode::deunicode;

use super::dialogue::tie::{Topic, topic};
use super::field::Field;
use super::kinds::known::{self, Family};
use super::passage::Passage;
use super::sought::{Shape, Sought};
use super::text::{Tongue, overlap, phrases};
use crate::contract::infer::{Kind, Measure, among, split};

pub const WHY: &str = "it may be in a language that can't be read here";

/// Whether a value of this kind could stand in the passage without our seeing it.
pub fn is_beyond_us(kind: Kind, passage: &Passage) -> bool {
    match (kind, passage.tongue()) {
        (Kind::Identifier | Kind::Email | Kind::Phone | Kind::Url, _) | (_, Tongue::English) => {
            false
        }
        (Kind::Date | Kind::Time | Kind::DateTime | Kind::Number, tongue) => {
            tongue == Tongue::Unread
        }
        _ => true,
    }
}

/// `rivalled` where the person seems to have given another value for the field.
pub fn may_hold(
    field: &Field,
    sought: &Sought,
    (message, passage): (usize, &Passage),
    rivalled: bool,
) -> bool {
    if !is_beyond_us(sought.kind, passage) {
        return !rivalled && counts_companions(sought, passage);
    }
    let answers = || topic(field, message) == Topic::This;
    let knows = |test: fn(&known::Entry) -> bool| {
        let claimed = field.claimed(passage);
        let mut named = passage.known().iter();
        named.any(|(span, entry)| test(entry) && !claimed.iter().any(|other| overlap(span, other)))
    };
    match (sought.kind, passage.tongue()) {
        // A name in the text's own script would have been seen.
        (Kind::Person | Kind::Place, _)
            if !sought.written.is_ascii() && !passage.text.raw.is_ascii() =>
        {
            false
        }
        // The seeming rival may be this very place, in another script.
        (Kind::Place, Tongue::Partly("ru")) => {
            sounds_like(sought, passage)
                || !(rivalled && knows(|entry| entry.family == Family::City))
                    && (answers() || names_a_place_in_russian(field, passage))
        }
        _ if rivalled => false,
        // Digits are read in any language, though not what they count.
        (Kind::Number, _)
            if let Shape::Number(wanted, _) = sought.shape
                && passage.quantities().next().is_some() =>
        {
            passage.quantities().any(|(_, said)| {
                said.unit.is_none()
                    && [60.0, 1000.0]
                        .iter()
                        .any(|scale| said.value * scale == wanted)
            })
        }
        (Kind::Person, Tongue::Partly("ru")) => answers() || sounds_like(sought, passage),
        (Kind::TimeZone, Tongue::Partly("ru" | "zh")) => {
            !knows(|entry| !entry.zones.is_empty())
                && (answers()
                    || names_a_place_in_russian(field, passage)
                    || phrases!("времени, время, 时间, 時間, 时区, 時區, 我在, 住在")
                        .occur_in(&passage.text))
        }
        // Japanese reads the same characters in other ways.
        (_, Tongue::Partly("zh")) if passage.text.raw.contains(is_kana) => true,
        (Kind::Person, Tongue::Partly("zh")) => answers() || sounds_like(sought, passage),
        (Kind::Place, Tongue::Partly("zh")) => {
            // A place whose Chinese name is listed would have been seen, unless in other characters.
            let spoken = romanised(&passage.text.raw);
            let listed = sought.known().iter().flat_map(|entry| &entry.chinese);
            listed.clone().next().is_none()
                || answers()
                || listed
                    .into_iter()
                    .any(|name| spoken.contains(&romanised(name)))
        }
        (Kind::Person | Kind::Place | Kind::TimeZone, Tongue::Partly(_)) => {
            let mut names = passage
                .names()
                .iter()
                .map(|span| passage.text.compact(span.clone()));
            sought.kind == Kind::Place
                && names.any(|said| strsim::jaro(&said, &sought.written.to_lowercase()) > 0.7)
        }
        _ => true,
    }
}

fn is_kana(letter: char) -> bool {
    ('\u{3040}'..='\u{30ff}').contains(&letter)
}

fn romanised(words: &str) -> String {
    split(&deunicode(words)).concat()
}

/// Each word of the value is close to a word of the passage in Latin letters.
fn sounds_like(sought: &Sought, passage: &Passage) -> bool {
    let wanted = split(&sought.written);
    let mut wanted = wanted.iter().take(4);
    if passage.tongue() == Tongue::Partly("zh") {
        let spoken = romanised(&passage.text.raw);
        return wanted.all(|word| spoken.contains(word.as_ref()));
    }
    let spoken: Vec<_> = passage.text.all_words().map(romanised).collect();
    wanted.all(|word| {
        spoken
            .iter()
            .any(|said| strsim::jaro_winkler(said, word) > 0.76)
    })
}

/// A capital inside a sentence, or a word after "in" or "from", that no other argument accounts for.
fn names_a_place_in_russian(field: &Field, passage: &Passage) -> bool {
    let text = &passage.text;
    field.unexplained(passage).into_iter().any(|at| {
        let token = &text.tokens[at];
        token.capital && at > 0 && text.tokens[at - 1].sentence == token.sentence
            || among!(text.back(at, 1), "в во из до")
    })
}

/// "für mich und meine Frau" gives a small party without a number.
fn counts_companions(sought: &Sought, passage: &Passage) -> bool {
    let Shape::Number(wanted, unit) = sought.shape else {
        return false;
    };
    let alone = phrases!("allein, alleine, nur mich, seul, seule, только меня, только я, 我自己");
    let together = phrases!(
        "meine frau, meiner frau, mein mann, meinen mann, meinem mann, freundin, freund, ma femme, mon mari, mi esposa, mi esposo,
         mi marido, mi mujer, mia moglie, mio marito, жена, жены, женой, муж, мужа, мужем, 妻, 老婆, 太太, 丈夫, 老公, 我和"
    );
    unit.measure == Measure::People
        && passage.tongue() != Tongue::English
        && (wanted == 1.0 && alone.occur_in(&passage.text)
            || (2.0..=4.0).contains(&wanted) && together.occur_in(&passage.text))
}
