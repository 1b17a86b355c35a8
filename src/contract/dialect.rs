//! Rewrites a tool's schema from the dialect that it is in to JSON Schema 2020-12.
//!
//! Real tools use older drafts, OpenAPI, Python's type names and JavaScript's patterns. Providers
//! take them all, so the gateway must too.

use serde_json::{Map, Value, json};

/// Keywords that hold a schema or a list of them, and those that hold schemas by name.
const SCHEMAS: [&str; 14] = [
    "items",
    "prefixItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
const NAMED_SCHEMAS: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];
const LIMITS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// Each row is a type, and its other names.
const TYPES: [&[&str]; 7] = [
    &["string", "str", "text"],
    &["integer", "int", "long", "int32", "int64"],
    &["number", "float", "double", "decimal"],
    &["boolean", "bool"],
    &["array", "list", "tuple", "set"],
    &["object", "dict", "map"],
    &["null", "none", "nonetype"],
];

/// `schema` has its references inlined. What has no one meaning stays as it is.
pub fn modernise(schema: &mut Value) {
    match schema {
        Value::Array(branches) => branches.iter_mut().for_each(modernise),
        // `"city": "string"`
        Value::String(name) => {
            *schema = types(name).map_or(json!({}), |types| json!({"type": types}));
        }
        Value::Object(keywords) => {
            keywords.retain(|name, value| {
                // Generators write an empty list where they mean none; no value could satisfy it.
                let is_void =
                    ["enum", "anyOf", "oneOf"].contains(&name.as_str()) && *value == json!([]);
                name != "$schema"
                    && !is_void
                    && (!value.is_null() || name == "const" || name == "default")
            });
            modernise_structure(keywords);
            modernise_values(keywords);
            for (name, value) in keywords.iter_mut() {
                match value {
                    Value::Object(named) if NAMED_SCHEMAS.contains(&name.as_str()) => {
                        named.values_mut().for_each(modernise)
                    }
                    _ if SCHEMAS.contains(&name.as_str()) => modernise(value),
                    _ => {}
                }
            }
            if keywords.remove("nullable") == Some(Value::Bool(true)) {
                allow_null(keywords);
            }
        }
        _ => {}
    }
}

fn modernise_structure(keywords: &mut Map<String, Value>) {
    let mut required = match keywords.remove("required") {
        Some(Value::Array(names)) => names,
        Some(name @ Value::String(_)) => vec![name],
        _ => Vec::new(),
    };
    let properties = keywords
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    required.extend(
        properties
            .filter(|(_, property)| property["required"] == true)
            .map(|(name, _)| json!(name)),
    );
    let required: indexmap::IndexSet<_> = required.iter().filter_map(Value::as_str).collect();
    if !required.is_empty() {
        keywords.insert("required".into(), json!(required));
    }
    if keywords.get("items").is_some_and(Value::is_array) {
        let tuple = keywords.remove("items").unwrap_or_default();
        keywords.extend((tuple != json!([])).then(|| ("prefixItems".into(), tuple)));
        if let Some(rest) = keywords.remove("additionalItems") {
            keywords.insert("items".into(), rest);
        }
    }
    if let Some(Value::Object(dependencies)) = keywords.remove("dependencies") {
        let (names, schemas): (Map<_, _>, Map<_, _>) = dependencies
            .into_iter()
            .partition(|(_, value)| value.is_array());
        keywords.entry("dependentRequired").or_insert(names.into());
        keywords.entry("dependentSchemas").or_insert(schemas.into());
    }
}

fn modernise_values(keywords: &mut Map<String, Value>) {
    for (flag, limit) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if let Some(&Value::Bool(is_exclusive)) = keywords.get(flag) {
            keywords.remove(flag);
            if let Some(limit) = is_exclusive.then(|| keywords.remove(limit)).flatten() {
                keywords.insert(flag.into(), limit);
            }
        }
    }
    for (name, value) in keywords.iter_mut() {
        let rewritten = match (name.as_str(), &*value) {
            ("type", Value::String(name)) => types(name),
            ("type", Value::Array(names)) => {
                let names: Vec<_> = names
                    .iter()
                    .map(|name| name.as_str().unwrap_or("null"))
                    .collect();
                types(&names.join("|"))
            }
            ("pattern", Value::String(pattern)) => {
                Some(from_javascript(&without_slashes(pattern)).into())
            }
            (name, Value::String(number)) if LIMITS.contains(&name) => {
                number.parse().ok().map(Value::Number)
            }
            _ => None,
        };
        *value = rewritten.unwrap_or_else(|| value.take());
    }
    if keywords
        .get("type")
        .and_then(Value::as_str)
        .is_some_and(|name| name.eq_ignore_ascii_case("any"))
    {
        keywords.remove("type");
    }
}

/// Reads "STRING", "int | None", "Optional[List[str]]" and "str, optional".
fn types(written: &str) -> Option<Value> {
    let written = written.to_lowercase().replace("optional[", "null|");
    let outer = written.split(['[', '<']).next()?;
    let names = outer
        .split(['|', ','])
        .map(|name| name.trim().trim_end_matches(']'))
        .filter(|name| *name != "optional");
    let known = |name| {
        TYPES
            .iter()
            .find(|row| row.contains(&name))
            .map(|row| row[0])
    };
    let types: indexmap::IndexSet<_> = names.map(known).collect::<Option<_>>()?;
    Some(if types.len() == 1 {
        json!(types[0])
    } else {
        json!(types)
    })
}

/// A JavaScript literal such as `/^[a-z]+$/i`. With its slashes, an anchored one could match nothing.
fn without_slashes(pattern: &str) -> String {
    let literal = pattern
        .strip_prefix('/')
        .and_then(|rest| rest.rsplit_once('/'));
    match literal.filter(|(inner, _)| inner.starts_with('^')) {
        Some((inner, flags)) if flags.contains('i') => format!("(?i){inner}"),
        Some((inner, _)) => inner.to_owned(),
        None => pattern.to_owned(),
    }
}

/// In a JavaScript character class, `[` is a plain sign, and so is `-` beside a class such as `\w`.
fn from_javascript(pattern: &str) -> String {
    let is_class = |text: &str| {
        text.len() == 2 && text.starts_with('\\') && text.ends_with(['w', 'd', 's', 'W', 'D', 'S'])
    };
    let (mut rewritten, mut in_class, mut is_escaped) = (String::new(), false, false);
    for (at, sign) in pattern.char_indices() {
        let beside = [
            pattern.get(at.saturating_sub(2)..at),
            pattern.get(at + 1..at + 3),
        ];
        match sign {
            _ if is_escaped => {}
            '-' if in_class && beside.into_iter().flatten().any(is_class) => rewritten.push('\\'),
            '[' if in_class => rewritten.push('\\'),
            '[' | ']' => in_class = sign == '[',
            _ => {}
        }
        is_escaped = sign == '\\' && !is_escaped;
        rewritten.push(sign);
    }
    rewritten
}

/// OpenAPI's `nullable`.
fn allow_null(keywords: &mut Map<String, Value>) {
    if ["allOf", "anyOf", "oneOf", "enum", "const"]
        .iter()
        .any(|name| keywords.contains_key(*name))
    {
        let own = std::mem::take(keywords);
        keywords.insert("anyOf".into(), json!([own, {"type": "null"}]));
    } else if let Some(types) = keywords.get_mut("type") {
        let mut all = types
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![types.clone()]);
        all.retain(|name| name != "null");
        all.push("null".into());
        *types = all.into();
    }
}

/// Takes out the keyword that a JSON pointer leads into. False where it leads into none.
pub fn remove_keyword(schema: &mut Value, pointer: &str) -> bool {
    let mut steps = pointer
        .split('/')
        .skip(1)
        .map(|step| step.replace("~1", "/").replace("~0", "~"));
    let (Some(keyword), Value::Object(keywords)) = (steps.next(), schema) else {
        return false;
    };
    let rest = |count: usize| {
        pointer
            .match_indices('/')
            .nth(count)
            .map_or("", |(at, _)| &pointer[at..])
    };
    let inner = match (keywords.get_mut(&keyword), steps.next()) {
        // Inside these, a looser part would make the whole stricter.
        _ if ["not", "if", "oneOf"].contains(&keyword.as_str()) => None,
        (Some(Value::Object(named)), Some(name)) if NAMED_SCHEMAS.contains(&keyword.as_str()) => {
            named.get_mut(&name).map(|inner| (inner, rest(2)))
        }
        _ if !SCHEMAS.contains(&keyword.as_str()) => None,
        (Some(Value::Array(list)), Some(at)) => at
            .parse()
            .ok()
            .and_then(|at: usize| list.get_mut(at))
            .map(|inner| (inner, rest(2))),
        (inner, Some(_)) => inner.map(|inner| (inner, rest(1))),
        (_, None) => None,
    };
    match inner {
        Some((inner, "")) if !inner.is_object() => {
            *inner = json!({});
            true
        }
        Some((inner, rest)) => {
            remove_keyword(inner, rest) || keywords.shift_remove(&keyword).is_some()
        }
        None => keywords.shift_remove(&keyword).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_no_value_could_satisfy_is_read_as_it_was_meant() {
        for (mut written, meant) in [
            (
                json!({"type": "string", "enum": []}),
                json!({"type": "string"}),
            ),
            (
                json!({"pattern": "/^[a-z]+$/i"}),
                json!({"pattern": "(?i)^[a-z]+$"}),
            ),
            (json!({"pattern": "/api/v1"}), json!({"pattern": "/api/v1"})),
        ] {
            modernise(&mut written);
            assert_eq!(written, meant);
        }
    }
}
