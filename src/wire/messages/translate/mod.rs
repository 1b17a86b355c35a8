//! The Messages API on top of a provider that has only chat completions.

mod output;
mod request;

pub use request::{chat_part, to_chat};

use crate::wire::json::Object;

/// Stands as the signature of a chat provider's reasoning.
const OWN_SIGNATURE: &str = "clarigate-translated";

/// The body without what translation put into earlier replies, which a native provider would
/// refuse. None where there is nothing of the kind.
pub fn without_translated_parts(body: &[u8]) -> Option<String> {
    let text = str::from_utf8(body)
        .ok()
        .filter(|text| text.contains(OWN_SIGNATURE) || text.contains("\"extra_content\""))?;
    let mut body = Object::parse(text).ok()?;
    body.edit_list("messages", |messages| {
        for message in messages {
            message.edit_list("content", |blocks| {
                blocks.retain(|block| {
                    block
                        .text("signature")
                        .is_none_or(|signature| signature != OWN_SIGNATURE)
                });
                blocks
                    .iter_mut()
                    .for_each(|block| block.remove("extra_content"));
            });
        }
    });
    Some(body.to_json())
}
