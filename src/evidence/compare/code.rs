//! Identifiers, email addresses, links and phone numbers, which must be copied exactly.

use super::argument::Argument;
use super::{Add, Fit};
use crate::contract::infer::Kind;
use crate::evidence::conversation::indexed::Indexed;
use crate::evidence::extract::phone::Phone;
use crate::evidence::extract::{Class, Typed};
use crate::text::Span;
use crate::wire::Role;

/// Edit distance takes quadratic time, so longer values have no near misses.
const LONGEST_NEAR_MISS: usize = 200;
/// So many characters do not stand in a link by chance.
const SHORTEST_IN_A_LINK: usize = 12;

pub fn find(argument: &Argument, message: &Indexed, add: Add) {
    let spelling = argument.spelling.as_str();
    let spelling = match argument.kind {
        Kind::Url => without_scheme(spelling),
        _ => spelling,
    };
    // A version is the same with or without its "v".
    let bare = spelling
        .strip_prefix('v')
        .filter(|rest| rest.starts_with(char::is_numeric));
    let is_version =
        argument.written.contains('.') && !matches!(argument.kind, Kind::Email | Kind::Url);
    let other = is_version.then(|| bare.map_or_else(|| format!("v{spelling}"), str::to_owned));
    for needle in [Some(spelling), other.as_deref()].into_iter().flatten() {
        for (words, rest) in message.starting_with(needle) {
            let is_revision = rest
                .strip_prefix('v')
                .is_some_and(|n| n.parse::<u8>().is_ok());
            let bytes = message.bytes_of(&words);
            if (rest.is_empty() || is_revision) && message.leaves_in(&bytes).len() <= 1 {
                fit(argument, message, &words)
                    .into_iter()
                    .for_each(|fit| add(bytes.clone(), fit));
            }
        }
    }
    if let Some(rest) = after_stated_prefix(argument).filter(|_| message.role == Role::User) {
        let alone = message
            .find(rest)
            .filter(|words| !message.is_joined(words.start, "-_."));
        alone.for_each(|words| add(message.bytes_of(&words), Fit::Same));
    }
    // A link holds a long id without its signs, and often glued to a prefix.
    if argument.kind == Kind::Identifier
        && spelling.len() >= SHORTEST_IN_A_LINK
        && message.page_text().contains("://")
    {
        let mut links = message
            .codes()
            .filter(|code| message.slice(code).contains('/'));
        let holds = |code: &Span| {
            message
                .words(message.words_in(code))
                .any(|word| word.ends_with(spelling))
        };
        links
            .find(holds)
            .into_iter()
            .for_each(|code| add(code, Fit::Same));
    }
}

/// What every spelling that `find` tries ends with.
pub fn shortest_spelling<'a>(argument: &'a Argument) -> &'a str {
    let rest = without_scheme(&argument.spelling);
    after_stated_prefix(argument).unwrap_or(rest.strip_prefix('v').unwrap_or(rest))
}

fn without_scheme(spelling: &str) -> &str {
    let rest = ["https", "http"]
        .iter()
        .find_map(|scheme| spelling.strip_prefix(scheme));
    rest.unwrap_or(spelling)
}

fn fit(argument: &Argument, message: &Indexed, words: &Span) -> Option<Fit> {
    let written = message.slice(&message.bytes_of(words));
    let is_joined =
        |signs| message.is_joined(words.start, signs) || message.is_joined(words.end, signs);
    // Spacing may differ, but no other sign may creep into a code.
    let is_foreign = |sign: char| {
        !sign.is_alphanumeric()
            && !" -_#./:+()‐‑–".contains(sign)
            && !message.page_text().contains([sign, '\\'])
    };
    match argument.kind {
        _ if argument.written.contains(is_foreign) => None,
        // A dot more or less makes another address.
        Kind::Email => {
            let is_same =
                written.to_lowercase() == argument.written.to_lowercase().trim_end_matches('@');
            ((is_same || written.contains('\\')) && !is_joined("-_.+")).then_some(Fit::Same)
        }
        Kind::Url if message.is_joined(words.end, "-_.") => None,
        Kind::Url if message.is_joined(words.end, "/?") => Some(Fit::Loose),
        Kind::Url => Some(Fit::Same),
        // 1.25 is not 125.
        _ if written.contains('.') != argument.written.contains('.')
            && written.parse::<f64>().is_ok() =>
        {
            None
        }
        _ if message.word(words.start.wrapping_sub(1)) == "no" || !is_joined("-_.@") => {
            Some(Fit::Same)
        }
        _ if !is_joined("-_.") && !message.is_joined(words.start, "@") => Some(Fit::Loose),
        // Results hold ids inside file names and longer keys, but a person means the whole code.
        _ => (message.role != Role::User && argument.spelling.len() >= 4).then_some(Fit::Loose),
    }
}

/// The digits of "#W2378156", where the description's example, "#W0000000", has the same form.
fn after_stated_prefix<'a>(argument: &'a Argument) -> Option<&'a str> {
    let (prefix, digits) = argument
        .written
        .split_at(argument.written.find(char::is_numeric)?);
    let description = argument.property.description.as_deref()?;
    let is_like =
        |rest: &str| rest.chars().take_while(char::is_ascii_digit).count() == digits.len();
    let is_plain = digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_plain && !prefix.is_empty() && description.split(prefix).skip(1).any(is_like))
        .then_some(digits)
}

pub fn find_phone(wanted: Phone, message: &Indexed, add: Add) {
    let ending = wanted.ending() as f64;
    for mention in message.mentions_in(Class::Phone, ending..=ending) {
        if matches!(mention.value, Typed::Phone(phone) if phone.is_same(wanted)) {
            add(mention.span(), Fit::Same);
        }
    }
}

/// Whether a value looks like a slip in copying this code: a little is changed, lost or added.
pub fn is_near_miss(value: &str, code: &str) -> bool {
    let (shorter, longer) = if value.len() < code.len() {
        (value, code)
    } else {
        (code, value)
    };
    let allowed = 1 + longer.len() / 10;
    let is_cut = longer.contains(shorter) && longer.len() - shorter.len() <= allowed + 2;
    let is_close = || {
        longer.len() - shorter.len() <= allowed
            && strsim::damerau_levenshtein(value, code) <= allowed
    };
    shorter.len() >= 3
        && longer.len() <= LONGEST_NEAR_MISS
        && (is_cut || longer.len() >= 4 && is_close())
}
