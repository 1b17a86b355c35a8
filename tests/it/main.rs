//! Tests through the real binary. They share one executable, which keeps linking short.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod check;
mod console;
mod dialogue;
mod endurance;
mod evidence;
mod fallback;
mod gate;
mod ledger;
mod logs;
mod messages;
mod openapi;
mod proxy;
mod responses;
mod schemas;
mod support;
mod telemetry;
mod verdict;
