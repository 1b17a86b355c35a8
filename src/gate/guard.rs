//! The question guard: one question, about one field. A question that fails is replaced by the
//! contract's own, so a doubtful one may fail.

use crate::contract::infer::Naming;
use crate::contract::{Blocker, Task};
use crate::text::{fold, lexicon};
use crate::wire::marker;

const LONGEST_QUESTION: usize = 600;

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
    question_marks(text) == 1
        && !words.is_empty()
        && text.chars().count() <= LONGEST_QUESTION
        && !text.contains(marker::OPENING)
        && !words.iter().enumerate().any(asks_again)
}

pub fn passes(text: &str, task: &Task, blocker: &Blocker) -> bool {
    let own = |text: &str| naming(text, task, blocker);
    let other = |text: &str| {
        let others = task.properties.iter().enumerate();
        let others = others.filter(|(at, _)| !blocker.members.contains(at));
        others
            .map(|(_, property)| property.named_in(text))
            .max()
            .unwrap_or(Naming::No)
    };
    let is_about_another = own(text) == Naming::No && other(text) == Naming::Named;
    let items = list_items(text);
    let lists_another = items.len() > 1 && items.iter().any(|item| other(item) > own(item));
    is_one_question(text) && !is_about_another && !lists_another && !pairs_with_more(text, &own)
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
    let members = blocker.members.iter();
    members
        .map(|&at| task.properties[at].named_in(text))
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
