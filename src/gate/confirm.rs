//! Reading values back before a task that can't be undone.

use super::thread::Past;
use super::turn::{Step, Turn};
use super::{
    Escalation, EscalationReason, Question, QuestionKind, Scene, Verdict, Violation, ViolationKind,
    guard, wording,
};
use crate::contract::Task;
use crate::evidence::{Intent, intent};
use crate::wire::{Answer, Role};

/// Words that narrow or question a yes. "Correct" does where it is a verb.
const RESERVATIONS: [&str; 7] = ["just", "only", "one", "first", "second", "last", "correct"];
/// Words that add nothing to a yes.
const FILLERS: [&str; 12] = [
    "her", "him", "them", "it", "that", "the", "to", "for", "my", "and", "now", "please",
];

/// How a reply takes a read-back. It releases what can't be undone, so a doubtful yes is none.
fn intent_on(read_back: &str, reply: &str) -> Intent {
    let (said, read) = (guard::words(reply), guard::words(read_back));
    let is_verdict =
        |word: &String| word == "correct" && said.last() == Some(word) && said[0] != "please";
    let reserves = |word: &String| RESERVATIONS.contains(&word.as_str()) && !is_verdict(word);
    let is_doubtful = guard::question_marks(reply) > 0 || said.iter().any(reserves);
    // "Yes, pay her." Of several calls, such words might pick out one.
    let repeats = |(yes, rest): (&str, &str)| {
        let is_known = |word: &String| read.contains(word) || FILLERS.contains(&word.as_str());
        intent(yes) == Intent::Agrees
            && !read_back.contains("; ")
            && !rest.contains(char::is_numeric)
            && guard::words(rest).iter().all(is_known)
    };
    match intent(reply) {
        Intent::Agrees | Intent::Other if is_doubtful => Intent::Other,
        Intent::Other if reply.split_once([',', '.', '!']).is_some_and(repeats) => Intent::Agrees,
        plain => plain,
    }
}

impl<'a> Scene<'a> {
    /// The read-back that the person's latest message answers, and how they took it.
    pub(super) fn answered_read_back(&self, task: &Task) -> Option<(&Past<'a>, Intent)> {
        let past = self.read_backs(task).pop()?;
        let (reply, message) = self.thread.reply_to(past.message)?;
        let is_latest = Some(reply) == self.thread.last_user_message();
        // A yes after another message of the assistant's may be a yes to that one.
        let mut between = self.messages[past.message + 1..reply].iter();
        if !is_latest || between.any(|message| message.role == Role::Assistant) {
            return None;
        }
        Some((past, intent_on(&past.text, &message.text)))
    }

    fn read_backs(&self, task: &Task) -> Vec<&Past<'a>> {
        let mut questions = self.thread.current(task.name());
        questions.retain(|question| question.kind == QuestionKind::Confirmation);
        questions
    }
}

impl Turn<'_> {
    /// After a yes, a model that changes the values is told to keep to them.
    pub(super) fn hold_to_confirmed(
        &mut self,
        (task, text): &(&Task, String),
        answer: &Answer,
    ) -> Option<Step> {
        let (past, intent) = self.scene.answered_read_back(task)?;
        if intent != Intent::Agrees || wording::reads_the_same(&past.text, text) {
            return None;
        }
        let detail = format!(
            "use exactly the values that the person agreed to ({})",
            past.text
        );
        let slip = Violation::new(task.name(), "", ViolationKind::Miscopied, detail);
        self.violations.push(slip.clone());
        self.repair(answer, &[slip])
    }

    /// None where the person has said yes to exactly this read-back.
    pub(super) fn confirm(&mut self, task: &Task, read_back: String) -> Option<Box<Verdict>> {
        let scene = self.scene;
        let answered = scene.answered_read_back(task);
        let intent = answered.filter(|(past, _)| wording::reads_the_same(&past.text, &read_back));
        match intent.map(|(_, intent)| intent) {
            Some(Intent::Agrees) => return None,
            Some(Intent::Declines) => return Some(self.say(task, wording::NOT_CONFIRMED)),
            _ => {}
        }
        // A person who changes the values may hear them again as often as they like.
        let fruitless = |past: &&Past| {
            wording::reads_the_same(&past.text, &read_back)
                || scene.thread.intent_on(past) == Some(Intent::Agrees)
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
