//! A field's written constraint.

use serde_json::Value;

use super::{Schema, phrase, refs};

#[derive(Debug)]
pub struct Constraint {
    /// As JSON Schema, with local references inlined.
    pub source: Value,
    pub schema: Schema,
}

impl Constraint {
    /// From a phrase or a JSON Schema.
    pub(super) fn new(written: &Value) -> Result<Self, String> {
        let schema = match written {
            Value::String(text) => phrase::parse(text)?,
            Value::Object(_) => written.clone(),
            _ => return Err("a constraint is a phrase or a JSON Schema object".into()),
        };
        let unusable = |cause| format!("the constraint is not a usable JSON Schema: {cause}");
        Ok(Self {
            source: refs::inline(&schema).map_err(unusable)?,
            schema: Schema::strict(&schema).map_err(unusable)?,
        })
    }
}
