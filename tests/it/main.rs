//! Tests through the real binary. They share one executable, which keeps linking short.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod console;
mod dialogue;
mod evidence;
mod fallback;
mod gate;
mod ledger;
mod responses;
mod support;
mod telemetry;
