//! A verdict as others get it: the client, and the ledger and logs.

pub mod present;
mod redact;
