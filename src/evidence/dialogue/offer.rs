//! What the person made of something that the assistant put forward.

use crate::contract::infer::{among, is_function_word, row};
use crate::evidence::stance::{opens_with_no, yes};
use crate::evidence::text::{Class, Span, Text, is_everyday, phrases};

const MOST_POINTING_WORDS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uptake {
    Takes,
    /// One of several, from 0; none for the last.
    Picks(Option<usize>),
    /// A no and nothing more.
    Refuses,
    /// A no that goes on to say what is wrong.
    Amends,
    /// Asks for another.
    LooksOn,
    Ignores,
}

pub fn uptake(reply: &Text) -> Uptake {
    let looks_on = phrases!(
        "something else, anything else, somewhere else, anywhere else, what else, any other, any others, another one, other options,
         another option, different one, something different, alternative, alternatives, not that, dont like, dont want that,
         doesnt work, does not work, wont work, too late, too early, too expensive, cant make"
    );
    if let Some(pick) = pick(reply) {
        Uptake::Picks(pick)
    } else if looks_on.occur_in(reply) {
        Uptake::LooksOn
    } else if phrases!(
        "not now, not right now, not yet, not at the moment, not at this time, maybe later"
    )
    .occur_in(reply)
    {
        Uptake::Ignores
    } else if opens_with_no(reply) {
        let is_bare = reply.all_words().all(|word| {
            among!(word, "no nope nah not that s is it isnt one wrong right correct incorrect thanks thank you please dont do use i want nein danke non merci gracias")
        });
        if is_bare || reply.len() <= 3 && !reply.is(0, Class::Word) {
            Uptake::Refuses
        } else {
            Uptake::Amends
        }
    } else if approves(reply) {
        Uptake::Takes
    } else {
        Uptake::Ignores
    }
}

/// Whether a reply picks the option at `span` by a word of that option alone, or picks by a comparison.
pub fn points_at(reply: &Text, offer: &Text, span: &Span) -> bool {
    let parts_options = |at: &usize| {
        among!(offer.word(*at), "and or , ;")
            || offer.tokens[*at].sentence != offer.tokens[span.start].sentence
    };
    let start = (0..span.start)
        .rev()
        .find(parts_options)
        .map_or(0, |at| at + 1);
    let end = (span.end..offer.len())
        .find(parts_options)
        .unwrap_or(offer.len());
    let (mut names_it, mut names_another) = (false, false);
    for word in reply
        .all_words()
        .take(MOST_POINTING_WORDS)
        .filter(|word| !is_function_word(word))
    {
        let holds = |part: Span| offer.words(part).any(|offered| offered == word);
        let (inside, outside) = (
            holds(start..end),
            holds(0..start) || holds(end..offer.len()),
        );
        names_it |= inside && !outside;
        names_another |= outside && !inside && !is_everyday(word);
    }
    let compares = phrases!(
        "cheaper, cheapest, sooner, soonest, earliest, early, latest, middle one, bigger, biggest, smaller, smallest,
         larger, largest, newer, newest, older, oldest, closer, closest, faster, fastest"
    );
    let wants_all = phrases!("it all, all of it, in full").occur_in(reply)
        && !offer.words(start..end).any(|word| word == "minimum");
    let denies = reply.all_words().any(|word| among!(word, "not dont cant"));
    !denies && (names_it || !names_another && (wants_all || compares.occur_in(reply)))
}

/// A go-ahead for whatever is on the table.
pub fn orders_it(reply: &Text) -> bool {
    uptake(reply) == Uptake::Takes
        && phrases!("go for it, go ahead, book it, reserve it, take it, do it").occur_in(reply)
}

fn pick(reply: &Text) -> Option<Option<usize>> {
    (0..reply.len().min(24)).find_map(|at| {
        let rank = match reply.back(at, 1) {
            "the"
                if !reply.is(at + 1, Class::Word)
                    || among!(reply.word(at + 1), "one option please slot works is sounds") =>
            {
                row!(
                    reply.word(at),
                    "first former earlier|second|third|fourth|fifth|last latter later"
                )?
            }
            "option" => row!(reply.word(at), "1 one|2 two|3 three|4 four|5 five")?,
            _ if at == 0 && among!(reply.word(1), "one option") => {
                row!(reply.word(0), "first|second|third|fourth|fifth|last")?
            }
            _ => return None,
        };
        (!reply.leading(at).any(|word| word == "not")).then_some((rank < 5).then_some(rank))
    })
}

fn approves(reply: &Text) -> bool {
    let anywhere = phrases!(
        "sounds good, sounds great, sounds fine, sounds perfect, sounds like, that works, works for me, will work, would work, suits me,
         will do, i'll take, i will take, that one, this one, go with that, go ahead, let's do, book it, book that, reserve it, use that,
         use it, do that, i like that, i like it, is fine, is good, is great, is perfect, is right, is correct, is ok, is okay,
         s fine, s good, s great, s perfect, s right, s correct, s it, s the one, be great, be fine, be good, be perfect, why not,
         looks good, looks right, seems good, you got it, sounds lovely, sounds nice, sounds right, sounds ok, that'll do"
    );
    // Too casual for a confirmation, and a yes only where it is the whole reply.
    let is_casual_yes = phrases!(
        "ya, yah, ye, k, kk, go, go on, go on then, it is, that is, lovely, cool, deal, please"
    )
    .at(reply, 0)
    .is_some_and(|(_, end)| {
        reply.words(end..reply.len()).next().is_none() && !reply.tokens[0].in_question
    });
    let opens_clause =
        |at: &usize| *at == 0 || reply.is(at - 1, Class::Sign) && reply.word(at - 1) != "'";
    let is_plain = |at: usize| {
        !reply.tokens[at].in_question
            && !reply
                .leading(at)
                .any(|word| among!(word, "not dont if whether maybe"))
    };
    let hedges =
        phrases!("let me check, let me think, not sure, i'll check, get back to you, dont know");
    let opens_with_yes = (0..reply.len()).filter(opens_clause).any(|at| {
        yes().at(reply, at).is_some_and(|(_, end)| {
            reply.word(end) == ","
                || at == 0 && reply.word(0).starts_with('y') && reply.word(end) != "?"
                || is_plain(at)
        })
    });
    !hedges.occur_in(reply)
        && (opens_with_yes
            || is_casual_yes
            || (0..reply.len()).any(|at| anywhere.at(reply, at).is_some() && is_plain(at)))
}
