//! Questions, escalations, stops and reports, tested through the real binary.

mod caps;
mod confirmation;
mod durability;
mod escalation;
mod fixture;
mod replicas;
mod report;
mod silence;
mod stops;
mod upgrade;
