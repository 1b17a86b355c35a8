//! The chat side of serving another API through a provider that has only chat completions.

mod reply;
mod transcript;

pub use reply::{End, Output, TextKind, Translator};
pub use transcript::{Transcript, escaped};

pub use super::read::output_tokens;
use crate::wire::ApiError;

/// The refusal of a part of a request in the named API.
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
