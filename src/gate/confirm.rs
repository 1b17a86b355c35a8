//! Reading values back before a task that can't be undone.

use super::thread::Past;
use super::turn::Turn;
use super::{Escalation, EscalationReason, Question, QuestionKind, Scene, Verdict, wording};
use crate::contract::Task;
use crate::evidence::Stance;

impl<'a> Scene<'a> {
    /// The read-back that the person's latest message answers, and how they took it.
    pub(super) fn answered_read_back(&self, task: &Task) -> Option<(&Past<'a>, Stance)> {
        let past = self.read_backs(task).pop()?;
        let (reply, _) = self.thread.reply_to(past.message)?;
        let is_latest = Some(reply) == self.thread.last_user_message();
        // A yes after another message of the assistant's may be a yes to that one.
        if !is_latest || reply != past.message + 1 {
            return None;
        }
        Some((past, self.thread.stance_on(past)?))
    }

    fn read_backs(&self, task: &Task) -> Vec<&Past<'a>> {
        let mut questions = self.thread.current(task.name());
        questions.retain(|question| question.kind == QuestionKind::Confirmation);
        questions
    }
}

impl Turn<'_> {
    /// None where the person has said yes to exactly this read-back.
    pub(super) fn confirm(&mut self, task: &Task, read_back: String) -> Option<Box<Verdict>> {
        let scene = self.scene;
        let answered = scene.answered_read_back(task);
        let stance = answered.filter(|(past, _)| past.text == read_back);
        match stance.map(|(_, stance)| stance) {
            Some(Stance::Agrees) => return None,
            Some(Stance::Declines) => return Some(self.say(task, wording::NOT_CONFIRMED)),
            _ => {}
        }
        // A person who changes the values may hear them again as often as they like.
        let fruitless = |past: &&Past| {
            past.text == read_back || scene.thread.stance_on(past) == Some(Stance::Agrees)
        };
        let times = scene.read_backs(task).into_iter().filter(fruitless).count();
        let contract = &task.contract;
        let mut question = Question::new(QuestionKind::Confirmation, read_back, Some(contract));
        question.pending = Some(contract.pending_confirmation());
        if times < contract.max_asks {
            return Some(self.ship(task, question));
        }
        let reason = EscalationReason::MaxAsks;
        let message = wording::asked_enough("confirmation");
        Some(self.escalate(task, Escalation { reason, question }, message))
    }
}
