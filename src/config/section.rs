//! The helpers that each section of the config file is checked with: a [`Checker`] that collects
//! faults and reads secrets, and the parser of durations.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de::Error};
use toml::Spanned;

/// A fault at a place in the config file.
#[derive(Debug)]
pub struct Problem {
    pub span: Range<usize>,
    pub message: String,
}

/// Collects every fault of a file, so that one run shows them all.
pub struct Checker<'a> {
    folder: &'a Path,
    environment: &'a dyn Fn(&str) -> Option<String>,
    pub problems: Vec<Problem>,
    /// Variables that are not set: a fault when serving, but not of the file itself.
    pub unset: Vec<Problem>,
}

impl<'a> Checker<'a> {
    pub fn new(folder: &'a Path, environment: &'a dyn Fn(&str) -> Option<String>) -> Self {
        Self {
            folder,
            environment,
            problems: Vec::new(),
            unset: Vec::new(),
        }
    }

    pub fn problem(&mut self, span: Range<usize>, message: impl Into<String>) {
        let message = message.into();
        self.problems.push(Problem { span, message });
    }

    /// A path in the file is relative to the file.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.folder.join(written)
    }

    /// The secret in the variable that an `…_env` key names.
    pub fn secret(&mut self, variable: &Spanned<String>) -> Option<SecretString> {
        let name = variable.get_ref();
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            // It may be the secret itself, so it is not repeated.
            let message = "this key takes the name of an environment variable, not its value";
            self.problem(variable.span(), message);
            return None;
        }
        let value = (self.environment)(name).filter(|value| !value.trim().is_empty());
        if value.is_none() {
            let message = format!("the environment variable {name} is not set, or is empty");
            let span = variable.span();
            self.unset.push(Problem { span, message });
        }
        value.map(|value| value.trim().into())
    }
}

/// Reads "250ms", "30s" or "15m".
pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    // Far larger spans overflow the clocks that they are added to.
    const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    let text = String::deserialize(deserializer)?;
    match humantime::parse_duration(&text) {
        Ok(span) if span <= LONGEST => Ok(span),
        Ok(_) => Err(D::Error::custom(format!("`{text}` is over 100 years"))),
        Err(_) => Err(D::Error::custom(format!(
            "`{text}` is not a duration; write one such as \"250ms\", \"30s\" or \"15m\""
        ))),
    }
}

pub fn optional_duration<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    duration(deserializer).map(Some)
}
