//! The commands, one file or folder for each. `logs`, `model`, `tools` and `terminal` hold what
//! they share.

mod chat;
mod check;
mod demo;
mod eval;
mod init;
mod logs;
mod model;
mod report;
mod serve;
mod terminal;
mod tools;

use std::error::Error;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

type Exit = Result<ExitCode, Box<dyn Error>>;

/// Holds back tool calls with invented arguments, and asks the person one question instead.
#[derive(Parser)]
#[command(name = "clarigate", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway in front of an OpenAI-compatible provider
    Serve(serve::Args),
    /// Check config and contract files
    Check(check::Args),
    /// Draft contracts from tool definitions or logs, or have a model draft rules from a policy
    Init(init::Args),
    /// Run the gate over logs or recorded calls, and count what it stops
    Eval(eval::Args),
    /// See the real gate at work on a scripted model, with no key and no network
    Demo(demo::Args),
    /// Talk to a model through the gate, in the terminal
    Chat(chat::Args),
    /// Print the ledger's measures
    Report(report::Args),
}

/// The `clarigate` command.
pub fn main() -> ExitCode {
    run(std::env::args_os())
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    avoid_huge_pages();
    let outcome = match Cli::parse_from(arguments).command {
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(&args),
        Command::Init(args) => init::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Chat(args) => chat::run(args),
        Command::Report(args) => report::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

/// With them, the allocator takes half as much memory again. This holds for a whole process, so
/// only the command asks for it, and never the library.
fn avoid_huge_pages() {
    mimalloc::option_set_enabled(mimalloc::sys::mi_option_allow_thp, false);
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}

/// The key in the variable that `--api-key-env` names.
fn key_from(variable: &str) -> Result<String, &'static str> {
    // The name is not repeated: it may be a key that was given in its place.
    std::env::var(variable)
        .ok()
        .filter(|key| !key.is_empty())
        .ok_or("--api-key-env names a variable that is not set")
}
