//! What a tool's own schema says about each of its properties: the kind of value that it holds,
//! its unit, and how much harm a guess does. An inferred contract is built from these.

mod clues;
mod kind;
mod naming;
mod schema;
mod stake;
mod unit;

use indexmap::IndexMap;
use serde_json::Value;

use crate::text::{Measure, Text, Unit, lexicon};
use clues::{Clues, Purpose};
pub use kind::{End, Kind};
pub use naming::{Naming, cue};
use schema::Branches;
pub use stake::Stake;
pub use unit::measure_named;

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
    /// For a list or an object, the highest of what it holds.
    pub stake: Stake,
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
        Self {
            optional: true,
            ..Self::infer(self.purpose, name, Value::Null, None, MAX_NESTING)
        }
    }

    /// What a key of a tool's result says about its value.
    pub fn of_key(key: &str) -> Self {
        Self::infer(Purpose::default(), key, Value::Null, None, MAX_NESTING)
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
        let unit = match kind {
            Kind::Identifier => Unit::of(Measure::Label),
            _ => unit::infer(&clues),
        };
        let item = (kind == Kind::List && depth < MAX_NESTING).then(|| {
            let items = schema::merged(branches.all("items"));
            Box::new(Self::infer(purpose, name, items, description, depth + 1))
        });
        let end = End::infer(&clues, kind);
        let mut members = match depth < MAX_NESTING {
            true => Self::members_of(purpose, name, &branches, depth),
            false => Vec::new(),
        };
        // `end.date` is an end too.
        members
            .iter_mut()
            .for_each(|member| member.end = member.end.or(end));
        let inner = item.as_deref().into_iter().chain(&members);
        let stake = match Stake::infer(&clues, kind, unit.measure) {
            Stake::Own => Stake::Own,
            stake => inner.map(|inner| inner.stake).max().unwrap_or(stake),
        };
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
            purpose,
            choices,
            item,
            members,
            stake,
            default,
            schema,
        }
    }

    fn members_of(purpose: Purpose, outer: &str, branches: &Branches, depth: usize) -> Vec<Self> {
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
                ..Self::infer(purpose, telling, schema, None, depth + 1)
            }
        };
        schemas.into_iter().map(member).collect()
    }

    /// Whether its description tells the model to leave it blank where there is no value.
    pub fn allows_blank(&self) -> bool {
        let description = self.description.as_deref().unwrap_or_default();
        // The second line of an address may be blank without saying so.
        let is_second = self.name.ends_with(['2', '3']);
        is_second
            || description.contains("''")
            || lexicon!("blanks").occurs_in(&Text::new(description))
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

    /// An identifier, a recipient or an amount, which "you pick" does not leave to the agent.
    pub fn is_the_persons_alone(&self) -> bool {
        self.kind.is_exact() || self.kind == Kind::Person || self.unit.measure == Measure::Money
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
