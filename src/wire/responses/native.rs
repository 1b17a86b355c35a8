//! Makes a history that the gateway had a part in acceptable to a provider's own Responses API.

use memchr::memmem;

use super::input::Input;
use super::item::ItemKind;
use super::{ResponseStore, ids};
use crate::wire::ApiError;
use crate::wire::json::{self, Object};

/// The body of a request that is not judged, with the replies that only the gateway has written
/// out in it. None where it needs no change.
pub fn for_provider(body: &[u8], store: &dyn ResponseStore) -> Result<Option<String>, ApiError> {
    let Ok(mut request) = serde_json::from_slice::<Object>(body) else {
        return Ok(None);
    };
    let input = Input::new(&request, store)?;
    if !input.differs_at_provider {
        return Ok(without_own_ids(body));
    }
    request.set("input", input.to_array());
    if !input.lacks_previous {
        request.remove("previous_response_id");
    }
    let resolved = request.to_json();
    Ok(without_own_ids(resolved.as_bytes()).or(Some(resolved)))
}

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
