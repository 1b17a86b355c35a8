//! Contracts: loading, inference and constraints.

pub mod infer;
mod pending;
mod sources;

pub use pending::Pending;
pub use sources::Sources;
