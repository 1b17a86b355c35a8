//! What the Responses and Messages translations share: `transcript` builds a chat request's
//! messages, and `reply` reads the chat reply.

mod reply;
mod transcript;

pub use reply::{End, Output, TextKind, Translator};
pub use transcript::{Transcript, escaped, text_part};

use crate::wire::ApiError;
use crate::wire::json::{self, Object};

/// Tools of the provider's that coding agents declare in every request, and can do without.
const EXTRAS: [&str; 4] = ["web_search", "web_fetch", "image_generation", "tool_search"];

/// A request without those. None where it has none or nothing else, or its `tool_choice` names them.
pub fn without_extras(body: &[u8]) -> Option<String> {
    let mut body: Object = serde_json::from_slice(body).ok()?;
    let all: Vec<Object> = serde_json::from_str(body.original("tools")?).ok()?;
    let choice = body.get("tool_choice").unwrap_or_default();
    let is_needed = |tool: &&Object| {
        let kind = tool.text("type").unwrap_or_default();
        !EXTRAS
            .iter()
            .any(|extra| kind.starts_with(extra) && !choice.contains(extra))
    };
    let needed: Vec<_> = all.iter().filter(is_needed).map(Object::to_json).collect();
    (1..all.len()).contains(&needed.len()).then(|| {
        body.set("tools", json::array(needed));
        body.to_json()
    })
}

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
