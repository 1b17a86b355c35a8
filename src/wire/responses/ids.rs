//! The ids of what the gateway writes itself, which no provider has ever seen.

pub const MARK: &str = "_clg";

/// `kind` is OpenAI's prefix, such as `msg`.
pub fn own(kind: &str, seed: &str, number: usize) -> String {
    format!("{kind}{MARK}{seed}{number}")
}

pub fn is_own(id: &str) -> bool {
    id.find('_').is_some_and(|at| id[at..].starts_with(MARK))
}
