//! Inlines a schema's local references, so that each property can be read by itself.

use serde_json::{Map, Value};

/// A few references can stand for billions of nodes, which validation would visit too.
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 200;

/// A reference back into itself is cut off there, and allows anything.
pub fn inline(root: &Value) -> Result<Value, String> {
    let mut inliner = Inliner {
        root,
        open: vec!["#"],
        nodes: 0,
    };
    inliner.copy(root, 0)
}

struct Inliner<'a> {
    root: &'a Value,
    open: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Inliner<'a> {
    fn copy(&mut self, node: &'a Value, depth: usize) -> Result<Value, String> {
        self.nodes += 1;
        if self.nodes > MAX_NODES || depth > MAX_DEPTH {
            return Err(format!(
                "with its references followed it has over {MAX_NODES} parts or {MAX_DEPTH} levels"
            ));
        }
        match node {
            Value::Array(items) => items.iter().map(|i| self.copy(i, depth + 1)).collect(),
            Value::Object(members) => self.copy_object(members, depth).map(Value::Object),
            leaf => Ok(leaf.clone()),
        }
    }

    fn copy_object(
        &mut self,
        members: &'a Map<String, Value>,
        depth: usize,
    ) -> Result<Map<String, Value>, String> {
        let mut copy = Map::new();
        let reference = members.get("$ref").and_then(Value::as_str);
        if let Some(reference) = reference.filter(|reference| !self.open.contains(reference))
            && let Some(target) = reference
                .strip_prefix('#')
                .and_then(|p| self.root.pointer(p))
        {
            self.open.push(reference);
            if let Value::Object(target) = self.copy(target, depth + 1)? {
                copy = target;
            }
            self.open.pop();
        }
        for (name, member) in members {
            let is_definitions = depth == 0 && (name == "$defs" || name == "definitions");
            if !is_definitions && (name != "$ref" || reference.is_none()) {
                copy.insert(name.clone(), self.copy(member, depth + 1)?);
            }
        }
        Ok(copy)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_are_inlined_and_cycles_cut() {
        let schema = json!({
            "$defs": {"node": {"properties": {"next": {"$ref": "#/$defs/node"}}}},
            "properties": {"head": {"$ref": "#/$defs/node", "description": "First"}},
        });
        let head = json!({"properties": {"next": {}}, "description": "First"});
        assert_eq!(
            inline(&schema).unwrap(),
            json!({"properties": {"head": head}})
        );
    }

    #[test]
    fn references_that_multiply_are_refused() {
        let level = |n: usize| json!({"$ref": format!("#/$defs/{n}")});
        let double = |n: usize| {
            (
                n.to_string(),
                json!({"allOf": [level(n + 1), level(n + 1)]}),
            )
        };
        let definitions: Map<_, _> = (0..40).map(double).collect();
        assert!(inline(&json!({"$defs": definitions, "$ref": "#/$defs/0"})).is_err());
    }
}
