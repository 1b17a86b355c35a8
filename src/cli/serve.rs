//! `clarigate serve`: merges the flags with the config file, opens the ledger, and runs the server.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};

use super::Exit;
use crate::config::telemetry::LogFormat;
use crate::config::{self, Config};
use crate::gate::Mode;
use crate::ledger::Ledger;
use crate::server::{Reloader, Server, StartError};
use crate::telemetry::init_logs;

/// A flag or its variable takes the place of the config file's key.
#[derive(clap::Args)]
pub struct Args {
    /// The config file
    #[arg(long, env = "CLARIGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The provider's base URL, such as http://127.0.0.1:8080/v1
    #[arg(
        long,
        env = "CLARIGATE_UPSTREAM",
        value_name = "URL",
        hide_env_values = true
    )]
    upstream: Option<String>,
    /// A folder of written contracts; other tools get inferred ones
    #[arg(long, env = "CLARIGATE_CONTRACTS", value_name = "DIR")]
    contracts: Option<PathBuf>,
    /// In observe mode everything passes unchanged, and verdicts are only recorded [default: enforce]
    #[arg(long, env = "CLARIGATE_MODE", value_parser = mode())]
    mode: Option<Mode>,
    /// Where clients connect [default: 127.0.0.1:8787]
    #[arg(long, env = "CLARIGATE_LISTEN", value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
    /// Where metrics, probes and the console are served [default: 127.0.0.1:8788]
    #[arg(long, env = "CLARIGATE_ADMIN_LISTEN", value_name = "ADDRESS")]
    admin_listen: Option<SocketAddr>,
    /// Where the SQLite ledger is kept [default: clarigate-data]
    #[arg(long, env = "CLARIGATE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// A PostgreSQL URL, for a ledger that replicas share
    #[arg(
        long,
        env = "CLARIGATE_LEDGER_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    ledger_url: Option<String>,
    /// A Valkey or Redis URL, for limits that replicas share
    #[arg(
        long,
        env = "CLARIGATE_VALKEY_URL",
        value_name = "URL",
        hide_env_values = true
    )]
    valkey_url: Option<String>,
    /// The token for the admin address; needed beyond loopback
    #[arg(
        long,
        env = "CLARIGATE_ADMIN_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    admin_token: Option<String>,
    /// Hold provider keys and listen beyond loopback, though no gateway key is set
    #[arg(long, env = "CLARIGATE_ALLOW_OPEN", value_parser = BoolishValueParser::new())]
    allow_open: bool,
    /// How log lines are written [default: text]
    #[arg(long, env = "CLARIGATE_LOG_FORMAT", value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

fn mode() -> impl TypedValueParser<Value = Mode> {
    let names = [Mode::Enforce, Mode::Observe].map(Mode::as_str);
    let named = |name: String| {
        if name == Mode::Observe.as_str() {
            Mode::Observe
        } else {
            Mode::Enforce
        }
    };
    PossibleValuesParser::new(names).map(named)
}

impl Args {
    fn load(&self) -> Result<Config, StartError> {
        let mut config = self
            .config
            .as_deref()
            .map(config::load)
            .transpose()?
            .unwrap_or_default();
        if let Some(url) = &self.upstream {
            config
                .upstream
                .use_only(url)
                .map_err(|cause| format!("--upstream: {cause}"))?;
        }
        let secret =
            |flag: &Option<String>| flag.clone().filter(|text| !text.is_empty()).map(Into::into);
        config.contracts = self.contracts.clone().or(config.contracts);
        config.mode = self.mode.unwrap_or(config.mode);
        config.listen = self.listen.unwrap_or(config.listen);
        config.admin_listen = self.admin_listen.unwrap_or(config.admin_listen);
        config.data_dir = self.data_dir.clone().unwrap_or(config.data_dir);
        config.ledger.url = secret(&self.ledger_url).or(config.ledger.url);
        config.access.valkey_url = secret(&self.valkey_url).or(config.access.valkey_url);
        config.access.admin_token = secret(&self.admin_token).or(config.access.admin_token);
        config.access.allow_open |= self.allow_open;
        config.telemetry.log_format = self.log_format.unwrap_or(config.telemetry.log_format);
        Ok(config)
    }
}

pub fn run(args: Args) -> Exit {
    serve(args).map_err(|error| error as Box<dyn std::error::Error>)?;
    Ok(ExitCode::SUCCESS)
}

fn serve(args: Args) -> Result<(), StartError> {
    let config = args.load()?;
    let policy = config.policy()?;
    crate::server::check(&config)?;
    let _logs = init_logs(&config.telemetry)?;
    let reloader = Reloader {
        config_file: args.config.clone(),
        load: Box::new(move || args.load()),
    };
    runtime()?.block_on(async {
        let ledger = Ledger::open(&config.ledger, &config.data_dir).await?;
        let server = Server::bind(config, policy, ledger)?;
        let pages = crate::console::routes(server.gateway.clone());
        server.run(pages, Some(reloader)).await
    })
}

/// Half the cores serve connections, unless `TOKIO_WORKER_THREADS` says otherwise. The ledger, the
/// log and large judgements have threads of their own, and idle workers cost time to wake.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if std::env::var_os("TOKIO_WORKER_THREADS").is_none() {
        builder.worker_threads(std::thread::available_parallelism()?.get().div_ceil(2));
    }
    builder.enable_all().build()
}
