//! Inferred contracts, `eval` and `init`, through the real binary.

mod agents;
mod eval;
mod init;
mod init_policy;
mod memory;
mod optional;
