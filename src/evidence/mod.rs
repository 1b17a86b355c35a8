//! Where a value came from.

mod attachment;
mod computed;
mod conversation;
mod dialogue;
mod field;
mod foreign;
mod given;
mod kinds;
mod leaves;
mod passage;
mod placeholder;
mod sought;
mod stance;
#[cfg(test)]
mod tests;
mod text;
mod unseen;

use serde_json::{Map, Value};

use crate::contract::Sources;
use crate::contract::infer::Property;
pub use conversation::Conversation;
pub use placeholder::is_placeholder;
pub use stance::{Stance, stance};

/// An assistant message that the gate knows to be its question for a field of this task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asked {
    pub message: usize,
    pub field: String,
}

/// The field that evidence is sought for.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub task: &'a str,
    pub property: &'a Property,
    /// All of the task's properties, this one too.
    pub siblings: &'a [Property],
    pub sources: Sources,
    /// Under a written contract.
    pub written: bool,
    pub asked: &'a [Asked],
    /// The whole call; empty when there is none.
    pub arguments: &'a Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    pub message: usize,
    /// An exact part of that message's text.
    pub words: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// One quote for each leaf that needed evidence.
    Found(Vec<Quote>),
    /// A likely paraphrase or computed value, or one that may sit where we can't read. Says why.
    Undecided(String),
    /// Says why, and never quotes the value.
    Absent(String),
    /// Absent, and a near miss of this identifier or address that the person gave.
    Miscopied(Quote),
}

/// What a conversation holds for a field, with no value in hand.
#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    /// Certainly no candidate of its kind.
    Nothing,
    Maybe,
    /// One clear, current candidate for this very field.
    Plainly {
        quote: Quote,
        value: Option<Value>,
    },
}
