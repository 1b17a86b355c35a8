//! Follows a value back through the conversation, newest message first.

use std::cell::OnceCell;

use super::offer::{Uptake, uptake};
use super::sight::{Reading, Rival, Sight};
use super::tie::Tie;
use crate::contract::infer::{Kind, Measure, among};
use crate::evidence::Quote;
use crate::evidence::conversation::Part;
use crate::evidence::field::Field;
use crate::evidence::kinds::Fit;
use crate::evidence::sought::{Shape, Sought};
use crate::wire::{CLARIFY, Role};

/// A quick search reads this many bytes of the newest dialogue in full.
const NEAR_BYTES: usize = 1500;

/// Which parts of the history a search reads.
#[derive(Clone, Copy)]
pub enum Reach<'r> {
    /// The newest dialogue, and beyond it only what spells the value or may correct it.
    Quick,
    Whole,
    /// These parts, as message and part, oldest first.
    Only(&'r [(usize, usize)]),
}

#[derive(Debug, PartialEq)]
pub enum Trail {
    Found(Quote),
    /// Says why it is not certain.
    Likely(&'static str),
    Outdated,
    Refused,
    /// `rivalled` where the person gave another value for the field.
    Nothing {
        rivalled: bool,
    },
}

pub fn trace(field: &Field, sought: &Sought, reach: Reach) -> Trail {
    let conversation = field.conversation;
    let mut walk = Walk {
        field,
        sought,
        rival: Rival::None,
        likely: None,
        turned_down: false,
        in_other_task: false,
        first_call: OnceCell::new(),
    };
    if let Reach::Only(places) = reach {
        let mut parts = places.iter().rev().filter_map(|(message, part)| {
            Some((*message, conversation.parts(*message).get(*part)?))
        });
        return parts
            .find_map(|(message, part)| walk.read(message, part))
            .unwrap_or_else(|| walk.end());
    }
    let mut near = NEAR_BYTES;
    for (at, message) in conversation.messages.iter().enumerate().rev() {
        if walk.rival == Rival::Soft
            && !message.calls.is_empty()
            && sought.is_spelt_in(conversation.arguments(at))
        {
            walk.rival = Rival::Firm;
        }
        if let Some(call) = message.calls.last().filter(|call| call.name != CLARIFY) {
            walk.in_other_task =
                call.name != field.subject.task && !call.arguments.contains(&field.property.name);
        }
        let is_heard = field.may_come_from(message.role)
            && (message.role != Role::Assistant || conversation.reply_to(at).is_some());
        for part in if is_heard {
            conversation.parts(at)
        } else {
            &[]
        }
        .iter()
        .rev()
        {
            let is_dialogue = matches!(message.role, Role::User | Role::Assistant);
            let is_near = is_dialogue && near > 0;
            near = near.saturating_sub(if is_dialogue { part.raw.len() } else { 0 });
            let is_thorough = matches!(reach, Reach::Whole)
                && (message.role != Role::Tool || sought.may_be_reported_in(part.lower()));
            let is_read = is_thorough
                || is_near
                || sought.is_spelt_in(part.lower())
                || message.role == Role::User && part.may_correct();
            if is_read && let Some(trail) = walk.read(at, part) {
                return trail;
            }
        }
    }
    walk.end()
}

struct Walk<'w> {
    field: &'w Field<'w>,
    sought: &'w Sought,
    /// The strongest other value met so far, and so newer than anything still to come.
    rival: Rival,
    likely: Option<&'static str>,
    /// The person said no to it, which leaves only their own earlier words standing.
    turned_down: bool,
    /// The nearest later call is of a tool that lacks this field.
    in_other_task: bool,
    /// The first message whose calls use the value.
    first_call: OnceCell<Option<usize>>,
}

impl<'w> Walk<'w> {
    fn read(&mut self, message: usize, part: &'w Part) -> Option<Trail> {
        let role = self
            .field
            .conversation
            .messages
            .get(message)
            .map(|message| message.role)
            .filter(|role| self.field.may_come_from(*role))?;
        let reply = match role {
            Role::Assistant => self.reply_that_counts(message)?,
            _ => Uptake::Ignores,
        };
        let passage = part.passage();
        let reading = Reading::new(self.field, self.sought, message, passage);
        let mut sights = reading.sights();
        sights.retain(|sight| {
            sight.tie > Tie::Opposite || sight.tie == Tie::Opposite && self.may_turn_round(message)
        });
        let best = sights
            .iter()
            .filter(|sight| !sight.ruled_out)
            .min_by_key(|sight| std::cmp::Reverse((sight.tie >= Tie::Loose, sight.fit)));
        match (role, best) {
            (Role::User, Some(best))
                if sights[0].ruled_out && sights[0].span.start > best.span.start
                    || reading.is_corrected_after(best) =>
            {
                Some(self.stop(Trail::Outdated))
            }
            (Role::User, Some(best))
                if self.field.in_list
                    && self.rival == Rival::Firm
                    && !reading.alternatives().is_empty() =>
            {
                Some(Trail::Found(reading.quote(&best.span)))
            }
            (Role::User, Some(best)) if !self.turned_down || best.fit == Fit::Same => {
                self.weigh(&reading, best)
            }
            (Role::User, None) if !sights.is_empty() => Some(self.stop(Trail::Refused)),
            (Role::User, _) => self.meet(reading.rival(), passage.replaces()),
            (Role::Assistant, _) => self.offered(message, reply, &reading, best),
            (Role::Tool | Role::System, Some(best))
                if !self.turned_down && best.fit == Fit::Same =>
            {
                self.reported(message, role, &reading, best)
            }
            _ => None,
        }
    }

    fn end(&self) -> Trail {
        self.stop(if self.turned_down {
            Trail::Refused
        } else {
            Trail::Nothing {
                rivalled: self.rival != Rival::None,
            }
        })
    }

    /// A likely mention that is newer stands against whatever ends the search.
    fn stop(&self, trail: Trail) -> Trail {
        self.likely.map_or(trail, Trail::Likely)
    }

    fn meet(&mut self, rival: Rival, is_explicit: bool) -> Option<Trail> {
        let rival = match rival {
            Rival::Soft if self.in_other_task => Rival::None,
            Rival::Firm if self.in_other_task && !is_explicit => Rival::Spent,
            other => other,
        };
        self.rival = self.rival.max(rival);
        self.likely
            .filter(|_| rival == Rival::Firm)
            .map(Trail::Likely)
    }

    fn weigh(&mut self, reading: &Reading, sight: &Sight) -> Option<Trail> {
        match (sight.fit, sight.tie) {
            _ if self.rival == Rival::Firm => return Some(self.stop(Trail::Outdated)),
            _ if self.rival == Rival::Spent => {
                return Some(Trail::Likely(
                    "another value was given later, perhaps for another task",
                ));
            }
            (Fit::Same, Tie::Loose | Tie::Asked | Tie::Own) => {
                return Some(Trail::Found(reading.quote(&sight.span)));
            }
            (Fit::Same, _) => self.likely = Some("it was said, but perhaps of something else"),
            (Fit::Likely, Tie::Loose | Tie::Asked | Tie::Own) => {
                self.likely = Some("it is a likely reading of other words")
            }
            (Fit::Likely, _) => {}
        }
        None
    }

    /// What the person made of the assistant's message, unless that spares us reading it.
    fn reply_that_counts(&self, message: usize) -> Option<Uptake> {
        let conversation = self.field.conversation;
        let reply = conversation
            .parts(conversation.reply_to(message)?)
            .first()?;
        Some(uptake(&reply.passage().text))
            .filter(|reply| *reply != Uptake::Ignores || self.rival == Rival::Soft)
    }

    fn offered(
        &mut self,
        message: usize,
        reply: Uptake,
        reading: &Reading,
        sight: Option<&Sight>,
    ) -> Option<Trail> {
        let Some(sight) = sight.filter(|sight| sight.fit == Fit::Same && sight.tie >= Tie::Loose)
        else {
            return (reply == Uptake::Takes && reading.proposes_another())
                .then(|| self.meet(Rival::Firm, false))
                .flatten();
        };
        if self.rival == Rival::Soft {
            self.rival = Rival::Firm;
        }
        let text = &reading.passage.text;
        let is_asked = text.tokens[sight.span.start].in_question;
        let question = text.request();
        let asks_approval = is_asked
            || question
                .iter()
                .any(|word| among!(word, "that it this one correct right ok okay"))
                && question.len() <= 8;
        let others = reading.alternatives();
        let is_listed = others.iter().any(|other| {
            text.words(other.end.min(sight.span.end)..other.start.max(sight.span.start))
                .take(4)
                .any(|word| word == "or")
        });
        let place = others
            .iter()
            .filter(|other| other.start < sight.span.start)
            .count();
        match reply {
            // "Tuesday is full. How about Wednesday?"
            Uptake::Takes
                if !is_asked
                    && reading.proposes_another()
                    && text.trailing(&sight.span).any(|word| {
                        among!(word, "full unavailable not isnt booked taken sold closed")
                    }) =>
            {
                return self.meet(Rival::Firm, false);
            }
            Uptake::Amends | Uptake::LooksOn
                if is_listed
                    && others.len() == 1
                    && self.rival == Rival::None
                    && !self.turned_down
                    && self.declines_another(message) =>
            {
                self.likely = Some("the person turned down the other of two offers");
            }
            Uptake::Picks(pick) if !others.is_empty() && pick.unwrap_or(others.len()) != place => {
                self.turned_down = matches!(
                    self.sought.kind,
                    Kind::Date | Kind::Time | Kind::Identifier | Kind::Email | Kind::Choice
                ) || is_listed
            }
            Uptake::Takes if is_listed && self.rival == Rival::None => {
                self.likely = Some("the person said yes to a choice between several")
            }
            Uptake::Takes | Uptake::Picks(_) if !self.turned_down => {
                return self.weigh(reading, sight);
            }
            Uptake::Refuses if is_asked && self.field.claimed(reading.passage).is_empty() => {
                return Some(self.stop(Trail::Refused));
            }
            Uptake::Refuses => self.turned_down |= asks_approval,
            Uptake::LooksOn => {
                self.turned_down |= asks_approval
                    || matches!(
                        self.sought.kind,
                        Kind::Name | Kind::Person | Kind::Identifier
                    )
            }
            Uptake::Amends
                if self.rival == Rival::None
                    && !self.turned_down
                    && self.amends_another(message) =>
            {
                self.likely = Some("it was read back, and the person changed only something else");
            }
            Uptake::Amends => self.turned_down |= asks_approval && self.rival == Rival::None,
            _ => {}
        }
        None
    }

    fn declines_another(&self, message: usize) -> bool {
        let conversation = self.field.conversation;
        conversation.reply_to(message).is_some_and(|reply| {
            conversation.parts(reply).first().is_some_and(|part| {
                Reading::new(self.field, self.sought, reply, part.passage()).only_rules_out_others()
            })
        })
    }

    /// The reply to a read-back gives one of the call's other values.
    fn amends_another(&self, message: usize) -> bool {
        let conversation = self.field.conversation;
        let parts = conversation
            .reply_to(message)
            .map_or(&[][..], |reply| conversation.parts(reply));
        parts
            .first()
            .is_some_and(|part| !self.field.claimed(part.passage()).is_empty())
    }

    fn reported(
        &mut self,
        message: usize,
        role: Role,
        reading: &Reading,
        sight: &Sight,
    ) -> Option<Trail> {
        // Results and prompts are full of small numbers, and prompts list every allowed value.
        let is_chance = match self.sought.shape {
            // Unless the field is as plain as a list of scores or a calculator's operand.
            Shape::Number(_, unit) if role == Role::Tool && unit.measure == Measure::Unknown => {
                false
            }
            Shape::Number(number, _) => {
                sight.tie != Tie::Own
                    && number.fract() == 0.0
                    && number.abs() < 10.0
                    && reading.passage.text.len() > 8
            }
            Shape::Identifier => {
                sight.tie != Tie::Own && self.sought.written.len() < 2 && role == Role::System
            }
            Shape::Choice(_) => {
                role == Role::System
                    && sight.tie != Tie::Own
                    && reading
                        .alternatives()
                        .iter()
                        .any(|other| other.start.abs_diff(sight.span.start) < 6)
            }
            Shape::Flag(..) if role == Role::System => {
                return self.weigh(
                    reading,
                    &Sight {
                        fit: Fit::Likely,
                        ..sight.clone()
                    },
                );
            }
            _ => false,
        };
        if is_chance || role == Role::Tool && self.is_echo(message) {
            return None;
        }
        self.weigh(reading, sight)
    }

    /// The model had the value before this result gave it back.
    fn is_echo(&self, result: usize) -> bool {
        let conversation = self.field.conversation;
        let uses_it = |at: &usize| {
            !conversation.messages[*at].calls.is_empty()
                && self.sought.is_spelt_in(conversation.arguments(*at))
        };
        if self.sought.written.len() < 4 || self.sought.kind == Kind::Boolean {
            // So short a value turns up by chance in other calls.
            return (0..result)
                .rev()
                .take(64)
                .find(|at| conversation.messages[*at].role == Role::Assistant)
                .is_some_and(|call| uses_it(&call));
        }
        self.first_call
            .get_or_init(|| (0..conversation.messages.len()).find(uses_it))
            .is_some_and(|call| call < result)
    }

    /// A journey's end can be the start of the next one.
    fn may_turn_round(&self, message: usize) -> bool {
        let since = self
            .field
            .conversation
            .recent(|role| role == Role::User)
            .take_while(|(at, _)| *at >= message);
        since.into_iter().any(|(at, passage)| {
            at > message
                && self.field.conversation.messages[message..at]
                    .iter()
                    .take(32)
                    .any(|between| !between.calls.is_empty())
                || self.sought.kind == Kind::Place
                    && passage
                        .text
                        .all_words()
                        .any(|word| among!(word, "back return reverse opposite round"))
        })
    }
}
