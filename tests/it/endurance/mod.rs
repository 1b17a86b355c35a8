//! The fault run, the limits under a memory cap, and the faults that these have found.

mod capped;
mod case;
mod faults;
mod findings;
mod formats;
mod limits;
mod model;
mod oracle;
mod run;
