//! Reads a request's `input`, and replaces its references to earlier replies and items with what
//! the `ResponseStore` holds.

use std::borrow::Cow;

use memchr::memmem;
use serde_json::value::RawValue;

use super::ids;
use super::store::{Entry, Link, MAX_CHAIN, ResponseStore, Stored};
use crate::wire::ApiError;
use crate::wire::declared::mentions;
use crate::wire::json::{self, Object};

/// A short request can name one large item many times.
const MAX_RECALLED_BYTES: usize = 16 << 20;

pub const DECLARING: [&str; 3] = [
    "additional_tools",
    "tool_search_output",
    "configuration_update",
];

pub struct Input<'a> {
    /// Raw items, with commas between them.
    pub items: Cow<'a, str>,
    /// `previous_response_id` names a response that the store lacks.
    pub lacks_previous: bool,
    /// It refers to something that no provider has in the form that the client saw.
    pub differs_at_provider: bool,
    pub recalled_bytes: usize,
    /// The response that it continues, and where in `items` that one's conversation ends.
    continues: Option<(Link, usize)>,
}

impl<'a> Input<'a> {
    pub fn new(body: &Object<'a>, store: &dyn ResponseStore) -> Result<Self, ApiError> {
        let items = match body.original("input") {
            None => "".into(),
            Some(list) if list.starts_with('[') => json::items_of(list).into(),
            Some(text) if text.starts_with('"') => {
                format!(r#"{{"role":"user","content":{text}}}"#).into()
            }
            Some(_) => {
                let message = "`input` must be a string or an array of items.";
                return Err(ApiError::invalid("input", message));
            }
        };
        let mut input = Self {
            items,
            lacks_previous: false,
            differs_at_provider: false,
            recalled_bytes: 0,
            continues: None,
        };
        if let Some(list) = body.original("input").filter(|raw| may_refer(raw)) {
            input.recall_items(list, store)?;
        }
        if let Some(id) = body.text("previous_response_id") {
            match store.chain(&id) {
                Some(chain) => input.prepend(id, &chain)?,
                None if ids::is_own(&id) => return Err(unknown_response()),
                None => input.lacks_previous = true,
            }
        }
        Ok(input)
    }

    fn prepend(&mut self, id: String, chain: &[Stored]) -> Result<(), ApiError> {
        let mut runs = Vec::with_capacity(chain.len() + 1);
        for stored in chain.iter().rev() {
            self.count(stored)?;
            runs.push(&*stored.items);
        }
        self.differs_at_provider |= chain.first().is_some_and(|last| !last.is_at_provider);
        let end = runs.iter().map(|run| run.len() + 1).sum();
        let last = chain.first().filter(|_| chain.len() < MAX_CHAIN);
        self.continues = last.map(|last| ((id, last.digest()), end));
        runs.push(&self.items);
        self.items = join(&runs).into();
        Ok(())
    }

    /// What is to be stored of it: the link to what the store has already, and the other items.
    pub fn news(&self) -> (Option<Link>, &str) {
        let (link, end) = self.continues.clone().unzip();
        (link, self.items.get(end.unwrap_or(0)..).unwrap_or_default())
    }

    fn recall_items(&mut self, list: &str, store: &dyn ResponseStore) -> Result<(), ApiError> {
        let given: Vec<&RawValue> = serde_json::from_str(list).map_err(unreadable)?;
        let mut items = Vec::with_capacity(given.len());
        for raw in given.into_iter().map(RawValue::get) {
            let id = Object::parse(raw).ok().and_then(|item| reference(&item));
            items.push(match id.map(|id| (store.recall(Entry::Item, &id), id)) {
                Some((Some(stored), _)) => {
                    self.count(&stored)?;
                    self.differs_at_provider |= !stored.is_at_provider;
                    Cow::Owned(stored.items.to_string())
                }
                Some((None, id)) if ids::is_own(&id) => return Err(unknown_item(&id)),
                _ => Cow::Borrowed(raw),
            });
        }
        if self.recalled_bytes > 0 {
            self.items = items.join(",").into();
        }
        Ok(())
    }

    fn count(&mut self, stored: &Stored) -> Result<(), ApiError> {
        self.recalled_bytes += stored.items.len();
        if self.recalled_bytes > MAX_RECALLED_BYTES {
            let message = format!(
                "The items that the request refers to are over {MAX_RECALLED_BYTES} bytes long."
            );
            return Err(ApiError::new(413, "request_too_large", message));
        }
        Ok(())
    }

    /// The raw definitions of the tools that its items declare, in their order.
    pub fn added_tools(&self) -> Vec<String> {
        let mut found = Vec::new();
        if !mentions(&self.items, &DECLARING) {
            return found;
        }
        let items = self.to_array();
        let items: Vec<Object> = serde_json::from_str(&items).unwrap_or_default();
        let is_declaring = |item: &&Object| {
            item.text("type")
                .is_some_and(|kind| DECLARING.contains(&&*kind))
        };
        for item in items.iter().filter(is_declaring) {
            let listed = item.read::<Vec<&RawValue>>("tools").unwrap_or_default();
            found.extend(listed.iter().map(|tool| tool.get().to_owned()));
            let update = item.object("tools");
            let entries = ["replace", "add"].map(|name| update.read::<Vec<Object>>(name));
            let definitions = entries
                .iter()
                .flatten()
                .flatten()
                .filter_map(|entry| entry.get("definition"));
            found.extend(definitions.map(str::to_owned));
        }
        found
    }

    pub fn to_array(&self) -> String {
        json::array([&self.items])
    }
}

/// Joins runs of raw items. Empty ones are skipped.
pub fn join(runs: &[&str]) -> String {
    let runs: Vec<_> = runs.iter().copied().filter(|run| !run.is_empty()).collect();
    runs.join(",")
}

fn may_refer(input: &str) -> bool {
    input.starts_with('[') && memmem::find(input.as_bytes(), b"\"id\"").is_some()
}

/// The id, where the item is only a reference. Its `type` may be left out.
pub fn reference(item: &Object) -> Option<String> {
    let refers = match item.text("type") {
        Some(kind) => kind == "item_reference",
        None => !item.has("role"),
    };
    refers.then(|| item.text("id")).flatten()
}

pub fn unreadable(error: serde_json::Error) -> ApiError {
    ApiError::invalid("input", format!("`input` cannot be read: {error}."))
}

pub fn unknown_response() -> ApiError {
    let message = "This gateway does not have the response that `previous_response_id` names: it \
        keeps only recent ones that it served to this key, in memory. Leave \
        `previous_response_id` out, and send the whole conversation in `input`.";
    ApiError {
        param: Some("previous_response_id"),
        ..ApiError::new(400, "previous_response_not_found", message)
    }
}

pub fn unknown_item(id: &str) -> ApiError {
    let message = format!(
        "This gateway does not have the item `{id:.100}` that an `item_reference` names: it keeps \
         only recent ones that it served to this key, in memory. Send the item itself in `input`. \
         The AI SDK does so with `providerOptions: {{ openai: {{ store: false }} }}`."
    );
    ApiError {
        param: Some("input"),
        ..ApiError::new(400, "item_not_found", message)
    }
}

pub fn unsupported(param: &'static str, message: impl Into<String>) -> ApiError {
    ApiError {
        param: Some(param),
        ..ApiError::new(400, "unsupported_parameter", message)
    }
}

/// Refuses a request that depends on state held by the provider, which the gate cannot read.
pub fn refuse_provider_state(body: &Object, input: &Input) -> Result<(), ApiError> {
    if input.lacks_previous {
        return Err(unknown_response());
    }
    if body.get("conversation").is_some() {
        let message = "A `conversation` is stored at the provider, where this gateway cannot read \
            what was said. Leave it out, and send the whole conversation in `input` or use \
            `previous_response_id`.";
        return Err(unsupported("conversation", message));
    }
    if body.get("prompt").is_some() {
        let message = "A `prompt` template is stored at the provider, where this gateway cannot \
            read its text or its tools. Leave it out, and send them as `instructions` and `tools`.";
        return Err(unsupported("prompt", message));
    }
    Ok(())
}

pub fn no_background() -> ApiError {
    let message = "A `background` response is fetched later, when a tool call in it could pass \
        unjudged. Leave `background` out; `stream: true` keeps a long reply's connection open.";
    unsupported("background", message)
}

/// The ids of earlier replies and items that a request's body refers to.
pub fn references(body: &[u8]) -> Vec<(Entry, String)> {
    let body: Object = serde_json::from_slice(body).unwrap_or_default();
    let items = body.read::<Vec<Object>>("input").unwrap_or_default();
    let items = items
        .iter()
        .filter_map(reference)
        .map(|id| (Entry::Item, id));
    let previous = body
        .text("previous_response_id")
        .map(|id| (Entry::Conversation, id));
    previous.into_iter().chain(items).collect()
}
