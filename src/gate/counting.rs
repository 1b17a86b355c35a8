//! Which of the history's questions count against a field of the task now under way.

use serde_json::Map;

use super::judge::Holding;
use super::thread::Past;
use super::{OwnerAnswer, Scene, wording};
use crate::contract::{Blocker, Task};
use crate::evidence::{Availability, Location, Ruling};
use crate::wire::{Message, Role};

impl<'a> Scene<'a> {
    /// Settles what the history's text alone leaves open.
    pub(super) fn read_thread(&mut self, answers: &[OwnerAnswer]) {
        let questions = self.thread.questions.iter();
        self.thread.questions = questions.filter(|q| self.is_meant(q)).cloned().collect();
        let hands_over = |m: &Message| {
            m.role == Role::Assistant && m.text.trim_end().ends_with(wording::HANDS_OVER)
        };
        let hand_over = self.messages.iter().rposition(hands_over);
        if let Some(at) = hand_over {
            let asked = |task: &&Task| !self.thread.current(task.name()).is_empty();
            let answered = |task: &&Task| answers.iter().any(|answer| answer.task == task.name());
            let tasks = self
                .plan
                .tasks
                .iter()
                .filter(|task| asked(task) || answered(task));
            let moved_on = tasks.filter(|task| self.has_new_subject(task, at));
            self.thread.restarts = moved_on.map(|task| (task.name().to_owned(), at)).collect();
        }
        // An answer was given for one call: not for the next, nor for a task that was called off.
        let since = hand_over.or(self.thread.last_user_message()).unwrap_or(0);
        let stands = |answer: &&OwnerAnswer| !self.thread.has_ended_since(&answer.task, since);
        self.answers = answers.iter().filter(stands).cloned().collect();
    }

    /// One text can stand for several tasks or fields, of which this conversation meant one.
    fn is_meant(&self, question: &Past) -> bool {
        let same_text = self
            .thread
            .questions
            .iter()
            .filter(|q| q.message == question.message);
        let (fields, tasks): (Vec<_>, Vec<_>) = same_text.partition(|q| q.task == question.task);
        let mut later_calls = self.messages[question.message..]
            .iter()
            .flat_map(|m| &m.calls);
        let is_candidate =
            |name: &str| name == question.task || tasks.iter().any(|q| q.task == name);
        if !tasks.is_empty()
            && later_calls
                .find(|call| is_candidate(&call.name))
                .is_some_and(|call| call.name != question.task)
        {
            return false;
        }
        let Some(task) = self.plan.task(&question.task).filter(|_| fields.len() > 1) else {
            return true;
        };
        // The gate asks in contract order, for what has not been given.
        let is_one_of_them =
            |b: &&Blocker| fields.iter().any(|q| q.field == task.contract.lead(b).name);
        let mut blockers = task.contract.blockers.iter().filter(is_one_of_them);
        let asked = blockers.find(|blocker| {
            self.plainly_in(0..question.message, task, blocker)
                .is_none()
        });
        asked.is_none_or(|blocker| task.contract.lead(blocker).name == question.field)
    }

    /// Whether the person has since turned to, say, another order.
    fn has_new_subject(&self, task: &Task, hand_over: usize) -> bool {
        let (before, no_call) = (self.conversation.part(0..hand_over + 1), Map::new());
        let earlier = self.inquiry(&before, task, &no_call);
        task.contract.blockers.iter().any(|blocker| {
            let after = hand_over + 1..self.messages.len();
            let Some((at, location, value)) = self.plainly_in(after, task, blocker) else {
                return false;
            };
            let value = value.unwrap_or_else(|| self.words_at(&location).into());
            let findings = earlier.findings(at, &value);
            matches!(earlier.availability(at), Availability::Stated { .. })
                && findings
                    .iter()
                    .any(|found| found.rule.ruling != Ruling::Given)
        })
    }

    /// The member, the words and the value that these messages by themselves plainly give.
    fn plainly_in(
        &self,
        messages: std::ops::Range<usize>,
        task: &Task,
        blocker: &Blocker,
    ) -> Option<(usize, Location, Option<serde_json::Value>)> {
        let (conversation, no_call) = (self.conversation.part(messages), Map::new());
        let inquiry = self.inquiry(&conversation, task, &no_call);
        blocker
            .members
            .iter()
            .find_map(|&at| match inquiry.availability(at) {
                Availability::Stated { location, value } => Some((at, location, value)),
                Availability::Maybe | Availability::Nothing => None,
            })
    }

    /// How often a blocker has been asked for, by the gate or in the model's own prose.
    pub(super) fn asks(&self, task: &Task, blocker: &Blocker) -> usize {
        let field = &task.contract.lead(blocker).name;
        let current = self.thread.current(task.name());
        let mut in_prose = self.thread.asks_in_prose(task, blocker);
        if !in_prose.is_empty() {
            // Prose from before the task came up was about something else.
            let others = task
                .contract
                .blockers
                .iter()
                .filter(|other| *other != blocker);
            let given =
                others.filter_map(|other| self.plainly_in(0..self.messages.len(), task, other));
            let came_up = given.map(|(_, quote, _)| quote.message).min().unwrap_or(0);
            in_prose.retain(|&at| at > came_up);
        }
        current.iter().filter(|q| q.field == *field).count() + in_prose.len()
    }

    pub(super) fn is_asked_enough(&self, task: &Task, blocker: &Blocker) -> bool {
        self.asks(task, blocker) >= task.contract.max_asks
    }

    /// Whether anything shows that the person wants this task done.
    pub(super) fn is_under_way(&self, task: &Task) -> bool {
        let is_given = |blocker| matches!(self.holding(task, blocker), Holding::Usable(_));
        self.pinned
            .is_some_and(|pinned| pinned.name() == task.name())
            || !self.thread.current(task.name()).is_empty()
            || task.contract.blockers.iter().any(is_given)
    }
}
