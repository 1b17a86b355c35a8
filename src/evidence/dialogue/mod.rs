//! Who said a value, of which field, and whether it still stands.

pub mod correction;
pub mod exception;
mod offer;
mod sight;
pub mod tie;
mod trace;

pub use trace::{Reach, Trail, trace};
