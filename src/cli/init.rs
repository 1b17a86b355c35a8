//! `clarigate init`: drafts a contract for each tool, for a person to review.

use std::fmt::Write as _;
use std::fs;
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::Value;

use super::Exit;
use super::terminal::on_one_line;
use crate::contract::Task;
use crate::contract::infer::{Kind, Property};
use crate::text::in_words;
use crate::wire::{CLARIFY, Tool};

const HEADER: &str = "\
# A draft from the tool's schema. As it stands, it behaves like the inferred contract.
# Fields are asked for in this order. Remove a field's `accept` to have a likely value read back.
";

#[derive(clap::Args)]
pub struct Args {
    /// A JSON array of tool definitions, an MCP listing, or any log that `eval` reads
    #[arg(value_name = "TOOLS.json")]
    tools: PathBuf,
    /// The folder to write to. A file that exists is kept as it is
    #[arg(long, value_name = "DIR", default_value = "contracts")]
    contracts: PathBuf,
}

pub fn run(args: Args) -> Exit {
    let tools = read_tools(&args.tools)?;
    let mut drafts = Vec::new();
    for tool in tools.iter().filter(|tool| tool.name != CLARIFY) {
        let task = tool
            .parameters
            .as_ref()
            .map(|parameters| Task::new(tool, parameters, None))
            .transpose();
        match task.map_err(|cause| {
            format!(
                "{}: the schema of {:?} is unusable: {cause}",
                args.tools.display(),
                tool.name
            )
        })? {
            Some(task) if !task.properties.is_empty() => {
                drafts.push((unique_file_name(&tool.name, &drafts), draft(&task)?))
            }
            _ => println!("skipped {:?}: it has no properties", tool.name),
        }
    }
    for (name, text) in drafts {
        let path = args.contracts.join(format!("{name}.toml"));
        let is_new = !path.with_extension("json").exists()
            && write_new(&args.contracts, &path, &text)
                .map_err(|error| format!("{} cannot be written: {error}", path.display()))?;
        match is_new {
            true => println!("wrote {}", path.display()),
            false => println!("kept the contract that exists for {name}"),
        }
    }
    println!(
        "Review each draft, set `approved_by`, then run: clarigate check {}",
        args.contracts.display()
    );
    Ok(ExitCode::SUCCESS)
}

fn read_tools(path: &Path) -> Result<Vec<Tool>, String> {
    let fault = |cause: &str| format!("{}: {cause}", path.display());
    let listed = Value::Array(super::tools::read(path)?).to_string();
    match Tool::list(&listed) {
        Ok(tools) if tools.is_empty() => Err(fault("holds no tools")),
        tools => tools.map_err(|error| fault(&error.message)),
    }
}

/// A file name that stays in the folder, and differs from the others in more than case.
fn unique_file_name(tool: &str, taken: &[(String, String)]) -> String {
    let safe = |letter: char| {
        if letter.is_alphanumeric() || letter == '-' {
            letter
        } else {
            '_'
        }
    };
    let stem: String = tool.chars().take(60).map(safe).collect();
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    let mut names = std::iter::once(stem.clone()).chain(numbered);
    names
        .find(|name| {
            taken
                .iter()
                .all(|(other, _)| other.to_lowercase() != name.to_lowercase())
        })
        .unwrap_or_default()
}

/// False if the file exists.
fn write_new(folder: &Path, path: &Path, text: &str) -> std::io::Result<bool> {
    fs::create_dir_all(folder)?;
    match fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}

fn draft(task: &Task) -> Result<String, std::fmt::Error> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let mut text = String::from(HEADER);
    writeln!(text, "task = {}", quoted(task.name()))?;
    writeln!(text, "approved_by = \"nobody yet\"")?;
    if let Some(effect) = task.marked.filter(|_| task.router.is_none()) {
        writeln!(text, "effect = \"{}\"", effect.as_str())?;
    }
    for (field, property) in task.contract.fields.iter().zip(&task.properties) {
        let name = quoted(&field.name);
        if !field.stops {
            let treatment = match field.composed {
                true => "is the model's to write",
                false => "is optional, and is judged where the model fills it",
            };
            writeln!(text, "\n# {} {treatment}.", on_one_line(&name))?;
            continue;
        }
        let needs = || {
            format!(
                "{} needs the {}",
                in_words(task.name()),
                in_words(&field.name)
            )
        };
        writeln!(text, "\n[[field]]\nname = {name}")?;
        writeln!(
            text,
            "why = {}",
            quoted(&field.why.clone().unwrap_or_else(needs))
        )?;
        writeln!(text, "on_silence = \"stop\"\naccept = \"likely\"")?;
        if let Some(phrase) = likely_constraint(property) {
            writeln!(text, "# constraint = \"{phrase}\"")?;
        }
    }
    Ok(text)
}

/// Only a suggestion: the tool may want another format than the phrase allows.
fn likely_constraint(property: &Property) -> Option<&'static str> {
    Some(match (property.kind, property.leaf().kind) {
        (Kind::List, Kind::Email) => "array of email",
        (Kind::Email, _) => "email",
        (Kind::Date, _) => "date",
        (Kind::Time, _) => "time",
        (Kind::DateTime, _) => "datetime",
        (Kind::TimeZone, _) => "timezone",
        (Kind::Url, _) => "url",
        (Kind::Phone, _) => "phone",
        _ => return None,
    })
}
