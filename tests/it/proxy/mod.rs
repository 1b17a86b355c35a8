//! The proxy around the gate: routes, what passes unchanged, and bad input.

mod agents;
mod bad_input;
mod observed;
mod routes;
mod second_look;
mod unchanged;
