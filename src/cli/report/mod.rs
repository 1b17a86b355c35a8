//! `clarigate report`: the measures, a sample of runs, and notes on them.

mod sheet;
mod table;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use jiff::Timestamp;

use crate::config::load_ledger;
use crate::ledger::{Filter, Store, parse_time};

/// The exit status of a failed `--gate`. Statuses 1 and 2 mean that no report could be made.
const GATE_FAILED: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The server's config file, from which the ledger's place is read
    #[arg(long, env = "CLARIGATE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    /// The folder of the SQLite ledger [default: clarigate-data]
    #[arg(long, env = "CLARIGATE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// A PostgreSQL ledger
    #[arg(
        long,
        env = "CLARIGATE_LEDGER_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    ledger_url: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Leave out what is older: a span such as 24h, a date, or an RFC 3339 time
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    since: Option<Timestamp>,
    /// Leave out what is this recent or more
    #[arg(long, value_parser = parse_time, value_name = "TIME")]
    until: Option<Timestamp>,
    /// Only this gateway key, by its name
    #[arg(long, value_name = "NAME")]
    key: Option<String>,
    /// Only this task
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Exit with 3 if any call went ahead with a blocking question unanswered
    #[arg(long, conflicts_with_all = ["sample", "run"])]
    gate: bool,
    /// Print N runs, picked at random, for a person to read
    #[arg(long, value_name = "N", conflicts_with = "run")]
    sample: Option<usize>,
    /// Print the run that a reply's id belongs to
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Attach a review note to that run
    #[arg(long, requires = "run", value_name = "TEXT")]
    note: Option<String>,
    /// Who wrote the note
    #[arg(long, requires = "note", value_name = "NAME")]
    author: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
}

pub fn run(args: Args) -> Result<ExitCode, Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let (text, proceeds) = runtime.block_on(report(&args))?;
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
        _ => {}
    }
    if args.gate && proceeds > 0 {
        eprintln!("the gate fails: proceeds after silence is {proceeds}, and must be 0");
        return Ok(ExitCode::from(GATE_FAILED));
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the text to print, and how many calls went ahead with a question unanswered.
async fn report(args: &Args) -> Result<(String, u64), Box<dyn Error>> {
    let filter = Filter {
        since: args.since,
        until: args.until,
        key: args.key.clone(),
        task: args.task.clone(),
    };
    if args
        .since
        .zip(args.until)
        .is_some_and(|(since, until)| since >= until)
    {
        return Err("--since must come before --until".into());
    }
    let store = open(args).await?;
    let runs = if let Some(id) = &args.run {
        if let Some(note) = &args.note {
            store.add_note(id, note, args.author.as_deref()).await?;
        }
        vec![store.run_of(id).await?]
    } else if let Some(count) = args.sample {
        store.sample(&filter, count).await?
    } else {
        let measures = store.measures(&filter).await?;
        if args.gate && measures.turns.total == 0 {
            eprintln!("warning: no turn matches, so the gate had nothing to judge");
        }
        let text = match args.format {
            Format::Table => table::measures(&measures),
            Format::Json => serde_json::to_string_pretty(&measures)? + "\n",
            Format::Csv => sheet::measures(&measures)?,
        };
        return Ok((text, measures.proceeds_after_silence));
    };
    let text = match args.format {
        Format::Table => table::runs(&runs),
        Format::Json => serde_json::to_string_pretty(&runs)? + "\n",
        Format::Csv => sheet::runs(&runs)?,
    };
    Ok((text, 0))
}

async fn open(args: &Args) -> Result<Store, Box<dyn Error>> {
    let (mut settings, configured_dir) = match &args.config {
        Some(file) => load_ledger(file)?,
        None => Default::default(),
    };
    if let Some(url) = args.ledger_url.as_deref().filter(|url| !url.is_empty()) {
        settings.url = Some(url.into());
    }
    let data_dir = args.data_dir.clone().or(configured_dir);
    let data_dir = data_dir.unwrap_or_else(|| "clarigate-data".into());
    Ok(Store::open_existing(&settings, &data_dir).await?)
}
