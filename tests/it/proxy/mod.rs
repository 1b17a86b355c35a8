//! The proxy around the gate: routes, what survives the trip, and bad input.

mod bad_input;
mod routes;
mod trip;
