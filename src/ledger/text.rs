//! Names and texts, cut to the length and form in which they are stored.

use crate::gate::QuestionKind;

const LONGEST_NAME: usize = 256;

/// A name that a client chose, in a form that both databases return unchanged.
pub fn stored_name(mut name: String) -> String {
    if name.contains('\0') {
        name = name.replace('\0', "\u{fffd}");
    }
    if name.len() > LONGEST_NAME {
        name = name[..name.floor_char_boundary(LONGEST_NAME)].to_owned();
    }
    name
}

/// The first `limit` bytes of a text, with an ellipsis if there was more.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.split_at(text.floor_char_boundary(limit)) {
        (all, "") => all.to_owned(),
        (start, _) => format!("{start}…"),
    }
}

pub fn kind_name(kind: QuestionKind) -> &'static str {
    match kind {
        QuestionKind::Open => "open",
        QuestionKind::Check => "check",
        QuestionKind::Confirmation => "confirmation",
    }
}
