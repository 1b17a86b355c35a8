//! Clarigate holds back a tool call whose arguments nobody gave, and asks one question instead.
//!
//! The `clarigate` command does that as a proxy. This library runs the same gate inside an
//! application: describe an [`Agent`], and give [`dialogue`] each message of the person's.
//! [`Contract::clarification`] builds a question with no model at all.

#![warn(missing_docs)]

mod cli;
mod config;
mod console;
mod contract;
mod dialogue;
mod evidence;
// The fuzzers' checks need the private modules.
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/checks.rs"]
pub mod fuzzing;
mod gate;
mod ledger;
mod provider;
mod server;
mod telemetry;
mod text;
mod wire;

#[doc(hidden)]
pub use cli::main;
pub use contract::{Clarification, Contract, LoadError, Pending};
pub use dialogue::{
    Agent, Completion, Dialogue, DialogueError, Event, History, ToolCall, dialogue,
};
pub use gate::Assumption;
