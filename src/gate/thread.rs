//! The questions in a request's history. Asks are counted here, never in the ledger, so that two
//! people who type the same words share nothing and a retry is no second ask.

use std::borrow::Cow;

use super::{Digest, Plan, QuestionKind, Recalled, guard, own_clarify, wording};
use crate::contract::{Blocker, Task};
use crate::evidence::{Intent, intent};
use crate::wire::marker::{HISTORY_TAG, Marker};
use crate::wire::{CLARIFY, Message, Role};

/// Older assistant messages are not looked at; a cap is reached long before.
const MAX_LOOK_BACK: usize = 64;

/// A question of the gate's, found in the history.
#[derive(Clone, Debug)]
pub struct Past<'a> {
    pub message: usize,
    pub text: Cow<'a, str>,
    pub task: String,
    /// A blocker's lead field; empty for a confirmation.
    pub field: String,
    pub kind: QuestionKind,
}

pub struct Thread<'a> {
    messages: &'a [Message],
    /// Oldest first.
    pub questions: Vec<Past<'a>>,
    /// By task: the hand-over after which the person turned to another instance of it.
    pub restarts: Vec<(String, usize)>,
}

/// What the ledger should be asked about.
pub fn fingerprints(messages: &[Message]) -> Vec<Digest> {
    let questions = last_words(messages).filter(|(_, text)| guard::question_marks(text) > 0);
    questions
        .map(|(_, text)| Digest::of_question(&text))
        .collect()
}

/// How each assistant message ends, newest first. The gate's question is always a paragraph of
/// its own, after any text that had already streamed.
fn last_words(messages: &[Message]) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let said = messages.iter().enumerate().rev();
    let said = said.filter(|(_, message)| message.role == Role::Assistant);
    said.take(MAX_LOOK_BACK).filter_map(|(at, message)| {
        let own_call = message.calls.iter().find(|call| call.name == CLARIFY);
        let text = match own_call {
            Some(call) => Cow::Owned(own_clarify::question_in(&call.arguments)?),
            None if !message.calls.is_empty() => return None,
            None => match Marker::find(&message.text) {
                Some(marker) => Cow::Owned(marker.question),
                None => Cow::Borrowed(message.text.as_str()),
            },
        };
        let last = match text {
            Cow::Borrowed(text) => Cow::Borrowed(last_paragraph(text)),
            Cow::Owned(text) => Cow::Owned(last_paragraph(&text).to_owned()),
        };
        Some((at, last))
    })
}

fn withdraws(message: &Message) -> bool {
    message.role == Role::User && intent(&message.text) == Intent::Withdraws
}

fn last_paragraph(text: &str) -> &str {
    let text = text.trim();
    let text = text.strip_prefix(HISTORY_TAG).unwrap_or(text);
    let breaks = memchr::memrchr_iter(b'\n', text.as_bytes());
    let mut after_blank_line =
        breaks.filter(|&at| text[..at].trim_end_matches('\r').ends_with('\n'));
    text[after_blank_line.next().unwrap_or(0)..].trim()
}

impl<'a> Thread<'a> {
    pub fn new(messages: &'a [Message], plan: &Plan, recalled: &Recalled) -> Self {
        let mut questions = Vec::new();
        let may_ask = |text: &str| plan.has_unmarked_question || guard::question_marks(text) > 0;
        for (message, text) in last_words(messages).filter(|(_, text)| may_ask(text)) {
            for (task, field, kind) in recognise(&text, plan, recalled) {
                questions.push(Past {
                    message,
                    text: text.clone(),
                    task,
                    field,
                    kind,
                });
            }
        }
        questions.reverse();
        Self {
            messages,
            questions,
            restarts: Vec::new(),
        }
    }

    /// The person's first message after this one, and its index.
    pub fn reply_to(&self, message: usize) -> Option<(usize, &'a Message)> {
        let mut later = self.messages.iter().enumerate().skip(message + 1);
        later.find(|(_, message)| message.role == Role::User)
    }

    pub fn intent_on(&self, question: &Past) -> Option<Intent> {
        self.reply_to(question.message)
            .map(|(_, reply)| intent(&reply.text))
    }

    pub fn last_user_message(&self) -> Option<usize> {
        self.messages.iter().rposition(|m| m.role == Role::User)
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
            let mut said = last_words(&self.messages[..last]);
            said.next()
                .is_some_and(|(at, text)| at + 1 == last && guard::question_marks(&text) > 0)
        };
        self.withdrawal(task.name()) == Some(last)
            || (task.contract.is_strict()
                && self.after_last_call(task.name()) == 0
                && follows_question()
                && withdraws(&self.messages[last]))
    }

    /// Whether the task has run, been called off or begun anew from this message on.
    pub fn has_ended_since(&self, task: &str, message: usize) -> bool {
        self.after_last_call(task) > message
            || self.restarts.iter().any(|(name, _)| name == task)
            || self.messages.iter().skip(message).any(withdraws)
    }

    fn after_last_call(&self, task: &str) -> usize {
        let calls_task = |message: &Message| message.calls.iter().any(|call| call.name == task);
        self.messages
            .iter()
            .rposition(calls_task)
            .map_or(0, |at| at + 1)
    }

    /// Where the task now under way began: a call or a withdrawal starts the counts afresh.
    fn start_of(&self, task: &str) -> usize {
        let restart = self.restarts.iter().find(|(name, _)| name == task);
        let ended = self.withdrawal(task).max(restart.map(|(_, at)| *at));
        ended.unwrap_or(0).max(self.after_last_call(task))
    }

    /// The questions about the task now under way, oldest first.
    pub fn current(&self, task: &str) -> Vec<&Past<'a>> {
        let mut questions: Vec<_> = self.questions.iter().filter(|q| q.task == task).collect();
        if !questions.is_empty() {
            let start = self.start_of(task);
            questions.retain(|question| question.message >= start);
        }
        questions
    }

    /// How often the history's last replies end in these very words.
    pub fn times_said(&self, words: &str) -> usize {
        last_words(self.messages)
            .take_while(|(_, text)| text == words)
            .count()
    }

    /// The messages in which the model asked for a blocker in its own prose.
    /// Only in the unbroken run of this task's questions that ends the history: the same words
    /// further back were about something else.
    pub fn asks_in_prose(&self, task: &Task, blocker: &Blocker) -> Vec<usize> {
        let start = self.start_of(task.name());
        let (mut asks, mut asides) = (Vec::new(), 0);
        for (at, text) in last_words(self.messages).take_while(|(at, _)| *at >= start) {
            if self.questions.iter().any(|question| question.message == at) {
                continue;
            }
            let is_tagged = self.messages[at].text.trim_start().starts_with(HISTORY_TAG);
            let is_question = is_tagged || guard::question_marks(&text) > 0;
            let loosely = is_tagged || task.contract.is_strict();
            match guard::subject(&text, task, loosely).filter(|_| is_question) {
                Some(asked) => asks.extend((asked == blocker).then_some(at)),
                None if asides == 1 => break,
                None => asides += 1,
            }
        }
        asks
    }
}

/// The task, field and kind of every question that this text stands for.
fn recognise(text: &str, plan: &Plan, recalled: &Recalled) -> Vec<(String, String, QuestionKind)> {
    let fingerprint = Digest::of_question(text);
    let recorded = recalled
        .questions
        .iter()
        .filter(|q| q.fingerprint == fingerprint);
    let templates = plan.templates.get(&fingerprint).into_iter().flatten();
    let known = recorded
        .chain(templates)
        .filter(|known| !known.field.is_empty() && plan.task(&known.task).is_some());
    let mut found: Vec<_> = known
        .map(|q| (q.task.clone(), q.field.clone(), q.kind))
        .collect();
    for contract in plan
        .tasks
        .iter()
        .map(|task| &task.contract)
        .filter(|c| c.is_strict())
    {
        if contract.confirm && wording::is_read_back(text, &contract.task) {
            found.push((
                contract.task.clone(),
                String::new(),
                QuestionKind::Confirmation,
            ));
        }
        for blocker in &contract.blockers {
            if contract
                .members(blocker)
                .any(|field| wording::is_check(text, &field.name))
            {
                let field = contract.lead(blocker).name.clone();
                found.push((contract.task.clone(), field, QuestionKind::Check));
            }
        }
    }
    found.sort_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
    found.dedup_by(|a, b| (&a.0, &a.1) == (&b.0, &b.1));
    found
}
