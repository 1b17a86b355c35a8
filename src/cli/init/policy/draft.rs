//! One rule as a model drafts it: the checks that it must pass, and its lines in a contract.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::document::Document;
use crate::cli::init::{UNAPPROVED, quoted};
use crate::cli::terminal::on_one_line;
use crate::contract::{Contract, Fault, OnFail, hint};
use crate::wire::Tool;

/// In bytes, as JSON.
const LONGEST: usize = 8 << 10;

const HEADER: &str = "\
# A model drafted these rules. Compare each with the policy's words above it.
# Until you remove `mode`, no call of this tool is held, not even for a guessed value.
";

#[derive(Deserialize, Serialize)]
pub struct Rule {
    pub task: String,
    pub name: String,
    quote: String,
    records: Option<Vec<Record>>,
    check: String,
    on_fail: OnFail,
    field: Option<String>,
    say: String,
}

#[derive(Deserialize, Serialize)]
struct Record {
    name: String,
    tool: String,
    #[serde(rename = "where")]
    matches: Option<String>,
}

/// A rule that loads, fits the tools and quotes the policy.
pub struct Draft {
    pub rule: Rule,
    /// The sentences that it comes from.
    pub sentences: Range<usize>,
    /// A contract with this rule alone.
    pub contract: Contract,
}

impl Draft {
    /// An error says what is wrong, in words for the model too.
    pub fn check(written: &Value, document: &Document, tools: &[Tool]) -> Result<Self, String> {
        if written.to_string().len() > LONGEST {
            return Err(format!("a rule can have at most {LONGEST} bytes"));
        }
        let rule = Rule::deserialize(written).map_err(|error| error.to_string())?;
        let Some(tool) = tools.iter().find(|tool| tool.name == rule.task) else {
            let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
            return Err(format!(
                "`{}` is no tool; {}",
                rule.task,
                hint(&rule.task, &names)
            ));
        };
        let causes = |faults: Vec<Fault>| {
            Vec::from_iter(faults.into_iter().take(4).map(|fault| fault.cause)).join("; ")
        };
        let text = format!(
            "task = {}\n{}{}",
            quoted(&rule.task),
            records([&rule]),
            rule.lines()
        );
        let contract = Contract::from_toml(&text).map_err(|error| causes(error.0))?;
        let faults = contract.faults_against(&[tool], tools);
        if !faults.is_empty() {
            return Err(causes(faults));
        }
        let sentences = document.find(&rule.quote);
        Ok(Self {
            sentences: sentences.ok_or("its quote is no sentence of the policy, word for word")?,
            rule,
            contract,
        })
    }

    /// Why it cannot stand in one contract with another.
    pub fn clash(&self, other: &Self) -> Option<String> {
        let (own, other) = (&self.rule, &other.rule);
        if own.task != other.task {
            return None;
        }
        if own.name == other.name {
            return Some(format!("another rule of this task is named `{}`", own.name));
        }
        let mut pairs = own
            .records()
            .flat_map(|a| other.records().map(move |b| (a, b)));
        let (record, _) = pairs.find(|(a, b)| a.name == b.name && a.lines() != b.lines())?;
        Some(format!(
            "the rule `{}` means another record by `{}`",
            other.name, record.name
        ))
    }

    pub fn repeats(&self, other: &Self) -> bool {
        let (own, other) = (&self.rule, &other.rule);
        own.task == other.task && own.lines() == other.lines()
    }
}

impl Rule {
    pub fn reads_context(&self) -> bool {
        let conditions = self.records().filter_map(|record| record.matches.as_ref());
        let mut words = conditions
            .chain([&self.check])
            .flat_map(|text| text.split(|sign: char| !sign.is_alphanumeric() && sign != '_'));
        words.any(|word| word == "context")
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter().flatten()
    }

    fn lines(&self) -> String {
        let on_fail = serde_json::json!(self.on_fail);
        let members = [
            ("name", Some(&*self.name)),
            ("check", Some(&*self.check)),
            (
                "field",
                self.field.as_deref().filter(|field| !field.is_empty()),
            ),
            ("say", Some(&*self.say)),
            ("on_fail", on_fail.as_str()),
        ];
        table("rule", &members)
    }
}

impl Record {
    fn lines(&self) -> String {
        let matches = self.matches.as_deref().filter(|text| !text.is_empty());
        table(
            "record",
            &[
                ("name", Some(&self.name)),
                ("tool", Some(&self.tool)),
                ("where", matches),
            ],
        )
    }
}

fn table(name: &str, members: &[(&str, Option<&str>)]) -> String {
    let line = |(key, value): &(&str, Option<&str>)| {
        Some(format!("{key} = {}\n", quoted((*value)?.trim())))
    };
    format!(
        "[[{name}]]\n{}",
        String::from_iter(members.iter().filter_map(line))
    )
}

/// Each record once, in the order of its first use.
fn records<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> String {
    let all = rules.into_iter().flat_map(Rule::records);
    let unique: indexmap::IndexSet<_> = all.map(|record| format!("\n{}", record.lines())).collect();
    unique.into_iter().collect()
}

/// The records and rules of one task. Above each rule stand the policy's own words, not the model's copy.
pub fn tables(drafts: &[&Draft], document: &Document) -> String {
    let mut text = records(drafts.iter().map(|draft| &draft.rule));
    for draft in drafts {
        text.push('\n');
        for sentence in &document.sentences[draft.sentences.clone()] {
            text += &format!(
                "# Line {}: {}\n",
                sentence.line,
                on_one_line(&sentence.text)
            );
        }
        text += &draft.rule.lines();
    }
    text
}

pub fn file(task: &str, tables: &str) -> String {
    format!(
        "{HEADER}task = {}\nmode = \"observe\"\n{UNAPPROVED}\n{tables}",
        quoted(task)
    )
}
