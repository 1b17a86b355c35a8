//! Rewrites earlier calls with the spellings of a new one.
//!
//! An expression compares texts exactly, but most backends take `a-111` and `#A-111` for `A-111`. A
//! rule such as "only once" must not depend on which the model writes.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use crate::contract::PastCall;
use crate::wire::{json, result};

/// The calls with each text spelt as `arguments` spell it. None where that changes nothing.
pub fn respelt<'c>(
    calls: &[Arc<PastCall<'c>>],
    arguments: &Value,
) -> Option<Vec<Arc<PastCall<'c>>>> {
    let mut own = HashMap::new();
    each_text("", &mut arguments.clone(), &mut |_, text| {
        own.insert(folded(text), text.clone());
    });
    let mut are_two = HashMap::new();
    let mut rewrite = |call: &PastCall<'c>| {
        let (mut sent, mut is_changed) = (json::exact(&call.arguments).ok()?, false);
        each_text("", &mut sent, &mut |_, text| {
            if let Some(new) = own.get(&folded(text)).filter(|new| *new != text)
                && !*(are_two.entry(text.clone())).or_insert_with(|| are_listed(calls, [text, new]))
            {
                (*text, is_changed) = (new.clone(), true);
            }
        });
        let written = is_changed.then(|| sent.to_string().into())?;
        Some(PastCall::new(call.name.clone(), written, call.result).into())
    };
    let changed = Vec::from_iter(calls.iter().map(|call| rewrite(call)));
    changed.iter().any(Option::is_some).then(|| {
        let pairs = changed.into_iter().zip(calls);
        Vec::from_iter(pairs.map(|(new, old)| new.unwrap_or_else(|| Arc::clone(old))))
    })
}

pub fn bare(id: &str) -> &str {
    id.trim().trim_start_matches('#')
}

fn folded(text: &str) -> String {
    bare(text).to_lowercase()
}

/// Whether one result has both spellings under one key, which shows that they name two things.
fn are_listed(calls: &[Arc<PastCall>], both: [&str; 2]) -> bool {
    let results = calls.iter().filter_map(|call| call.result);
    let mut with_both = results.filter(|text| both.iter().all(|own| text.contains(own)));
    with_both.any(|text| {
        let mut keys = HashMap::<String, [bool; 2]>::new();
        each_text(
            "",
            &mut result::read(text).unwrap_or_default(),
            &mut |key, text| {
                if let Some(which) = both.iter().position(|own| own == text) {
                    keys.entry(key.to_owned()).or_default()[which] = true;
                }
            },
        );
        keys.values().any(|has| *has == [true; 2])
    })
}

/// Visits each text in a value, with the key that it stands under.
fn each_text(key: &str, value: &mut Value, visit: &mut impl FnMut(&str, &mut String)) {
    match value {
        Value::String(text) => visit(key, text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| each_text(key, item, visit)),
        Value::Object(members) => {
            (members.iter_mut()).for_each(|(key, member)| each_text(key, member, visit))
        }
        _ => {}
    }
}
