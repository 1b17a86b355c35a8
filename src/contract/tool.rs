//! A tool for a contract, where no client has declared one.

use serde_json::{Map, Value, json};

use super::{Blocker, Contract, Field};
use crate::text::in_words;

impl Contract {
    /// In the form of a chat request's `tools`.
    pub(crate) fn tool(&self) -> Value {
        let property = |field: &Field| {
            let constraint = field.constraint.as_ref();
            let schema = constraint.map_or(json!({"type": "string"}), |c| c.source.clone());
            (field.name.clone(), schema)
        };
        let properties: Map<_, _> = self.fields.iter().map(property).collect();
        let groups = self.blockers.iter().filter(|b| b.members.len() > 1);
        let grouped: Vec<_> = groups.flat_map(|Blocker { members }| members).collect();
        let fields = self.fields.iter().enumerate();
        let required = fields.filter(|(at, field)| field.stops && !grouped.contains(&at));
        let required: Vec<_> = required.map(|(_, field)| &field.name).collect();
        json!({"type": "function", "function": {
            "name": self.task,
            "description": in_words(&self.task),
            "parameters": {"type": "object", "properties": properties, "required": required},
        }})
    }
}
