//! Counts how often a field has been asked for, towards the contract's `max_asks`.

use serde_json::Value;

use super::recognise::last_words;
use super::{History, PastQuestion};
use crate::contract::{Blocker, Task};
use crate::gate::question::guard;
use crate::wire::marker::HISTORY_TAG;

impl<'a> History<'a> {
    /// Where the task now under way began: a call or a withdrawal starts the counts afresh.
    fn start_of(&self, task: &str) -> usize {
        let restart = self.hand_over.filter(|_| self.restarted.contains(&task));
        self.withdrawal(task)
            .max(restart)
            .unwrap_or(0)
            .max(self.after_last_call(task))
    }

    /// The questions about the task now under way, oldest first.
    pub fn current(&self, task: &str) -> Vec<&PastQuestion<'a>> {
        let mut questions: Vec<_> = self.questions.iter().filter(|q| q.task == task).collect();
        if !questions.is_empty() {
            let start = self.start_of(task);
            questions.retain(|question| question.message >= start);
        }
        questions
    }

    /// The history ends with a question of the gate's and the person's reply.
    pub fn ends_in_answer(&self) -> bool {
        let prompt =
            (self.turn_before(self.messages.len())).and_then(|last| self.turn_before(last));
        (self.questions.last()).is_some_and(|question| Some(question.message) == prompt)
    }

    /// How often the history's last replies end in these very words.
    pub fn times_said(&self, words: &str) -> usize {
        last_words(&self.messages)
            .take_while(|(_, text)| text == words)
            .count()
    }

    /// How often a blocker has been asked for, by the gate or in the model's own prose.
    pub fn asks(&self, task: &Task, blocker: &Blocker) -> usize {
        let mut in_prose = self.asks_in_prose(task, blocker);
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
        let field = &task.contract.lead(blocker).name;
        self.current(task.name())
            .iter()
            .filter(|q| q.field == *field)
            .count()
            + in_prose.len()
    }

    pub fn is_asked_enough(&self, task: &Task, blocker: &Blocker) -> bool {
        self.asks(task, blocker) >= task.contract.max_asks
    }

    /// The field and the value that stand in, once a blocker has been asked for often enough.
    pub fn due_default<'t>(
        &self,
        task: &'t Task,
        blocker: &'t Blocker,
    ) -> Option<(&'t str, &'t Value)> {
        let default = task
            .contract
            .members(blocker)
            .find_map(|f| Some((f.name.as_str(), f.default.as_ref()?)))?;
        self.is_asked_enough(task, blocker).then_some(default)
    }

    /// The messages in which the model asked for a blocker in its own prose. Only the unbroken run
    /// of this task's questions that ends the history counts.
    fn asks_in_prose(&self, task: &Task, blocker: &Blocker) -> Vec<usize> {
        let start = self.start_of(task.name());
        let (mut asks, mut asides) = (Vec::new(), 0);
        for (at, text) in last_words(&self.messages).take_while(|(at, _)| *at >= start) {
            if self.questions.iter().any(|question| question.message == at) {
                continue;
            }
            let is_tagged = self.messages[at].text.trim_start().starts_with(HISTORY_TAG);
            let is_question = is_tagged || guard::question_marks(&text) > 0;
            match guard::subject(&text, task, is_tagged || task.contract.is_strict())
                .filter(|_| is_question)
            {
                Some(asked) => asks.extend((asked == blocker).then_some(at)),
                None if asides == 1 => break,
                None => asides += 1,
            }
        }
        asks
    }
}
