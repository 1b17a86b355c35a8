//! Shows the provider a reply that was turned down, as the input of its repair.
//!
//! The provider wants its items back as it wrote them: a call with the reasoning or the program
//! that led to it, and a message with its phase.

use serde_json::json;

use super::ids;
use super::item::{Item, ItemKind};
use crate::wire::json::{self, Object};
use crate::wire::{Answer, Call, Repair};

/// The names in an answer's `reasoning`: of a raw item, and of the id of the next call's item.
const ITEM: &str = "item";
const CALL: &str = "call";

/// What a repair needs of a reply beside its calls.
pub fn keep(items: &[Item], answer: &Answer, is_stored: bool) -> Vec<(String, String)> {
    let is_replayable = |item: &Item| match item.kind {
        ItemKind::Reasoning => {
            let given = Object::parse(&item.raw).unwrap_or_default();
            let holds = |name| given.get(name).is_some_and(|raw| raw != "[]");
            is_stored || ids::is_own(&item.id) || holds("encrypted_content") || holds("content")
        }
        ItemKind::Action => false,
        _ => true,
    };
    // With a gap in them, the provider refuses the ids of the other items too.
    let is_whole =
        items.iter().all(is_replayable) && items.iter().any(|item| item.kind == ItemKind::Call);
    let entry = |item: &Item| {
        let raw = match item.kind {
            ItemKind::Call => return is_whole.then(|| (CALL.to_owned(), item.id.clone())),
            _ if is_whole || item.is_of_type("program") => item.to_json(),
            ItemKind::Message if !item.is_blank() && answer.marker.is_none() => {
                let text: String = item.parts.iter().map(|part| part.text.as_str()).collect();
                let mut message = json!({"role": "assistant", "content": text});
                if let Some(phase) = Object::parse(&item.raw).ok()?.text("phase") {
                    message["phase"] = phase.into();
                }
                message.to_string()
            }
            _ => return None,
        };
        Some((ITEM.to_owned(), raw))
    };
    items.iter().filter_map(entry).collect()
}

/// Appends the reply, and the feedback on it. `seed` is for the ids of calls that have none.
pub fn write(repair: &Repair, seed: &str, items: &mut Vec<String>) {
    let mut calls = repair.calls.iter();
    if repair.reasoning.is_empty() && !repair.text.is_empty() {
        items.push(json!({"role": "assistant", "content": repair.text}).to_string());
    }
    for (name, raw) in &repair.reasoning {
        match name.as_str() {
            CALL => items.extend(calls.next().map(|call| call_item(raw.clone(), call))),
            _ => items.push(raw.clone()),
        }
    }
    for call in calls {
        items.push(call_item(ids::own("fc", seed, items.len()), call));
    }
    if repair.calls.is_empty() {
        items.push(json!({"role": "user", "content": repair.feedback}).to_string());
    }
    items.extend(
        repair
            .calls
            .iter()
            .map(|call| result_item(call, &repair.feedback)),
    );
}

fn call_item(id: String, call: &Call) -> String {
    let mut call = call.clone();
    call.extra.retain(|(name, _)| name != "status");
    Item::of_call(id, call).to_json()
}

fn result_item(call: &Call, feedback: &str) -> String {
    let kind = match call.custom {
        true => "custom_tool_call_output",
        false => "function_call_output",
    };
    let mut output = Object::default();
    for (name, text) in [("type", kind), ("call_id", &call.id), ("output", feedback)] {
        output.set(name, json::quote(text));
    }
    // A program's call is answered to that program.
    for (name, raw) in call.extra.iter().filter(|(name, _)| name == "caller") {
        output.set(name, raw);
    }
    output.to_json()
}
