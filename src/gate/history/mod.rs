//! What has been asked, answered and called off so far, as the request's own history shows it.
//!
//! Asks are counted here and never in the ledger, so that two people who type the same words
//! share nothing, and a retry is no second ask.

mod asks;
mod calls;
mod escalations;
pub mod held;
pub mod outcomes;
mod recalled;
pub(super) mod recognise;
mod withdrawals;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

pub use calls::{EarlierCalls, NO_RESULT};
pub use recalled::{
    Decision, EarlierQuestion, Ending, KnownEscalation, KnownQuestion, QuestionOutcome, Recalled,
};
pub use recognise::fingerprints;
use recognise::last_words;

use crate::contract::{Blocker, SchemaError, SchemaErrorKind, Task};
use crate::evidence::{Availability, Conversation, Inquiry, Intent, KnownAsk, Location, intent};
use crate::gate::question::guard;
use crate::gate::{EscalatedCall, Plan, QuestionKind};
use crate::text::catalogue::Catalogue;
use crate::wire::{Call, OWN_CALL_ID, Part, Role};

/// A question of the gate's, found in the history.
#[derive(Clone, Debug)]
pub struct PastQuestion<'a> {
    pub message: usize,
    pub text: Cow<'a, str>,
    pub task: String,
    /// A blocker's lead field; empty for a confirmation.
    pub field: String,
    pub kind: QuestionKind,
}

/// What the conversation holds for a blocker, with no value in hand.
pub enum Supply {
    /// Certainly no candidate.
    Nothing,
    Unclear,
    /// These words give a value that will do.
    Usable(String),
    /// The person's value for this field breaks a limit.
    Unusable(usize, Value, Box<SchemaError>),
}

pub struct History<'a> {
    /// The parts of the request's messages. Every index in the gate counts these.
    pub messages: Arc<[Part<'a>]>,
    pub conversation: Conversation<'a>,
    /// Oldest first.
    pub questions: Vec<PastQuestion<'a>>,
    /// This session's escalations: those that still stand, and those that the person has called off.
    pub escalations: Vec<&'a KnownEscalation>,
    pub withdrawn: Vec<&'a KnownEscalation>,
    /// The latest message that handed the matter to somebody else.
    pub hand_over: Option<usize>,
    /// The tasks of which the person has turned to another instance since then.
    restarted: Vec<&'a str>,
    pub plan: &'a Plan,
    /// The person's latest message answers a question by calling something off.
    ends_in_withdrawal: OnceLock<bool>,
    catalogue: &'a Catalogue,
}

fn withdraws(message: &Part) -> bool {
    message.role == Role::User && intent(message.text) == Intent::Withdraws
}

impl<'a> History<'a> {
    pub fn new(
        conversation: Conversation<'a>,
        plan: &'a Plan,
        recalled: &'a Recalled,
        catalogue: &'a Catalogue,
    ) -> Self {
        let (messages, mut questions) = (Arc::clone(&conversation.messages), Vec::new());
        for (message, text) in last_words(&messages) {
            let found = recognise::questions_in(&text, plan, recalled, catalogue).into_iter();
            questions.extend(found.map(|(task, field, kind)| PastQuestion {
                message,
                text: text.clone(),
                task,
                field,
                kind,
            }));
        }
        questions.reverse();
        let may_hand_over = !questions.is_empty() || !recalled.escalations.is_empty();
        let hand_over = may_hand_over
            .then(|| {
                messages
                    .iter()
                    .rposition(|m| recognise::is_hand_over(m, catalogue))
            })
            .flatten();
        let mut history = Self {
            messages,
            conversation,
            questions,
            escalations: Vec::new(),
            withdrawn: Vec::new(),
            hand_over,
            restarted: Vec::new(),
            ends_in_withdrawal: OnceLock::new(),
            plan,
            catalogue,
        };
        history.questions = history
            .questions
            .iter()
            .filter(|q| history.is_meant(q))
            .cloned()
            .collect();
        if let Some(at) = hand_over {
            let came_up = |task: &&Task| {
                !history.current(task.name()).is_empty()
                    || recalled
                        .escalations
                        .iter()
                        .any(|escalation| escalation.task == task.name())
            };
            history.restarted = plan
                .tasks()
                .filter(came_up)
                .filter(|task| history.has_new_subject(task, at))
                .map(Task::name)
                .collect();
        }
        history.sort_escalations(&recalled.escalations);
        history
    }

    /// One text can stand for several tasks or fields, of which this conversation meant one.
    fn is_meant(&self, question: &PastQuestion) -> bool {
        let same_text = self
            .questions
            .iter()
            .filter(|q| q.message == question.message);
        let (fields, tasks): (Vec<_>, Vec<_>) = same_text.partition(|q| q.task == question.task);
        let mut later_calls = self.messages[question.message..]
            .iter()
            .flat_map(|m| m.calls);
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

    /// The member, the words and the value that these messages by themselves plainly give.
    fn plainly_in(
        &self,
        messages: std::ops::Range<usize>,
        task: &Task,
        blocker: &Blocker,
    ) -> Option<(usize, Location, Option<Value>)> {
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

    /// An inquiry that knows which messages were questions for which fields.
    pub fn inquiry<'i>(
        &'i self,
        conversation: &'i Conversation<'i>,
        task: &'i Task,
        arguments: &'i Map<String, Value>,
    ) -> Inquiry<'i> {
        let mut asked = Vec::new();
        for past in self.questions.iter().filter(|q| q.task == task.name()) {
            // An answer to a group's question may be any of its members.
            let members = task
                .contract
                .blocker_of(&past.field)
                .into_iter()
                .flat_map(|b| task.contract.members(b));
            asked.extend(members.map(|field| KnownAsk {
                message: past.message,
                field: field.name.clone(),
            }));
        }
        Inquiry::new(conversation, task, arguments, asked)
    }

    pub fn supply(&self, task: &Task, blocker: &Blocker) -> Supply {
        let answer = self.answer_for(task, &task.contract.lead(blocker).name, || EscalatedCall {
            binding: self.binding_without_call(task, blocker),
            ..EscalatedCall::default()
        });
        match answer.and_then(|(_, decision)| decision.granted()) {
            Some(granted) => Supply::Usable(granted),
            None => self.supply_in(
                &self.inquiry(&self.conversation, task, &Map::new()),
                task,
                blocker,
            ),
        }
    }

    /// What the messages themselves hold for a blocker.
    pub fn supply_in(&self, inquiry: &Inquiry, task: &Task, blocker: &Blocker) -> Supply {
        let mut supply = Supply::Nothing;
        for &at in &blocker.members {
            match inquiry.availability(at) {
                Availability::Stated { location, value } => {
                    let errors = value.iter().flat_map(|value| task.field_errors(at, value));
                    supply = match (errors.min_by_key(|error| error.kind), value) {
                        (Some(error), Some(value)) if error.kind == SchemaErrorKind::Value => {
                            Supply::Unusable(at, value, Box::new(error))
                        }
                        (Some(_), _) => Supply::Unclear,
                        (None, _) => return Supply::Usable(self.words_at(&location).to_owned()),
                    };
                }
                Availability::Maybe if matches!(supply, Supply::Nothing) => {
                    supply = Supply::Unclear
                }
                Availability::Maybe | Availability::Nothing => {}
            }
        }
        supply
    }

    pub fn words_at(&self, location: &Location) -> &'a str {
        self.messages[location.message]
            .text
            .get(location.bytes.clone())
            .unwrap_or_default()
    }

    /// The person's first message after this one, and its index.
    pub fn reply_to(&self, message: usize) -> Option<(usize, Part<'a>)> {
        let mut later = self.messages.iter().copied().enumerate().skip(message + 1);
        later.find(|(_, message)| message.is_persons())
    }

    pub fn intent_on(&self, question: &PastQuestion) -> Option<Intent> {
        self.reply_to(question.message)
            .map(|(_, reply)| intent(reply.text))
    }

    pub fn last_user_message(&self) -> Option<usize> {
        self.messages.iter().rposition(Part::is_persons)
    }

    /// The last part before this one that is somebody's turn in the dialogue.
    pub fn turn_before(&self, end: usize) -> Option<usize> {
        self.messages[..end]
            .iter()
            .rposition(|part| !part.is_aside())
    }

    /// The same place, as the request's own messages number it.
    pub fn in_request(&self, place: &Location) -> Location {
        let part = &self.messages[place.message];
        let moved = |offset| place.bytes.start + offset..place.bytes.end + offset;
        Location {
            message: part.message,
            bytes: part.offset().map_or(0..0, moved),
        }
    }

    /// A question of the gate's went through an ask tool, and came back without an answer.
    pub fn has_failed_ask(&self) -> bool {
        let is_own = |call: &Call| call.id.starts_with(OWN_CALL_ID);
        (self.messages.iter()).any(|part| part.is_result && part.call.is_some_and(is_own))
    }

    /// Where the person last called this task off, if they have since it last ran.
    pub fn withdrawal(&self, task: &str) -> Option<usize> {
        let since = self.after_last_call(task);
        let first = self
            .questions
            .iter()
            .find(|q| q.task == task && q.message >= since)?;
        (first.message..self.messages.len()).rfind(|&at| withdraws(&self.messages[at]))
    }

    /// After prose, which could be about anything, only a written task is taken to be meant.
    pub fn is_just_withdrawn(&self, task: &Task) -> bool {
        let Some(last) = self.last_user_message() else {
            return false;
        };
        let follows_question = || {
            let is_open = |at: usize, text: &str| {
                guard::question_marks(text) > 0
                    || recognise::is_hand_over(&self.messages[at], self.catalogue)
            };
            last_words(&self.messages[..last])
                .next()
                .is_some_and(|(at, text)| self.turn_before(last) == Some(at) && is_open(at, &text))
        };
        self.withdrawal(task.name()) == Some(last)
            || task.contract.is_strict()
                && self.after_last_call(task.name()) == 0
                && *(self.ends_in_withdrawal)
                    .get_or_init(|| follows_question() && withdraws(&self.messages[last]))
    }

    fn after_last_call(&self, task: &str) -> usize {
        let calls_task = |message: &Part| {
            message
                .calls
                .iter()
                .any(|call| self.plan.is_call_of(call, task))
        };
        self.messages
            .iter()
            .rposition(calls_task)
            .map_or(0, |at| at + 1)
    }

    pub fn is_hand_over(&self, message: &Part) -> bool {
        recognise::is_hand_over(message, self.catalogue)
    }
}
