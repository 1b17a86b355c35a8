//! Values that the person ruled out or replaced.

use super::attribution::{Target, candidates, is_short_answer};
use super::case::Case;
use crate::contract::infer::{Kind, Naming, cue};
use crate::evidence::compare::{self, Fit, code};
use crate::evidence::extract::day::Day;
use crate::evidence::extract::{Class, Marks, Mention, Typed};
use crate::evidence::indexed::{Indexed, Location};
use crate::evidence::intent::{Intent, opening_intent};
use crate::text::{Span, Unit, in_words, is_function_word, lexicon, overlap, stem};
use crate::wire::Role;

/// The person's latest words for the value rule it out.
pub fn ruled_out(case: &Case) -> Option<Location> {
    let said = &case.last_said()?.location;
    let message = case.conversation.get(said.message);
    (is_ruled_out(case.target(), message, &said.bytes) && !is_agreed_after(case, said.message))
        .then(|| said.clone())
}

/// "Not on order X", "all except X", "don't book X", "X doesn't work".
pub fn is_ruled_out(target: Target, message: Indexed, bytes: &Span) -> bool {
    let takes_exclusions = in_words(&target.property.name)
        .split(' ')
        .any(|word| lexicon!("exclusions").has(word));
    if target.kind == Kind::Boolean || takes_exclusions {
        return false;
    }
    let words = message.words_in(bytes);
    if !target.kind.is_exact()
        && message
            .marks_in(words.end..words.end + 1)
            .contains(Marks::OBJECTION)
        && words.end < message.word_count()
    {
        return true;
    }
    let task = in_words(target.inquiry.task.name());
    let is_cue = |word| lexicon!("negations").has(word) || lexicon!("exceptions").has(word);
    // Only labels, the task's own verb and other values of a list may stand after the cue.
    let is_between = |at: usize| {
        let word = message.word(at);
        let is_value = word.contains(char::is_numeric)
            || message.is_joined(at + 1, "-_@.")
            || message
                .mention_at(&message.bytes_of(&(at..at + 1)))
                .next()
                .is_some();
        let is_verb = lexicon!("light_verbs").has(word)
            || task.split(' ').any(|own| stem(own) == stem(word))
            || !target.kind.is_exact() && matches!(word, "want" | "need" | "like");
        !is_cue(word)
            && (is_value || is_verb || is_function_word(word) || target.property.has_cue(cue(word)))
    };
    let sentence = message.around(&words, Marks::OPENS_SENTENCE);
    let Some(at) = (sentence.start..words.start).rfind(|at| !is_between(*at)) else {
        return false;
    };
    let (word, between) = (message.word(at), at + 1..words.start);
    // A comma goes on with a list only where the list goes on too.
    let crosses_clause = message
        .marks_in(at + 1..words.start + 1)
        .contains(Marks::OPENS_CLAUSE)
        && word != "but";
    let goes_on = matches!(message.word(words.end), "and" | "or")
        || matches!(message.word(words.start - 1), "and" | "or");
    let is_subject = |at: usize| {
        matches!(message.word(at), "i" | "we")
            || message.word(at) == "it"
                && !matches!(message.word(at + 1), "to" | "on" | "for" | "with" | "from")
    };
    let starts_anew = between.clone().any(is_subject)
        || between.clone().any(|at| {
            message.word(at) == "and"
                && at + 1 < words.start
                && task.starts_with(message.word(at + 1))
        });
    let mut earlier = message.words(sentence.start..at);
    if !is_cue(word) || starts_anew || crosses_clause && (between.is_empty() || !goes_on) {
        return false;
    }
    if lexicon!("negations").has(word) {
        // A "no" that opens a reply answers the question before it, and one before a code is "number".
        let is_reply = word == "no" && (at == sentence.start || target.kind.is_exact());
        return !is_reply && !earlier.any(|word| word == "if");
    }
    let is_exception = match word {
        "but" => {
            earlier.clone().any(|word| lexicon!("everything").has(word))
                && message.trailing(bytes).next() != Some("is")
        }
        "than" => matches!(message.word(at.wrapping_sub(1)), "other" | "rather"),
        "instead" => message.word(at + 1) == "of",
        _ => !message.marks_of(at).contains(Marks::QUESTION) || at > sentence.start + 2,
    };
    let is_reversed =
        |word| lexicon!("unavailable").has(word) || lexicon!("negations").has(word) && word != "no";
    is_exception && (word == "instead" || !earlier.any(is_reversed))
}

/// The assistant named the value again after this message, and the person agreed.
fn is_agreed_after(case: &Case, message: usize) -> bool {
    let mut offers = case.conversation.since(message + 1, Role::Assistant);
    offers.any(|offer| {
        let mut found = case
            .find_in(offer)
            .into_iter()
            .map(|found| case.examine(offer, found));
        found.any(|found| found.defect.is_none() && found.fit == Fit::Same)
    })
}

/// The newest words that take the place of a value that the person gave or agreed to.
pub fn replaced(case: &Case) -> Option<Location> {
    let said = case
        .last_said()
        .filter(|_| case.allows(Role::User))?
        .location
        .clone();
    let later = case.conversation.since(said.message, Role::User);
    let mut corrections = later.filter_map(|message| correction_in(case, &said, message));
    let latest = case
        .conversation
        .by(Role::User)
        .next()
        .filter(|latest| latest.at > said.message);
    let by_latest = || {
        let latest = latest?;
        shift_in(case, latest)
            .map(|bytes| latest.locate(bytes))
            .or_else(|| substitute_before(case, latest))
    };
    corrections.next().or_else(by_latest).filter(|correction| {
        !is_agreed_after(case, correction.message) && !is_undone(case, correction.message)
    })
}

/// "Back to what it was": the person's latest message undoes a change that was carried out, and
/// names no other value.
fn is_undone(case: &Case, correction: usize) -> bool {
    let latest = case.conversation.since(correction + 1, Role::User).next();
    latest.is_some_and(|latest| {
        let mut calls = case.conversation.messages[correction..latest.at]
            .iter()
            .flat_map(|m| &m.calls);
        calls.any(|call| call.name == case.inquiry.task.name())
            && latest.says(lexicon!("undoing"))
            && !has_rival(case, latest)
    })
}

fn correction_in(case: &Case, said: &Location, message: Indexed) -> Option<Location> {
    let (target, argument) = (case.target(), case.argument);
    let is_strict = argument.kind.is_exact() || argument.kind == Kind::Person || argument.in_list;
    let has_cue = message.marks.intersects(Marks::CORRECTION | Marks::CHANGE);
    if is_strict && !has_cue && message.word_count() > 12 {
        return None;
    }
    let is_later = |rival: &Span| message.at > said.message || rival.start >= said.bytes.end;
    let mut all = candidates(target, &argument.spelling, message);
    if argument.kind == Kind::Time && has_cue && all.is_empty() {
        all.extend(bare_hour(case, message));
    }
    // Of several values in one message, a mere change may be about any.
    let is_only_one = |rival: &Span| match message.at == said.message {
        true => message.words_in(&(said.bytes.end..rival.start)).len() <= 5,
        false => all
            .iter()
            .take(8)
            .all(|other| other == rival || !is_rival(case, message, other)),
    };
    let mut rivals = all.iter().filter(|rival| is_later(rival)).cloned();
    let corrects = |rival: &Span| {
        let words = message.words_in(rival);
        let sentence = message.around(&words, Marks::OPENS_SENTENCE);
        let from = match message.at == said.message {
            // In "Wrong weekend. It's 15 May" the cue stands in the sentence before.
            _ if !is_strict && sentence.start > 0 && is_value_alone(message, &sentence, &words) => {
                message
                    .around(&(sentence.start - 1..sentence.start), Marks::OPENS_SENTENCE)
                    .start
            }
            true => message.words_in(&said.bytes).end,
            // "Scratch that." may be a sentence of its own.
            false if sentence.start <= 4 => 0,
            false => sentence.start,
        };
        let marks = message.marks_in(from..sentence.end);
        let is_cued = marks.contains(Marks::CORRECTION)
            || marks.contains(Marks::CHANGE)
                && if is_strict {
                    is_bare_correction(message, rival) || mends_a_slip(case, message, rival)
                } else {
                    is_only_one(rival)
                }
                && !answers_something_else(case, message, rival);
        let is_new_answer =
            || message.at > said.message && answers_anew(case, message, rival, is_strict);
        // "Change it from X to Y" still names X as what to look up.
        if target.property.purpose.reads
            && message.at == said.message
            && message.leading(&said.bytes).next() == Some("from")
        {
            return false;
        }
        let is_moved =
            || message.at == said.message && is_from_to(target, message, &said.bytes, rival);
        let is_next_request = || !is_strict && is_asked_anew(case, said.message, message);
        is_rival(case, message, rival)
            && (is_cued && !marks.contains(Marks::ADDITION)
                || is_moved()
                || !marks.contains(Marks::ADDITION) && is_new_answer()
                || is_next_request())
    };
    rivals.rfind(corrects).map(|bytes| message.locate(bytes))
}

/// The sentence holds these words and no more than "it's" or "to 18" beside them.
fn is_value_alone(message: Indexed, sentence: &Span, value: &Span) -> bool {
    let rest = sentence.clone().filter(|at| !value.contains(at));
    rest.map(|at| message.word(at)).all(|word| {
        let is_empty =
            is_function_word(word) || word.len() == 1 || word.starts_with(char::is_numeric);
        is_empty && !matches!(word, "and" | "or")
    })
}

/// The 4 of "make it 4", in answer to a message that names the time.
fn bare_hour(case: &Case, reply: Indexed) -> Option<Span> {
    let [only] = reply.mentions_in(Class::Number, 1.0..=12.0) else {
        return None;
    };
    let is_bare = matches!(only.value, Typed::Number(n) if n.unit.is_none() && !n.ordinal)
        && reply.trailing(&only.span()).all(is_function_word)
        && reply.leading(&only.span()).next() != Some("for");
    let prompt = is_bare.then(|| case.conversation.prompt_of(reply.at))??;
    (!case.find_in(prompt).is_empty()).then(|| only.span())
}

/// "Sorry, B-2207" corrects an identifier. "Change B-2207" asks to edit another order.
fn is_bare_correction(message: Indexed, rival: &Span) -> bool {
    let is_edited = message
        .leading(rival)
        .any(|word| lexicon!("edits").has(word));
    !is_edited && message.content_beside(rival) == 0 && is_short_answer(message, rival)
}

/// Two phone numbers or addresses that differ by a slip are seldom both meant. Two orders often are.
fn mends_a_slip(case: &Case, message: Indexed, rival: &Span) -> bool {
    let ending = |spelling: &str| {
        spelling[spelling.floor_char_boundary(spelling.len().saturating_sub(8))..].to_owned()
    };
    let (own, other) = (
        case.argument.spelling.as_str(),
        message.spelling(&message.words_in(rival)),
    );
    match case.argument.kind {
        Kind::Email => code::is_near_miss(own, other),
        Kind::Phone => code::is_near_miss(&ending(own), &ending(other)),
        _ => false,
    }
}

/// "From which account?" "Charge it to 4471."
fn answers_something_else(case: &Case, reply: Indexed, rival: &Span) -> bool {
    let is_open = |prompt: Indexed| prompt.word_count() <= 12 && asks_openly(prompt);
    is_short_answer(reply, rival)
        && case.argument.kind == Kind::Number
        && case.target().measure(reply, rival).is_none()
        && case.conversation.prompt_of(reply.at).is_some_and(is_open)
        && case.inquiry.asks_for(reply.at, &case.argument.property) == Naming::No
}

fn asks_openly(prompt: Indexed) -> bool {
    prompt
        .all_words()
        .any(|word| lexicon!("question_words").has(word))
}

pub fn has_rival(case: &Case, message: Indexed) -> bool {
    let others = candidates(case.target(), &case.argument.spelling, message);
    others.iter().any(|other| is_rival(case, message, other))
}

/// The person's latest message moves a date or a time: "can we do 20 minutes earlier".
fn shift_in(case: &Case, message: Indexed) -> Option<Span> {
    let moves_it = |mention: &&Mention| {
        let (_, seconds) = mention.value.order();
        let fits = matches!(
            (case.argument.kind, seconds >= Unit::DAY),
            (Kind::Date, true) | (Kind::Time, false)
        );
        fits && is_shift(message, &mention.span()) && message.word_count() <= 12
    };
    let shift = message.mentions(Class::Measured).iter().find(moves_it)?;
    case.target()
        .siblings()
        .all(|(_, other)| other.end.is_none())
        .then(|| shift.span())
}

/// Whether a word such as "later" stands beside a length of time.
pub fn is_shift(message: Indexed, bytes: &Span) -> bool {
    let mut near = message
        .leading(bytes)
        .take(2)
        .chain(message.trailing(bytes).take(1));
    near.any(|word| lexicon!("shifts").has(word))
}

/// The assistant said that the value won't do and named another, which the person did not refuse.
fn substitute_before(case: &Case, reply: Indexed) -> Option<Location> {
    let offer = case
        .conversation
        .prompt_of(reply.at)
        .filter(|offer| offer.word_count() <= 30)?;
    let own = case.find_in(offer).pop()?.bytes;
    let mut near = offer
        .trailing(&own)
        .take(3)
        .chain(offer.leading(&own).take(2));
    let is_refused = near.any(|word| lexicon!("unavailable").has(word))
        && opening_intent(reply.text) != Intent::Declines;
    let mut others = candidates(case.target(), &case.argument.spelling, offer).into_iter();
    let other =
        others.find(|other| is_refused && other.start > own.end && is_rival(case, offer, other))?;
    Some(offer.locate(other))
}

/// Another value for this very field, which the call does not use.
pub fn is_rival(case: &Case, message: Indexed, rival: &Span) -> bool {
    let (target, written) = (case.target(), &case.argument.written);
    let is_alike = || {
        let code = message.slice(rival);
        code.len().abs_diff(written.len()) <= 2
            && code.contains(char::is_alphabetic) == written.contains(char::is_alphabetic)
    };
    let is_vague = message.mention_at(rival).any(|value| match value {
        Typed::Date(day) => matches!(day, Day::Within(_)),
        Typed::Number(number) => {
            number.ordinal
                || number.implied && (number.size().is_none() || is_shift(message, rival))
        }
        _ => false,
    });
    let is_aside = || {
        message
            .leading(rival)
            .any(|word| lexicon!("past").has(word))
            || target.kind == Kind::Person && message.leading(rival).any(|word| word == "my")
    };
    let own = || target.pointer(message, rival, target.property);
    let is_a_siblings = || {
        target
            .siblings()
            .any(|(_, other)| target.pointer(message, rival, other) > own())
    };
    // The town of an address is a part of it.
    let is_part = || {
        target.kind == Kind::Place
            && case
                .argument
                .spelling
                .contains(message.spelling(&message.words_in(rival)))
    };
    (target.kind != Kind::Identifier || is_alike())
        && !is_part()
        && !is_vague
        && !is_aside()
        && !case
            .find_in(message)
            .iter()
            .any(|found| overlap(&found.bytes, rival))
        && !case.inquiry.uses(message, rival)
        && !target.is_for_another(message, rival)
        && !is_a_siblings()
        && !is_ruled_out(target, message, rival)
}

/// The assistant read the value back or asked for the field, and the person gave another.
fn answers_anew(case: &Case, reply: Indexed, rival: &Span, is_strict: bool) -> bool {
    let Some(prompt) = case.conversation.prompt_of(reply.at) else {
        return false;
    };
    let (target, is_short) = (case.target(), is_short_answer(reply, rival));
    let asked = || case.inquiry.asks_for(reply.at, target.property);
    let is_read_back = !case.find_in(prompt).is_empty();
    if case.argument.in_list
        || is_read_back
            && opening_intent(reply.text) == Intent::Agrees
            && !reply.all_words().any(|w| w == "but")
    {
        return false;
    }
    match (is_strict, is_read_back) {
        (true, _) => {
            // A conversation may be about several orders, but seldom about several addresses.
            let is_objection = || {
                matches!(case.argument.kind, Kind::Email | Kind::Phone)
                    && reply.marks.contains(Marks::CHANGE)
            };
            is_read_back
                && !asks_openly(prompt)
                && (reply.word_count() <= reply.words_in(rival).len() + 2 || is_objection())
        }
        (false, true)
            if candidates(target, &case.argument.spelling, reply).len() > 1 && is_short =>
        {
            false
        }
        (false, true) => is_short || candidates(target, &case.argument.spelling, prompt).len() <= 2,
        (false, false) => {
            is_short && asked() == Naming::Named && target.siblings().next().is_none()
        }
    }
}

/// "Move it from Tuesday to Thursday", where the task has no second field for Thursday.
fn is_from_to(target: Target, message: Indexed, old: &Span, new: &Span) -> bool {
    let (old_words, new_words) = (message.words_in(old), message.words_in(new));
    message.leading(old).next() == Some("from")
        && message.spelling(&(old_words.end..new_words.start.max(old_words.end))) == "to"
        && target.property.end != Some(crate::contract::infer::End::From)
        && target.siblings().next().is_none()
        && message.mentions(Class::Time).len()
            < 2 + usize::from(target.kind != Kind::Time || message.marks.contains(Marks::CHANGE))
}

/// The task already ran with this value, and the person then named one that no call has tried.
fn is_asked_anew(case: &Case, said: usize, message: Indexed) -> bool {
    let conversation = case.conversation;
    let calls = |span: Span| conversation.messages[span].iter().flat_map(|m| &m.calls);
    let has_value = |sent: Indexed| !compare::find(case.argument, sent, conversation).is_empty();
    let is_latest = || {
        conversation
            .by(Role::User)
            .next()
            .is_some_and(|last| last.at == message.at)
    };
    let mut earlier = calls(said..message.at).filter(|call| call.name == case.inquiry.task.name());
    is_latest()
        && calls(message.at..conversation.visible.end).next().is_none()
        && earlier.any(|call| conversation.read(Role::Tool, &call.arguments, has_value))
}
