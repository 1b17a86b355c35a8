//! What the logs hold: the tools, samples of their results, and the cases to replay.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::cli::logs::{Case, FORMS, Reader, Records};
use crate::cli::terminal::on_one_line;
use crate::cli::tools;
use crate::evidence::CallOutcome;
use crate::wire::{CLARIFY, Role, Tool, result};

const MAX_TOOLS: usize = 256;
const SAMPLES_EACH: usize = 2;
const LONGEST_SAMPLE: usize = 2000;
const MAX_COMPLAINTS: usize = 5;

#[derive(Default)]
pub struct Logs<'a> {
    files: &'a [PathBuf],
    pub tools: Vec<Tool>,
    /// By tool: a few of its successful results, shortened.
    pub samples: HashMap<String, Vec<Value>>,
    /// The members of the cases' contexts. Their values are never sent.
    pub context: Vec<String>,
    /// How many records could not be read.
    pub unread: usize,
}

enum Found {
    Case(Box<Case>),
    Tools(Vec<Value>),
    Unread(String),
}

impl<'a> Logs<'a> {
    pub fn survey(files: &'a [PathBuf]) -> Result<Self, String> {
        let (mut logs, mut tools) = (
            Self {
                files,
                ..Self::default()
            },
            IndexMap::new(),
        );
        let mut latest = String::new();
        for path in files {
            read(path, |found| {
                let listed = match found {
                    Found::Unread(cause) => return logs.complain(path, &cause),
                    Found::Tools(listed) => json!(listed).to_string(),
                    Found::Case(case) => {
                        logs.add_samples(&case);
                        case.tools
                    }
                };
                // Most cases repeat the tools of the one before.
                if listed.is_empty() || listed == latest {
                    return;
                }
                match Tool::list(&listed) {
                    Ok(_) if tools.len() > MAX_TOOLS => {}
                    Ok(all) => tools.extend(all.into_iter().map(|tool| (tool.name.clone(), tool))),
                    Err(error) => return logs.complain(path, &error.message),
                }
                latest = listed;
            })?;
        }
        let is_task = |tool: &Tool| tool.name != CLARIFY && tool.parameters.is_some();
        logs.tools = tools.into_values().filter(is_task).collect();
        match logs.tools.len() {
            0 => Err(format!(
                "no file holds tool definitions; add one with a JSON array of them. A log can be {FORMS}"
            )),
            1..=MAX_TOOLS => Ok(logs),
            _ => Err(format!(
                "the files hold more than {MAX_TOOLS} tools; give one agent's logs"
            )),
        }
    }

    /// Reads the cases again, so that a log of any size takes little memory.
    pub fn each_case(&self, mut visit: impl FnMut(&Case)) -> Result<(), String> {
        let definition = |tool: &Tool| json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
        let all = Value::from_iter(self.tools.iter().map(definition)).to_string();
        self.files.iter().try_for_each(|path| {
            read(path, |found| {
                if let Found::Case(mut case) = found {
                    if case.tools.is_empty() {
                        case.tools.clone_from(&all);
                    }
                    visit(&case);
                }
            })
        })
    }

    fn complain(&mut self, path: &Path, cause: &str) {
        self.unread += 1;
        if self.unread <= MAX_COMPLAINTS {
            eprintln!("{}: {}", path.display(), on_one_line(cause));
        }
    }

    fn add_samples(&mut self, case: &Case) {
        for name in case.context.iter().flat_map(|context| context.keys()) {
            if self.context.len() < 64 && name.len() <= 64 && !self.context.contains(name) {
                self.context.push(name.clone());
            }
        }
        let mut tools = HashMap::new();
        for message in &case.messages {
            tools.extend(message.calls.iter().map(|call| (&call.id, &call.name)));
            let tool = message.answers_call.as_ref().and_then(|id| tools.get(id));
            let Some(&tool) = tool.filter(|_| message.role == Role::Tool && !message.is_error)
            else {
                continue;
            };
            if self.samples.len() > 4 * MAX_TOOLS {
                return;
            }
            let samples = self.samples.entry(tool.clone()).or_default();
            if samples.len() < SAMPLES_EACH
                && CallOutcome::of(&message.text) == CallOutcome::Succeeded
            {
                let sample = sample(&message.text).filter(|new| !samples.contains(new));
                samples.extend(sample);
            }
        }
    }
}

fn read(path: &Path, mut visit: impl FnMut(Found)) -> Result<(), String> {
    let unreadable = |error| format!("{} cannot be read: {error}", path.display());
    if !path.metadata().map_err(unreadable)?.is_file() {
        return Err(format!(
            "{} must be a file, since it is read twice",
            path.display()
        ));
    }
    let mut records = Records::new(File::open(path).map_err(unreadable)?, path);
    let mut reader = Reader::default();
    while let Some(record) = records.next_record().map_err(unreadable)? {
        let found = record
            .text
            .and_then(|text| match reader.read(&text, record.number) {
                Ok(cases) => Ok(cases
                    .into_iter()
                    .map(|case| Found::Case(case.into()))
                    .collect()),
                // A conversation that cannot be read must not pass for a list of its tools.
                Err(cause)
                    if text
                        .parse::<Value>()
                        .is_ok_and(|it| it.get("messages").is_some()) =>
                {
                    Err(cause)
                }
                Err(cause) => Ok(vec![Found::Tools(tools::listed(&text).ok_or(cause)?)]),
            });
        let (place, number) = (
            if record.is_line { "line" } else { "record" },
            record.number,
        );
        let found =
            found.unwrap_or_else(|cause| vec![Found::Unread(format!("{place} {number}: {cause}"))]);
        found.into_iter().for_each(&mut visit);
    }
    for (cause, count) in reader.unread() {
        (0..count).for_each(|_| visit(Found::Unread(cause.to_owned())));
    }
    Ok(())
}

/// A result's shape, with enough of its values to show their form. An empty one shows nothing.
fn sample(text: &str) -> Option<Value> {
    let whole = result::read(text)
        .ok()
        .filter(|value| *value != json!([]) && value != "")?;
    let mut sizes = [(2, 40), (1, 40), (1, 12), (1, 4)]
        .into_iter()
        .map(|(items, members)| shortened(&whole, items, members));
    sizes.find(|sample| sample.to_string().len() <= LONGEST_SAMPLE)
}

fn shortened(value: &Value, items: usize, members: usize) -> Value {
    let inner = |value| shortened(value, items, members);
    match value {
        Value::String(text) => format!("{text:.80}").into(),
        Value::Array(all) => all.iter().take(items).map(inner).collect(),
        Value::Object(all) => Value::Object(
            all.iter()
                .take(members)
                .map(|(name, value)| (name.clone(), inner(value)))
                .collect(),
        ),
        other => other.clone(),
    }
}
