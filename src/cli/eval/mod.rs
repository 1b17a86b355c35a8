//! `clarigate eval`: the gate's verdicts on recorded calls.

mod case;
mod lines;
mod score;

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::value::RawValue;

use super::Exit;
use super::terminal::on_one_line;
use crate::config::load_contracts;
use crate::gate::Policy;
use case::{Decision, Judged};
use lines::Lines;
use score::Score;

#[derive(clap::Args)]
pub struct Args {
    /// One JSON object a line, with `id`, `messages`, `tools` and `call`, and perhaps `now` and `expect`
    #[arg(value_name = "CASES.jsonl")]
    cases: PathBuf,
    /// A folder of written contracts; tools without one get an inferred one
    #[arg(long, value_name = "DIR", env = "CLARIGATE_CONTRACTS")]
    contracts: Option<PathBuf>,
    /// Write each case's id, verdict and fields to this file
    #[arg(long, value_name = "OUT.jsonl")]
    verdicts: Option<PathBuf>,
    /// List each wrong verdict, and each stop of a case without `expect`, with its reasons
    #[arg(long)]
    misses: bool,
}

#[derive(Serialize)]
struct Verdict<'a> {
    id: &'a RawValue,
    verdict: Decision,
    fields: &'a [String],
}

pub fn run(args: Args) -> Exit {
    let policy = Policy::new(
        args.contracts
            .as_deref()
            .map(load_contracts)
            .transpose()?
            .unwrap_or_default(),
    );
    let unreadable = |error| format!("{} cannot be read: {error}", args.cases.display());
    let file = File::open(&args.cases).map_err(unreadable)?;
    let bar = ProgressBar::new(file.metadata().map_err(unreadable)?.len());
    bar.set_style(ProgressStyle::with_template(
        "{wide_bar} {percent}% ({eta} left)",
    )?);
    let mut lines = Lines::new(BufReader::new(bar.wrap_read(file))).map_err(unreadable)?;
    let mut verdicts = args
        .verdicts
        .as_deref()
        .map(|path| create(path, &args.cases))
        .transpose()?;
    let (mut score, mut number, mut bad_lines) = (Score::default(), 0, 0);
    let clock = jiff::Timestamp::now();
    while let Some(line) = lines.next_line().map_err(unreadable)? {
        number += 1;
        if line.as_ref().is_ok_and(String::is_empty) {
            continue;
        }
        match line.and_then(|line| case::judge(&line, number, &policy, clock)) {
            Ok(case) => {
                score.add(&case);
                if let Some(out) = &mut verdicts {
                    serde_json::to_writer(
                        &mut *out,
                        &Verdict {
                            id: &case.id,
                            verdict: case.verdict,
                            fields: &case.fields,
                        },
                    )?;
                    writeln!(out)?;
                }
                if args.misses {
                    bar.suspend(|| list(&case))?;
                }
            }
            Err(cause) => {
                bad_lines += 1;
                bar.suspend(|| {
                    eprintln!(
                        "{}: line {number}: {}",
                        args.cases.display(),
                        on_one_line(&cause)
                    )
                });
            }
        }
    }
    bar.finish_and_clear();
    verdicts.as_mut().map(Write::flush).transpose()?;
    if score.cases() + bad_lines == 0 {
        return Err(format!("{} holds no cases", args.cases.display()).into());
    }
    writeln!(
        io::stdout(),
        "{score}Cases judged: {}. Bad lines: {bad_lines}.",
        score.cases()
    )?;
    Ok(if bad_lines == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn create(path: &Path, cases: &Path) -> Result<BufWriter<File>, String> {
    if path
        .canonicalize()
        .is_ok_and(|path| cases.canonicalize().is_ok_and(|cases| cases == path))
    {
        return Err("--verdicts names the cases file itself, which would be lost".into());
    }
    File::create(path)
        .map(BufWriter::new)
        .map_err(|error| format!("{} cannot be written: {error}", path.display()))
}

fn list(case: &Judged) -> io::Result<()> {
    let what = match (case.expect, case.verdict) {
        (Some(Decision::Deliver), Decision::Stop) => "false stop",
        (Some(Decision::Stop), Decision::Deliver) => "not caught",
        (None, Decision::Stop) => "would stop",
        _ => return Ok(()),
    };
    let mut out = io::stdout().lock();
    writeln!(
        out,
        "{what}: {}",
        on_one_line(case.id.get().trim_matches('"'))
    )?;
    case.reasons
        .iter()
        .try_for_each(|reason| writeln!(out, "    {}", on_one_line(reason)))
}
