//! The formats of the chat completions, Responses and Messages APIs, with no I/O and no state
//! beyond one request. What the gate does not read is carried as raw bytes.
//!
//! Start at [`Exchange`], which `chat`, `responses` and `messages` each implement. In each of those
//! folders, `history` reads the request's conversation, `amend` adds the gate's prompt and tool,
//! `read` parses the provider's reply, and `finish` writes the client's.

mod api;
mod attachment;
pub mod chat;
mod consultation;
mod declared;
mod error;
mod exchange;
pub mod json;
pub mod marker;
mod message;
pub mod messages;
mod models;
pub mod overflow;
mod part;
mod request;
pub mod responses;
pub mod result;
mod sse;
mod system;
mod text_call;
pub mod thinking;
mod tool;
mod tool_name;
mod usage;

pub use api::{Api, Forcing};
pub use attachment::Attachment;
pub use consultation::{Consultation, Function, Subject};
pub use error::ApiError;
pub use exchange::{
    Amendment, Exchange, FinalAnswer, GeneratedId, Progress, Repair, Reply, ReplyError, ReplyMode,
    read_whole,
};
pub use message::{Answer, Call, MAX_CALLS, Message, OWN_CALL_ID, Role};
pub use models::other_models;
pub use part::Part;
pub use request::{Request, ToolChoice};
pub use text_call::TextCallFilter;
pub use tool::{CITE, CLARIFY, Tool};
pub use tool_name::ToolName;
pub use usage::{ModelUsage, Purpose, Spend, Usage, add_counts};
