//! `clarigate chat`: a conversation in the terminal, through the library's `dialogue`.

use std::error::Error;
use std::io::{self, BufRead, ErrorKind, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Map, Value};

use super::Exit;
use super::terminal::as_paragraph;
use crate::dialogue::{Agent, Event, History, dialogue};
use crate::files::load_contracts;

const LONGEST_LINE: usize = 1 << 20;

/// One line is one message. Calls are shown, never carried out.
#[derive(clap::Args)]
pub struct Args {
    /// The provider's base URL, such as http://127.0.0.1:8080/v1
    #[arg(
        long,
        env = "CLARIGATE_UPSTREAM",
        value_name = "URL",
        hide_env_values = true
    )]
    upstream: String,
    /// The model's name at that provider
    #[arg(long, env = "CLARIGATE_MODEL", value_name = "NAME")]
    model: String,
    /// The variable that holds the provider's key, such as OPENAI_API_KEY
    #[arg(long, env = "CLARIGATE_API_KEY_ENV", value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// A folder of written contracts; other tools get inferred ones
    #[arg(long, env = "CLARIGATE_CONTRACTS", value_name = "DIR")]
    contracts: Option<PathBuf>,
    /// A JSON array of tools, as in a request [default: one for each contract]
    #[arg(long, env = "CLARIGATE_TOOLS", value_name = "FILE")]
    tools: Option<PathBuf>,
    /// A JSON object that rules see as `context`, such as who is signed in
    #[arg(long, value_name = "JSON", value_parser = object)]
    context: Option<Map<String, Value>>,
    /// End after this many messages
    #[arg(
        long,
        env = "CLARIGATE_TURNS",
        value_name = "N",
        default_value_t = 5,
        value_parser = clap::value_parser!(u32).range(1..)
    )]
    turns: u32,
}

fn object(text: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(text)
}

pub fn run(args: Args) -> Exit {
    let agent = args.agent()?;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(1).enable_all().build()?;
    // A faulty setting shows before anybody has typed.
    runtime.block_on(agent.gateway())?;
    match runtime.block_on(converse(&agent, args.turns)) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(ExitCode::SUCCESS),
        ending => Ok(ending?),
    }
}

impl Args {
    fn agent(&self) -> Result<Agent, Box<dyn Error>> {
        let mut agent = Agent::new("agent", &self.upstream, &self.model);
        if let Some(context) = &self.context {
            agent = agent.context(context.clone().into());
        }
        if let Some(variable) = &self.api_key_env {
            agent = agent.api_key(super::key_from(variable)?);
        }
        let contracts = self.contracts.as_deref().map(load_contracts).transpose()?;
        let tools = self.tools.as_deref().map(super::tools::read).transpose()?;
        let (contracts, tools) = (contracts.unwrap_or_default(), tools.unwrap_or_default());
        if contracts.is_empty() && tools.is_empty() {
            eprintln!("note: with no contract and no tool this is plain chat; see --contracts");
        }
        let agent = contracts.into_iter().fold(agent, Agent::contract);
        Ok(tools.into_iter().fold(agent, Agent::tool))
    }
}

/// At a terminal the person may go on after an error. Piped lines would answer the wrong
/// question, so there the first error ends the chat.
async fn converse(agent: &Agent, turns: u32) -> io::Result<ExitCode> {
    let is_typed = io::stdin().is_terminal();
    let (mut history, mut ending) = (History::new(), ExitCode::SUCCESS);
    for _ in 0..turns {
        let Some(message) = next_message(is_typed)? else {
            return Ok(ending);
        };
        if !(is_typed && io::stdout().is_terminal()) {
            say("you", &message)?;
        }
        ending = ExitCode::SUCCESS;
        let mut events = dialogue(agent, &message, &mut history);
        while let Some(event) = events.next().await {
            match event {
                Event::Message(text) => say("agent", &text)?,
                Event::Clarification(asked) => say("ask", &asked.question)?,
                Event::Error(error) => {
                    eprintln!("error: {}", as_paragraph(&error.message));
                    ending = ExitCode::FAILURE;
                    if !is_typed {
                        return Ok(ending);
                    }
                }
                Event::Completion(done) => {
                    for call in &done.calls {
                        say("call", &format!("{} {}", call.name, call.arguments))?;
                    }
                    if let Some(rule) = &done.denied_by {
                        say("denied by", rule)?;
                    }
                    for assumed in &done.assumptions {
                        let (field, value, why) = (&assumed.field, &assumed.value, &assumed.why);
                        say("assumed", &format!("{field} = {value} ({why})"))?;
                    }
                }
            }
        }
    }
    eprintln!("That was turn {turns} of {turns}; --turns allows more.");
    Ok(ending)
}

/// The next line that is not blank; none at the end of the input.
fn next_message(is_typed: bool) -> io::Result<Option<String>> {
    loop {
        if is_typed {
            eprint!("you> ");
        }
        let mut line = Vec::new();
        let mut input = io::stdin().lock().take(LONGEST_LINE as u64 + 1);
        if input.read_until(b'\n', &mut line)? == 0 {
            if is_typed {
                eprintln!();
            }
            return Ok(None);
        }
        if line.len() > LONGEST_LINE {
            let cause = format!("a line of input is over {LONGEST_LINE} bytes long");
            return Err(io::Error::other(cause));
        }
        let line =
            String::from_utf8(line).map_err(|_| io::Error::other("the input is not UTF-8"))?;
        let message = line.trim_start_matches('\u{feff}').trim();
        if !message.is_empty() {
            return Ok(Some(message.to_owned()));
        }
    }
}

fn say(speaker: &str, text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{speaker}> {}", as_paragraph(text))
}
