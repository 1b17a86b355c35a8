//! Calls that a model wrote into its text, because its server did not parse them.
//!
//! Every model family has its own form, but all share a shape: an opening, a short header that
//! names the tool, and the arguments. `forms` lists the openings and the ways to write arguments,
//! `filter` holds a stream back from an opening on, and `read` turns what was held into calls.

mod filter;
mod forms;
mod read;

pub use filter::TextCallFilter;
pub use read::calls_in;
