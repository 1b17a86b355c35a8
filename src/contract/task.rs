//! A tool of a request together with its contract, written or inferred.

use serde_json::{Map, Value, json};

use super::infer::{Content, Effect, Kind, Property, Purpose, Stake};
use super::path::{self, Segment};
use super::router::Router;
use super::{Blocker, Budget, Contract, Field, OnFail, Schema, SchemaError, Sources};
use crate::text::in_words;
use crate::wire::Tool;

/// Holds the arguments of an undeclared tool that its contract does not name.
const OTHERS: &str = "arguments";
const MAX_PROPERTIES: usize = 1024;
const LONGEST_DESCRIPTION: usize = 2000;

pub struct Task {
    /// Its fields cover every property of the tool, and its `task` is the tool's name.
    pub contract: Contract,
    /// The `task` of its written contract, which may be a pattern.
    pub written_as: Option<String>,
    /// False where a request reaches the tool only through a router or from code.
    pub is_declared: bool,
    pub namespace: Option<String>,
    /// The opening of the tool's description.
    pub description: String,
    /// What the contract, the tool's hint or its name says that it does, if any of them does.
    pub marked: Option<Effect>,
    pub router: Option<Router>,
    pub is_built_in: bool,
    /// One for each field of the contract.
    pub properties: Vec<Property>,
    /// The tool's own schema, which always applies too.
    schema: Schema,
    required: Vec<String>,
    /// For each field: the tool's schema for it, overlaid with its constraint.
    answer_schemas: Vec<Value>,
}

impl Task {
    /// An error says why the tool cannot be judged.
    pub fn new(
        tool: &Tool,
        parameters: &Value,
        written: Option<&Contract>,
    ) -> Result<Self, String> {
        Self::within(&mut Budget::default(), tool, parameters, written)
    }

    /// For a tool of which nothing is known but its contract.
    pub fn undeclared(contract: &Contract) -> Result<Self, String> {
        let tool = Tool {
            name: contract.task.clone(),
            ..Tool::default()
        };
        let parameters = json!({"properties": {OTHERS: {"type": "object"}}});
        Ok(Self {
            is_declared: false,
            schema: Schema::of_tool(&json!({}), &mut Budget::default())?.1,
            ..Self::new(&tool, &parameters, Some(contract))?
        })
    }

    pub fn within(
        budget: &mut Budget,
        tool: &Tool,
        parameters: &Value,
        written: Option<&Contract>,
    ) -> Result<Self, String> {
        let (plain, schema) = Schema::of_tool(parameters, budget)?;
        let (declared, required) = declared_properties(&plain);
        if declared.len() > MAX_PROPERTIES {
            return Err(format!("it has more than {MAX_PROPERTIES} properties"));
        }
        let mut contract =
            written.map_or_else(|| Contract::new("", Vec::new(), &[]), Contract::clone);
        contract.task.clone_from(&tool.name);
        let (named, conditional) = (contract.fields.len(), conditionally_required(&plain));
        let others = required
            .iter()
            .copied()
            .chain(declared.keys().map(String::as_str))
            .chain(conditional.iter().copied());
        let asking = contract
            .rules
            .iter()
            .filter(|rule| rule.on_fail == OnFail::Ask);
        let asked: Vec<_> = asking.map(|rule| rule.field.clone()).collect();
        let others = (others.take(2 * MAX_PROPERTIES)).chain(asked.iter().map(String::as_str));
        for name in others {
            if contract.fields.iter().all(|field| field.name != name) {
                contract.fields.push(Field::new(name, false));
            }
        }
        let (mut properties, mut answer_schemas) = (Vec::new(), Vec::new());
        for field in &mut contract.fields {
            field.is_nested = !declared.contains_key(&field.name)
                && field.name.contains(['.', '['])
                && !required.contains(&&*field.name);
            let own = match field.is_nested {
                true => schema_at(&plain, &field.name),
                false => declared.get(&field.name).cloned(),
            };
            let (own, constraint) = (
                own.unwrap_or(json!({})),
                field.constraint.as_ref().map(|c| &c.source),
            );
            answer_schemas.push(answer_schema(&own, constraint));
            let whole = constraint.map_or(
                own.clone(),
                |constraint| json!({"allOf": [constraint, own]}),
            );
            let lists = field.name.matches("[]").filter(|_| field.is_nested);
            let whole = lists.fold(whole, |item, _| json!({"type": "array", "items": item}));
            let mut property = Property::new(&field.name, whole);
            if takes_code(&tool.name, &field.name) {
                (property.kind, property.content) = (Kind::Name, Content::Technical);
            }
            field.why = field.why.take().or(property
                .description
                .clone()
                .filter(|text| !text.trim().is_empty()));
            properties.push(property);
        }
        let hinted = tool
            .is_read_only
            .map(|reads| if reads { Effect::Read } else { Effect::Action });
        let marked = contract
            .effect
            .or(hinted)
            .or_else(|| Effect::of_name(&tool.name));
        let router = Router::of(&tool.name, &properties);
        let purpose = Purpose {
            effect: marked.unwrap_or(Effect::Action),
            makes: Effect::makes(&tool.name),
            is_built_in: tool.is_built_in,
            is_technical: tool.is_built_in
                || router.is_some()
                || properties
                    .iter()
                    .any(|own| own.content == Content::Technical && required.contains(&&*own.name)),
        };
        // What a written contract does not name is a draft where it does not extend the inferred one.
        let infers = written.is_none_or(|contract| contract.extends_inferred);
        for (at, (field, property)) in contract.fields.iter_mut().zip(&properties).enumerate() {
            let stake = property.stake(purpose);
            field.is_conditional =
                conditional.contains(&&*field.name) && (at < named || stake != Stake::Own);
            let is_required = required.contains(&&*field.name) && !property.is_nullable();
            if at >= named {
                *field = unnamed(field, stake, infers, is_required);
            } else if field.when.is_some() {
                field.otherwise = Some(unnamed(field, stake, infers, is_required).into());
            }
            let is_ruled = asked.contains(&field.name);
            if at >= named && field.stops {
                contract.blockers.push(Blocker { members: vec![at] });
            } else if (field.holds_guesses || field.is_conditional || is_ruled)
                && (!field.stops || field.composed)
            {
                contract
                    .optional_blockers
                    .push(Blocker { members: vec![at] });
            }
        }
        check_room(&contract, &plain, &declared)?;
        Ok(Self {
            written_as: written.map(|contract| contract.task.clone()),
            is_declared: true,
            namespace: tool.namespace.clone(),
            description: tool.description
                [..tool.description.floor_char_boundary(LONGEST_DESCRIPTION)]
                .to_owned(),
            required: required.iter().map(|name| (*name).to_owned()).collect(),
            contract,
            marked,
            router,
            is_built_in: tool.is_built_in,
            properties,
            schema,
            answer_schemas,
        })
    }

    pub fn name(&self) -> &str {
        &self.contract.task
    }

    /// A router's call has the effect of the tool that it names, unless a contract says otherwise.
    pub fn effect(&self, arguments: &Map<String, Value>) -> Effect {
        let target = self
            .router
            .as_ref()
            .and_then(|router| router.target(arguments));
        let marked = match target.filter(|_| self.contract.effect.is_none()) {
            Some(target) => Effect::of_name(target),
            None => self.marked,
        };
        marked.unwrap_or(Effect::Action)
    }

    /// Whether an argument only says where a router is to send the call.
    pub fn is_routing(&self, name: &str) -> bool {
        self.router
            .as_ref()
            .is_some_and(|router| router.arguments != name && self.requires(name))
    }

    /// Whether one call of it can make calls of other tools: it takes code, or a list of routed calls.
    pub fn calls_others(&self) -> bool {
        let calls = |own: &Property| {
            takes_code(self.name(), &own.name)
                || Router::of(self.name(), &own.leaf().members).is_some()
        };
        !self.is_built_in && self.properties.iter().any(calls)
    }

    /// Whether the tool's schema always requires this argument.
    pub fn requires(&self, name: &str) -> bool {
        self.required.iter().any(|required| required == name)
    }

    /// Moves each nested field's value to the top, under the field's name.
    pub fn by_field(&self, mut arguments: Value) -> Map<String, Value> {
        let mut nested: Vec<_> = self
            .contract
            .fields
            .iter()
            .filter(|field| field.is_nested)
            .collect();
        nested.sort_by_key(|field| std::cmp::Reverse(field.name.len()));
        let take = |field: &Field| {
            (
                field.name.clone(),
                path::take(&mut arguments, &path::segments(&field.name)),
            )
        };
        let taken: Vec<_> = nested.into_iter().map(take).collect();
        let Value::Object(mut members) = arguments else {
            return Map::new();
        };
        if !self.is_declared {
            let is_named = |(name, _): &(String, Value)| {
                name != OTHERS && self.contract.field_index(name).is_some()
            };
            let (named, others): (Map<_, _>, Map<_, _>) = members.into_iter().partition(is_named);
            members = named;
            members.extend((!others.is_empty()).then(|| (OTHERS.to_owned(), others.into())));
        }
        // A model cannot supply a nested field under its path, as a member of its own.
        members.extend(taken);
        members
    }

    /// How a call's arguments break the tool's schema, each error with its field.
    pub fn errors(&self, arguments: &Value) -> Vec<SchemaError> {
        let mut errors = self.schema.errors(arguments);
        for error in &mut errors {
            let place = path::without_indexes(&error.path);
            let mut nested = self.contract.fields.iter().filter(|field| field.is_nested);
            let holds = |field: &&Field| {
                path::is_within(&place, &field.name)
                    || error.is_missing && path::is_within(&field.name, &place) && field.stops
            };
            if let Some(field) = nested.find(holds) {
                error.member = Some(field.name.clone());
            }
        }
        errors
    }

    /// How a value breaks a field's written constraint, which for `items[].sku` holds for each item.
    pub fn constraint_errors(&self, field: usize, value: &Value) -> Vec<SchemaError> {
        let field = &self.contract.fields[field];
        let mut values = vec![value];
        for _ in field.name.matches("[]").filter(|_| field.is_nested) {
            values = values
                .into_iter()
                .filter_map(Value::as_array)
                .flatten()
                .filter(|item| !item.is_null())
                .collect();
        }
        let errors = |value| {
            field
                .constraint
                .as_ref()
                .map(|constraint| constraint.schema.errors(value))
        };
        values
            .into_iter()
            .filter_map(errors)
            .find(|errors| !errors.is_empty())
            .unwrap_or_default()
    }

    /// How a value by itself breaks the constraint or the tool's schema for its field.
    pub fn field_errors(&self, field: usize, value: &Value) -> Vec<SchemaError> {
        let name = &self.contract.fields[field].name;
        let mut errors = self.schema.errors(&json!({name: value}));
        errors.retain(|error| error.member.as_ref() == Some(name));
        errors.extend(self.constraint_errors(field, value));
        errors
    }

    /// The schema of an answer for a blocker, or for a part of it such as `.zip`.
    pub fn response_schema(&self, blocker: &Blocker, part: &str) -> Value {
        let schema_of = |at: usize| match part.contains('.') {
            true => answer_schema(&self.properties[at].at(part).schema, None),
            false => self.answer_schemas[at].clone(),
        };
        self.contract.response_schema(blocker, schema_of)
    }
}

/// Without such a verb, a `code` may be a voucher's.
fn takes_code(tool: &str, argument: &str) -> bool {
    let runs = |word| ["run", "exec", "execute", "eval", "interpreter", "codemode"].contains(&word);
    ["code", "script"].contains(&argument) && in_words(tool).split(' ').any(runs)
}

/// A field as it is treated where no contract names it.
fn unnamed(field: &Field, stake: Stake, infers: bool, is_required: bool) -> Field {
    let composed = stake == Stake::Own;
    Field {
        strict: !infers,
        composed,
        stops: infers && is_required && !composed,
        holds_guesses: infers && (!is_required || composed),
        sources: Sources::ALL,
        owner: super::model::REQUESTER.to_owned(),
        when: None,
        ..field.clone()
    }
}

/// The tool's schema for a path, if it describes one.
pub fn schema_at(schema: &Value, path: &str) -> Option<Value> {
    path::segments(path)
        .into_iter()
        .try_fold(schema.clone(), |schema, segment| match segment {
            Segment::Member(name) => declared_properties(&schema).0.remove(name),
            Segment::Items => {
                let branches = ["allOf", "anyOf", "oneOf"]
                    .into_iter()
                    .filter_map(|key| schema[key].as_array())
                    .flatten();
                [&schema]
                    .into_iter()
                    .chain(branches)
                    .find_map(|branch| branch.get("items"))
                    .cloned()
            }
        })
}

/// The names that `then`, `else` and `dependentRequired` require.
fn conditionally_required(schema: &Value) -> Vec<&str> {
    let values = |key| schema[key].as_object().into_iter().flat_map(Map::values);
    let branches = [&schema["then"], &schema["else"]]
        .into_iter()
        .chain(values("dependentSchemas"));
    let branches: Vec<_> = branches.filter(|branch| branch.is_object()).collect();
    let lists = branches
        .iter()
        .map(|branch| &branch["required"])
        .chain(values("dependentRequired"));
    let mut names: Vec<_> = lists
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let parts = schema["allOf"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(branches);
    names.extend(parts.flat_map(conditionally_required));
    names
}

/// The properties and the required names at a schema's top level, through its branches too.
pub fn declared_properties(schema: &Value) -> (Map<String, Value>, Vec<&str>) {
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
    let conditional = ["then", "else"]
        .into_iter()
        .filter_map(|key| schema.get(key));
    for part in alternatives
        .into_iter()
        .flatten()
        .flatten()
        .chain(conditional)
    {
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
        members.any(|field| declared.contains_key(&field.name) || field.is_nested)
    };
    match contract.blockers.iter().find(|blocker| !has_room(blocker)) {
        Some(blocker) => Err(format!(
            "it has no property `{}`, which its contract requires",
            contract.lead(blocker).name
        )),
        None => Ok(()),
    }
}
