//! The admin address.

pub mod api;
