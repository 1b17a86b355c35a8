//! A question that the model asked in plain text, where it must not pass as it is.

use serde_json::json;

use super::judge::Holding;
use super::{QuestionKind, Scene, guard};
use crate::contract::{Blocker, Task};
use crate::wire::{Answer, CLARIFY, Call};

/// Anything longer probably answers something as well, and must not be lost.
const LONGEST_BARE_QUESTION: usize = 160;

impl<'a> Scene<'a> {
    /// Prose that only asks for a field past its cap, or repeats the question just answered,
    /// as the `clarify` call that it stands for. Small models copy the form of their last reply,
    /// and find their way back to the tools once they see their question as a call.
    pub(super) fn as_clarify_call(&self, answer: &Answer) -> Option<Answer> {
        let text = answer.text.trim();
        let is_prose = answer.calls.is_empty() && answer.marker.is_none();
        if !is_prose
            || text.len() > LONGEST_BARE_QUESTION
            || text.contains('\n')
            || guard::question_marks(text) != 1
        {
            return None;
        }
        let (task, blocker) = self.repeated(text).or_else(|| self.past_cap(text))?;
        let mut arguments = json!({"field": task.contract.lead(blocker).name, "question": text});
        if self.plan.tasks.len() > 1 {
            arguments["task"] = task.name().into();
        }
        let call = Call {
            id: "call_asked".into(),
            name: CLARIFY.into(),
            arguments: arguments.to_string(),
            ..Call::default()
        };
        Some(Answer {
            calls: vec![call],
            ..Answer::default()
        })
    }

    fn repeated(&self, text: &str) -> Option<(&'a Task, &'a Blocker)> {
        let last = self.thread.questions.last()?;
        let task = self.plan.task(&last.task)?;
        let blocker = task.contract.blocker_of(&last.field)?;
        let repeats = last.kind == QuestionKind::Open
            && last.text == text
            && !self.thread.current(task.name()).is_empty();
        let is_answered = || matches!(self.holding(task, blocker), Holding::Usable(_));
        (repeats && (is_answered() || self.is_asked_enough(task, blocker)))
            .then_some((task, blocker))
    }

    fn past_cap(&self, text: &str) -> Option<(&'a Task, &'a Blocker)> {
        let tasks = self.plan.tasks.iter();
        let mut tasks = tasks.filter(|task| {
            task.contract.is_strict() || !self.thread.current(task.name()).is_empty()
        });
        tasks.find_map(|task| {
            let blocker = guard::subject(text, task, false)?;
            let is_due = guard::passes(text, task, blocker) && self.is_asked_enough(task, blocker);
            (is_due && self.is_under_way(task)).then_some((task, blocker))
        })
    }
}
