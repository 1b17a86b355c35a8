//! `clarigate eval`: the gate's verdicts on recorded calls and whole runs.

mod judge;
mod score;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Exit;
use super::logs::{Case, Decision, FORMS, Reader, Record, Records};
use super::model::Model;
use super::terminal::on_one_line;
use crate::contract::SecondLook;
use crate::evidence::IndexCache;
use crate::files::load_contracts;
use crate::gate::Policy;
use judge::{Judge, Judged};
use score::Score;

/// The exit status of `--check` where a verdict differs from its `expect`.
const DIFFERS: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Calls, whole conversations, request and response pairs, OpenTelemetry traces, or Langfuse or LiteLLM logs, as JSON Lines or one array. A .gz file is unpacked
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A folder of written contracts; tools without one get an inferred one
    #[arg(long, value_name = "DIR", env = "CLARIGATE_CONTRACTS")]
    contracts: Option<PathBuf>,
    /// Write each call's id, verdict, effect, fields and rules to this file
    #[arg(long, value_name = "OUT.jsonl")]
    verdicts: Option<PathBuf>,
    /// List each wrong verdict, and each stop of a call without `expect`, with its reasons
    #[arg(long)]
    misses: bool,
    /// Exit with 3 if a verdict differs from its `expect`
    #[arg(long)]
    check: bool,
    /// Tool definitions, for logs that lack them
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// A provider's base URL. With it, the second look is taken
    #[arg(long, value_name = "URL", requires = "model")]
    upstream: Option<String>,
    /// The model that takes the second look
    #[arg(long, value_name = "NAME", requires = "upstream")]
    model: Option<String>,
    /// The variable that holds the provider's key, such as OPENAI_API_KEY
    #[arg(long, value_name = "VARIABLE", requires = "upstream")]
    api_key_env: Option<String>,
    /// Which values get a second look
    #[arg(long, default_value = "actions", value_parser = ["stops", "actions", "doubts", "always"], requires = "upstream")]
    second_look: String,
    /// How long one second look may take
    #[arg(long, default_value = "60s", value_parser = humantime::parse_duration, requires = "upstream")]
    timeout: std::time::Duration,
}

struct Evaluation<'a> {
    args: &'a Args,
    judge: Judge,
    reader: Reader,
    /// For logs that lack their tools.
    tools: Option<String>,
    /// How many cases lacked their tools even so.
    without_tools: usize,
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
    let mut policy = Policy::new(contracts.unwrap_or_default());
    policy.second_look = Some(serde_json::from_value::<SecondLook>(json!(
        args.second_look
    ))?);
    let key = args
        .api_key_env
        .as_deref()
        .map(super::key_from)
        .transpose()?;
    let model = args
        .upstream
        .as_ref()
        .zip(args.model.as_ref())
        .map(|(url, name)| Model::new(url, name, key, args.timeout))
        .transpose()?;
    let style = ProgressStyle::with_template("{wide_bar} {percent}% ({eta} left) {msg}")?;
    let mut evaluation = Evaluation {
        args: &args,
        judge: Judge {
            policy,
            indexes: IndexCache::default(),
            model,
        },
        reader: Reader::default(),
        tools: args
            .tools
            .as_deref()
            .map(super::tools::read)
            .transpose()?
            .map(|tools| json!(tools).to_string()),
        without_tools: 0,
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
    for (cause, count) in evaluation.reader.unread() {
        eprintln!("not read ({count}): {}", on_one_line(cause));
        evaluation.bad_lines += count;
    }
    evaluation.verdicts.as_mut().map(Write::flush).transpose()?;
    let Evaluation {
        score,
        bad_lines,
        judge,
        without_tools,
        ..
    } = evaluation;
    if without_tools > 0 {
        eprintln!(
            "note: {without_tools} cases had no tool definitions, so all their arguments were taken as optional; give --tools"
        );
    }
    if let Some(model) = &judge.model {
        writeln!(
            io::stdout(),
            "The second look used {} tokens.",
            model.tokens.get()
        )?;
        model.fault.get().into_iter().for_each(|fault| {
            eprintln!("note: some second looks got no reply; the last fault was `{fault}`")
        });
    }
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
        let mut records = Records::new(self.bar.wrap_read(file), path);
        let before = self.score.cases + self.bad_lines;
        while let Some(Record {
            number,
            is_line,
            text,
        }) = records
            .next_record()
            .map_err(|error| unreadable(path, error))?
        {
            match text.and_then(|text| self.judge(&text, number)) {
                Ok(cases) => cases
                    .iter()
                    .try_for_each(|(case, calls)| self.report(case, calls))?,
                Err(cause) => {
                    self.bad_lines += 1;
                    let (place, cause) =
                        (if is_line { "line" } else { "record" }, on_one_line(&cause));
                    self.bar
                        .suspend(|| eprintln!("{}: {place} {number}: {cause}", path.display()));
                }
            }
            self.bar.set_message(format!("{} cases", self.score.cases));
        }
        if before == self.score.cases + self.bad_lines && self.reader.unread().is_empty() {
            return Err(format!(
                "{} holds no cases; the known forms are {FORMS}",
                path.display()
            )
            .into());
        }
        Ok(())
    }

    fn judge(&mut self, text: &str, number: usize) -> Result<Vec<(Case, Vec<Judged>)>, String> {
        let mut judged = Vec::new();
        for mut case in self.reader.read(text, number)? {
            if case.tools.is_empty() && case.is_run && !case.calls.is_empty() {
                self.without_tools += usize::from(self.tools.is_none());
                case.tools = self
                    .tools
                    .clone()
                    .unwrap_or_else(|| json!(case.tools_from_calls()).to_string());
            }
            let calls = case
                .calls
                .iter()
                .map(|call| self.judge.judge(&case, call))
                .collect::<Result<_, _>>()?;
            judged.push((case, calls));
        }
        Ok(judged)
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
    let mut line = json!({"verdict": call.verdict, "fields": call.fields, "effect": call.effect, "look": call.look});
    if call.verdict == Decision::Stop {
        (line["final"], line["rules"]) = (call.is_final.into(), json!(call.rules));
    }
    if let Some(outcome) = call.second_look {
        line["second_look"] = outcome.into();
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
    } + if call.awaits_look() {
        " (a second look would decide)"
    } else {
        ""
    };
    let id = case.id.get().trim_matches('"');
    writeln!(out, "{what}: {}", on_one_line(&format!("{id}{place}")))?;
    call.reasons
        .iter()
        .try_for_each(|reason| writeln!(out, "    {}", on_one_line(reason)))
}
