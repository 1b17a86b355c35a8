//! The facts of one turn, which stay the same through all its upstream calls.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::thread::Thread;
use super::{Digest, OwnerAnswer, Plan, Policy, QuestionKind, Recalled};
use crate::contract::Task;
use crate::evidence::{Asked, Conversation, Indexer, Inquiry, Location, Ruling, Uncached};
use crate::wire::{ApiError, Message, Request, Role, ToolChoice};

pub struct Scene<'a> {
    pub(super) policy: &'a Policy,
    pub(super) plan: &'a Plan,
    pub(super) messages: &'a [Message],
    pub(super) conversation: Conversation<'a>,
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
        indexer: &'a dyn Indexer,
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
            conversation: Conversation::new(messages, now, indexer),
            thread: Thread::new(messages, plan, recalled),
            answers: Vec::new(),
            takes_text: !choice.required && !request.wants_json,
            several_choices: request.several_choices,
            choice,
            extracts: pinned.is_some_and(|task| !task.contract.is_strict()),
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

    pub(super) fn words_at(&self, location: &Location) -> &'a str {
        let text = &self.messages[location.message].text;
        text.get(location.bytes.clone()).unwrap_or_default()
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
        Inquiry::new(conversation, task, arguments, asked)
    }

    /// Whether a person's words, alone and in answer to a question for the field, give a value.
    pub(super) fn gives(&self, words: &str, task: &Task, field: usize, value: &Value) -> bool {
        let name = &task.contract.fields[field].name;
        let question = format!("What {}?", crate::text::in_words(name));
        let messages = [
            Message::new(Role::Assistant, question),
            Message::new(Role::User, words),
        ];
        let asked = vec![Asked {
            message: 0,
            field: name.clone(),
        }];
        let (conversation, no_call) = (
            Conversation::new(&messages, self.now, &Uncached),
            Map::new(),
        );
        let inquiry = Inquiry::new(&conversation, task, &no_call, asked).about_one_answer();
        let findings = inquiry.findings(field, value);
        findings.iter().any(|finding| finding.location.is_some())
            && findings
                .iter()
                .all(|finding| finding.rule.ruling == Ruling::Given)
    }
}
