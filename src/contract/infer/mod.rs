//! What a tool's own schema says about each of its properties.

mod clues;
mod composed;
mod kind;
mod measure;
mod naming;
mod schema;
mod words;

use indexmap::IndexMap;
use serde_json::Value;

use clues::{Clues, Purpose};
pub use kind::{End, Kind};
pub use measure::{Measure, Unit, measure_named};
pub use naming::{Naming, cue, measures_asked};
use schema::Branches;
pub use words::{Outlines, Table, WordList, fold, in_words, is_function_word, split, stem};
pub(crate) use words::{among, row};

/// Members nested deeper than this are inferred from their names when a value has them.
const MAX_NESTING: usize = 8;

/// One property of a tool, with all that can be inferred before a value is seen.
#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub description: Option<String>,
    pub schema: Value,
    pub kind: Kind,
    pub unit: Unit,
    pub end: Option<End>,
    pub purpose: Purpose,
    /// The values that the schema lists.
    pub choices: Vec<Value>,
    /// The words of its name, as `cue` gives them.
    pub cues: Vec<String>,
    /// What a list holds.
    pub item: Option<Box<Property>>,
    /// What an object holds.
    pub members: Vec<Property>,
    /// A member that its object may leave out.
    pub optional: bool,
    composed: bool,
    nullable: bool,
    default: Option<Value>,
}

impl Property {
    /// `schema` has its local references inlined.
    pub fn new(tool_name: &str, tool_description: &str, name: &str, schema: Value) -> Self {
        Self::infer(
            Purpose::of(tool_name, tool_description),
            name,
            schema,
            None,
            0,
        )
    }

    /// A member of this object that the schema does not describe.
    pub fn unlisted_member(&self, name: &str) -> Self {
        Self::infer(self.purpose, name, Value::Null, None, MAX_NESTING)
    }

    fn infer(
        purpose: Purpose,
        name: &str,
        schema: Value,
        inherited: Option<&str>,
        depth: usize,
    ) -> Self {
        let branches = Branches::of(&schema);
        let description = branches.text("description").or(inherited);
        let clues = Clues::new(name, description.unwrap_or(""), purpose);
        let choices = branches.choices();
        let kind = Kind::infer(&clues, &branches, !choices.is_empty());
        let unit = Unit::infer(&clues);
        let item = (kind == Kind::List && depth < MAX_NESTING).then(|| {
            let items = schema::merged(branches.all("items"));
            Box::new(Self::infer(purpose, name, items, description, depth + 1))
        });
        let members = match depth < MAX_NESTING {
            true => Self::members_of(purpose, &branches, depth),
            false => Vec::new(),
        };
        let composed = composed::is_composed(&clues, kind, unit.measure)
            || item.as_ref().is_some_and(|item| item.composed)
            || !members.is_empty() && members.iter().all(|member| member.composed);
        let default = branches.all("default").next().cloned();
        Self {
            name: name.to_owned(),
            description: description.map(str::to_owned),
            end: End::infer(&clues),
            cues: naming::cues(&clues.name),
            nullable: schema::allows_null(&schema),
            optional: false,
            kind,
            unit,
            purpose,
            choices,
            item,
            members,
            composed,
            default,
            schema,
        }
    }

    fn members_of(purpose: Purpose, branches: &Branches, depth: usize) -> Vec<Self> {
        let mut schemas = IndexMap::<&str, Vec<&Value>>::new();
        for (name, schema) in branches
            .all("properties")
            .filter_map(Value::as_object)
            .flatten()
        {
            schemas.entry(name).or_default().push(schema);
        }
        let required: std::collections::HashSet<_> = branches
            .all("required")
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let member = |(name, schemas): (&str, Vec<&Value>)| Self {
            optional: !required.contains(name),
            ..Self::infer(
                purpose,
                name,
                schema::merged(schemas.into_iter()),
                None,
                depth + 1,
            )
        };
        schemas.into_iter().map(member).collect()
    }

    /// The model is meant to write it (a query, code, a path, a summary), so it needs no evidence.
    pub fn is_composed(&self) -> bool {
        self.composed
    }

    pub fn is_nullable(&self) -> bool {
        self.nullable
    }

    /// The schema's own default.
    pub fn default(&self) -> Option<&Value> {
        self.default.as_ref()
    }

    /// The property itself, or what it holds if it is a list.
    pub fn leaf(&self) -> &Self {
        self.item.as_deref().map_or(self, Self::leaf)
    }

    pub fn has_cue(&self, cue: &str) -> bool {
        self.cues.iter().any(|own| own == cue)
    }
}
