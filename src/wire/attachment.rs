//! An image, a file or a recording in a message, kept so that the second look can see it too.

use std::sync::Arc;

use super::json::Object;
use super::{Api, messages, responses};

/// Words in the `type` of a part that a model takes from a user's message.
const MEDIA: [&str; 5] = ["image", "file", "document", "audio", "video"];

/// They tie a part to its place in the client's own request.
const PLACED: [&str; 3] = ["cache_control", "prompt_cache_breakpoint", "citations"];

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    api: Api,
    /// A content part of that API, as JSON.
    part: Arc<str>,
}

impl Attachment {
    /// None for a part that is no such thing.
    pub(super) fn new(api: Api, part: &Object) -> Option<Self> {
        let kind = part.text("type")?;
        MEDIA.iter().any(|word| kind.contains(word)).then(|| {
            let mut part = part.clone();
            part.retain(|name, _| !PLACED.contains(&name));
            let part = part.to_json().into();
            Self { api, part }
        })
    }

    /// As a part of a user's message in this API, if it can be one.
    pub(super) fn to_part(&self, api: Api) -> Option<String> {
        let part = || Object::parse(&self.part).ok();
        match (self.api, api) {
            _ if self.api == api => Some(self.part.to_string()),
            (Api::Messages, Api::Chat) => messages::translate::chat_part(&part()?).ok(),
            (Api::Responses, Api::Chat) => responses::translate::chat_part(&part()?).ok(),
            _ => None,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.part.len()
    }
}
