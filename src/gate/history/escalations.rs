//! Which answers to escalations still stand, and for which call.

use serde_json::{Map, Value};

use super::{Decision, History, OwnerAnswer, withdraws};
use crate::contract::{Blocker, Field, Task};
use crate::evidence::{Availability, Ruling};
use crate::gate::Binding;
use crate::wire::{Call, json};

impl<'a> History<'a> {
    /// An answer is for one call: not for the next, nor for a task that was called off.
    pub(super) fn still_stands(&self, answer: &OwnerAnswer) -> bool {
        let since = self.hand_over.or(self.last_user_message()).unwrap_or(0);
        let has_moved_on =
            self.after_last_call(&answer.task) > since || self.restarted.contains(&&*answer.task);
        let is_called_off = self.messages.iter().skip(since).any(withdraws);
        let is_decline = matches!(answer.decision, Decision::Decline { .. });
        let is_used = || {
            let mut later = self
                .messages
                .iter()
                .skip(since)
                .flat_map(|message| &message.calls);
            later.any(|call| self.is_answered_call(answer, call))
        };
        (answer.binding.is_exact() || !has_moved_on) && (is_decline || !is_called_off && !is_used())
    }

    fn is_answered_call(&self, answer: &OwnerAnswer, call: &Call) -> bool {
        let is_bound = |task: &Task| {
            let arguments = task.by_field(json::strict(&call.arguments).unwrap_or_default());
            answer.field.is_empty()
                || answer
                    .binding
                    .agrees_with(&Binding::of_call(task, &arguments, &answer.field))
        };
        call.name == answer.task && self.plan.task(&call.name).is_some_and(is_bound)
    }

    /// The answer that was given for this field of this very call. One that was given with no call, or
    /// with gaps in it, does not hold for an identifier that only came up afterwards.
    pub fn answer_for_call(
        &self,
        task: &Task,
        field: &str,
        arguments: &Map<String, Value>,
    ) -> Option<&'a OwnerAnswer> {
        let answer = self.answer_for(task, field, || Binding::of_call(task, arguments, field))?;
        let Some(hand_over) = self.hand_over.filter(|_| !answer.binding.is_exact()) else {
            return Some(answer);
        };
        let (before, no_call) = (self.conversation.part(0..hand_over + 1), Map::new());
        let (earlier, now) = (
            self.inquiry(&before, task, &no_call),
            self.inquiry(&self.conversation, task, arguments),
        );
        let is_new = |(at, own): (usize, &Field)| {
            let is_subject = own.name != field && task.properties[at].leaf().kind.is_exact();
            let Some(value) = arguments.get(&own.name).filter(|_| is_subject) else {
                return false;
            };
            let was_plain = || {
                matches!(earlier.availability(at), Availability::Stated { .. })
                    && earlier
                        .findings(at, value)
                        .iter()
                        .all(|found| found.ruling() == Ruling::Given)
            };
            let mut places = now
                .findings(at, value)
                .into_iter()
                .filter_map(|found| found.location);
            places.any(|place| place.message > hand_over) && !was_plain()
        };
        (!task.contract.fields.iter().enumerate().any(is_new)).then_some(answer)
    }

    /// The latest answer for this field of the call that `binding` stands for.
    pub fn answer_for(
        &self,
        task: &Task,
        field: &str,
        binding: impl FnOnce() -> Binding,
    ) -> Option<&'a OwnerAnswer> {
        let mut answers = self
            .answers
            .iter()
            .filter(|answer| answer.task == task.name() && answer.field == field)
            .peekable();
        let binding = answers.peek().map(|_| binding())?;
        answers
            .find(|answer| answer.binding.agrees_with(&binding))
            .copied()
    }

    /// What the conversation plainly gives for a task's other fields, where the model made no call.
    pub fn binding_without_call(&self, task: &Task, blocker: &Blocker) -> Binding {
        let others = task
            .contract
            .blockers
            .iter()
            .filter(|other| *other != blocker);
        let stated =
            others.filter_map(|other| self.plainly_in(0..self.messages.len(), task, other));
        let hashed = stated.filter_map(|(at, _, value)| {
            Some((
                task.contract.fields[at].name.clone(),
                Some(Binding::hash(&value?)),
            ))
        });
        Binding {
            values: hashed.collect(),
            is_whole: false,
        }
    }

    /// Whether the person has since turned to, say, another order.
    pub(super) fn has_new_subject(&self, task: &Task, hand_over: usize) -> bool {
        let (before, no_call) = (self.conversation.part(0..hand_over + 1), Map::new());
        let earlier = self.inquiry(&before, task, &no_call);
        task.contract.blockers.iter().any(|blocker| {
            let Some((at, location, value)) =
                self.plainly_in(hand_over + 1..self.messages.len(), task, blocker)
            else {
                return false;
            };
            let findings = earlier.findings(
                at,
                &value.unwrap_or_else(|| self.words_at(&location).into()),
            );
            earlier.availability(at) != Availability::Nothing
                && findings.iter().any(|found| found.ruling() != Ruling::Given)
        })
    }
}
