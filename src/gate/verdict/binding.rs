//! Ties the answer to an escalation to the call that was escalated, without storing its values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::contract::Task;
use crate::contract::infer::{Content, Kind};
use crate::gate::Digest;
use crate::gate::question::wording::{Arguments, plain_read_back};

const MAX_VALUES: usize = 64;

/// The call that an escalation is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EscalatedCall {
    pub binding: Binding,
    /// The hash of the model's value for the escalated field.
    pub proposed: Option<String>,
    /// The owner is asked about this very value, so another value makes another call. Otherwise
    /// the field is a gap, and the model's guesses for it may vary.
    pub is_requested: bool,
}

impl EscalatedCall {
    /// Whether a later escalation is about this call again.
    pub fn covers(&self, later: &Self) -> bool {
        let is_other_value = self.proposed != later.proposed
            && (later.is_requested || self.is_requested && later.proposed.is_some());
        self.binding.agrees_with(&later.binding) && !is_other_value
    }

    /// Whether a later escalation is this one with its missing value named.
    pub fn is_completed_by(&self, later: &Self) -> bool {
        self.proposed.is_none() && later.is_requested && self.binding.agrees_with(&later.binding)
    }

    pub(in crate::gate) fn hashes(&self) -> impl Iterator<Item = &String> {
        let requested = self.proposed.iter().filter(|_| self.is_requested);
        self.binding.values.values().flatten().chain(requested)
    }
}

/// The other arguments of an escalated call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    /// By argument: its value's hash, or none where that was still open.
    pub(in crate::gate) values: BTreeMap<String, Option<String>>,
    /// It was made from a call, so an argument that it does not name was left out.
    pub(in crate::gate) is_whole: bool,
}

impl Binding {
    /// Leaves out `field` itself, and texts that the model words anew on each turn.
    pub(in crate::gate) fn of_call(
        task: &Task,
        arguments: &Map<String, Value>,
        field: &str,
    ) -> Self {
        let is_bound = |(name, value): &(&String, &Value)| {
            let own = task.contract.field_index(name);
            let is_free = own.is_some_and(|at| task.properties[at].default() == Some(value))
                || is_reworded(task, name, value);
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

    /// For a yes to these calls, which covers every one of their values.
    pub(in crate::gate) fn of_read_back(calls: &[Arguments]) -> Self {
        let hash = Self::hash(&plain_read_back(calls).into());
        Self {
            values: [(String::new(), Some(hash))].into(),
            is_whole: true,
        }
    }

    /// For an approval of a whole call against a rule, which is no answer to its read-back.
    pub(in crate::gate) fn of_approval(task: &Task, arguments: &Map<String, Value>) -> Self {
        let mut binding = Self::of_call(task, arguments, "");
        binding
            .values
            .insert(String::new(), Some(Self::hash(&"rule".into())));
        binding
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
    pub(in crate::gate) fn is_exact(&self) -> bool {
        self.is_whole && self.values.values().all(Option::is_some)
    }

    /// Whether both can stand for one call.
    pub(in crate::gate) fn agrees_with(&self, other: &Self) -> bool {
        self.holds_in(other) && other.holds_in(self)
    }

    /// Whether the other call has every value that this one fixes.
    fn holds_in(&self, other: &Self) -> bool {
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
pub(in crate::gate) fn is_reworded(task: &Task, name: &str, value: &Value) -> bool {
    let Some(at) = task.contract.field_index(name) else {
        return false;
    };
    let (field, property) = (&task.contract.fields[at], &task.properties[at]);
    value.is_string()
        && (field.composed || !field.stops)
        && property.kind == Kind::Name
        && (property.content == Content::Text || property.name.starts_with("idempotency"))
}
