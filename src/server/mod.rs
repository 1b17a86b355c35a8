//! Routes and tower layers, and the driver that does what the gate says.

pub mod access;
pub mod admin;
