//! The Responses API on top of a provider that has only chat completions.

mod messages;
mod namespaces;
mod output;
mod request;

pub use request::to_chat;

use super::input::unsupported;
use crate::wire::ApiError;

fn untranslatable(param: &'static str, what: &str) -> ApiError {
    let message = format!(
        "The provider has only chat completions, which have nothing like {what}. Leave it out, or \
         use a model whose provider has the Responses API."
    );
    unsupported(param, message)
}
