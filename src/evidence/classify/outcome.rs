//! Whether a tool's result says that its call went through.

use crate::text::{Text, lexicon};
use crate::wire::Part;
use crate::wire::json::Object;

/// A failure is said at once, or not at all.
const OPENING: usize = 120;
/// A longer result holds data, whatever its members are called.
const LONGEST_ERROR: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    Succeeded,
    /// It timed out or was cut off, so it may have run.
    Unknown,
    Failed,
}

impl CallOutcome {
    pub fn of_result(result: &Part) -> Self {
        Self::read(result.text, result.whole.is_error)
    }

    pub fn of(result: &str) -> Self {
        Self::read(result, false)
    }

    fn read(result: &str, is_marked: bool) -> Self {
        let result = result.trim();
        let says = |text: &str, row: usize, tokens: usize| {
            let text = Text::new(&text[..text.floor_char_boundary(2 * OPENING)]);
            let found = lexicon!("failures").scan(&text);
            found
                .iter()
                .any(|(span, own)| *own == row && span.start < tokens)
        };
        let object = (result.len() <= LONGEST_ERROR).then(|| Object::parse(result).ok());
        let is_error = match object.flatten() {
            Some(object) => object.iter().any(|(name, raw)| match name {
                "error" | "errors" | "isError" | "is_error" => {
                    !matches!(raw, "null" | "false" | "0" | "\"\"" | "[]" | "{}")
                }
                "success" | "ok" => raw == "false",
                // A record may have a status too, and has more members than a report.
                "status" | "message" | "detail" => {
                    object.iter().count() <= 3 && (says(raw, 0, 8) || says(raw, 1, 2))
                }
                _ => false,
            }),
            None if result.starts_with('[')
                || result.starts_with('{') && result.len() > LONGEST_ERROR =>
            {
                false
            }
            None => {
                let line = result.lines().next().unwrap_or_default();
                let name = line.split([':', ' ']).next().unwrap_or_default();
                name.ends_with("Error")
                    || says(line, 0, 10)
                    || line.len() <= OPENING && says(line, 1, 10) && line.contains(' ')
            }
        };
        match is_error || is_marked {
            false => Self::Succeeded,
            true if says(result, 1, usize::MAX) || result.contains("Timeout") => Self::Unknown,
            true => Self::Failed,
        }
    }
}
