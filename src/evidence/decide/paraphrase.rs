//! Values that the conversation gives in other words, nearly gives, or may give where it cannot be read.

use deunicode::deunicode;

use super::attribution::{candidates, names};
use super::case::Case;
use super::correction::{has_rival, is_ruled_out};
use super::offer;
use crate::contract::infer::{End, Kind, Naming, Stake, cue};
use crate::evidence::argument::{Shape, is_symbol};
use crate::evidence::compare::{self, Fit, calendar, code, spoken, words};
use crate::evidence::extract::day::Day;
use crate::evidence::extract::{Class, Marks, Typed};
use crate::evidence::indexed::{Indexed, Location};
use crate::evidence::intent::{Intent, intent};
use crate::evidence::placeholder::is_shrug;
use crate::text::{
    Language, Span, Text, is_everyday, is_function_word, is_gibberish, lexicon, split,
};
use crate::wire::Role;

/// An id that the model never saw is often one digit from several short ones that it did see.
const SHORTEST_MISCOPY_OF_A_RESULT: usize = 16;

pub fn spoken(case: &Case) -> Option<Location> {
    let argument = case.argument;
    match argument.shape {
        Shape::Code | Shape::Phone(_) => {
            let mut messages: Vec<_> = case.messages(Role::User).collect();
            messages.reverse();
            // A page may write an address as "ann [at] shop.io".
            let in_results = || {
                let mut results = case
                    .messages(Role::Tool)
                    .filter(|_| argument.kind == Kind::Email);
                results.find_map(|result| spoken::find(argument, &[result]))
            };
            spoken::find(argument, &messages).or_else(in_results)
        }
        Shape::Words(_) => case
            .messages(Role::User)
            .find_map(|m| Some(m.locate(words::misspelt(argument, m)?))),
        _ => None,
    }
}

pub fn opposite(case: &Case) -> Option<Location> {
    let Shape::Flag(flag) = case.argument.shape else {
        return None;
    };
    let other = case.argument.with_shape(Shape::Flag(!flag));
    let stated = case.messages(Role::User).find_map(|message| {
        let found = compare::find(&other, message, case.conversation).pop()?;
        (found.fit == Fit::Same).then(|| message.locate(found.bytes))
    });
    stated.or_else(|| Some(offer::answer_about_flag(case)?.1))
}

/// Words that likely mean the value, unless the person has since plainly named another.
pub fn likely(case: &Case) -> Option<Location> {
    let mut roles = [Role::User, Role::Assistant, Role::Tool, Role::System].into_iter();
    let found = roles.find_map(|role| case.sound(role, Fit::Likely));
    let found = found
        .or_else(|| in_other_words(case))
        .or_else(|| in_description(case))?;
    let mut later = case
        .messages(Role::User)
        .take_while(|message| message.at > found.message);
    let has_alternatives = matches!(
        case.argument.kind,
        Kind::Choice | Kind::Category | Kind::Time
    );
    (!has_alternatives || !later.any(|message| has_rival(case, message))).then_some(found)
}

/// The field's description pairs the value with a word that the person used: "2 for ironing".
fn in_description(case: &Case) -> Option<Location> {
    let paired = |description: Indexed| {
        let found = case.find_in(description).into_iter();
        let words = found.flat_map(|found| description.trailing(&found.bytes).take(3));
        let mut words =
            words.filter(|word| !is_everyday(word) && !case.argument.property.has_cue(cue(word)));
        words.find_map(|word| {
            case.messages(Role::User).find_map(|message| {
                Some(message.locate(message.bytes_of(&words::inflected(message, word).next()?)))
            })
        })
    };
    let description = case
        .argument
        .property
        .description
        .as_deref()
        .filter(|_| case.argument.written.len() <= 4)?;
    case.conversation.read(Role::System, description, paired)
}

/// A name whose words stand apart, an abbreviation, a name in another script, or the model's own
/// wording of an answer.
fn in_other_words(case: &Case) -> Option<Location> {
    let argument = case.argument;
    let is_short_code = is_symbol(&argument.written);
    if !matches!(argument.shape, Shape::Words(_) | Shape::Zone(_)) && !is_short_code {
        return None;
    }
    in_parts(case).or_else(|| {
        case.messages(Role::User).find_map(|message| {
            let is_given = is_short_code
                && (abbreviates(&argument.spelling, message)
                    || may_stand_for_a_name(case, message))
                || sounds_like(case, message)
                || is_free_answer(case, message)
                || argument.kind == Kind::TimeZone && names_an_unknown_town(message);
            is_given.then(|| message.whole())
        })
    })
}

/// Every word of a person's name stands somewhere, or most words of another name, numbers included.
fn in_parts(case: &Case) -> Option<Location> {
    let all = split(case.argument.written.rsplit('/').next()?);
    let is_filler =
        |word: &str| is_function_word(word) && all.last().is_some_and(|last| last != word);
    let is_address = case.argument.written.starts_with(char::is_numeric);
    let is_street_word = |word: &str| {
        lexicon!("street_words")
            .row(word)
            .is_some_and(|row| row != 1 || is_address)
    };
    let parts = all
        .iter()
        .filter(|word| !is_filler(word) && !is_street_word(word));
    let parts: Vec<_> = parts.take(16).collect();
    let stands = |part: &str| {
        let mut messages = [Role::User, Role::Tool, Role::System]
            .into_iter()
            .flat_map(|role| case.messages(role));
        let is_echo =
            |message: &Indexed| message.role == Role::Tool && !case.find_in(*message).is_empty();
        messages.find_map(|message| {
            // "Fifth" for "5th".
            let ordinal = || {
                let number: f64 = part.strip_suffix("th")?.parse().ok()?;
                Some(
                    message
                        .mentions_in(Class::Number, number..=number)
                        .first()?
                        .span(),
                )
            };
            let written = words::inflected(message, part)
                .next()
                .map(|words| message.bytes_of(&words));
            let bytes = written.or_else(ordinal).filter(|_| !is_echo(&message))?;
            (!is_ruled_out(case.target(), message, &bytes)).then(|| message.locate(bytes))
        })
    };
    if all.len() < 2
        || parts.is_empty()
        || !case.argument.property.choices.is_empty() && case.argument.kind != Kind::Choice
    {
        return None;
    }
    let found: Vec<_> = parts.iter().map(|part| stands(part)).collect();
    let needs_all = matches!(
        case.argument.kind,
        Kind::Person | Kind::Place | Kind::TimeZone
    );
    let is_needed = |part: &str| needs_all || part.contains(char::is_numeric);
    let has_needed = parts
        .iter()
        .zip(&found)
        .all(|(part, at)| at.is_some() || !is_needed(part));
    let count = found.iter().flatten().count();
    // The person's own rare word is enough for a longer name: "the Lakers".
    let is_by_person = |at: &Location| case.conversation.messages[at.message].role == Role::User;
    let is_telling = |at: usize| {
        found[at].as_ref().is_some_and(is_by_person)
            && !is_everyday(parts[at])
            && parts[at].len() > 3
    };
    let is_short_form = matches!(case.argument.kind, Kind::Name | Kind::Category)
        && (is_telling(0) || is_telling(parts.len() - 1));
    let by_person = found.iter().flatten().filter(|at| is_by_person(at)).count();
    let is_enough = count == parts.len() && (by_person > 0 || needs_all)
        || 3 * by_person >= 2 * parts.len()
        || is_short_form;
    found
        .into_iter()
        .flatten()
        .next()
        .filter(|_| has_needed && is_enough)
}

/// "Leipzig time", where the gazetteer has no Leipzig.
fn names_an_unknown_town(message: Indexed) -> bool {
    message
        .find("time")
        .filter(|words| words.start > 0)
        .any(|words| {
            let town = words.start - 1;
            message.marks_of(town).contains(Marks::CAPITAL)
                && !is_everyday(message.word(town))
                && message
                    .mention_at(&message.bytes_of(&(town..town + 1)))
                    .next()
                    .is_none()
        })
}

/// The letters of a code come in order in one word, as a ticker's do, or are initials.
fn abbreviates(code: &str, message: Indexed) -> bool {
    let in_word = |word: &str| {
        let mut letters = word.chars();
        let met = code
            .chars()
            .filter(|wanted| letters.clone().any(|l| l == *wanted) && letters.any(|l| l == *wanted))
            .count();
        word.len() > code.len()
            && word.get(..1) == code.get(..1)
            && met >= code.len().min(3)
            && code.len() > 2
            && !is_everyday(word)
    };
    let are_initials = |start: usize| {
        let mut letters = code.chars().zip(start..);
        letters.all(|(letter, at)| {
            message.word(at).starts_with(letter) && message.marks_of(at).contains(Marks::CAPITAL)
        })
    };
    code.len() > 1
        && (message.all_words().any(in_word) || (0..message.word_count()).any(are_initials))
}

/// The person named something that the call does not, and the symbol starts as that name does or is
/// only looked up.
fn may_stand_for_a_name(case: &Case, message: Indexed) -> bool {
    let argument = case.argument;
    // "From Heathrow" names a place, and "I am Sean" does not.
    let is_of_its_kind = |bytes: &Span| match argument.kind {
        Kind::Identifier => true,
        Kind::Place => {
            let marked = message
                .leading(bytes)
                .next()
                .and_then(|word| End::by(lexicon!("end_markers"), word));
            marked.is_some() && marked == argument.property.end
        }
        _ => false,
    };
    names(message).filter(is_of_its_kind).any(|bytes| {
        let name = message.slice(&bytes);
        (argument.property.purpose.reads || name.get(..1) == argument.written.get(..1))
            && !is_symbol(name)
            && !case.inquiry.uses(message, &bytes)
    })
}

/// Each word of a name is close to words of the message, once those are in Latin letters.
fn sounds_like(case: &Case, message: Indexed) -> bool {
    if message.language == Language::English
        || !matches!(case.argument.kind, Kind::Person | Kind::Place)
    {
        return false;
    }
    let romanised = deunicode(message.text);
    let (said, wanted) = (split(&romanised), split(&case.argument.written));
    let all = said.concat();
    let is_close = |word: &str| {
        all.contains(word)
            || said
                .iter()
                .any(|said| strsim::jaro_winkler(said, word) > 0.78)
    };
    !wanted.is_empty() && wanted.iter().take(2).all(|word| is_close(word))
}

/// Real words in answer to this field's question, which the model has turned into a category or a text.
fn is_free_answer(case: &Case, message: Indexed) -> bool {
    let argument = case.argument;
    let is_open = matches!(
        argument.kind,
        Kind::Choice | Kind::Category | Kind::TimeZone
    ) || argument.stake == Stake::Own;
    let opening = &message.text[..message.text.floor_char_boundary(400)];
    is_open
        && case.inquiry.asks_for(message.at, &argument.property) > Naming::No
        && message.content_beside(&(0..0)) > 0
        && !is_gibberish(&Text::new(opening))
        && !is_shrug(opening)
        && intent(opening) == Intent::Other
        && candidates(case.target(), &argument.spelling, message).is_empty()
}

/// "You pick", in answer to this field's question or beside words for it. A day must lie in the
/// period that the person named.
pub fn delegation(case: &Case) -> Option<Location> {
    let argument = case.argument;
    if argument.kind.is_exact() || argument.kind == Kind::Person || argument.is_money() {
        return None;
    }
    let is_in_period = |message: &Indexed| {
        let Shape::Date(days) = &argument.shape else {
            return None;
        };
        let (today, day) = (*case.conversation.today().first()?, *days.first()?);
        let periods =
            message
                .mentions(Class::Date)
                .iter()
                .filter_map(|mention| match mention.value {
                    Typed::Date(Day::Within(period)) => calendar::bounds(period, today, day),
                    _ => None,
                });
        periods
            .map(|(first, last)| (first..=last).contains(&day))
            .max()
    };
    let is_about_it = |message: &Indexed| {
        let words: Vec<_> = message.all_words().take(80).map(Into::into).collect();
        let is_named = argument.property.named_by(&words) > Naming::No
            || case.inquiry.asks_for(message.at, &argument.property) > Naming::No;
        is_in_period(message).unwrap_or(is_named)
    };
    let mut messages = case
        .messages(Role::User)
        .filter(|m| m.marks.contains(Marks::DELEGATION));
    messages.find(is_about_it).map(|message| message.whole())
}

/// An attachment, or words in a language whose values of this kind are not read.
pub fn unread(case: &Case) -> Option<Location> {
    let kind = case.argument.kind;
    let is_beyond = |message: &Indexed| match (kind, message.language) {
        (_, Language::English) => false,
        _ if kind.is_exact() => false,
        (_, Language::Unread) => true,
        (Kind::Date | Kind::Time | Kind::DateTime | Kind::Number, _) => false,
        // Japanese reads Chinese characters in ways of its own.
        (Kind::Person | Kind::Place, _) => message
            .text
            .contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c)),
        _ => true,
    };
    let foreign = case
        .messages(Role::User)
        .find(|message| is_beyond(message) && !has_rival(case, *message));
    foreign.map(|message| message.whole()).or_else(|| {
        let conversation = case.conversation;
        let has_one = |at: &usize| {
            let message = &conversation.messages[*at];
            message.has_attachment && message.role != Role::Assistant && case.allows(message.role)
        };
        let attached = conversation
            .visible
            .clone()
            .rfind(has_one)
            .filter(|_| !is_stock_example(case))?;
        // The model would not have asked for what it could read.
        let speaks_against = |message: Indexed| {
            let is_asked = message.at > attached
                && case.inquiry.asks_for(message.at, &case.argument.property) > Naming::No;
            has_rival(case, message)
                || is_asked
                    && !message
                        .all_words()
                        .any(|word| lexicon!("attachments").has(word))
        };
        let mut since = case
            .messages(Role::User)
            .take_while(|message| message.at >= attached);
        (!since.any(speaks_against)).then(|| conversation.get(attached).whole())
    })
}

/// What a model writes when it has nothing to copy.
pub fn is_stock_example(case: &Case) -> bool {
    let is_in_use = || {
        let mut messages = [Role::User, Role::Tool]
            .into_iter()
            .flat_map(|role| case.messages(role));
        messages.any(|message| message.text.contains("example."))
    };
    let digits: String = case.argument.written.matches(char::is_numeric).collect();
    case.argument.kind.is_exact()
        && (digits.len() >= 5 && "1234567890".starts_with(&digits)
            || case.argument.written.contains("example.") && !is_in_use())
}

/// A code of the conversation that the value differs from by a slip.
pub fn near_miss(case: &Case) -> Option<Location> {
    let (argument, target) = (case.argument, case.target());
    let is_long = argument.spelling.len() >= SHORTEST_MISCOPY_OF_A_RESULT;
    let roles = [Role::User, Role::System, Role::Tool].into_iter();
    let mut messages = roles
        .filter(|_| argument.kind.is_exact())
        .flat_map(|role| case.messages(role));
    messages.find_map(|message| {
        let is_slip = |bytes: &Span| {
            let code = message.spelling(&message.words_in(bytes));
            code::is_near_miss(&argument.spelling, code)
                && !message.slice(bytes).ends_with('@')
                && !message
                    .marks_of(message.words_in(bytes).start)
                    .contains(Marks::EXAMPLE)
                && !case.inquiry.uses(message, bytes)
                && !is_ruled_out(target, message, bytes)
                && !target.is_another_kind(message, bytes)
        };
        let all = candidates(target, "", message);
        let mut slips = all.iter().filter(|bytes| is_slip(bytes));
        let first = slips.next()?;
        let is_the_only_one = argument.spelling.len() >= 5
            && slips.all(|other| message.slice(other) == message.slice(first));
        (message.role == Role::User || is_long || is_the_only_one)
            .then(|| message.locate(first.clone()))
    })
}
