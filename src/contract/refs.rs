//! Inlines a schema's local references.
//!
//! Validators are built from the result, never from the schema as sent. A few references can
//! stand for billions of nodes or an endless recursion; a tree of bounded size cannot.

use std::collections::HashSet;

use jsonschema::PatternCache;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// Roughly in bytes, for all the schemas of one request.
const BUDGET: usize = 8 << 20;
const NODE_COST: usize = 32;
/// A pattern compiles to far more than its text, above all with counted repetition.
const PATTERN_COST: usize = 4 << 10;
const COUNTED_PATTERN_COST: usize = 64 << 10;

/// How often a schema that refers to itself is unrolled: the first of these that stays small.
const UNROLLINGS: [usize; 3] = [8, 4, 2];
const SMALL: usize = 128 << 10;

const MAX_DEPTH: usize = 100;
/// Each `unevaluated…` keyword inside another doubles the work of validating.
const MAX_UNEVALUATED: usize = 4;

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
const TARGETS: [&str; 7] = [
    "$defs",
    "definitions",
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$recursiveAnchor",
];
const ANNOTATIONS: [&str; 4] = ["description", "title", "default", "examples"];
const DATA: [&str; 5] = ["enum", "const", "default", "examples", "dependentRequired"];
const NAMED_SCHEMAS: [&str; 4] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
];

/// What the schemas of one request may cost together.
#[derive(Default)]
pub struct Budget {
    spent: usize,
    patterns: HashSet<String>,
    pub(super) compiled_patterns: PatternCache,
    /// What could not be read, and so allows any value.
    pub unchecked: Vec<String>,
}

impl Budget {
    pub fn spent(&self) -> usize {
        self.spent
    }

    pub fn spend(&mut self, cost: usize) -> Result<(), String> {
        self.spent += cost;
        if self.spent > BUDGET {
            let limit = BUDGET >> 20;
            return Err(format!(
                "with references followed and patterns compiled, the schemas are over {limit} MiB"
            ));
        }
        Ok(())
    }
}

/// Past the unrolling, a recursive schema allows anything.
pub fn inline(root: &Value, budget: &mut Budget) -> Result<Value, String> {
    let mut unrolled = |times: usize, allowance: usize| {
        let mut inliner = Inliner {
            root,
            budget: &mut *budget,
            times,
            allowance,
            open: vec![root],
            cuts: 0,
            unevaluated: 0,
        };
        inliner.schema(root, 0).map(|tree| (tree, inliner.cuts))
    };
    let (once, cuts) = unrolled(1, BUDGET)?;
    let mut deeper = UNROLLINGS.into_iter().filter(|_| cuts > 0);
    let deeper = deeper.find_map(|times| unrolled(times, SMALL).ok());
    Ok(deeper.map_or(once, |(tree, _)| tree))
}

struct Inliner<'a, 'b> {
    root: &'a Value,
    budget: &'b mut Budget,
    times: usize,
    /// What this try may still spend.
    allowance: usize,
    open: Vec<&'a Value>,
    cuts: usize,
    unevaluated: usize,
}

impl<'a> Inliner<'a, '_> {
    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.budget.spend(NODE_COST + bytes)?;
        let left = self.allowance.checked_sub(NODE_COST + bytes);
        self.allowance = left.ok_or("it is too large")?;
        Ok(())
    }

    fn data(&mut self, node: &Value) -> Result<Value, String> {
        self.spend(node.as_str().map_or(0, str::len))?;
        match node {
            Value::Array(items) => items.iter().map(|item| self.data(item)).collect(),
            Value::Object(members) => {
                self.spend(members.keys().map(String::len).sum())?;
                members
                    .iter()
                    .map(|(k, v)| Ok((k, self.data(v)?)))
                    .collect()
            }
            leaf => Ok(leaf.clone()),
        }
    }

    fn schema(&mut self, node: &'a Value, depth: usize) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            return Err(format!(
                "with references followed it nests over {MAX_DEPTH} deep"
            ));
        }
        match node {
            Value::Array(items) => {
                self.spend(0)?;
                items
                    .iter()
                    .map(|item| self.schema(item, depth + 1))
                    .collect()
            }
            Value::Object(members) => {
                let is_unevaluated = members.keys().any(|key| key.starts_with("unevaluated"));
                self.unevaluated += usize::from(is_unevaluated);
                if self.unevaluated > MAX_UNEVALUATED {
                    return Err(format!(
                        "it nests `unevaluated…` keywords over {MAX_UNEVALUATED} deep"
                    ));
                }
                let copy = self.object(members, depth)?;
                self.unevaluated -= usize::from(is_unevaluated);
                Ok(copy)
            }
            leaf => self.data(leaf),
        }
    }

    fn object(&mut self, members: &'a Map<String, Value>, depth: usize) -> Result<Value, String> {
        self.spend(members.keys().map(String::len).sum())?;
        let (mut copy, mut targets) = (Map::new(), Vec::new());
        for (key, member) in members {
            let (key, cuts_before) = (key.as_str(), self.cuts);
            let value = match member {
                _ if TARGETS.contains(&key) || (key == "$schema" && depth > 0) => continue,
                _ if REFERENCES.contains(&key) => {
                    targets.push(self.follow(member, depth)?);
                    continue;
                }
                _ if DATA.contains(&key) => self.data(member)?,
                Value::Object(named) if NAMED_SCHEMAS.contains(&key) => {
                    self.named(key, named, depth)?
                }
                Value::String(pattern) if key == "pattern" => self.pattern(pattern)?.into(),
                _ => self.schema(member, depth + 1)?,
            };
            // Where a branch now allows anything, these keywords would refuse good values.
            match key {
                "oneOf" if self.cuts > cuts_before => copy.insert("anyOf".into(), value),
                "not" | "if" if self.cuts > cuts_before => None,
                _ => copy.insert(key.to_owned(), value),
            };
        }
        Ok(join(copy, targets))
    }

    fn named(
        &mut self,
        keyword: &str,
        named: &'a Map<String, Value>,
        depth: usize,
    ) -> Result<Value, String> {
        let mut copy = Map::new();
        for (name, schema) in named {
            self.spend(name.len())?;
            if keyword == "patternProperties" {
                self.pattern(name)?;
            }
            copy.insert(name.clone(), self.schema(schema, depth + 2)?);
        }
        Ok(Value::Object(copy))
    }

    fn pattern<'p>(&mut self, pattern: &'p str) -> Result<&'p str, String> {
        self.spend(pattern.len())?;
        if self.budget.patterns.insert(pattern.to_owned()) {
            let is_counted = pattern.contains('{');
            self.budget.spend(if is_counted {
                COUNTED_PATTERN_COST
            } else {
                PATTERN_COST
            })?;
        }
        Ok(pattern)
    }

    fn follow(&mut self, reference: &Value, depth: usize) -> Result<Value, String> {
        let Some(target) = reference.as_str().and_then(|text| self.resolve(text)) else {
            let reference = reference.to_string();
            self.budget.unchecked.push(format!("the reference {reference:.200} leads nowhere within the schema; remote ones are off"));
            self.cuts += 1;
            return Ok(Value::Object(Map::new()));
        };
        if self
            .open
            .iter()
            .filter(|open| std::ptr::eq(**open, target))
            .count()
            >= self.times
        {
            self.cuts += 1;
            return Ok(Value::Object(Map::new()));
        }
        self.open.push(target);
        let copy = self.schema(target, depth + 1)?;
        self.open.pop();
        Ok(copy)
    }

    fn resolve(&mut self, reference: &str) -> Option<&'a Value> {
        let own_id = self.root["$id"].as_str().unwrap_or_default();
        let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        let is_local = document.is_empty() || document == own_id;
        if is_local && (fragment.is_empty() || fragment.starts_with('/')) {
            return self.root.pointer(&fragment);
        }
        let definitions = ["$defs", "definitions"].map(|key| self.root[key].as_object());
        let candidates = definitions.into_iter().flatten().flat_map(Map::values);
        self.spend(candidates.clone().count()).ok()?;
        let is_it = |schema: &&Value| {
            let anchors = [&schema["$anchor"], &schema["$dynamicAnchor"]];
            schema["$id"] == reference || (is_local && anchors.iter().any(|a| **a == *fragment))
        };
        candidates.chain([self.root]).find(is_it)
    }
}

/// A reference with only annotations beside it becomes its target, which is easier to read.
fn join(mut own: Map<String, Value>, mut targets: Vec<Value>) -> Value {
    let only_annotates = own
        .keys()
        .all(|key| ANNOTATIONS.contains(&key.as_str()) || key == "$schema");
    if let [Value::Object(target)] = &mut targets[..]
        && only_annotates
    {
        target.extend(own);
        return Value::Object(std::mem::take(target));
    }
    if !targets.is_empty()
        && let Value::Array(all) = own.entry("allOf").or_insert(Value::Array(Vec::new()))
    {
        all.extend(targets);
    }
    Value::Object(own)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::Schema;

    fn inlined(schema: &Value) -> Result<Value, String> {
        inline(schema, &mut Budget::default())
    }

    fn accepts(schema: &Value, value: &Value) -> bool {
        let (_, schema) = Schema::of_tool(schema, &mut Budget::default()).unwrap();
        schema.errors(value).is_empty()
    }

    #[test]
    fn references_are_inlined_and_data_is_left_alone() {
        let schema = json!({
            "$defs": {"a b": {"$anchor": "day", "type": "string"}},
            "properties": {
                "id": {"$ref": "#/%24defs/a%20b", "description": "First"},
                "$ref": {"$ref": "#day", "minLength": 2, "default": {"$ref": "x"}},
            },
        });
        let expected = json!({"properties": {
            "id": {"type": "string", "description": "First"},
            "$ref": {"minLength": 2, "default": {"$ref": "x"}, "allOf": [{"type": "string"}]},
        }});
        assert_eq!(inlined(&schema).unwrap(), expected);
    }

    #[test]
    fn a_recursive_schema_is_checked_some_levels_down_and_never_refuses_a_good_value() {
        let list = json!({"type": "array", "items": {"$ref": "#"}});
        let schema = json!({"oneOf": [{"type": "integer"}, list, {"type": "object", "properties": {"a": {"$ref": "#"}}}]});
        let nested = |leaf: Value, depth| (0..depth).fold(leaf, |inner, _| json!([inner]));
        assert!(accepts(&schema, &nested(json!(1), 40)));
        assert!(!accepts(&schema, &nested(json!("one"), 3)));
    }

    #[test]
    fn schemas_that_multiply_are_refused() {
        let doubling = |levels: usize, last: Value| {
            let level = |n: usize| json!({"$ref": format!("#n{n}")});
            let double = |n: usize| json!({"$anchor": format!("n{n}"), "anyOf": [level(n + 1), level(n + 1)]});
            let mut definitions: Map<_, _> =
                (0..levels).map(|n| (n.to_string(), double(n))).collect();
            definitions.insert(
                "last".into(),
                json!({"$anchor": format!("n{levels}"), "title": last}),
            );
            json!({"$defs": definitions, "$ref": "#n0"})
        };
        let strict = |inner, _| json!({"allOf": [inner], "unevaluatedProperties": false});
        let patterns: Vec<_> = (0..300)
            .map(|n| json!({"pattern": format!("a{{{n}}}")}))
            .collect();
        for schema in [
            doubling(30, json!("")),
            doubling(13, json!("x".repeat(200_000))),
            (0..30).fold(json!({}), strict),
            json!({"anyOf": patterns}),
        ] {
            assert!(inlined(&schema).is_err());
        }
    }
}
