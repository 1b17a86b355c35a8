//! The formats of the three APIs, with no state beyond one request. What the gate does not read is carried as raw bytes.

mod api;
pub mod chat;
mod error;
mod exchange;
pub mod json;
pub mod marker;
mod message;
pub mod messages;
mod request;
pub mod responses;
mod system;
mod text_call;
mod tool;
mod usage;

pub use api::{Api, Consultation, Forcing};
pub use error::ApiError;
pub use exchange::{
    Amendment, Answer, Exchange, FinalAnswer, GeneratedId, Progress, Repair, Reply, ReplyError,
    ReplyMode, read_whole,
};
pub use message::{Call, Message, OWN_CALL_ID, Role};
pub use request::{Request, ToolChoice};
pub use text_call::TextCallFilter;
pub use tool::{CITE, CLARIFY, Tool};
pub use usage::{Purpose, Spend, Usage, add_counts};
