//! What the person says against a value: they rule it out, replace it, or say no to it.

use std::cell::LazyCell;

use super::Rule;
use super::case::Case;
use crate::contract::infer::{Kind, Naming, cue};
use crate::evidence::classify::intent::{Intent, declines, intent, opening_intent};
use crate::evidence::compare::argument::Shape;
use crate::evidence::compare::{self, Fit};
use crate::evidence::conversation::indexed::{Indexed, Location};
use crate::evidence::extract::{FEW_WORDS, Glance, Marks};
use crate::text::{Span, Text, in_words, is_function_word, lexicon, stem};
use crate::wire::Role;

/// A negation or an exception stands in the clause of these bytes, whatever it is about.
pub fn is_negated(message: &Indexed, bytes: &Span) -> bool {
    let clause = message.bytes_of(&message.around(&message.words_in(bytes), Marks::OPENS_CLAUSE));
    let text = Text::new(message.slice(&clause));
    lexicon!("negations").occurs_in(&text)
        || lexicon!("exceptions").occurs_in(&text)
        || message.word(message.words_in(bytes).start.wrapping_sub(1)) == "but"
}

/// The person's latest words for the value are "not on order X", "all except X" or "don't book X".
pub fn ruled_out(case: &Case) -> Option<Location> {
    let said = &case.last_said()?.location;
    // A relay can withdraw a value, though not bring one back.
    let mut places = [said.clone()]
        .into_iter()
        .chain(case.relayed_since(said.message));
    places.find(|at| {
        is_ruled_out(case, &case.conversation.page_of(at), &at.bytes)
            && !is_agreed_after(case, at.message)
    })
}

fn is_ruled_out(case: &Case, message: &Indexed, bytes: &Span) -> bool {
    let (property, task) = (&case.argument.property, in_words(case.inquiry.task.name()));
    let words = message.words_in(bytes);
    let sentence = message.around(&words, Marks::OPENS_SENTENCE);
    let before = Text::new(message.slice(&(message.bytes_of(&sentence).start..bytes.start)));
    // "Any day but Monday", and not "they are all taken but Monday is free".
    let but = (before.back(before.len(), 1) == "but" && message.word(words.end) != "is")
        .then(|| (before.len() - 1..before.len(), 0))
        .filter(|_| {
            before
                .all_words()
                .any(|word| word == "all" || word.starts_with("any") || word.starts_with("every"))
        });
    let exception = but.or(lexicon!("exceptions").scan(&before).pop());
    let negation = lexicon!("negations").scan(&before).pop();
    let Some((cue_at, _)) = exception
        .clone()
        .into_iter()
        .chain(negation.clone())
        .max_by_key(|(span, _)| span.end)
    else {
        return false;
    };
    // Only labels, the task's own verb and the other codes of a list may stand after the cue.
    let is_between = |at: usize| {
        let word = before.word(at);
        let is_code = word.contains(char::is_numeric)
            || before.joins(at + 1, "-_@.")
            || before.joins(at, "-_@.")
            || before.joins(at - 1, "-_@.");
        let is_listed = word == ","
            && before.back(at, 1).contains(char::is_numeric)
            && matches!(message.word(words.end), "and" | "or");
        is_code
            || is_listed
            || word == "#"
            || is_function_word(word) && !matches!(word, "i" | "we" | "it" | "but")
            || at <= cue_at.end + 1 && task.split(' ').any(|own| stem(own) == stem(word))
            || property.has_cue(cue(word))
    };
    // A "no" that opens a reply answers the question before it, and one before a code is "number".
    let is_no =
        before.word(cue_at.start) == "no" && (cue_at.start == 0 || case.argument.kind.is_exact());
    // An exception from a denial or from a report may be the very thing that is wanted, and a field may be for what is left out.
    let is_report = before
        .all_words()
        .any(|word| matches!(word, "is" | "are" | "am" | "m" | "have"));
    let is_reversed = exception.is_some()
        && (negation.is_some() || is_report)
        && before.word(cue_at.start) != "instead"
        || before.all_words().any(|word| word == "if")
        || property.cues.iter().any(|own| own.starts_with("exc"));
    case.argument.kind != Kind::Boolean
        && !is_no
        && !is_reversed
        && (cue_at.end..before.len()).all(is_between)
}

/// The assistant named the value again after this message, and the person agreed.
fn is_agreed_after(case: &Case, message: usize) -> bool {
    case.sound(Role::Assistant)
        .is_some_and(|offer| offer.message > message)
}

/// The newest words that take the place of a value that the person gave. Without a word that
/// marks them as a correction, they only make the value a pick.
pub fn replaced(case: &Case) -> Option<Location> {
    let said = &case
        .last_said()
        .filter(|_| case.allows(Role::User))?
        .location;
    let is_strict = case.argument.kind.is_exact()
        || case.argument.kind == Kind::Person
        || case.argument.in_list;
    let cues = if is_strict {
        Marks::CORRECTION
    } else {
        Marks::CORRECTION | Marks::CHANGE
    };
    let correction = |message: &Indexed| {
        // An answer to the assistant's naming of the value needs no such word.
        let answers = || {
            let is_answer = match declines(message.text) {
                true => !case.argument.in_list,
                false => {
                    !is_strict
                        && message.word_count() <= FEW_WORDS
                        && opening_intent(message.text) == Intent::Other
                }
            };
            let prompt = || case.conversation.prompt_of(message.at);
            is_answer
                && message.at > said.message
                && prompt().is_some_and(|prompt| !case.find_in(&prompt).is_empty())
        };
        let is_unmarked =
            LazyCell::new(|| answers() || !is_strict && is_asked_anew(case, said.message, message));
        let corrects = |rival: &&Span| {
            let sentence = message.around(&message.words_in(rival), Marks::OPENS_SENTENCE);
            // "Scratch that." may be a sentence of its own.
            let from = match message.at == said.message {
                true => message.words_in(&said.bytes).end,
                false if sentence.start <= 4 => 0,
                false => sentence.start,
            };
            let marks = message.marks_in(from.max(sentence.start.saturating_sub(8))..sentence.end);
            (message.at > said.message || rival.start >= said.bytes.end)
                && !marks.contains(Marks::ADDITION)
                && (marks.intersects(cues) || *is_unmarked)
        };
        let may_correct = message.marks.intersects(cues) || *is_unmarked;
        let rivals = may_correct.then(|| case.rivals_in(message))?;
        let rival = rivals.iter().rfind(corrects)?;
        Some(message.locate(rival.clone()))
    };
    let latest = case.conversation.numbers(0, Role::User).next();
    // A skim lets every short answer through.
    let may_matter = |page: &Glance| {
        case.may_have_rival(page)
            && (Some(page.at) == latest || case.conversation.may_object(page, cues))
    };
    let later = (case.conversation).survey(said.message, Role::User, may_matter);
    // A correction counts even in the middle of a long message.
    later
        .chain(case.conversation.marked(said.message, cues))
        .find_map(|message| correction(&message))
        .filter(|found| !is_agreed_after(case, found.message))
}

/// The task already ran with this value, and the person's latest message, which no call has followed, names another.
fn is_asked_anew(case: &Case, said: usize, message: &Indexed) -> bool {
    let conversation = case.conversation;
    let has_value = |sent: &Indexed| !case.find_in(sent).is_empty();
    let mut since = conversation
        .results()
        .take_while(|(at, _)| *at > said)
        .peekable();
    conversation.numbers(0, Role::User).next() == Some(message.at)
        && since.peek().is_some_and(|(at, _)| *at < message.at)
        && since.any(|(_, call)| {
            call.name == case.inquiry.task.name()
                && conversation.read(Role::Tool, &call.arguments, has_value)
        })
}

/// The assistant's latest question named the value, and the person said no and little else.
pub fn declined(case: &Case) -> Option<Location> {
    let latest = case.conversation.numbers(0, Role::User).next()?;
    let offer = declines(case.conversation.messages[latest].text)
        .then(|| case.conversation.prompt_of(latest))??;
    let reply = case.conversation.get(latest);
    let found = case.find_in(&offer).into_iter();
    let mut asked = found.filter(|found| offer.marks_at(&found.bytes).contains(Marks::QUESTION));
    let is_plain = reply.word_count() <= 4
        && reply.all_mentions().is_empty()
        && !reply.all_words().any(|word| word == "yes");
    let names_another = || !case.rivals_in(&reply).is_empty();
    let is_the_assistants = || {
        case.messages(Role::User)
            .all(|said| case.find_in(&said).is_empty())
    };
    (asked.next().is_some()
        && is_the_assistants()
        && (is_plain || !case.argument.in_list && names_another()))
    .then(|| reply.whole())
}

/// It was an option of an ask tool, and the person chose another, which no call of the task has used yet.
pub fn passed_over(case: &Case) -> Option<Location> {
    let (conversation, said) = (case.conversation, case.last_said());
    let options = |at: usize| conversation.messages[at].options;
    let said = said
        .map(|said| said.location.message)
        .filter(|at| !case.inquiry.is_relayed(*at));
    let since = (said.unwrap_or(0)..conversation.visible.end).rev();
    let is_before_task = |at: &usize| {
        conversation.messages[*at]
            .calls
            .iter()
            .all(|call| call.name != case.inquiry.task.name())
    };
    let mut answers = since
        .take_while(is_before_task)
        .filter(|at| !options(*at).is_empty());
    let answer = answers.find(|at| {
        let answer = conversation.get(*at);
        said.is_none_or(|said| !std::ptr::eq(options(said), options(*at)))
            && !case.rivals_in(&answer).is_empty()
            && conversation.read(Role::Tool, options(*at), |all| {
                !case.find_in(all).is_empty()
            })
    });
    answer.map(|at| conversation.get(at).whole())
}

/// For a flag: the person's opposite words, or their latest yes or no to a question about it.
pub fn about_flag(case: &Case) -> Option<(Rule, Option<Location>)> {
    let Shape::Flag(flag) = case.argument.shape else {
        return None;
    };
    let other = case.argument.with_shape(Shape::Flag(!flag));
    case.messages(Role::User).find_map(|reply| {
        let opposite = compare::find(&other, &reply, case.conversation).pop();
        if let Some(found) = opposite.filter(|found| found.fit == Fit::Same) {
            return Some((Rule::Opposite, Some(reply.locate(found.bytes))));
        }
        let answer = match (opening_intent(reply.text), intent(reply.text)) {
            (Intent::Agrees, _) => true,
            (_, Intent::Declines) => false,
            _ => return None,
        };
        // A summary that lists the flag among other things is no question about it.
        let prompt = case.conversation.prompt_of(reply.at)?;
        let is_brief = prompt.word_count() <= 60
            && !prompt
                .all_words()
                .any(|word| lexicon!("negations").has(word));
        let rule = if answer == flag {
            Rule::Accepted
        } else {
            Rule::Opposite
        };
        (is_brief && case.inquiry.asks_for(reply.at, &case.argument.property) > Naming::No)
            .then(|| (rule, Some(reply.whole())))
    })
}
