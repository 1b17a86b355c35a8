//! Reads a conversation that ends in the calls to check, and that may show earlier held calls.
//!
//! In the proxy a held call never enters the history. A caller of the check has it there, with the
//! gate's words as its result. Those quote the guess, so they must not become its evidence.

use std::collections::{BTreeMap, BTreeSet};

use crate::wire::{Answer, ApiError, Call, MAX_CALLS, Message, Request, Role};

/// How the gate's words for the model begin.
pub const NOT_CARRIED_OUT: &str = "Not carried out: ";
/// Frameworks put something before those words, such as `{"error": "` or a sentence of their own.
const LONGEST_LEAD_IN: usize = 256;

pub struct Proposal {
    pub history: Vec<Message>,
    /// The replies that were held directly before this one, oldest first.
    pub tries: Vec<Answer>,
    pub reply: Answer,
}

impl Proposal {
    pub fn new(mut history: Vec<Message>, request: &Request) -> Result<Self, ApiError> {
        let is_models = |message: &&Message| message.role == Role::Assistant;
        // A reply may come as several messages.
        let last = history.len() - history.iter().rev().take_while(is_models).count();
        let Some(first) = (last..history.len()).find(|&at| !history[at].calls.is_empty()) else {
            let message = "There is no tool call to check: the last message must be the model's, \
                           with its calls.";
            return Err(ApiError {
                code: "no_tool_call",
                ..ApiError::invalid("messages", message)
            });
        };
        let mut calls: Vec<_> = history.drain(first..).flat_map(|m| m.calls).collect();
        if request.tools.is_empty() {
            let message = "`tools` must list the tools that the model was offered.";
            return Err(ApiError::invalid("tools", message));
        } else if calls.len() > MAX_CALLS {
            let message = format!("The last message has more than {MAX_CALLS} calls.");
            return Err(ApiError::invalid("messages", message));
        } else if let Some(at) = calls.iter().position(|call| call.name.is_empty()) {
            let message = format!("Call {at} of the last message names no function.");
            return Err(ApiError::invalid("messages", message));
        }
        for call in &mut calls {
            if !call.custom && call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
        }
        let reply = Answer {
            calls,
            ..Answer::default()
        };
        Ok(Self {
            tries: forget_held(&mut history),
            history,
            reply,
        })
    }
}

pub fn tells_of_held_call(message: &Message) -> bool {
    let length = LONGEST_LEAD_IN + NOT_CARRIED_OUT.len();
    let opening = &message.text[..message.text.floor_char_boundary(length)];
    message.role != Role::Assistant && opening.contains(NOT_CARRIED_OUT)
}

/// Takes out each held call and what was said of it. Messages keep their places, except that the
/// held replies at the end are returned.
pub fn forget_held(history: &mut Vec<Message>) -> Vec<Answer> {
    // By place: the held calls of each reply, and the messages that told of them.
    let (mut held, mut told) = (BTreeMap::<usize, Answer>::new(), BTreeSet::new());
    let mut latest_reply = None;
    for at in 0..history.len() {
        if !history[at].calls.is_empty() {
            latest_reply = Some(at);
        } else if tells_of_held_call(&history[at]) {
            let id = std::mem::replace(&mut history[at], Message::new(Role::Tool, "")).answers_call;
            // Words that are no result are about the whole reply, which the caller may have dropped.
            let reply = latest_reply.filter(|reply| id.is_some() || reply + 1 == at);
            let reply = reply.unwrap_or(at);
            let is_meant = |call: &mut Call| id.as_ref().is_none_or(|id| *id == call.id);
            let calls = history[reply].calls.extract_if(.., is_meant);
            held.entry(reply).or_default().calls.extend(calls);
            told.insert(at);
        }
    }
    let is_left =
        |at: &usize| !history[*at].calls.is_empty() || !held.contains_key(at) && !told.contains(at);
    let end = (0..history.len()).rfind(is_left).map_or(0, |at| at + 1);
    history.truncate(end);
    held.split_off(&end).into_values().collect()
}
