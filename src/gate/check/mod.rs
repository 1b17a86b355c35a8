//! Holds what the model did against the contracts: a call, a question, or prose that asks.
//!
//! `mend` puts plain slips right, `call` judges a whole call, and `value` one argument of it. What
//! a person may have to supply is a [`Gap`], and `gap` says who is asked for it.

pub mod approval;
pub mod call;
mod conditions;
pub mod confirm;
pub mod context;
pub mod gap;
pub mod mend;
pub mod model_question;
mod objection;
pub mod prose;
mod spelling;
mod value;

pub use gap::Gap;
pub use objection::{Objection, repeat};
pub use value::{Doubt, Look, leaf};
