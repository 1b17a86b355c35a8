//! The proxy around the gate: routes, what passes unchanged, and bad input.

mod bad_input;
mod routes;
mod second_look;
mod unchanged;
