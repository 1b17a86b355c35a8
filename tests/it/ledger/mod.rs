//! The life of a question, through the real binary.

mod caps;
mod confirmation;
mod desk;
mod durability;
mod escalation;
mod replicas;
mod report;
mod silence;
mod stops;
