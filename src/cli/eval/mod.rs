//! `clarigate eval`: the gate's verdicts on recorded calls and whole runs.

mod case;
mod judge;
mod lines;
mod score;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Exit;
use super::terminal::on_one_line;
use crate::config::load_contracts;
use crate::gate::Policy;
use crate::server::IndexCache;
use case::{Case, Decision};
use judge::Judged;
use lines::Lines;
use score::Score;

/// The exit status of `--check` where a verdict differs from its `expect`.
const DIFFERS: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// One JSON object a line: a call with its `messages` and `tools`, a whole run, or a `request` with its `response`. A .gz file is unpacked
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A folder of written contracts; tools without one get an inferred one
    #[arg(long, value_name = "DIR", env = "CLARIGATE_CONTRACTS")]
    contracts: Option<PathBuf>,
    /// Write each call's id, verdict, fields and rules to this file
    #[arg(long, value_name = "OUT.jsonl")]
    verdicts: Option<PathBuf>,
    /// List each wrong verdict, and each stop of a call without `expect`, with its reasons
    #[arg(long)]
    misses: bool,
    /// Exit with 3 if a verdict differs from its `expect`
    #[arg(long)]
    check: bool,
}

struct Evaluation<'a> {
    args: &'a Args,
    policy: Policy,
    indexes: IndexCache,
    clock: jiff::Timestamp,
    verdicts: Option<BufWriter<File>>,
    bar: ProgressBar,
    score: Score,
    bad_lines: usize,
}

pub fn run(args: Args) -> Exit {
    let contracts = args.contracts.as_deref().map(load_contracts).transpose()?;
    let mut bytes = 0;
    for path in &args.files {
        bytes += path
            .metadata()
            .map_err(|error| unreadable(path, error))?
            .len();
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}% ({eta} left)")?;
    let mut evaluation = Evaluation {
        args: &args,
        policy: Policy::new(contracts.unwrap_or_default()),
        indexes: IndexCache::default(),
        clock: jiff::Timestamp::now(),
        verdicts: args
            .verdicts
            .as_deref()
            .map(|path| create(path, &args.files))
            .transpose()?,
        bar: ProgressBar::new(bytes).with_style(style),
        score: Score::default(),
        bad_lines: 0,
    };
    for path in &args.files {
        evaluation.read(path)?;
    }
    evaluation.bar.finish_and_clear();
    evaluation.verdicts.as_mut().map(Write::flush).transpose()?;
    let Evaluation {
        score, bad_lines, ..
    } = evaluation;
    writeln!(
        io::stdout(),
        "{score}Cases judged: {}. Bad lines: {bad_lines}.",
        score.cases
    )?;
    Ok(match (bad_lines, score.differing) {
        (1.., _) => ExitCode::FAILURE,
        (_, 1..) if args.check => ExitCode::from(DIFFERS),
        _ => ExitCode::SUCCESS,
    })
}

impl Evaluation<'_> {
    fn read(&mut self, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
        let file = File::open(path).map_err(|error| unreadable(path, error))?;
        let mut lines = Lines::new(self.bar.wrap_read(file), path);
        let (mut number, mut is_empty) = (0, true);
        while let Some(line) = lines.next_line().map_err(|error| unreadable(path, error))? {
            number += 1;
            if line.as_ref().is_ok_and(String::is_empty) {
                continue;
            }
            is_empty = false;
            match line.and_then(|line| self.judge(&line, number)) {
                Ok((case, calls)) => self.report(&case, &calls)?,
                Err(cause) => {
                    self.bad_lines += 1;
                    let cause = on_one_line(&cause);
                    self.bar
                        .suspend(|| eprintln!("{}: line {number}: {cause}", path.display()));
                }
            }
        }
        if is_empty {
            return Err(format!("{} holds no cases", path.display()).into());
        }
        Ok(())
    }

    fn judge(&self, line: &str, number: usize) -> Result<(Case, Vec<Judged>), String> {
        let case = Case::read(line, number, self.clock)?;
        let calls = case
            .calls
            .iter()
            .map(|call| judge::judge(&case, call, &self.policy, &self.indexes));
        let calls = calls.collect::<Result<_, _>>()?;
        Ok((case, calls))
    }

    fn report(&mut self, case: &Case, calls: &[Judged]) -> io::Result<()> {
        self.score.add(case, calls);
        if let Some(out) = &mut self.verdicts {
            calls
                .iter()
                .try_for_each(|call| write_verdict(out, case, call))?;
        }
        let is_stopped = calls.iter().any(|call| call.verdict == Decision::Stop);
        let what = match (
            case.expect.or(case.sound.then_some(Decision::Deliver)),
            is_stopped,
        ) {
            (Some(Decision::Deliver), true) => "false stop",
            (Some(Decision::Stop), false) => "not caught",
            (None, true) => "would stop",
            _ => return Ok(()),
        };
        if !(self.args.misses || self.args.check && case.expect.is_some()) {
            return Ok(());
        }
        let mut listed = calls
            .iter()
            .filter(|call| (call.verdict == Decision::Stop) == is_stopped);
        self.bar
            .suspend(|| listed.try_for_each(|call| list(what, case, call)))
    }
}

fn unreadable(path: &Path, error: io::Error) -> String {
    format!("{} cannot be read: {error}", path.display())
}

fn create(path: &Path, inputs: &[PathBuf]) -> Result<BufWriter<File>, String> {
    let is_it = |input: &PathBuf| {
        path.canonicalize()
            .is_ok_and(|path| input.canonicalize().ok() == Some(path))
    };
    if inputs.iter().any(is_it) {
        return Err("--verdicts names the cases file itself, which would be lost".into());
    }
    let file = File::create(path)
        .map_err(|error| format!("{} cannot be written: {error}", path.display()));
    file.map(BufWriter::new)
}

fn write_verdict(out: &mut impl Write, case: &Case, call: &Judged) -> io::Result<()> {
    let mut line = json!({"verdict": call.verdict, "fields": call.fields});
    if call.verdict == Decision::Stop {
        (line["final"], line["rules"]) = (call.is_final.into(), json!(call.rules));
    }
    if case.is_run {
        (line["message"], line["task"]) = (call.message.into(), json!(call.task));
    }
    // The id stays as it was written, even a number too long to parse.
    writeln!(out, "{{\"id\":{},{}", case.id, &line.to_string()[1..])
}

fn list(what: &str, case: &Case, call: &Judged) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let place = match case.is_run {
        true => format!(", {} in message {}", call.task, call.message),
        false => String::new(),
    };
    let id = case.id.get().trim_matches('"');
    writeln!(out, "{what}: {}", on_one_line(&format!("{id}{place}")))?;
    call.reasons
        .iter()
        .try_for_each(|reason| writeln!(out, "    {}", on_one_line(reason)))
}
