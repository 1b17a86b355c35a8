//! A scripted provider on loopback, the real binary in front of it, and a client that reads
//! replies as strictly as the SDKs do.

mod gateway;
mod provider;
mod reply;
mod script;
pub mod shop;

pub use gateway::{Gateway, Setup, clarigate, eventually, http, signal};
pub use provider::{Provider, Seen};
pub use reply::Reply;
pub use script::{Piece, Script, chunk};
pub use shop::{assistant, called, guessing, request, tool, tools, user, with};
