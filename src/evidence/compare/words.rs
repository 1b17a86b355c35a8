//! Names, places and categories.

use super::argument::Argument;
use super::{Add, Fit, code};
use crate::contract::infer::Kind;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::gazetteer::{self, Entry, Family};
use crate::evidence::extract::{Class, Mention, Typed};
use crate::text::{Span, is_filler, overlap, split, stem};
use crate::wire::Role;

const LONGEST_NAME: usize = 200;

pub fn find(argument: &Argument, known: &[&'static Entry], message: &Indexed, add: Add) {
    find_name(argument, (&argument.spelling, known), message, add);
    if argument.written.contains('.')
        && argument
            .spelling
            .trim_start_matches('v')
            .parse::<u64>()
            .is_ok()
    {
        code::find(argument, message, add);
    }
    if argument.spelling.is_empty()
        && let Some(at) = message.page_text().find(&*argument.written)
    {
        let at = message.span.start + at;
        add(at..at + argument.written.len(), Fit::Same);
    }
    if argument.written.contains(['ä', 'ö', 'ü']) {
        let spelt_out = argument
            .written
            .replace('ä', "ae")
            .replace('ö', "oe")
            .replace('ü', "ue");
        find_name(argument, (&split(&spelt_out).concat(), &[]), message, add);
    }
    if argument.kind != Kind::Person
        && let Some((name, region)) = argument.written.split_once(',')
    {
        find_qualified(argument, name, region, message, add);
    }
    in_parts(argument, message)
        .or_else(|| misspelt(argument, message).filter(|_| message.role == Role::User))
        .into_iter()
        .for_each(|bytes| add(bytes, Fit::Loose));
}

/// The first word of a name whose words all stand in the message, though not in a row.
fn in_parts(argument: &Argument, message: &Indexed) -> Option<Span> {
    let parts = Some(&argument.written)
        .filter(|name| name.len() <= LONGEST_NAME)
        .map(|name| split(name))?;
    let mut places = parts.iter().map(|part| inflected(message, part).next());
    let first = places.next()??;
    (parts.len() > 1
        && places.all(|place| place.is_some())
        && message.find(&argument.spelling).next().is_none())
    .then(|| message.bytes_of(&first))
}

/// The runs of words that spell a name, its plural, its singular, or a longer form of it.
pub fn inflected<'a>(message: &'a Indexed, spelling: &'a str) -> impl Iterator<Item = Span> {
    let root = stem(spelling);
    let runs = message.index.starting_with(root);
    runs.filter(move |(words, _)| {
        let said = message.index.spelling(words);
        said == spelling
            || stem(said) == root && (said.len() > spelling.len() || spelling.ends_with('s'))
    })
    .map(|(words, _)| words)
}

fn find_name(
    argument: &Argument,
    (spelling, known): (&str, &[&'static Entry]),
    message: &Indexed,
    add: Add,
) {
    // "In", "us" and "or" are codes only where the gazetteer reads them so, or a result has them.
    let is_a_word = !known.is_empty() && is_filler(spelling) && message.role != Role::Tool;
    for words in inflected(message, spelling).filter(|_| !is_a_word) {
        let bytes = message.bytes_of(&words);
        let is_exact = message.spelling(&words) == spelling;
        if (is_exact || argument.kind != Kind::Person)
            && !is_part_of_another(argument, message, &words)
        {
            add(bytes, Fit::Same);
        }
    }
    for mention in message
        .mentions(Class::Known)
        .iter()
        .filter(|_| !known.is_empty())
    {
        let Typed::Known(said) = mention.value else {
            continue;
        };
        let is_airport = |code: &str| said.airports.iter().any(|airport| airport == code);
        let said_as = message.spelling(&message.words_in(&mention.span()));
        if known.contains(&said)
            && !(is_airport(said_as) && is_airport(spelling) && said_as != spelling)
        {
            add(mention.span(), Fit::Same);
        }
    }
}

/// "York" in "New York", and "Comedy" in "dark comedy" where the schema lists both.
fn is_part_of_another(argument: &Argument, message: &Indexed, words: &Span) -> bool {
    let bytes = message.bytes_of(words);
    let mut before = message.mentions_within(bytes.start.saturating_sub(32)..bytes.start);
    let is_longer = |m: &Mention| matches!(m.value, Typed::Known(_)) && overlap(&m.span(), &bytes);
    let is_listed = |longer: Span| {
        let mut choices = argument
            .property
            .choices
            .iter()
            .filter_map(|choice| choice.as_str());
        choices.any(|choice| split(choice).concat() == message.spelling(&longer))
    };
    message.role != Role::Tool
        && (argument.kind == Kind::Place && before.any(is_longer)
            || words.start > 0 && is_listed(words.start - 1..words.end))
}

/// "Austin" for "Austin, TX", unless the message names another state or country after it.
fn find_qualified(argument: &Argument, name: &str, region: &str, message: &Indexed, add: Add) {
    let name = split(name).concat();
    let regions: Vec<_> = region
        .split(',')
        .flat_map(|part| gazetteer::lookup(&split(part).concat()))
        .collect();
    let is_stated = |word: &&std::borrow::Cow<str>| message.find(word).next().is_some();
    let rest = split(region);
    let mut numbers = rest.iter().filter(|word| word.contains(char::is_numeric));
    if regions.is_empty() && argument.kind != Kind::Place || !numbers.all(|word| is_stated(&word)) {
        return;
    }
    find_name(
        argument,
        (&name, &gazetteer::lookup(&name)),
        message,
        &mut |bytes, fit| {
            let next = message.mentions_within(bytes.end + 2..bytes.end + 3);
            let next: Vec<_> = next
                .filter_map(|mention| match mention.value {
                    Typed::Known(entry)
                        if matches!(entry.family, Family::State | Family::Country) =>
                    {
                        Some(entry)
                    }
                    _ => None,
                })
                .collect();
            let agrees = |said: &&Entry| {
                regions
                    .iter()
                    .any(|r| r == said || r.family != said.family && r.country == said.country)
            };
            if next.is_empty() || regions.is_empty() || next.iter().any(agrees) {
                add(bytes, fit);
            }
        },
    );
}

/// Words that spell a name but for one slip of the finger.
fn misspelt(argument: &Argument, message: &Indexed) -> Option<Span> {
    let name = argument.written.split(',').next().unwrap_or_default();
    let (words, spelling) = (split(name).len(), split(name).concat());
    if !(6..=64).contains(&spelling.len()) || spelling.contains(char::is_numeric) {
        return None;
    }
    let mut runs = (words..=message.word_count()).map(|end| end - words..end);
    let is_close = |run: &Span| {
        let said = message.spelling(run);
        said.len().abs_diff(spelling.len()) <= 1
            && strsim::damerau_levenshtein(said, &spelling) == 1
            && !is_filler(said)
            && gazetteer::lookup(said).is_empty()
    };
    runs.find(is_close).map(|run| message.bytes_of(&run))
}
