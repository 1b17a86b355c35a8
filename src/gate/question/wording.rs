//! The gate's own sentences, in the person's language and in words that a customer knows.

use serde_json::{Map, Value};

use crate::contract::infer::{Kind, Property};
use crate::contract::{Blocker, SchemaError, Task, path};
use crate::text::catalogue::{Catalogue, ENGLISH};
use crate::text::{Measure, Unit, in_words};

/// A call, with each argument under its field's name.
pub type Arguments<'a> = (&'a Task, &'a Map<String, Value>);

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub catalogue: &'a Catalogue,
    pub language: &'a str,
}

impl Wording<'_> {
    pub fn say(self, key: &str, values: &[(&str, &str)]) -> String {
        self.catalogue.say(self.language, key, values)
    }

    /// What a field is called. `part` is a path below it, such as `.zip`, or empty.
    pub fn label(self, task: &Task, field: usize, part: &str) -> String {
        let (own, property) = (
            &task.contract.fields[field],
            task.properties[field].at(part),
        );
        let written = own.label.get(self.language);
        if part.contains('.') {
            let whole = written.map_or_else(|| in_words(&own.name), str::to_owned);
            return format!("{whole} {}", name_and_unit(property).0);
        }
        let noun = || {
            let key = noun_for(property)?;
            let is_alone = task
                .properties
                .iter()
                .filter(|other| noun_for(other) == Some(key))
                .count()
                == 1;
            self.catalogue.get(self.language, key).filter(|_| is_alone)
        };
        written
            .or_else(noun)
            .map_or_else(|| name_and_unit(property).0, str::to_owned)
    }

    /// "new date", or "order number or email".
    pub fn labels(self, task: &Task, blocker: &Blocker, part: &str) -> String {
        let labels: Vec<_> = blocker
            .members
            .iter()
            .map(|at| self.label(task, *at, part))
            .collect();
        labels.join(&format!(" {} ", self.say("or", &[])))
    }

    /// The contract's own question, or else the catalogue's.
    pub fn question(self, task: &Task, blocker: &Blocker, part: &str) -> String {
        let written = task
            .contract
            .members(blocker)
            .find_map(|field| field.question.get(self.language));
        let is_flag = task.properties[blocker.members[0]].at(part).kind == Kind::Boolean;
        match written.filter(|_| !part.contains('.')) {
            Some(question) => question.to_owned(),
            None => self.say(
                if is_flag { "ask_flag" } else { "ask" },
                &[("field", &self.labels(task, blocker, part))],
            ),
        }
    }

    /// Why a person's value will not do. A text is not repeated, since it is part of a held call.
    pub fn refusal(self, task: &Task, field: usize, value: &Value, error: &SchemaError) -> String {
        let part = error
            .path
            .strip_prefix(&task.contract.fields[field].name)
            .unwrap_or_default();
        let (property, (key, limit)) = (task.properties[field].at(part), &error.rule);
        let plain = |limit: &Value| {
            limit
                .as_str()
                .map_or_else(|| self.value(limit, property), str::to_owned)
        };
        let limit = limit.as_array().map_or_else(
            || plain(limit),
            |all| Vec::from_iter(all.iter().map(plain)).join(", "),
        );
        let rule = self.say(
            if self.catalogue.get(self.language, key).is_some() {
                key
            } else {
                "invalid"
            },
            &[("limit", &limit)],
        );
        let (label, shown) = (self.label(task, field, part), self.value(value, property));
        let key = if value.is_number() {
            "refusal"
        } else {
            "refusal_of_text"
        };
        self.say(
            key,
            &[("value", &shown), ("field", &label), ("rule", &rule)],
        )
        .replace('?', "")
    }

    /// The yes-or-no question about one value.
    pub fn check(self, task: &Task, field: usize, part: &str, value: &Value) -> String {
        let shown = self.value(value, task.properties[field].at(part));
        self.say(
            "check",
            &[("value", &shown), ("field", &self.label(task, field, part))],
        )
    }

    pub fn task(self, task: &Task) -> String {
        task.contract
            .label
            .get(self.language)
            .map_or_else(|| in_words(task.name()), str::to_owned)
    }

    /// Every argument, in the contract's order, so that equal calls read the same and no others do.
    pub fn read_back(self, calls: &[Arguments]) -> String {
        self.say("confirm", &[("calls", &self.calls(calls))])
    }

    /// The part of a read-back that names these calls.
    pub fn calls(self, calls: &[Arguments]) -> String {
        let argument =
            |task: &Task, name: &str, value: &Value| match task.contract.field_index(name) {
                Some(at) => format!(
                    "{} {}",
                    self.label(task, at, ""),
                    self.value(value, &task.properties[at])
                ),
                None => format!(
                    "{} {}",
                    in_words(name),
                    self.value(value, &Property::of_key(name))
                ),
            };
        let call = |task: &Task, values: String| match values.is_empty() {
            true => self.task(task),
            false => self.say(
                "call_with",
                &[("task", &self.task(task)), ("values", &values)],
            ),
        };
        describe(calls, argument, call)
    }

    /// A text stands in quotes, so that no value can pass for two.
    fn value(self, value: &Value, property: &Property) -> String {
        let list = |parts: Vec<String>| format!("({})", parts.join(", "));
        match value {
            Value::Bool(flag) => self.say(if *flag { "yes" } else { "no" }, &[]),
            Value::Number(number)
                if property.unit.measure == Measure::Money
                    && property.unit.size() == Some(0.01)
                    && number.is_u64() =>
            {
                let cents = number.as_u64().unwrap_or_default();
                format!("{}.{:02}", cents / 100, cents % 100)
            }
            Value::Number(_) => [exact(value)]
                .into_iter()
                .chain(name_and_unit(property).1)
                .collect::<Vec<_>>()
                .join(" "),
            Value::Array(items) => list(
                items
                    .iter()
                    .map(|item| self.value(item, property.item.as_deref().unwrap_or(property)))
                    .collect(),
            ),
            Value::Object(members) => {
                let mut members: Vec<_> = members
                    .iter()
                    .filter(|(_, member)| !member.is_null())
                    .collect();
                members.sort_by_key(|(name, _)| {
                    (
                        property
                            .members
                            .iter()
                            .position(|known| known.name == **name),
                        *name,
                    )
                });
                let member = |(name, member): (&String, &Value)| {
                    let known = property.members.iter().find(|known| known.name == *name);
                    let inner = known.cloned().unwrap_or_else(|| Property::of_key(name));
                    format!("{} {}", name_and_unit(&inner).0, self.value(member, &inner))
                };
                list(members.into_iter().map(member).collect())
            }
            Value::String(_) => exact(value),
            Value::Null => "-".into(),
        }
    }
}

/// The read-back as it was worded before fields had labels. A person may be saying yes to one.
pub fn plain_read_back(calls: &[Arguments]) -> String {
    let argument =
        |_: &Task, name: &str, value: &Value| format!("{} {}", in_words(name), exact(value));
    let call = |task: &Task, values: String| {
        format!(
            "{}{}{values}",
            in_words(task.name()),
            if values.is_empty() { "" } else { " with " }
        )
    };
    Catalogue::default().say(
        ENGLISH,
        "confirm",
        &[("calls", &describe(calls, argument, call))],
    )
}

fn describe(
    calls: &[Arguments],
    argument: impl Fn(&Task, &str, &Value) -> String,
    call: impl Fn(&Task, String) -> String,
) -> String {
    let one = |(task, arguments): &Arguments| {
        let mut given: Vec<_> = arguments
            .iter()
            .filter(|(_, value)| !value.is_null())
            .collect();
        given.sort_by_key(|(name, _)| (task.contract.field_index(name), *name));
        let values: Vec<_> = given
            .iter()
            .map(|(name, value)| argument(task, name, value))
            .collect();
        call(task, values.join(", "))
    };
    let mut calls: Vec<_> = calls.iter().map(one).collect();
    calls.sort();
    calls.join("; ")
}

/// The marker form, and some clients, fold white space.
pub fn reads_the_same(echoed: &str, written: &str) -> bool {
    echoed.split_whitespace().eq(written.split_whitespace())
}

/// `duration_min` is a "duration" in "min".
fn name_and_unit(property: &Property) -> (String, Option<String>) {
    let words = in_words(&path::without_indexes(&property.name));
    let is_unit = |word: &str| {
        property.kind == Kind::Number
            && Unit::named(word).is_some_and(|unit| unit == property.unit && unit.size().is_some())
    };
    match words.rsplit_once(' ') {
        Some((name, unit))
            if is_unit(unit) && !name.ends_with(" of") && !name.starts_with("num") =>
        {
            (
                name.trim_end_matches(" in").to_owned(),
                Some(unit.to_owned()),
            )
        }
        _ => (words, None),
    }
}

/// The catalogue's key for a noun that can stand for a field with no label.
fn noun_for(property: &Property) -> Option<&'static str> {
    Some(match property.leaf().kind {
        Kind::Date | Kind::DateTime => "date",
        Kind::Time => "time",
        Kind::Email => "email",
        Kind::Phone => "phone",
        Kind::Number if property.unit.measure == Measure::Money => "amount",
        Kind::Place => "place",
        Kind::Person => "person",
        Kind::Identifier => "identifier",
        _ => return None,
    })
}

/// As JSON, which is exact and stays on one line.
fn exact(value: &Value) -> String {
    // 50.0 is 50.
    if let Some(number) = value.as_f64().filter(|_| value.is_f64()) {
        return number.to_string();
    }
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}
