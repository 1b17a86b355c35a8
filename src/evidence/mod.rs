//! Where each value of a call came from.
//!
//! There are three stages. `extract` reads a page of a message into an index, `compare` finds a value
//! in an index, and `decide` says what that makes of it. The gate asks
//! through an [`Inquiry`], and gets one [`Finding`] for each leaf of an argument.

mod argument;
mod availability;
mod cache;
mod compare;
mod conversation;
mod decide;
mod extract;
mod form;
mod indexed;
mod inquiry;
mod intent;
mod outcome;
mod pages;
#[cfg(test)]
mod tests;

pub use availability::Availability;
#[cfg(any(test, fuzzing))]
pub use cache::Uncached;
pub use cache::{IndexCache, Indexer};
pub use conversation::Conversation;
pub use decide::{Claim, Finding, How, Rule, Ruling};
pub use indexed::Location;
pub use inquiry::{Inquiry, KnownAsk};
pub use intent::{Intent, intent};
pub use outcome::CallOutcome;
