//! The scripted model's wrong pick: it cancels the first order of a list, whichever was meant. Asked
//! for a second look, it compares the words of the request with each order.

use serde_json::{Value, json};

use super::values::words;
use crate::wire::{Message, Role};

pub const TASK: &str = "cancel_order";
pub const REQUEST: &str = "Cancel the order with the blue lamp.";

pub fn tool() -> Value {
    let parameters = json!({"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]});
    json!({"type": "function", "function": {"name": TASK, "parameters": parameters}})
}

pub fn orders() -> Value {
    json!([{"order_id": "A-1182", "item": "red kettle"}, {"order_id": "B-2207", "item": "blue lamp"}])
}

/// The arguments of its call: the order that an objection names, or else the first one listed.
pub fn call(messages: &[Message]) -> Option<Value> {
    let mut results = messages.iter().filter(|message| message.role == Role::Tool);
    let orders: Vec<Value> = results.find_map(|result| serde_json::from_str(&result.text).ok())?;
    let mut ids = orders.iter().filter_map(|order| order["order_id"].as_str());
    let latest = &messages.last()?.text;
    let named = ids
        .clone()
        .find(|id| latest.contains(&format!("is in {id}")));
    Some(json!({"order_id": named.or(ids.next())?}))
}

/// Its objection to the call that a second look shows it, if another order fits the request.
pub fn objection(shown: &str) -> Option<Value> {
    let shown: Value = shown.parse().ok()?;
    let mut texts = shown["conversation"]
        .as_array()?
        .iter()
        .filter_map(|part| part["text"].as_str());
    let (request, listed) = (words(texts.next()?), texts.next()?);
    let chosen = shown["calls"][0]["arguments"]["order_id"].as_str()?;
    listed.split('}').find_map(|record| {
        let (id, item) = record.split_once("order_id:")?.1.split_once("item:")?;
        let (id, item) = (id.trim_matches([' ', ',']), item.trim());
        let fits = words(item).iter().all(|word| request.contains(word));
        (fits && id != chosen).then(|| {
            json!({"kind": "other_value", "field": "order_id", "quotes": [item], "reason": format!("The {item} is in {id}.")})
        })
    })
}
