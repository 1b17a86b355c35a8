//! Values that the assistant named. They count once the person takes them up.

use super::attribution::candidates;
use super::case::{Case, Defect};
use super::correction::{has_rival, is_ruled_out};
use crate::contract::infer::Naming;
use crate::evidence::argument::Shape;
use crate::evidence::compare::{Fit, Match};
use crate::evidence::extract::Marks;
use crate::evidence::indexed::{Indexed, Location};
use crate::evidence::intent::{Intent, intent, opening_intent};
use crate::text::{Span, Text, is_everyday, is_gibberish, lexicon, overlap};
use crate::wire::Role;

/// What is wrong with the assistant's words as a source. A reply that is no plain yes lowers `fit`.
pub fn defect(case: &Case, offer: Indexed, bytes: &Span, fit: &mut Fit) -> Option<Defect> {
    let Some(reply) = case.conversation.reply_to(offer.at) else {
        return Some(Defect::NotTakenUp);
    };
    let (target, like) = (case.target(), &case.argument.spelling);
    let mut offered = candidates(target, like, offer);
    offered.retain(|other| overlap(other, bytes) || !case.inquiry.uses(offer, other));
    let is_one_of_several = offered.len() > 1 && offer.all_words().any(|word| word == "or");
    let pick = reply
        .all_words()
        .take(8)
        .find_map(|word| lexicon!("picks").row(word));
    if let Some(picked) = pick
        .and_then(|pick| offered.get(pick))
        .filter(|_| is_one_of_several)
    {
        return (!overlap(picked, bytes)).then_some(Defect::NotTakenUp);
    }
    // "The debit" picks the value that stands beside that word.
    let is_named = |value: &Span| {
        offer.leading(value).take(3).any(|word| {
            !is_everyday(word) && reply.find(word).next().is_some() && offer.find(word).count() == 1
        })
    };
    if !is_named(bytes)
        && !case.argument.in_list
        && reply.word_count() <= 4
        && offered.iter().any(is_named)
    {
        return Some(Defect::NotTakenUp);
    }
    let others = candidates(target, like, reply);
    let gives_another = !case.argument.in_list && has_rival(case, reply);
    let opening = &reply.text[..reply.text.floor_char_boundary(400)];
    let only_asks =
        reply.marks_of(0).contains(Marks::QUESTION) && opening.trim_end().ends_with('?');
    // "The Abbey has a double." "Does it have parking?" "It does." "Go for it."
    let agrees_later = || {
        let mut later = case.conversation.since(reply.at + 1, Role::User);
        later.any(|later| opening_intent(later.text) == Intent::Agrees)
    };
    let is_taken = match opening_intent(reply.text) {
        _ if gives_another => false,
        Intent::Agrees if !is_one_of_several => return None,
        Intent::Agrees => true,
        // A no that goes on to change something else leaves this value.
        Intent::Declines => {
            reply.content_beside(&(0..0)) > 1 && !wants_another(reply)
                || others
                    .iter()
                    .any(|other| is_ruled_out(target, reply, other))
        }
        Intent::Withdraws => false,
        Intent::Other => !is_gibberish(&Text::new(opening)) && (!only_asks || agrees_later()),
    };
    *fit = (*fit).min(Fit::Likely);
    (!is_taken).then_some(Defect::NotTakenUp)
}

fn wants_another(reply: Indexed) -> bool {
    reply.word_count() <= 12
        && reply
            .all_words()
            .any(|word| lexicon!("alternatives").has(word))
}

/// The assistant last named the value in a question about it alone, and the person said no.
pub fn declined(case: &Case) -> Option<Location> {
    let is_no = |reply: &Indexed| {
        let first = reply.word(0);
        (lexicon!("no").has(first) || reply.word_count() <= 8)
            && reply.all_mentions().is_empty()
            && opening_intent(reply.text) == Intent::Declines
    };
    let mut refusals = case.conversation.by(Role::User).filter(is_no);
    let refusal = refusals
        .find(|reply| {
            case.conversation.prompt_of(reply.at).is_some_and(|offer| {
                case.find_in(offer)
                    .iter()
                    .any(|found| is_all_it_asks(offer, &found.bytes))
            })
        })
        .or_else(|| refused_for_another(case))?;
    // A no is about one request. It lapses once that is done and the person has made another.
    let since = &case.conversation.messages[refusal.at..case.conversation.visible.end];
    let mut after_a_call = since.iter().skip_while(|message| message.calls.is_empty());
    let has_lapsed =
        case.argument.kind.is_exact() && after_a_call.any(|message| message.role == Role::User);
    let mut later = case.conversation.since(refusal.at + 1, Role::Assistant);
    (!has_lapsed && later.all(|offer| case.find_in(offer).is_empty())).then(|| refusal.whole())
}

/// The person's latest message says no to a question that names the value, and gives another.
fn refused_for_another<'a>(case: &Case<'a>) -> Option<Indexed<'a>> {
    let reply = case.conversation.by(Role::User).next()?;
    let may_be = lexicon!("no").has(reply.word(0))
        && !case.argument.in_list
        && !case.argument.property.purpose.reads
        && !reply.marks.contains(Marks::ADDITION);
    let offer = may_be.then(|| case.conversation.prompt_of(reply.at))??;
    let is_asked = |found: &Match| {
        offer
            .marks_of(offer.words_in(&found.bytes).start)
            .contains(Marks::QUESTION)
    };
    (case.find_in(offer).iter().any(is_asked) && has_rival(case, reply)).then_some(reply)
}

/// The message's question names these words, and nothing else that a no could be about.
fn is_all_it_asks(offer: Indexed, bytes: &Span) -> bool {
    let words = offer.words_in(bytes);
    let is_asked = |at: &usize| offer.marks_of(*at).contains(Marks::QUESTION);
    let others = (0..offer.word_count()).filter(|at| is_asked(at) && !words.contains(at));
    let is_short = offer.word_count() <= 12;
    (is_asked(&words.start) || is_short) && others.into_iter().all(|at| is_everyday(offer.word(at)))
}

/// The person's latest yes or no to a question about this flag.
pub fn answer_about_flag(case: &Case) -> Option<(bool, Location)> {
    let property = &case.argument.property;
    case.messages(Role::User).find_map(|reply| {
        let answer = match (opening_intent(reply.text), intent(reply.text)) {
            (Intent::Agrees, _) => true,
            (_, Intent::Declines) => false,
            _ => return None,
        };
        // A summary that lists the flag among other things is no question about it.
        let is_brief = case.conversation.prompt_of(reply.at)?.word_count() <= 60;
        (is_brief && case.inquiry.asks_for(reply.at, property) > Naming::No)
            .then(|| (answer, reply.whole()))
    })
}

pub fn answered_flag(case: &Case) -> Option<Location> {
    let Shape::Flag(flag) = case.argument.shape else {
        return None;
    };
    answer_about_flag(case).and_then(|(answer, location)| (answer == flag).then_some(location))
}
