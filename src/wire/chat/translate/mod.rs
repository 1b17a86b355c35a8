//! What the Responses and Messages translations share: `transcript` builds a chat request's
//! messages, and `reply` reads the chat reply.

mod reply;
mod transcript;

pub use reply::{End, Output, TextKind, Translator};
pub use transcript::{Transcript, escaped};

use crate::wire::ApiError;

/// The error for a part of a request that chat completions cannot express.
pub fn untranslatable(api: &str, param: &'static str, what: &str) -> ApiError {
    let message = format!(
        "The provider has only chat completions, which have nothing like {what}. Leave it out, or \
         use a model whose provider has the {api} API."
    );
    ApiError {
        param: Some(param),
        ..ApiError::new(400, "unsupported_parameter", message)
    }
}
