//! A `thread` keeps a conversation at the provider, where the gate cannot read it.
//!
//! So a judged reply that starts one gets an id of the gateway's own, and a request that continues
//! from such an id is told that its thread is lost. Anthropic's SDKs then send all the messages.

use crate::wire::ApiError;
use crate::wire::json::Object;

const OWN_ID: &str = "msg_clg";
pub const LOST: &str = "thread_not_found";

pub fn own_id(seed: &str) -> String {
    format!("{OWN_ID}{seed}")
}

/// The id of the reply that the request continues from.
pub fn previous(body: &Object) -> Option<String> {
    body.object("thread").text("previous_message_id")
}

pub fn continues_own(body: &Object) -> bool {
    previous(body).is_some_and(|id| id.starts_with(OWN_ID))
}

pub fn lost() -> ApiError {
    let message = "This gateway cannot continue a `thread`, since it must read what was said. Send \
        the whole conversation in `messages`.";
    ApiError::new(404, LOST, message)
}
