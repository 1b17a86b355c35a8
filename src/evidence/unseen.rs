//! A value that nobody's words match is absent, unless something in the conversation could yield it.

use super::dialogue::tie::{Topic, topic};
use super::field::Field;
use super::kinds::known::Family;
use super::kinds::{code, name};
use super::passage::Passage;
use super::sought::{Shape, Sought};
use super::text::{Text, is_gibberish, overlap};
use super::{Finding, Quote, attachment, computed, foreign};
use crate::contract::infer::{Kind, Measure, among, split};
use crate::wire::Role;

pub const NOBODY_GAVE_IT: &str = "nobody gave it";

pub fn judge(field: &Field, sought: &Sought, rivalled: bool) -> Finding {
    if let Some(quote) = near_miss(field, sought) {
        return Finding::Miscopied(quote);
    }
    let why = computed::why(field, sought)
        .or_else(|| pieced_together(field, sought))
        .or_else(|| unreadable(field, sought, rivalled))
        .or_else(|| paraphrased(field, sought).filter(|_| !rivalled))
        .or_else(|| {
            left_to_the_model(field, sought).filter(|_| !rivalled && !field.subject.written)
        });
    match why {
        Some(why) => Finding::Undecided(why.into()),
        None if rivalled => Finding::Absent("the person gave another value".into()),
        None => Finding::Absent(NOBODY_GAVE_IT.into()),
    }
}

fn spoken<'f>(field: &'f Field) -> impl Iterator<Item = (usize, &'f Passage)> {
    field
        .conversation
        .recent(|role| role == Role::User && field.may_come_from(role))
}

fn near_miss(field: &Field, sought: &Sought) -> Option<Quote> {
    if !matches!(
        sought.kind,
        Kind::Identifier | Kind::Email | Kind::Phone | Kind::Url
    ) {
        return None;
    }
    let wanted = Text::new(&sought.written);
    let wanted = wanted.compact(0..wanted.len());
    spoken(field).find_map(|(message, passage)| {
        let text = &passage.text;
        let mut near = field.candidates(sought.kind, passage);
        // Mending "bob@" would be a guess of its own.
        // A phone number may differ in its prefix and still be the same.
        let kept = |digits: &str| {
            if sought.kind == Kind::Phone {
                digits.len().saturating_sub(9)
            } else {
                0
            }
        };
        near.retain(|span| {
            let said = text.compact(span.clone());
            code::is_near_miss(
                said.get(kept(&said)..).unwrap_or(""),
                wanted.get(kept(&wanted)..).unwrap_or(""),
            ) && (sought.kind != Kind::Email || text.back(span.end, 2) == ".")
        });
        let claimed = if near.is_empty() {
            Vec::new()
        } else {
            field.claimed(passage)
        };
        let span = near
            .into_iter()
            .rfind(|span| !claimed.iter().any(|other| overlap(span, other)))?;
        (!field.in_list || !is_listed_too(field, text.slice(&span))).then(|| Quote {
            message,
            words: text.slice(&span).to_owned(),
        })
    })
}

/// Another item of the same list is what the person said.
fn is_listed_too(field: &Field, said: &str) -> bool {
    let items = field
        .value_of(field.property)
        .and_then(|list| list.as_array());
    items.into_iter().flatten().any(|item| {
        item.as_str()
            .is_some_and(|item| item.eq_ignore_ascii_case(said))
    })
}

/// "This is Omar", and later "Haddad".
fn pieced_together(field: &Field, sought: &Sought) -> Option<&'static str> {
    let Shape::Name(name) = &sought.shape else {
        return None;
    };
    let is_said = |word: &String| {
        spoken(field).any(|(_, passage)| passage.text.all_words().any(|said| said == word))
    };
    (name.words.len() > 1 && name.words.iter().all(is_said))
        .then_some("its words were said, but not together")
}

fn unreadable(field: &Field, sought: &Sought, rivalled: bool) -> Option<&'static str> {
    if !rivalled && attachment::may_hold(field, sought) {
        return Some(attachment::WHY);
    }
    spoken(field)
        .any(|said| foreign::may_hold(field, sought, said, rivalled))
        .then_some(foreign::WHY)
}

/// "No idea" is made of real words, and still answers nothing.
fn shrugs(passage: &Passage) -> bool {
    const LONGEST: usize = 8;
    let shrugs = super::text::phrases!(
        "dunno, idk, no idea, no clue, not sure, don't know, dont know, do not know, can't say, hm, hmm, keine ahnung, aucune idée, ni idea"
    );
    passage.text.len() <= LONGEST && shrugs.occur_in(&passage.text)
}

fn paraphrased(field: &Field, sought: &Sought) -> Option<&'static str> {
    let answers_freely = |message: usize, passage: &Passage| {
        topic(field, message) == Topic::This
            && !is_gibberish(&passage.text)
            && !shrugs(passage)
            && !field.unexplained(passage).is_empty()
    };
    let free_names = |passage: &Passage| -> Vec<String> {
        let free = field.unexplained(passage);
        let mut names = passage.names().to_vec();
        // A company is often typed with no capital.
        if (field.property.cues.iter()).any(|cue| among!(cue, "ticker symbol stock")) {
            names.extend(free.iter().map(|at| *at..at + 1));
        }
        names.retain(|span| free.contains(&span.start) && !is_gibberish(&passage.text));
        let compact = |span| passage.text.compact(span);
        names.into_iter().map(compact).collect()
    };
    let code = sought.written.to_lowercase();
    let is_code = (2..=5).contains(&code.len())
        && sought.written.bytes().all(|byte| byte.is_ascii_uppercase());
    let fits = |(message, passage): (usize, &Passage)| match &sought.shape {
        Shape::Choice(choice) => {
            answers_freely(message, passage)
                || field
                    .unexplained(passage)
                    .iter()
                    .any(|at| choice.is_touched_by(passage.text.word(*at)))
                || !choice.is_listed()
                    && !field.subject.written
                    && !is_gibberish(&passage.text)
                    && !field.unexplained(passage).is_empty()
        }
        Shape::Flag(..) => answers_freely(message, passage),
        // Prose under a written contract, and a label that was asked for, may be reworded.
        Shape::Name(name)
            if sought.kind == Kind::Name
                && (field.property.is_composed() || topic(field, message) == Topic::This) =>
        {
            field.property.is_composed() && answers_freely(message, passage)
                || field
                    .unexplained(passage)
                    .iter()
                    .any(|at| name.has_word(passage.text.word(*at)))
        }
        Shape::Zone(_) => {
            let is_unknown = |span: &&super::text::Span| {
                !passage
                    .known()
                    .iter()
                    .any(|(known, entry)| overlap(known, span) && !entry.zones.is_empty())
            };
            let mut names = passage.names().iter().filter(is_unknown);
            names.any(|span| {
                passage.text.word(span.end) == "time" || answers_freely(message, passage)
            })
        }
        Shape::Identifier => {
            is_code
                && free_names(passage)
                    .iter()
                    .any(|said| name::abbreviates(&code, said))
        }
        Shape::Name(_) => {
            let lies_within = |region: &&&super::kinds::known::Entry| {
                passage.known().iter().any(|(_, place)| {
                    region.family == Family::Country && place.country == region.country
                })
            };
            let is_region = sought
                .known()
                .iter()
                .any(|entry| matches!(entry.family, Family::State | Family::Country));
            let spends_it = |currency: &&super::kinds::known::Entry| {
                let currency = iso_currency::Currency::from_code(&sought.written)
                    .filter(|_| currency.family == Family::Currency);
                currency.is_some_and(|currency| {
                    passage.known().iter().any(|(_, place)| {
                        currency
                            .used_by()
                            .iter()
                            .any(|country| format!("{country:?}") == place.country)
                    })
                })
            };
            sought
                .known()
                .iter()
                .any(|region| lies_within(&region) || spends_it(region))
                || is_region
                    && field.peers().any(|peer| peer.end == field.property.end)
                    && !field.claimed(passage).is_empty()
                || is_code
                    && sought.known().is_empty()
                    && free_names(passage).iter().any(|said| {
                        name::abbreviates(&code, said)
                            || sought.kind == Kind::Place && code.len() == 3
                    })
        }
        _ => false,
    };
    spoken(field)
        .any(fits)
        .then_some("it may be what the person meant in other words")
}

/// Under an inferred contract, some required values are still the model's to choose.
fn left_to_the_model(field: &Field, sought: &Sought) -> Option<&'static str> {
    let property = field.property;
    let description = split(property.description.as_deref().unwrap_or(""));
    let value = split(&sought.written);
    let default_at = description
        .iter()
        .position(|word| among!(word, "default defaults"));
    if default_at.is_some_and(|at| {
        !value.is_empty()
            && description[at.saturating_sub(3)..]
                .windows(value.len())
                .take(14)
                .any(|words| words == value)
    }) {
        return Some("the tool's description gives it as the default");
    }
    let beside_work = || {
        field.others().any(|other| {
            other.is_composed()
                && other
                    .cues
                    .iter()
                    .any(|cue| among!(cue, "quer command cmd path pattern prompt sql script q"))
        })
    };
    let is_target = property.has_cue("target") && !among!(&value.concat(), "en english");
    let is_setting = !is_target && property.cues.last().is_some_and(|cue| among!(cue, "unit action operation op method mod format languag lang priorit statu level severit sentiment intent"));
    let is_open = among!(&value.concat(), "any all none dontcare auto default");
    let chosen = match sought.shape {
        Shape::Flag(flag, _) => !flag || beside_work(),
        Shape::Choice(_) => is_setting || is_open || beside_work(),
        Shape::Number(_, unit) => {
            !matches!(unit.measure, Measure::Money | Measure::People) && beside_work()
        }
        Shape::Link => {
            (property.purpose.reads || property.purpose.technical)
                && !sought.written.contains("example.")
        }
        Shape::Name(_) => {
            is_open
                || sought.kind == Kind::Language && !is_target
                || sought.kind == Kind::Name
                    && (beside_work()
                        || value.len() >= 4
                            && sought
                                .written
                                .split(' ')
                                .skip(1)
                                .all(|word| !word.starts_with(char::is_uppercase)))
        }
        Shape::Identifier => {
            let is_a_word =
                property.kind != Kind::Identifier || !sought.written.contains(char::is_numeric);
            property.purpose.technical && is_a_word
                || property.name == "id" && field.in_list && sought.written.len() <= 2
        }
        _ => false,
    };
    chosen.then_some("it is a setting that the model chose")
}
