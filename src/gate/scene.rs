//! The facts of one turn, which stay the same through all its upstream calls.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::thread::Thread;
use super::{Digest, OwnerAnswer, Plan, Policy, QuestionKind, Recalled};
use crate::contract::Task;
use crate::evidence::{Asked, Conversation, Finding, Given, Subject};
use crate::wire::{ApiError, Message, Request, Role, ToolChoice};

pub struct Scene<'a> {
    pub(super) policy: &'a Policy,
    pub(super) plan: &'a Plan,
    pub(super) messages: &'a [Message],
    pub(super) thread: Thread<'a>,
    pub(super) answers: Vec<OwnerAnswer>,
    pub(super) choice: ToolChoice,
    /// The client neither forced a tool nor asked for JSON.
    pub(super) takes_text: bool,
    pub(super) several_choices: bool,
    /// The task that the client named, by `tool_choice` or by header.
    pub(super) pinned: Option<&'a Task>,
    /// The client forces one tool that has no written contract, so it is extracting data.
    pub(super) extracts: bool,
    pub(super) now: Timestamp,
}

impl<'a> Scene<'a> {
    pub fn new(
        policy: &'a Policy,
        plan: &'a Plan,
        request: &Request,
        messages: &'a [Message],
        recalled: &'a Recalled,
        now: Timestamp,
    ) -> Self {
        let choice = request.choice.clone();
        let pinned = {
            let mut offered = plan.offered(&choice);
            let is_forced = choice.required && (choice.allowed.is_some() || !plan.has_hosted_tools);
            let only = offered
                .next()
                .filter(|_| is_forced && offered.next().is_none());
            only.and_then(|name| plan.task(name))
        };
        let mut scene = Self {
            policy,
            plan,
            messages,
            thread: Thread::new(messages, plan, recalled),
            answers: Vec::new(),
            takes_text: !choice.required && !request.wants_json,
            several_choices: request.several_choices,
            choice,
            extracts: pinned.is_some_and(|task| !task.contract.written),
            pinned,
            now,
        };
        scene.read_thread(&recalled.answers);
        scene
    }

    /// Pins the task that the header `x-clarigate-task` names.
    pub fn pin(&mut self, name: &str) -> Result<(), ApiError> {
        let task = self.plan.task(name).filter(|_| self.choice.allows(name));
        let Some(task) = task else {
            let message = format!(
                "The header x-clarigate-task names `{name:.100}`, which is not a task that this request may call."
            );
            return Err(ApiError::new(400, "unknown_task", message));
        };
        self.pinned = Some(task);
        Ok(())
    }

    /// Where the conversation began, and where it stands.
    pub fn opening_and_position(&self) -> (Digest, Digest) {
        let first = self.messages.iter().find(|m| m.role == Role::User);
        let opening = Digest::of(first.map(|message| message.text.as_str()));
        (opening, Digest::position(self.messages))
    }

    pub(super) fn conversation(&self) -> Conversation<'a> {
        Conversation::new(self.messages, self.now)
    }

    pub(super) fn owner_answer(&self, task: &Task, field: &str) -> Option<&OwnerAnswer> {
        let mut answers = self.answers.iter();
        answers.rfind(|answer| answer.task == task.name() && answer.field == field)
    }

    pub(super) fn inquiry<'i>(
        &self,
        conversation: &'i Conversation<'i>,
        task: &'i Task,
        arguments: &'i Map<String, Value>,
    ) -> Inquiry<'i> {
        let questions = self.thread.questions.iter();
        let mut asked = Vec::new();
        for past in
            questions.filter(|q| q.task == task.name() && q.kind != QuestionKind::Confirmation)
        {
            // An answer to a group's question may be any of its members.
            let blocker = task.contract.blocker_of(&past.field).into_iter();
            asked.extend(
                blocker
                    .flat_map(|b| task.contract.members(b))
                    .map(|field| Asked {
                        message: past.message,
                        field: field.name.clone(),
                    }),
            );
        }
        Inquiry {
            conversation,
            task,
            arguments,
            asked,
        }
    }

    /// What a person's words, alone and in answer to a question for the field, say of a value.
    pub(super) fn find_in(&self, words: &str, task: &Task, field: usize, value: &Value) -> Finding {
        let name = &task.contract.fields[field].name;
        let question = format!("What {}?", crate::contract::infer::in_words(name));
        let messages = [
            Message::new(Role::Assistant, question),
            Message::new(Role::User, words),
        ];
        let asked = [Asked {
            message: 0,
            field: name.clone(),
        }];
        let subject = Subject {
            task: task.name(),
            property: &task.properties[field],
            siblings: &task.properties,
            sources: crate::contract::Sources::ALL,
            written: true,
            asked: &asked,
            arguments: &Map::new(),
        };
        Conversation::new(&messages, self.now).find(&subject, value)
    }
}

/// The conversation, ready to be asked about the fields of one call.
pub struct Inquiry<'i> {
    conversation: &'i Conversation<'i>,
    task: &'i Task,
    arguments: &'i Map<String, Value>,
    asked: Vec<Asked>,
}

impl Inquiry<'_> {
    /// For a conversation that ends before this message.
    pub fn before(mut self, message: usize) -> Self {
        self.asked.retain(|asked| asked.message < message);
        self
    }

    pub fn find(&self, field: usize, value: &Value) -> Finding {
        self.conversation.find(&self.subject(field), value)
    }

    pub fn given(&self, field: usize) -> Given {
        self.conversation.given(&self.subject(field))
    }

    fn subject(&self, field: usize) -> Subject<'_> {
        Subject {
            task: self.task.name(),
            property: &self.task.properties[field],
            siblings: &self.task.properties,
            sources: self.task.contract.fields[field].sources,
            written: self.task.contract.written,
            asked: &self.asked,
            arguments: self.arguments,
        }
    }
}
