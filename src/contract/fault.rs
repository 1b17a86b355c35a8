//! Faults in files that people write, each with its file, line and cause.

use std::fmt;

/// Every fault that was found in some contracts or a config file, one a line when shown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(pub(crate) Vec<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub file: String,
    pub line: Option<usize>,
    pub cause: String,
}

impl Fault {
    /// A fault of a whole file or folder.
    pub fn of(file: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self {
            file: file.to_string(),
            line: None,
            cause: cause.to_string(),
        }
    }
}

impl From<Fault> for LoadError {
    fn from(fault: Fault) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (at, Fault { file, line, cause }) in self.0.iter().enumerate() {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            write!(f, "{}{file}{line}: {cause}", if at > 0 { "\n" } else { "" })?;
        }
        Ok(())
    }
}

impl std::error::Error for LoadError {}

/// A file's name and text.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub file: &'a str,
    pub text: &'a str,
}

impl<'a> SourceFile<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        Self { file, text }
    }

    pub fn fault_at(&self, offset: usize, cause: impl fmt::Display) -> Fault {
        let before = self.text.bytes().take(offset);
        self.fault_on(1 + before.filter(|&byte| byte == b'\n').count(), cause)
    }

    pub fn fault_on(&self, line: usize, cause: impl fmt::Display) -> Fault {
        // Text pasted from a page or a word processor has characters that only look right.
        let text = self
            .text
            .lines()
            .nth(line.saturating_sub(1))
            .unwrap_or_default();
        let hint = match text.chars().find(|c| "\u{a0}\u{200b}“”‘’".contains(*c)) {
            Some('\u{a0}' | '\u{200b}') => " (the line holds a no-break or zero-width space)",
            Some(_) => " (the line holds a curly quote)",
            None => "",
        };
        Fault {
            line: Some(line.max(1)),
            ..Fault::of(self.file, format!("{cause}{hint}"))
        }
    }
}

/// The known word that a misspelt one was probably meant to be.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let score = |word: &'a str| {
        let edits = strsim::normalized_damerau_levenshtein(&written, word);
        let is_part =
            written.len() > 2 && (word.starts_with(&written) || written.starts_with(word));
        (if is_part { edits.max(0.6) } else { edits }, word)
    };
    let scored = known.into_iter().map(score);
    let best = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 >= 0.6).then_some(best.1)
}
