//! One file for each kind of value: how people write it, and when two writings are the same.

pub mod boolean;
pub mod choice;
pub mod code;
pub mod date;
pub mod day;
pub mod known;
pub mod name;
pub mod numeral;
pub mod phone;
pub mod quantity;
mod russian;
pub mod time;
pub mod zone;

/// How well some words fit a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// A paraphrase, a short form or a conversion that we can't be sure of.
    Likely,
    Same,
}
