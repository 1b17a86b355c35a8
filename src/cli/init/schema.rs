//! Plain `init`: a contract for each tool, from its schema alone.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indexmap::IndexMap;
use serde_json::Value;

use super::folder::{Folder, Saved};
use super::{UNAPPROVED, quoted};
use crate::cli::terminal::on_one_line;
use crate::cli::{Exit, tools};
use crate::contract::Task;
use crate::contract::infer::{Kind, Property};
use crate::text::in_words;
use crate::wire::{CLARIFY, Tool};

const HEADER: &str = "\
# A draft from the tool's schema. As it stands, it behaves like the inferred contract.
# Fields are asked for in this order. Remove a field's `accept` to have a likely value read back.
";

pub fn run(files: &[PathBuf], mut folder: Folder) -> Exit {
    let mut drafts = IndexMap::new();
    for path in files {
        for tool in read_tools(path)?.iter().filter(|tool| tool.name != CLARIFY) {
            let task = (tool.parameters.as_ref()).map(|schema| Task::new(tool, schema, None));
            let (file, name) = (path.display(), &tool.name);
            let unusable = |cause| format!("{file}: the schema of {name:?} is unusable: {cause}");
            match task.transpose().map_err(unusable)? {
                Some(task) if !task.properties.is_empty() => {
                    drafts.insert(name.clone(), draft(&task)?);
                }
                _ => println!("skipped {name:?}: it has no properties"),
            }
        }
    }
    for (tool, text) in drafts {
        match folder.save(&tool, &text)? {
            Saved::New(path) => println!("wrote {}", path.display()),
            Saved::Kept(_) => println!("kept the contract that exists for {}", on_one_line(&tool)),
        }
    }
    println!(
        "Review each draft, set `approved_by`, then run: clarigate check {}",
        folder.path.display()
    );
    Ok(ExitCode::SUCCESS)
}

fn read_tools(path: &Path) -> Result<Vec<Tool>, String> {
    let fault = |cause: &str| format!("{}: {cause}", path.display());
    let listed = Value::Array(tools::read(path)?).to_string();
    match Tool::list(&listed) {
        Ok(tools) if tools.is_empty() => Err(fault("holds no tools")),
        tools => tools.map_err(|error| fault(&error.message)),
    }
}

fn draft(task: &Task) -> Result<String, std::fmt::Error> {
    let mut text = String::from(HEADER);
    writeln!(text, "task = {}", quoted(task.name()))?;
    writeln!(text, "{UNAPPROVED}")?;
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
