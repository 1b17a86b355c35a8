//! A tool for a contract, where no client has declared one.

use serde_json::{Value, json};

use super::path::{self, Segment};
use super::{Blocker, Contract};
use crate::text::in_words;

impl Contract {
    /// In the form of a chat request's `tools`.
    pub(crate) fn tool(&self) -> Value {
        let mut parameters = json!({"type": "object", "properties": {}, "required": []});
        let groups = self.blockers.iter().filter(|b| b.members.len() > 1);
        let grouped: Vec<_> = groups.flat_map(|Blocker { members }| members).collect();
        for (at, field) in self.fields.iter().enumerate() {
            let schema = field
                .constraint
                .as_ref()
                .map_or(json!({"type": "string"}), |c| c.source.clone());
            let is_required = field.stops && field.when.is_none() && !grouped.contains(&&at);
            add(
                &mut parameters,
                &path::segments(&field.name),
                schema,
                is_required,
            );
        }
        json!({"type": "function", "function": {
            "name": self.task,
            "description": in_words(&self.task),
            "parameters": parameters,
        }})
    }
}

/// Gives the schema `to` a member at this path.
fn add(to: &mut Value, path: &[Segment], schema: Value, is_required: bool) {
    let Some((segment, rest)) = path.split_first() else {
        *to = schema;
        return;
    };
    let kind = if *segment == Segment::Items {
        "array"
    } else {
        "object"
    };
    if to["type"] != kind || !(to["properties"].is_object() || to["items"].is_object()) {
        *to = json!({"type": kind});
    }
    match segment {
        Segment::Items => add(&mut to["items"], rest, schema, is_required),
        Segment::Member(name) => {
            let mut required = to["required"].as_array().cloned().unwrap_or_default();
            required
                .extend(Some(json!(name)).filter(|name| is_required && !required.contains(name)));
            to["required"] = required.into();
            add(&mut to["properties"][name], rest, schema, is_required);
        }
    }
}
