//! The events that the library yields to the application during a turn.

use super::DialogueError;
use crate::check::ToolCall;
use crate::contract::{Clarification, Pending};
use crate::gate::Assumption;

/// One thing that happened in a turn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<T = ()> {
    /// Words for the person, whole.
    Message(String),
    /// One question for the person. The answer is the next turn's message.
    Clarification(Clarification),
    /// The turn failed. An empty completion follows.
    Error(DialogueError),
    /// The last event of every turn.
    Completion(Completion<T>),
}

/// What a turn came to. After a question, plain chat or an error it is empty.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Completion<T = ()> {
    /// The arguments of the first call of the agent's [output](super::Agent::output) task.
    pub output: Option<T>,
    /// Every call that passed the gate, the output's too. The application carries them out.
    pub calls: Vec<ToolCall>,
    /// The values in those calls that nobody gave.
    pub assumptions: Vec<Assumption>,
    /// Set where a person has to take over: what is missing, and whose it is to give.
    pub escalation: Option<Pending>,
    /// The name of the rule that denied the call. The turn's message is then that rule's `say`.
    pub denied_by: Option<String>,
}

impl<T> Completion<T> {
    pub(super) fn empty() -> Self {
        Self {
            output: None,
            calls: Vec::new(),
            assumptions: Vec::new(),
            escalation: None,
            denied_by: None,
        }
    }
}
