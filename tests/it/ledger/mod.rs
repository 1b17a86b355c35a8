//! Questions, escalations, stops and reports, tested through the real binary.

mod ask_limit;
mod confirmation;
mod durability;
mod escalation;
mod fixture;
pub mod replicas;
mod report;
mod silence;
mod stops;
mod upgrade;
