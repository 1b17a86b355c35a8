//! A contract's conditions, in the Common Expression Language.
//!
//! `survey` checks the names in a parsed expression, and points its operators at those of
//! `operators`, which treat JSON's numbers and dates as people mean them. `variables` holds what an
//! expression can see.

mod moment;
mod operators;
mod survey;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use cel::{ExecutionError, IdedExpr};

use survey::Survey;
pub use survey::is_free_name;
pub use variables::{PastCall, Variables};

const LONGEST: usize = 1000;
const PARSER_STACK: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Expression {
    pub source: String,
    /// The paths under `args` that it names, in order. An empty one stands for all of `args`.
    pub arguments: Vec<String>,
    /// The records that it names.
    pub records: Vec<String>,
    /// The paths under `context` that it names.
    pub context: Vec<String>,
    /// The tools that it compares a call's `tool` with.
    pub tools: Vec<String>,
    pub reads_calls: bool,
    tree: Arc<IdedExpr>,
}

/// Why an expression is neither true nor false. None of these quotes a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It needs this record, which was not supplied.
    Record(String),
    /// The context lacks this path.
    Context(String),
    /// An argument or a result lacks a member.
    Absent(String),
    Other(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Record(name) => write!(f, "the record `{name}` is missing"),
            Self::Context(path) => write!(f, "the request's context has no `{path}`"),
            Self::Absent(name) if name.is_empty() => {
                f.write_str("a member that it names is absent")
            }
            Self::Absent(name) => write!(f, "`{name}` is absent"),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

impl Expression {
    /// `more` are the variables that it may name beside the usual ones. An error says what is wrong.
    pub fn new(source: &str, more: &[&str]) -> Result<Self, String> {
        if source.len() > LONGEST {
            return Err(format!("an expression can have at most {LONGEST} bytes"));
        }
        let first_error = |all: cel::ParseErrors| {
            let first = all.errors.first();
            first.map(|error| format!(" at column {}: {:.120}", error.pos.1, error.msg))
        };
        let parser = || operators::ENV.parser().max_recursion_depth(32);
        // The parser needs a deep stack, and may panic.
        let parsed = thread::scope(|scope| {
            let parse = || parser().parse(source).map_err(first_error);
            let thread = thread::Builder::new().stack_size(PARSER_STACK);
            thread.spawn_scoped(scope, parse).ok()?.join().ok()
        });
        let source = Vec::from_iter(source.lines().map(str::trim)).join(" ");
        let mut tree = parsed
            .unwrap_or(Err(None))
            .map_err(|cause| format!("`{source}` is not valid CEL{}", cause.unwrap_or_default()))?;
        let survey = Survey::of(&mut tree, more)?;
        Ok(Self {
            source,
            arguments: survey.arguments,
            records: survey.records,
            context: survey.context,
            tools: survey.tools,
            reads_calls: survey.reads_calls,
            tree: tree.into(),
        })
    }

    pub fn holds(&self, variables: &Variables) -> Result<bool, Failure> {
        let run = || catch_unwind(AssertUnwindSafe(|| variables.scope.resolve(&self.tree)));
        let other = |cause: &str| Failure::Other(cause.to_owned());
        let result = operators::within_budget(run).ok_or(other("it has too much to go through"))?;
        Err(match result {
            Ok(Ok(cel::Value::Bool(holds))) => return Ok(holds),
            Ok(Ok(_)) => other("it is neither true nor false"),
            Ok(Err(ExecutionError::UndeclaredReference(name))) => {
                let mut records = self.records.iter();
                let record = records.find(|own| name.split('.').next() == Some(own));
                record.map_or(other("a function is used wrongly"), |name| {
                    Failure::Record(name.clone())
                })
            }
            Ok(Err(ExecutionError::NoSuchKey(key))) => {
                let is_it = |path: &&String| {
                    path.split('.').any(|part| part == *key) && !variables.has_context(path)
                };
                match self.context.iter().find(is_it) {
                    Some(path) => Failure::Context(path.clone()),
                    // A key that the expression does not spell out is somebody's value.
                    None if self.source.contains(&format!(".{key}")) => {
                        Failure::Absent(key.to_string())
                    }
                    None => Failure::Absent(String::new()),
                }
            }
            Ok(Err(ExecutionError::FunctionError { function, message }))
                if function == operators::OURS =>
            {
                Failure::Other(message)
            }
            _ => other("a value has the wrong type or form for it"),
        })
    }
}
