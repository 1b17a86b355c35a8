//! Clarigate holds back a tool call whose arguments nobody gave, and asks one question instead.
//!
//! The `clarigate` command does that as a proxy. This library runs the same gate inside an
//! application. [`Gate::check`] judges calls that the application already has, and needs no default
//! features. With them, describe an `Agent`, and give `dialogue` each message of the person's.
//! [`Contract::clarification`] builds a question with no model at all.

#![warn(missing_docs)]
// Much of `wire` and `gate` serves the proxy alone.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports))]

mod check;
mod contract;
mod evidence;
mod files;
// The fuzzers' checks need the private modules.
#[cfg(all(feature = "server", any(test, fuzzing)))]
#[path = "../tests/fuzz/checks.rs"]
pub mod fuzzing;
mod gate;
mod text;
mod wire;

#[cfg(feature = "server")]
mod cli;
#[cfg(feature = "server")]
mod config;
#[cfg(feature = "server")]
mod console;
#[cfg(feature = "server")]
mod dialogue;
#[cfg(feature = "server")]
mod ledger;
#[cfg(feature = "server")]
mod provider;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod telemetry;

pub use check::{Case, CheckError, Fault, Gate, ToolCall, Verdict};
#[cfg(feature = "server")]
#[doc(hidden)]
pub use cli::main;
pub use contract::{Clarification, Contract, LoadError, Pending};
#[cfg(feature = "server")]
pub use dialogue::{
    Agent, Completion, Dialogue, DialogueError, Event, History, dialogue, dialogue_with_context,
};
pub use gate::{Assumption, Outcome};
