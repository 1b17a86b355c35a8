//! The commands.

mod eval;
mod init;
mod report;
