//! Makes a history that the gateway had a part in acceptable to a provider's own Responses API.

use memchr::memmem;

use super::ids;
use super::item::ItemKind;
use crate::wire::json::{self, Object};

/// The body without the ids that no provider knows; none where it has no such id.
pub fn without_own_ids(body: &[u8]) -> Option<String> {
    memmem::find(body, ids::MARK.as_bytes())?;
    let mut body = Object::parse(str::from_utf8(body).ok()?).ok()?;
    let given: Vec<Object> = serde_json::from_str(body.original("input")?).ok()?;
    let is_own = |item: &Object| item.text("id").is_some_and(|id| ids::is_own(&id));
    if !given.iter().any(is_own) {
        return None;
    }
    let mut items: Vec<Object> = Vec::with_capacity(given.len());
    for mut item in given {
        if is_own(&item) {
            if ItemKind::of(&item) == ItemKind::Reasoning {
                continue;
            }
            // It led to a call that was held back. OpenAI refuses reasoning without the item after
            // it.
            while items
                .pop_if(|last| ItemKind::of(last) == ItemKind::Reasoning)
                .is_some()
            {}
            item.remove("id");
            item.remove("extra_content");
        }
        items.push(item);
    }
    body.set("input", json::array(items.iter().map(Object::to_json)));
    Some(body.to_json())
}
