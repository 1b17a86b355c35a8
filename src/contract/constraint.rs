//! A field's written constraint.

use serde_json::Value;

use super::{Budget, Schema, inline, phrase};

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
        let budget = &mut Budget::default();
        let source = inline(&schema, budget).map_err(unusable)?;
        if let Some(cause) = budget.unchecked.pop() {
            return Err(unusable(cause));
        }
        let schema = Schema::strict(&source).map_err(unusable)?;
        Ok(Self { source, schema })
    }
}
