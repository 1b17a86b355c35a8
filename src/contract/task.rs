//! A tool of a request together with its contract, written or inferred.

use serde_json::{Map, Value, json};

use super::infer::{Property, Stake};
use super::{Blocker, Budget, Contract, Field, Schema, SchemaError, inline};
use crate::wire::Tool;

const MAX_PROPERTIES: usize = 1024;

pub struct Task {
    /// Its fields cover every property of the tool.
    pub contract: Contract,
    /// One for each field of the contract.
    pub properties: Vec<Property>,
    /// The tool's own schema, which always applies too.
    pub schema: Schema,

    /// For each field: the tool's schema for it, overlaid with its constraint.
    answer_schemas: Vec<Value>,
}

impl Task {
    /// An error says why the tool's schema is unusable.
    pub fn new(
        tool: &Tool,
        parameters: &Value,
        written: Option<&Contract>,
    ) -> Result<Self, String> {
        Self::within(&mut Budget::default(), tool, parameters, written)
    }

    pub fn within(
        budget: &mut Budget,
        tool: &Tool,
        parameters: &Value,
        written: Option<&Contract>,
    ) -> Result<Self, String> {
        if !parameters.is_object() {
            return Err("`parameters` must be a JSON Schema object".into());
        }
        let flat = inline(parameters, budget)?;
        let schema = Schema::of_tool(&flat, budget)?;
        let (declared, required) = declared_properties(&flat);
        if declared.len() > MAX_PROPERTIES {
            return Err(format!("it has more than {MAX_PROPERTIES} properties"));
        }
        let mut fields = written.map_or_else(Vec::new, |contract| contract.fields.clone());
        // What a written contract does not name is a draft, unless it extends the inferred one.
        let infers = written.is_none_or(|contract| contract.extends_inferred);
        let mut optional_blockers = Vec::new();
        let named = fields.len();
        let others = required
            .iter()
            .copied()
            .chain(declared.keys().map(String::as_str));
        for name in others.take(2 * MAX_PROPERTIES) {
            if fields.iter().all(|field| field.name != name) {
                fields.push(Field::new(name, false));
            }
        }
        let (mut properties, mut answer_schemas) = (Vec::new(), Vec::new());
        for (at, field) in fields.iter_mut().enumerate() {
            let own = declared.get(&field.name).cloned().unwrap_or(json!({}));
            let constraint = field.constraint.as_ref().map(|c| &c.source);
            answer_schemas.push(answer_schema(&own, constraint));
            let whole = match constraint {
                Some(constraint) => json!({"allOf": [constraint, own]}),
                None => own,
            };
            let property = Property::new(&tool.name, &tool.description, &field.name, whole);
            if at >= named {
                field.strict = !infers;
                field.composed = property.stake == Stake::Own;
                let is_required =
                    required.contains(&field.name.as_str()) && !property.is_nullable();
                field.stops = infers && is_required && !field.composed;
                if infers && !is_required && property.stake == Stake::Fact {
                    optional_blockers.push(Blocker { members: vec![at] });
                }
            }
            let description = property
                .description
                .clone()
                .filter(|d| !d.trim().is_empty());
            field.why = field.why.take().or(description);
            properties.push(property);
        }
        let mut contract = written.map_or_else(
            || Contract::new(&tool.name, Vec::new(), &[]),
            Contract::clone,
        );
        let inferred = (named..fields.len()).filter(|at| fields[*at].stops);
        contract
            .blockers
            .extend(inferred.map(|at| Blocker { members: vec![at] }));
        contract.optional_blockers = optional_blockers;
        contract.fields = fields;
        check_room(&contract, &flat, &declared)?;
        Ok(Self {
            contract,
            properties,
            schema,

            answer_schemas,
        })
    }

    pub fn name(&self) -> &str {
        &self.contract.task
    }

    /// How a value breaks a field's written constraint.
    pub fn constraint_errors(&self, field: usize, value: &Value) -> Vec<SchemaError> {
        let constraint = self.contract.fields[field].constraint.as_ref();
        constraint.map_or_else(Vec::new, |constraint| constraint.schema.errors(value))
    }

    /// How a value by itself breaks the constraint or the tool's schema for its field.
    pub fn field_errors(&self, field: usize, value: &Value) -> Vec<SchemaError> {
        let name = &self.contract.fields[field].name;
        let mut errors = self.schema.errors(&json!({name: value}));
        errors.retain(|error| error.member.as_ref() == Some(name));
        errors.extend(self.constraint_errors(field, value));
        errors
    }

    pub fn response_schema(&self, blocker: &Blocker) -> Value {
        let schema_of = |at: usize| self.answer_schemas[at].clone();
        self.contract.response_schema(blocker, schema_of)
    }
}

/// The properties and the required names at a schema's top level, through its branches too.
fn declared_properties(schema: &Value) -> (Map<String, Value>, Vec<&str>) {
    let mut declared = schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let required = schema["required"].as_array().into_iter().flatten();
    let mut required: Vec<_> = required.filter_map(Value::as_str).collect();
    for part in schema["allOf"].as_array().into_iter().flatten() {
        let (more, also_required) = declared_properties(part);
        declared.extend(more);
        required.extend(also_required);
    }
    // Each alternative may be the one that is not taken, so it requires nothing.
    let alternatives = ["anyOf", "oneOf"].map(|key| schema[key].as_array());
    for part in alternatives.into_iter().flatten().flatten() {
        for (name, property) in declared_properties(part).0 {
            declared.entry(name).or_insert(property);
        }
    }
    (declared, required)
}

fn answer_schema(own: &Value, constraint: Option<&Value>) -> Value {
    let mut schema = own.as_object().cloned().unwrap_or_default();
    // Words and samples meant for the model would suggest an answer.
    schema.retain(|key, _| !["description", "title", "examples", "default"].contains(&&**key));
    schema.extend(
        constraint
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default(),
    );
    if schema.is_empty() {
        return json!({"type": "string"});
    }
    Value::Object(schema)
}

/// A tool that forbids a blocking field could never be called, however often the person answered.
fn check_room(
    contract: &Contract,
    schema: &Value,
    declared: &Map<String, Value>,
) -> Result<(), String> {
    if schema["additionalProperties"] != false || schema.get("patternProperties").is_some() {
        return Ok(());
    }
    let has_room = |blocker| {
        let mut members = contract.members(blocker);
        members.any(|field| declared.contains_key(&field.name))
    };
    match contract.blockers.iter().find(|blocker| !has_room(blocker)) {
        Some(blocker) => Err(format!(
            "it has no property `{}`, which its contract requires",
            contract.lead(blocker).name
        )),
        None => Ok(()),
    }
}
