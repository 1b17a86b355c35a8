//! The question guard: one question, about one field. A question that fails is replaced by the
//! contract's own, so a doubtful one may fail.

use crate::contract::infer::{Kind, Naming};
use crate::contract::{Blocker, Task, path};
use crate::text::{Language, Text, fold, lexicon};
use crate::wire::marker;

const LONGEST_QUESTION: usize = 600;
const LONGEST_REQUEST: usize = 240;

/// Latin, full-width, small, Arabic, Greek, Armenian and Ethiopic, and the interrobang.
const QUESTION_MARKS: [char; 8] = ['?', '？', '﹖', '؟', '\u{37e}', '՞', '፧', '‽'];

const AND: [&str; 7] = ["and", "plus", "also", "&", "und", "et", "y"];
const OR: [&str; 4] = ["or", "oder", "ou", "o"];
const UNSPACED_CONJUNCTIONS: [&str; 5] = ["和", "以及", "或", "还是", "、"];

pub fn question_marks(text: &str) -> usize {
    if text.is_ascii() {
        return memchr::memchr_iter(b'?', text.as_bytes()).count();
    }
    // Greek is typed with a plain semicolon.
    let is_greek = text.chars().any(|c| ('α'..='ω').contains(&c)) && text.trim_end().ends_with(';');
    text.matches(QUESTION_MARKS).count() + usize::from(is_greek)
}

/// One short sentence. It may ask for something without a question mark, as Japanese does.
pub fn is_one_sentence(text: &str) -> bool {
    let inner = text.trim().trim_end_matches(['.', '。', '!', '！']);
    inner.len() <= LONGEST_REQUEST
        && !inner.contains(". ")
        && !inner.contains(['。', '!', '！', '\n'])
}

/// "Please tell me the date." In another language, any one sentence is taken to be a request.
fn is_request(text: &str) -> bool {
    let read = Text::new(text);
    is_one_sentence(text)
        && (Language::of(&read) != Language::English || lexicon!("requests").occurs_in(&read))
}

/// The text up to its first question mark.
pub fn first_question(text: &str) -> &str {
    text.split_inclusive(QUESTION_MARKS).next().unwrap_or(text)
}

/// The checks that need no field.
pub fn is_one_question(text: &str) -> bool {
    let words = words(text);
    let asks_again = |(at, word): (usize, &String)| {
        let asks = |word: &String| lexicon!("question_words").has(&fold(word));
        let goes_on_asking = words.iter().skip(at + 1).take(2).any(asks);
        at > 1 && AND.contains(&word.as_str()) && goes_on_asking
            || (AND.contains(&word.as_str()) || OR.contains(&word.as_str()))
                && words[..at].iter().any(asks)
                && goes_on_asking
    };
    (question_marks(text) == 1 || question_marks(text) == 0 && is_request(text))
        && !words.is_empty()
        && text.chars().count() <= LONGEST_QUESTION
        && !text.contains(marker::OPENING)
        && !words.iter().enumerate().any(asks_again)
}

/// Whether a text is one question, about this blocker and nothing else.
pub fn passes(text: &str, task: &Task, blocker: &Blocker) -> bool {
    let own = |text: &str| naming(text, task, blocker);
    let other = |text: &str| {
        let others = task.properties.iter().enumerate();
        // A question for `address.zip` may well name the address.
        let own_name = &task.contract.lead(blocker).name;
        let others = others.filter(|(at, other)| {
            !blocker.members.contains(at) && !path::is_within(own_name, &other.name)
        });
        others
            .map(|(_, property)| property.named_in(text))
            .max()
            .unwrap_or(Naming::No)
    };
    let is_about_another = own(text) == Naming::No && other(text) == Naming::Named;
    let items = list_items(text);
    let lists_another = items.len() > 1 && items.iter().any(|item| other(item) > own(item));
    is_one_question(text)
        && !is_about_another
        && !lists_another
        && !pairs_with_more(text, &own)
        && !is_menu(text, task, blocker)
}

/// "Should I ship it next week or cancel it?": what follows the "or" is no value of this field.
fn is_menu(text: &str, task: &Task, blocker: &Blocker) -> bool {
    let property = task.properties[blocker.members[0]].leaf();
    let is_a_value = |after: &str| match property.kind {
        Kind::Boolean | Kind::Category => true,
        Kind::Choice => {
            let mut listed = property
                .choices
                .iter()
                .filter_map(|choice| choice.as_str())
                .flat_map(words);
            listed.any(|word| after.contains(&word))
                || Language::of(&Text::new(text)) != Language::English
        }
        _ => false,
    };
    // What stands in brackets only gives examples.
    let asked = text.split('(').next().unwrap_or(text);
    let alternatives = conjuncts(asked, if text.contains('¿') { &OR } else { &OR[..3] });
    let is_open = words(asked)
        .first()
        .is_some_and(|word| lexicon!("question_words").has(&fold(word)))
        && !asked.contains([':', ',']);
    !is_open
        && alternatives
            .iter()
            .any(|(_, after)| naming(after, task, blocker) == Naming::No && !is_a_value(after))
}

/// The blocker that a question's words are about, where one stands out.
pub fn subject<'t>(text: &str, task: &'t Task, loosely: bool) -> Option<&'t Blocker> {
    let least = if loosely {
        Naming::Hinted
    } else {
        Naming::Named
    };
    let question = first_question(text);
    let question = question
        .rsplit_once(". ")
        .map_or(question, |(_, last)| last);
    let blockers = task.contract.blockers.iter();
    let namings: Vec<_> = blockers.map(|b| (naming(question, task, b), b)).collect();
    let best = namings.iter().map(|(naming, _)| *naming).max()?;
    let mut leaders = namings.iter().filter(|(naming, _)| *naming == best);
    let (_, first) = leaders.next()?;
    (best >= least && leaders.next().is_none()).then_some(first)
}

fn naming(text: &str, task: &Task, blocker: &Blocker) -> Naming {
    let by_label = |at: usize| {
        let mut labels = task.contract.fields[at].label.0.values();
        if labels.any(|label| fold(text).contains(&*fold(label))) {
            Naming::Named
        } else {
            Naming::No
        }
    };
    let members = blocker.members.iter();
    members
        .map(|&at| task.properties[at].named_in(text).max(by_label(at)))
        .max()
        .unwrap_or(Naming::No)
}

pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '&');
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The few words on either side of each conjunction, and each line of a list.
fn list_items(text: &str) -> Vec<String> {
    let mut items = Vec::new();
    if text.trim().lines().count() > 2 {
        items.extend(text.lines().skip(1).map(str::to_owned));
    }
    for sign in UNSPACED_CONJUNCTIONS
        .iter()
        .filter(|sign| text.contains(**sign))
    {
        items.extend(text.split(sign).map(str::to_owned));
    }
    for (before, after) in conjuncts(text, &[&AND[..], &OR[..]].concat()) {
        items.extend([before, after]);
    }
    if text.matches(',').count() > 1 {
        items.extend(text.split(',').skip(1).map(str::to_owned));
    }
    items
}

fn conjuncts(text: &str, conjunctions: &[&str]) -> Vec<(String, String)> {
    let words = words(&text.replace("as well as", "and"));
    let joints = (1..words.len()).filter(|&at| conjunctions.contains(&words[at].as_str()));
    let sides = |at: usize| {
        let after = &words[at + 1..words.len().min(at + 4)];
        (words[at.saturating_sub(2)..at].join(" "), after.join(" "))
    };
    joints.map(sides).collect()
}

/// "What date and address…": the field is paired with something that the contract doesn't know.
fn pairs_with_more(text: &str, own: &impl Fn(&str) -> Naming) -> bool {
    let is_range = text.contains("between");
    let one_sided = |(before, after): &(String, String)| {
        (own(before) == Naming::No) != (own(after) == Naming::No)
    };
    !is_range && conjuncts(text, &AND).iter().any(one_sided)
}
