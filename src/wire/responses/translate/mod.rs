//! The Responses API on top of a provider that has only chat completions.

mod messages;
mod namespaces;
mod output;
mod request;

pub use messages::chat_part;
pub use request::to_chat;

use crate::wire::ApiError;

fn untranslatable(param: &'static str, what: &str) -> ApiError {
    crate::wire::chat::translate::untranslatable("Responses", param, what)
}
