//! What the person made of something that the assistant put forward.

use crate::contract::infer::{among, row};
use crate::evidence::stance::{opens_with_no, yes};
use crate::evidence::text::{Class, Text, phrases};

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
         looks good, looks right, seems good, you got it"
    );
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
            || (0..reply.len()).any(|at| anywhere.at(reply, at).is_some() && is_plain(at)))
}
