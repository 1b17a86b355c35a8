//! Contracts: loading, inference and constraints.

mod clarification;
mod constraint;
mod fault;
pub mod infer;
mod load;
mod model;
mod pending;
mod phrase;
mod refs;
mod schema;
mod sources;
mod task;
mod tool;

pub use clarification::Clarification;
pub use fault::{Fault, LoadError, SourceFile, nearest};
pub use model::{Blocker, Contract, Field};
pub use pending::Pending;
pub use refs::{Budget, inline};
pub use schema::{Schema, SchemaError, SchemaErrorKind};
pub use sources::Sources;
pub use task::Task;
