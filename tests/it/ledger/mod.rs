//! Questions, escalations, stops and reports, tested through the real binary.

mod approval_model;
mod approvals;
mod ask_limit;
mod confirmation;
mod counts;
mod denials;
mod depot;
mod desk;
mod durability;
mod escalation;
mod fixture;
mod privacy;
mod remedies;
pub mod replicas;
mod report;
mod silence;
mod stops;
mod upgrade;
