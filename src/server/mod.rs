//! Routes and tower layers, and the driver that does what the gate says.

mod access;
pub mod admin;
mod body;
mod body_writer;
mod driver;
pub(crate) mod feedback;
mod gateway;
mod indexes;
mod listener;
mod load_shed;
mod pass_through;
mod proxy;
mod reload;
mod request_context;
mod responder;
mod route;
mod run;
mod second_look;
mod stored_responses;
mod valkey;
mod verdict_handle;

pub use gateway::{Gateway, check};
pub use indexes::IndexCache;
pub use reload::Reloader;
pub use run::Server;
pub use second_look::SecondLook;
pub use stored_responses::{KeyResponses, StoredResponses};
pub use verdict_handle::VerdictHandle;

/// Why the server could not start, in words for the operator.
pub type StartError = Box<dyn std::error::Error + Send + Sync>;
