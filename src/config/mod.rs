//! Files to checked settings.

pub mod access;
pub mod ledger;
mod section;
pub mod telemetry;
pub mod upstream;

pub use section::{Checker, Problem, duration, optional_duration};
