//! The fault run, the limits under a memory cap, and what the fuzzers found.

mod capped;
mod case;
mod faults;
mod findings;
mod formats;
mod limits;
mod model;
mod oracle;
mod run;
