//! The second look: what a model is asked about a reply's calls, and what it answers.
//!
//! `request` words the question, `excerpts` chooses what the model is shown, and `reply` reads its
//! answer. Its claims are checked where each value is judged, in `check::value`.

mod excerpts;
mod reply;
mod request;
#[cfg(test)]
mod tests;

pub use reply::read;
pub use request::request;
