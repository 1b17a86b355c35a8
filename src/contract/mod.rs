//! Contracts: which arguments of a tool must come from somebody.
//!
//! `load` reads a written contract, and `infer` works one out from a tool's schema. A [`Task`] is
//! one tool of a request together with its contract, and is what the gate judges a call against.

mod answer;
mod audit;
mod clarification;
mod constraint;
mod dialect;
mod expression;
mod fault;
pub mod infer;
mod load;
mod model;
pub mod path;
mod pending;
mod phrase;
mod refs;
pub mod remedy;
mod router;
mod schema;
mod selection;
mod settings;
mod sources;
mod task;
mod tool;

pub use clarification::Clarification;
pub use expression::{Expression, Failure, PastCall, Variables};
pub use fault::{Fault, LoadError, SourceFile, nearest};
pub use load::hint;
pub use model::{Blocker, Confirm, Contract, Field, Localized, Record, ReferenceKind, Rule};
pub use pending::Pending;
pub use refs::Budget;
use refs::inline;
pub use router::Router;
pub use schema::{Schema, SchemaError, SchemaErrorKind};
pub use selection::select;
pub use settings::{Mode, OnFail, OnGap, SecondLook};
pub use sources::Sources;
pub use task::Task;
