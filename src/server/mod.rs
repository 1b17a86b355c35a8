//! Routes and tower layers, and the driver that does what the gate says.

mod access;
pub mod admin;
mod body;
mod client;
mod driver;
mod gateway;
mod indexes;
mod listener;
mod outlet;
mod pass_through;
mod proxy;
mod reload;
mod route;
mod run;
mod shed;
mod visit;
mod witness;

pub use gateway::{Gateway, check};
pub use indexes::IndexCache;
pub use reload::Reloader;
pub use run::Server;
pub use witness::Witness;

/// Why the server could not start, in words for the operator.
pub type StartError = Box<dyn std::error::Error + Send + Sync>;
