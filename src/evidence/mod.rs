//! Where each value of a call came from.
//!
//! Each folder uses only those before it. `extract` reads a page of a message into an index,
//! `classify` says what one text is, and `conversation` fetches the pages. `compare` finds a value on
//! them, and `decide` says what that makes of it. The gate asks through an [`Inquiry`], and gets one
//! [`Finding`] for each leaf of an argument.

mod classify;
mod compare;
mod conversation;
mod decide;
mod extract;
#[cfg(test)]
mod tests;

pub use classify::intent::{Intent, intent};
pub use classify::outcome::CallOutcome;
pub use conversation::Conversation;
#[cfg(any(test, fuzzing))]
pub use conversation::cache::Uncached;
pub use conversation::cache::{IndexCache, Indexer};
pub use conversation::indexed::Location;
pub use decide::availability::Availability;
pub use decide::inquiry::{Inquiry, KnownAsk};
pub use decide::{Claim, Finding, How, Rule, Ruling};
