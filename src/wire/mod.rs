//! OpenAI's formats. What the gate does not read is carried as raw bytes.

mod error;
mod message;
mod usage;

pub use error::ApiError;
pub use message::{Call, Message, Role};
pub use usage::{Purpose, Spend, Usage};
