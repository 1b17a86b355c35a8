//! `clarigate demo`: the real gate, in front of a scripted model.

mod model;
mod pick;
mod script;
mod tour;
mod values;

use std::io::{IsTerminal, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::ExitCode;

use super::Exit;
use crate::config::Config;
use crate::console::{self, Scripted};
use crate::contract::Contract;
use crate::gate::Policy;
use crate::ledger::Ledger;
use crate::server::{Gateway, Server, StartError};
use crate::telemetry::init_logs;

const SCRIPTED: Scripted = Scripted {
    model: model::NAME,
    openers: &[
        "Rebook order A-1182.",
        "Book a meeting.",
        "Where is my order?",
        "Book 45 minutes with ann@example.com, Europe/Berlin time.",
        "What are your pricing plans?",
    ],
};

#[derive(clap::Args)]
pub struct Args {
    /// Go on to serve, even where standard input is not a terminal
    #[arg(long)]
    serve: bool,
    /// Where clients connect [default: 127.0.0.1:8787, or a free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Where the console is served [default: 127.0.0.1:8788, or a free port if that is taken]
    #[arg(long, value_name = "ADDRESS")]
    admin_listen: Option<SocketAddr>,
    /// The token for the admin address; needed beyond loopback
    #[arg(
        long,
        env = "CLARIGATE_ADMIN_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    admin_token: Option<String>,
}

pub fn run(args: Args) -> Exit {
    demo(args).map_err(|error| error as Box<dyn std::error::Error>)?;
    Ok(ExitCode::SUCCESS)
}

fn demo(args: Args) -> Result<(), StartError> {
    let has_address = args.listen.or(args.admin_listen).is_some();
    let serves = args.serve || has_address || std::io::stdin().is_terminal();
    let runtime = tokio::runtime::Runtime::new()?;
    let (policy, ledger) = (policy()?, runtime.block_on(Ledger::in_memory())?);
    let mut config = Config::default();
    config.ledger.store_text = true;
    config.ledger.store_cases = true;
    config
        .upstream
        .use_only(&runtime.block_on(model::start())?)?;
    if let Some(provider) = config.upstream.providers.first_mut() {
        provider.name = model::NAME.into();
    }
    if !serves {
        let tour =
            runtime.block_on(async { tour::of(&Gateway::new(config, policy, ledger)?).await });
        return say(&(tour? + "\nTo try it in a browser: clarigate demo --serve\n"));
    }

    config.listen = args.listen.unwrap_or_else(|| if_free(config.listen));
    config.admin_listen = (args.admin_listen).unwrap_or_else(|| if_free(config.admin_listen));
    config.access.admin_token = args.admin_token.filter(|t| !t.is_empty()).map(Into::into);
    let server = runtime.block_on(async { Server::bind(config, policy, ledger) })?;
    let config = &server.gateway.live().config;
    let tour = runtime.block_on(tour::of(&server.gateway))?;
    say(&format!(
        "{tour}\nTry it yourself. Nothing is written to disk, and Ctrl-C ends the demo.\n  \
         Playground  http://{}/\n  Base URL    http://{}/v1  (model \"{}\", any key)\n\n",
        config.admin_listen,
        config.listen,
        model::NAME,
    ))?;
    // Only now, so that the tour's own turns stay out of the log.
    let _logs = init_logs(&config.telemetry)?;
    let pages = console::demo_routes(server.gateway.clone(), SCRIPTED);
    runtime.block_on(server.run(pages, None))
}

fn policy() -> Result<Policy, StartError> {
    Ok(Policy::new(vec![
        Contract::from_toml(include_str!("../../../config/contracts/lookup_order.toml"))?,
        Contract::from_toml(include_str!("../../../config/contracts/rebook_order.toml"))?,
        Contract::from_json(include_str!(
            "../../../config/contracts/schedule_meeting.json"
        ))?,
    ]))
}

/// The address itself, or any free port on its host.
fn if_free(address: SocketAddr) -> SocketAddr {
    TcpListener::bind(address).map_or((address.ip(), 0).into(), |_| address)
}

/// A reader that has seen enough, as `head` does, is no fault.
fn say(text: &str) -> Result<(), StartError> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_port_gives_way_to_a_free_one() {
        let holder = TcpListener::bind("127.0.0.1:0").unwrap();
        let taken = holder.local_addr().unwrap();
        assert_eq!(if_free(taken), (taken.ip(), 0).into());
    }
}
