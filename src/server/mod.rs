//! The HTTP server: routes, access control, and the caches and stores of a running process.
//!
//! A request enters at `proxy`, which applies `access` and picks a `route`. `driver` serves the
//! governed routes, whose tool calls are judged, and `pass_through` serves the rest. Both reply
//! through `responder`. `run` starts and stops the process, and `admin` serves the second address.

mod access;
pub mod admin;
mod blocking;
mod body;
mod body_writer;
mod budget;
mod capacity;
mod driver;
pub(crate) mod feedback;
mod gateway;
mod indexes;
mod listener;
mod live_config;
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

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use gateway::Gateway;
pub use live_config::check;
pub use reload::Reloader;
pub use run::Server;
pub use second_look::SecondLook;
pub use stored_responses::{KeyResponses, StoredResponses};
pub use verdict_handle::VerdictHandle;

/// Why the server could not start, in words for the operator.
pub type StartError = Box<dyn std::error::Error + Send + Sync>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
