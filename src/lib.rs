//! Clarigate holds back a tool call whose arguments nobody gave, and asks one question instead.

mod cli;
mod config;
mod console;
mod contract;
mod dialogue;
mod evidence;
mod gate;
mod ledger;
mod provider;
mod server;
mod telemetry;
mod wire;

#[doc(hidden)]
pub use cli::main;
pub use contract::{Clarification, Contract, LoadError, Pending};
