//! The parts of a history: stretches of its messages that each have one speaker.

use std::collections::VecDeque;

use super::{Call, Message, Role};

#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// Whom it speaks for.
    pub role: Role,
    /// A model or a tool may have written it in the person's place, as with a summary or a brief.
    pub is_relayed: bool,
    pub text: &'a str,
    pub calls: &'a [Call],
    pub has_attachment: bool,
    /// The call that a tool's words follow from.
    pub call: Option<&'a Call>,
    /// The tool behind that call, if it went to a router.
    pub routed_to: Option<&'a str>,
    /// It is that call's result, and not a note that a harness added.
    pub is_result: bool,
    /// For an answer through an ask tool: the raw JSON of the options that were offered.
    pub options: &'a str,
    /// The message that it stands in, and that message's place in the history.
    pub whole: &'a Message,
    pub message: usize,
}

impl<'a> Part<'a> {
    /// Each message as one part, and each result with its call.
    pub fn of_each(messages: &'a [Message]) -> Vec<Self> {
        Self::each(messages).collect()
    }

    pub fn each(messages: &'a [Message]) -> impl Iterator<Item = Self> {
        // Some providers use one id again and again, or none, so order decides among equals.
        let mut waiting: foldhash::HashMap<&str, VecDeque<&Call>> = Default::default();
        let mut latest: &[Call] = &[];
        let part = move |(message, whole): (usize, &'a Message)| {
            if !whole.calls.is_empty() {
                latest = &whole.calls;
                latest
                    .iter()
                    .for_each(|call| drop(waiting.remove(&*call.id)));
                for call in latest {
                    waiting.entry(&call.id).or_default().push_back(call);
                }
            }
            let mut take = |id: &str| waiting.get_mut(id)?.pop_front();
            let call = match whole.answers_call.as_deref() {
                _ if whole.is_summary => None,
                Some(id) if !id.is_empty() => take(id),
                _ if whole.role == Role::Tool => latest.iter().find_map(|call| take(&call.id)),
                _ => None,
            };
            Self {
                role: whole.role,
                is_relayed: false,
                text: &whole.text,
                calls: &whole.calls,
                has_attachment: whole.has_attachment,
                call,
                routed_to: None,
                is_result: whole.role == Role::Tool,
                options: "",
                whole,
                message,
            }
        };
        messages.iter().enumerate().map(part)
    }

    pub fn is_persons(&self) -> bool {
        self.role == Role::User && !self.is_relayed
    }

    /// It is the application's or a harness's, and nobody's turn in the dialogue.
    pub fn is_aside(&self) -> bool {
        self.role == Role::System || self.role == Role::Tool && !self.is_result
    }

    /// Where its text starts in its message's, if it stands there.
    pub fn offset(&self) -> Option<usize> {
        let offset = (self.text.as_ptr().addr()).checked_sub(self.whole.text.as_ptr().addr())?;
        (offset + self.text.len() <= self.whole.text.len()).then_some(offset)
    }
}
