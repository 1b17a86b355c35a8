//! OpenAI's formats. What the gate does not read is carried as raw bytes.

mod api;
pub mod chat;
mod error;
mod exchange;
pub mod json;
pub mod marker;
mod message;
mod request;
pub mod responses;
mod system;
mod text_call;
mod tool;
mod usage;

pub use api::{Api, Forcing};
pub use error::ApiError;
pub use exchange::{
    Amendment, Answer, Exchange, FinalAnswer, GeneratedId, Progress, Repair, Reply, ReplyError,
    ReplyMode, read_logged,
};
pub use message::{Call, Message, Role};
pub use request::{Request, ToolChoice};
pub use tool::{CLARIFY, Tool};
pub use usage::{Purpose, Spend, Usage};
