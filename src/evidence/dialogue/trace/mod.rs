//! Follows a value back through the conversation, newest message first.

mod offered;
mod reported;

use std::cell::OnceCell;

use super::exception::may_leave_out;
use super::offer::{Uptake, orders_it, points_at, uptake};
use super::sight::{Reading, Rival, Sight};
use super::tie::Tie;
use crate::contract::infer::{Kind, Measure, among};
use crate::evidence::Quote;
use crate::evidence::conversation::Part;
use crate::evidence::field::Field;
use crate::evidence::kinds::Fit;
use crate::evidence::passage::Passage;
use crate::evidence::sought::{Shape, Sought};
use crate::evidence::text::{Span, Text, phrases};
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
            (Role::User, None) if !sights.is_empty() && self.is_released(message, passage) => Some(
                Trail::Likely("the person held it back, and later said to go ahead"),
            ),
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

    /// The person's recent words since a message, newest first.
    fn said_after(&self, message: usize) -> impl Iterator<Item = &Passage> {
        let said = self.field.conversation.recent(|role| role == Role::User);
        said.take_while(move |(at, _)| *at > message)
            .map(|(_, passage)| passage)
    }

    /// "Don't cancel it yet", and later "go ahead".
    fn is_released(&self, message: usize, passage: &Passage) -> bool {
        phrases!("yet, until, for now").occur_in(&passage.text)
            && self.said_after(message).any(|reply| {
                uptake(&reply.text) == Uptake::Takes
                    && phrases!("now, go ahead").occur_in(&reply.text)
            })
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
