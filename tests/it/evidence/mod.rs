//! Inferred contracts, `eval` and `init`, through the real binary.

mod agents;
mod eval;
mod init;
mod memory;
mod optional;
