//! What a tool's own schema says about each of its properties: the kind of value that it holds,
//! its unit, and how much harm a guess does. An inferred contract is built from these.

mod clues;
mod effect;
mod kind;
mod naming;
mod schema;
mod stake;
mod unit;

use indexmap::IndexMap;
use serde_json::Value;

use crate::text::{Measure, Unit};
use clues::Clues;
pub use effect::Effect;
pub use kind::{End, Kind};
pub use naming::{Naming, cue};
use schema::Branches;
pub use stake::{Content, Purpose, Stake};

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
    pub content: Content,
    pub end: Option<End>,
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
    nullable: bool,
    default: Option<Value>,
}

impl Property {
    /// `schema` has its local references inlined.
    pub fn new(name: &str, schema: Value) -> Self {
        Self::infer(name, schema, None, 0)
    }

    /// What a name alone says: that of a result's key, or of a member that no schema describes.
    pub fn of_key(key: &str) -> Self {
        Self {
            optional: true,
            ..Self::infer(key, Value::Null, None, MAX_NESTING)
        }
    }

    fn infer(name: &str, schema: Value, inherited: Option<&str>, depth: usize) -> Self {
        let branches = Branches::of(&schema);
        let description = branches.text("description").or(inherited);
        let clues = Clues::new(name, description.unwrap_or(""));
        let choices = branches.choices();
        let kind = Kind::infer(&clues, &branches, !choices.is_empty());
        let unit = match kind {
            Kind::Identifier => Unit::of(Measure::Label),
            _ => unit::infer(&clues),
        };
        let item = (kind == Kind::List && depth < MAX_NESTING).then(|| {
            let items = schema::merged(branches.all("items"));
            Box::new(Self::infer(name, items, description, depth + 1))
        });
        let end = End::infer(&clues, kind);
        let mut members = match depth < MAX_NESTING {
            true => Self::members_of(name, &branches, depth),
            false => Vec::new(),
        };
        // `end.date` is an end too.
        members
            .iter_mut()
            .for_each(|member| member.end = member.end.or(end));
        let default = branches.all("default").next().cloned();
        Self {
            name: name.to_owned(),
            description: description.map(str::to_owned),
            end,
            cues: naming::cues(&clues.name),
            nullable: schema::allows_null(&schema),
            optional: false,
            kind,
            unit,
            choices,
            item,
            members,
            content: Content::infer(&clues),
            default,
            schema,
        }
    }

    fn members_of(outer: &str, branches: &Branches, depth: usize) -> Vec<Self> {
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
        let member = |(name, schemas): (&str, Vec<&Value>)| {
            // `amount.value` is an amount.
            let telling = if name == "value" { outer } else { name };
            let schema = schema::merged(schemas.into_iter());
            Self {
                name: name.to_owned(),
                optional: !required.contains(name),
                ..Self::infer(telling, schema, None, depth + 1)
            }
        };
        schemas.into_iter().map(member).collect()
    }

    /// Whether its schema names this JSON type, in any branch.
    pub fn has_type(&self, name: &str) -> bool {
        Branches::of(&self.schema).has_type(name)
    }

    /// The property at a path below this one, such as `.zip` or `[1].sku`, as far as it is known.
    pub fn at(&self, below: &str) -> &Self {
        let names = below
            .split('.')
            .skip(1)
            .map(|part| part.split('[').next().unwrap_or(part));
        names.fold(self, |outer, name| {
            outer
                .leaf()
                .members
                .iter()
                .find(|member| member.name == name)
                .unwrap_or(outer)
        })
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
