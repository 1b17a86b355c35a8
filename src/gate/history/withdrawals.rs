//! Whether the person has called off an escalated call.
//!
//! A "never mind" may be about anything, so it counts only where it answers the turn that spoke of
//! the call, or where it names the call.

use super::escalations::words;
use super::{History, KnownEscalation, withdraws};
use crate::gate::question::guard;
use crate::gate::{Binding, Digest};
use crate::text::{Text, in_words, is_function_word, lexicon};
use crate::wire::{Call, Role};

/// The turn that withdraws a call closes its escalation. Later turns read this many of the person's
/// messages again, in case that could not be written.
const LOOK_BACK: usize = 16;
/// Only so many bytes of a message are read.
const OPENING: usize = 400;

fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING)]
}

/// The clauses of a message that open with words such as "never mind".
fn withdrawing_clauses(text: &str) -> impl Iterator<Item = &str> {
    let sentences = opening(text).split(". ");
    let clauses = sentences.flat_map(|sentence| sentence.split([',', ';', '!', '?', '\n']));
    clauses.filter(|clause| lexicon!("withdrawals").at(&Text::new(clause), 0).is_some())
}

/// One of the person's latest messages.
pub(super) struct Said {
    at: usize,
    /// The position of the turns that answered it.
    position: i64,
}

impl History<'_> {
    /// Oldest first.
    pub(super) fn latest_said(&self) -> Vec<Said> {
        let messages = self.messages.iter().enumerate().rev();
        let by_person = messages.filter(|(_, message)| message.role == Role::User);
        let said = by_person.take(LOOK_BACK).map(|(at, _)| Said {
            at,
            position: Digest::position(&self.messages[..=at]).short(),
        });
        said.collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// The places in `said` of the messages whose turns spoke of the escalation. A client that trims
    /// its history moves every position, and then only the latest hand-over can be placed.
    fn raised_after(&self, escalation: &KnownEscalation, said: &[Said]) -> Vec<usize> {
        let places = 0..said.len();
        let mut found: Vec<_> = places
            .filter(|&place| escalation.positions.contains(&said[place].position))
            .collect();
        if let Some(hand_over) = self.hand_over
            && found.is_empty()
            && escalation.is_latest
        {
            found.extend(said.iter().rposition(|said| said.at < hand_over));
        }
        found
    }

    pub(super) fn is_withdrawn(&self, escalation: &KnownEscalation, said: &[Said]) -> bool {
        let raised = self.raised_after(escalation, said);
        let Some(&latest) = raised.last() else {
            // The client has trimmed the turn away, or rewound its history.
            let reply = self.hand_over.and_then(|at| self.reply_to(at));
            let last = said.last().map_or("", |said| self.messages[said.at].text);
            return escalation.is_latest && reply.is_some_and(|(_, reply)| withdraws(&reply))
                || withdrawing_clauses(last).any(|clause| names_call(escalation, clause));
        };
        let mut later = said.iter().enumerate().skip(raised[0] + 1);
        later.any(|(place, Said { at, .. })| {
            let message = &self.messages[*at];
            let is_about_it = || {
                raised.contains(&(place - 1))
                    || place > latest && self.names_only_task(escalation, said[latest].at, *at)
            };
            withdraws(message) && is_about_it()
                || withdrawing_clauses(message.text).any(|clause| names_call(escalation, clause))
        })
    }

    /// Whether the message `at`, or the statement that it answers, names the task, of which nothing
    /// else has come up since the turn after the message `raised`.
    fn names_only_task(&self, escalation: &KnownEscalation, raised: usize, at: usize) -> bool {
        let task = &escalation.task;
        let since = self.reply_to(raised).map_or(at, |(reply, _)| reply);
        let mut calls = self.messages[since..at].iter().flat_map(|m| m.calls);
        let mut questions = self.questions.iter().filter(|past| past.task == *task);
        let has_rival = calls.any(|call| self.plan.is_call_of(call, task))
            || questions.any(|past| (since..at).contains(&past.message));
        let name = in_words(task);
        let names_task = |text: &str| {
            let mut said = guard::words(opening(text)).into_iter();
            said.any(|word| !is_function_word(&word) && name.split(' ').any(|own| own == word))
        };
        let before = &self.messages[self.turn_before(at).unwrap_or(0)];
        let is_statement =
            before.role == Role::Assistant && guard::question_marks(before.text) == 0;
        escalation.is_latest
            && !has_rival
            && (names_task(self.messages[at].text) || is_statement && names_task(before.text))
    }

    /// Whether the person answered the hand-over with a correction, and the model then made these
    /// calls in the place of the escalated one.
    pub fn is_replaced(&self, escalation: &KnownEscalation, calls: &[Call]) -> bool {
        let Some(last) = self.last_user_message() else {
            return false;
        };
        let corrects = || {
            let text = Text::new(opening(self.messages[last].text));
            let takes_back = lexicon!("withdrawals").occurs_in(&text)
                || lexicon!("correction").occurs_in(&text)
                || lexicon!("change").occurs_in(&text);
            takes_back && !lexicon!("addition").occurs_in(&text)
        };
        let follows_hand_over = || {
            let said = self.latest_said();
            let raised = self.raised_after(escalation, &said);
            raised.last().map(|place| place + 2) == Some(said.len())
        };
        calls
            .iter()
            .any(|call| self.plan.is_call_of(call, &escalation.task))
            && corrects()
            && !self.is_among(escalation, calls)
            && follows_hand_over()
    }
}

/// Whether a clause has numbers or codes, and each is one of the call's values.
fn names_call(escalation: &KnownEscalation, clause: &str) -> bool {
    let values = words(clause).filter(|word| word.contains(char::is_numeric));
    let mut hashes = values.map(|word| Binding::hash(&word.into())).peekable();
    hashes.peek().is_some() && hashes.all(|hash| escalation.call.hashes().any(|own| *own == hash))
}
