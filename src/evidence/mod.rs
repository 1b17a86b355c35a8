//! Where each value of a call came from.
//!
//! There are three stages. `extract` reads one message into an index, `compare` finds a value
//! in an index, and `decide` runs an ordered table of rules over what was found. The gate asks
//! through an [`Inquiry`], and gets one [`Finding`] for each leaf of an argument.

mod argument;
mod availability;
mod compare;
mod conversation;
mod decide;
mod extract;
mod indexed;
mod inquiry;
mod intent;
mod placeholder;
#[cfg(test)]
mod tests;

pub use availability::Availability;
pub use conversation::{Conversation, Indexer, Uncached};
pub use decide::{Claim, Finding, How, Review, Ruling};
pub use extract::Index;
pub use indexed::{Location, without_values};
pub use inquiry::{Inquiry, KnownAsk};
pub use intent::{Intent, intent};
