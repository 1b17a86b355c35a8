//! Reads a property's schema through `allOf`, `anyOf` and `oneOf`.

use serde_json::Value;

const MAX_DEPTH: usize = 8;

/// The schema and all of its branches, outermost first.
pub struct Branches<'a>(Vec<&'a Value>);

impl<'a> Branches<'a> {
    pub fn of(schema: &'a Value) -> Self {
        fn collect<'a>(schema: &'a Value, depth: usize, all: &mut Vec<&'a Value>) {
            all.push(schema);
            if depth < MAX_DEPTH {
                for branch in ["allOf", "anyOf", "oneOf"]
                    .iter()
                    .flat_map(|key| list(schema, key))
                {
                    collect(branch, depth + 1, all);
                }
            }
        }
        let mut all = Vec::new();
        collect(schema, 0, &mut all);
        Self(all)
    }

    pub fn all(&self, key: &'static str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter_map(move |branch| branch.get(key))
    }

    pub fn text(&self, key: &'static str) -> Option<&'a str> {
        self.all(key).find_map(Value::as_str)
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.0.iter().any(|branch| names_type(branch, name))
    }

    /// The values of `enum` and `const`, without null.
    pub fn choices(&self) -> Vec<Value> {
        let listed = self.0.iter().flat_map(|branch| list(branch, "enum"));
        let mut seen = std::collections::HashSet::new();
        listed
            .chain(self.all("const"))
            .filter(|choice| !choice.is_null() && seen.insert(choice.to_string()))
            .cloned()
            .collect()
    }
}

pub fn allows_null(schema: &Value) -> bool {
    let all_of = list(schema, "allOf");
    names_type(schema, "null")
        || schema["nullable"] == true
        || list(schema, "enum").contains(&Value::Null)
        || list(schema, "anyOf")
            .iter()
            .chain(list(schema, "oneOf"))
            .any(allows_null)
        || !all_of.is_empty() && all_of.iter().all(allows_null)
}

/// One schema that stands for several.
pub fn merged<'a>(schemas: impl Iterator<Item = &'a Value>) -> Value {
    match schemas.collect::<Vec<_>>().as_slice() {
        [only] => (*only).clone(),
        several => serde_json::json!({ "allOf": several }),
    }
}

fn list<'a>(schema: &'a Value, key: &str) -> &'a [Value] {
    schema[key].as_array().map_or(&[], Vec::as_slice)
}

fn names_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || list(schema, "type").iter().any(|listed| listed == name)
}
