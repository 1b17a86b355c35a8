//! Ties the answer to an escalation to the call that was escalated, without storing its values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Digest;
use crate::contract::Task;
use crate::contract::infer::{Content, Kind, Property};

const MAX_VALUES: usize = 64;

/// The other arguments of an escalated call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// By argument: its value's hash, or none where that was still open.
    pub(super) values: BTreeMap<String, Option<String>>,
    /// It was made from a call, so an argument that it does not name was left out.
    pub(super) is_whole: bool,
}

impl Binding {
    /// Leaves out `field` itself, and texts that the model words anew on each turn.
    pub(super) fn of_call(task: &Task, arguments: &Map<String, Value>, field: &str) -> Self {
        let is_bound = |(name, value): &(&String, &Value)| {
            let own = task
                .contract
                .field_index(name)
                .map(|at| (&task.contract.fields[at], &task.properties[at]));
            let is_free = own.is_some_and(|(own, property)| {
                property.default() == Some(value)
                    || !field.is_empty()
                        && is_reworded(property, value)
                        && (own.composed || !own.stops)
            });
            *name != field && !value.is_null() && !is_free
        };
        let mut values: BTreeMap<_, _> = arguments
            .iter()
            .filter(is_bound)
            .map(|(name, value)| (name.clone(), Some(Self::hash(value))))
            .collect();
        if values.len() > MAX_VALUES
            || values
                .keys()
                .any(|name| task.contract.field_index(name).is_none())
        {
            // These names are the model's own, and are not stored.
            values =
                BTreeMap::from([(String::new(), Some(Self::hash(&serde_json::json!(values))))]);
        }
        Self {
            values,
            is_whole: true,
        }
    }

    /// Equal for values that differ only in case, or as 45 and 45.0 do.
    pub fn hash(value: &Value) -> String {
        let mut value = value.clone();
        value.sort_all_objects();
        let text = match &value {
            Value::String(text) => text.trim().trim_start_matches('#').to_owned(),
            Value::Number(number) if number.is_f64() => {
                number.as_f64().unwrap_or_default().to_string()
            }
            other => other.to_string(),
        };
        // In a code such as "aB3xK9", case tells one from another.
        let is_mixed_code = value.is_string()
            && !text.contains(' ')
            && [char::is_numeric, char::is_lowercase, char::is_uppercase]
                .iter()
                .all(|test| text.contains(*test));
        let text = if is_mixed_code {
            text
        } else {
            text.to_lowercase()
        };
        Digest::of([text.as_str()]).to_hex()
    }

    /// It tells the call apart from every other by itself.
    pub(super) fn is_exact(&self) -> bool {
        self.is_whole && self.values.values().all(Option::is_some)
    }

    /// Whether both can stand for one call.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.holds_in(other) && other.holds_in(self)
    }

    /// Whether the other call has every value that this one fixes.
    pub fn holds_in(&self, other: &Self) -> bool {
        self.values
            .iter()
            .all(|(name, own)| match (own, other.values.get(name)) {
                (Some(own), Some(Some(theirs))) => own == theirs,
                (Some(_), None) => !other.is_whole,
                (None, _) | (_, Some(None)) => true,
            })
    }
}

/// A text or a generated key differs from turn to turn. A setting such as `unit` or `mode` must not.
fn is_reworded(property: &Property, value: &Value) -> bool {
    value.is_string()
        && property.kind == Kind::Name
        && (property.content == Content::Text || property.name.starts_with("idempotency"))
}
