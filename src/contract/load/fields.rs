//! A contract's fields, in the short form or the long.

use std::sync::Arc;

use wildmatch::WildMatch;

use super::document::{Content, Node};
use super::reader::{Reader, hint};
use crate::contract::constraint::Constraint;
use crate::contract::{Field, ReferenceKind, Sources, nearest};

pub const FIELD_KEYS: [&str; 11] = [
    "name",
    "label",
    "when",
    "accept",
    "why",
    "on_silence",
    "constraint",
    "owner",
    "question",
    "default",
    "source",
];

/// JSON Schema ignores unknown keywords, so a misspelling of one of these would allow anything.
const KEYWORDS: [&str; 17] = [
    "type",
    "enum",
    "const",
    "format",
    "pattern",
    "items",
    "properties",
    "required",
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
const KEYWORDS_ALIKE: [&str; 6] = [
    "prefixItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "patternProperties",
    "propertyNames",
];

pub fn short_form(reader: &mut Reader, root: &Node) -> Vec<Field> {
    let mut fields = Vec::new();
    for (key, stops) in [("required", true), ("optional", false)] {
        for node in reader.list(root.get(key), &format!("`{key}`")) {
            if let Some(name) = reader.text(node, "a field's name") {
                add(reader, &mut fields, Field::new(&name, stops), node);
            }
        }
    }
    fields
}

pub fn short_constraints(reader: &mut Reader, root: &Node, fields: &mut [Field]) {
    let Some(constraints) = root.get("constraints") else {
        return;
    };
    for (name, node) in reader.table(constraints, "`constraints`") {
        if let Some(at) = index_of(reader, fields, name, node) {
            fields[at].constraint = constraint(reader, node);
        }
    }
}

pub fn long_form(reader: &mut Reader, root: &Node) -> Vec<Field> {
    let mut fields = Vec::new();
    for node in reader.list(root.get("field"), "`field`") {
        reader.only_keys(node, "a field", &FIELD_KEYS);
        if let Some(name) = reader.required_text(node, "name", "this field") {
            let field = long_field(reader, node, &name);
            add(reader, &mut fields, field, node);
        }
    }
    fields
}

fn long_field(reader: &mut Reader, node: &Node, name: &str) -> Field {
    let this = format!("the field `{name}`");
    if node.get("on_silence").is_none() {
        reader.fault(node, format!("{this} has no `on_silence`"));
    }
    let on_silence = reader.one_of(node, "on_silence", &["stop", "draft"]);
    let mut field = Field::new(name, on_silence.as_deref() != Some("draft"));
    let accept = reader.one_of(node, "accept", &["meaning", "likely"]);
    (field.strict, field.accepts_meaning) = (accept.as_deref() != Some("likely"), accept.is_some());
    field.label = reader.localized(node, "label");
    field.when = node
        .get("when")
        .and_then(|when| reader.expression(when, "`when`"));
    field.why = reader.required_text(node, "why", &this);
    field.question = reader.localized(node, "question");
    field.owner = reader.optional_text(node, "owner").unwrap_or(field.owner);
    field.constraint = node.get("constraint").and_then(|c| constraint(reader, c));
    if let Some(source) = node.get("source") {
        read_sources(reader, source, &mut field);
    }
    if let Some(default) = node.get("default") {
        let value = default.to_value();
        let errors = field.constraint.as_ref().map(|c| c.schema.errors(&value));
        if let Some(error) = errors.unwrap_or_default().first() {
            let cause = format!("the default breaks the constraint: {}", error.detail);
            reader.fault(default, cause);
        }
        field.default = Some(value);
    }
    field
}

fn read_sources(reader: &mut Reader, node: &Node, field: &mut Field) {
    const KNOWN: [&str; 5] = ["user", "system", "tool", "context", "model"];
    let nodes = match &node.content {
        Content::List(items) => items.as_slice(),
        _ => std::slice::from_ref(node),
    };
    let (mut words, mut tools) = (Vec::new(), Vec::new());
    for node in nodes {
        match reader.text(node, "a source").as_deref() {
            Some(word) if KNOWN.contains(&word) => words.push(word.to_owned()),
            Some(word)
                if let Some(tool) = word
                    .strip_prefix("tool:")
                    .map(str::trim)
                    .filter(|tool| !tool.is_empty()) =>
            {
                reader.refer(node, ReferenceKind::Tool, tool);
                tools.push(WildMatch::new(tool));
            }
            Some(word) => {
                let hint = hint(word, &[&KNOWN[..], &["tool:NAME"]].concat());
                reader.fault(node, format!("unknown source `{word}`; {hint}"));
            }
            None => {}
        }
    }
    let has = |source: &str| words.iter().any(|word| word == source);
    if nodes.is_empty() && field.is_requesters() {
        reader.fault(
            node,
            "`source` is empty and the field has no `owner`, so nobody could supply it",
        );
    } else if has("model") && words.len() + tools.len() > 1 {
        reader.fault(
            node,
            "`model` needs no evidence, so it stands alone in `source`",
        );
    }
    field.composed = has("model");
    field.sources = Sources {
        user: has("user"),
        system: has("system"),
        context: has("context"),
        tool: has("tool") || !tools.is_empty(),
        tools: if has("tool") { Vec::new() } else { tools },
    };
}

fn constraint(reader: &mut Reader, node: &Node) -> Option<Arc<Constraint>> {
    check_keywords(reader, node);
    let constraint = Constraint::new(&node.to_value());
    constraint
        .map_err(|cause| reader.fault(node, cause))
        .ok()
        .map(Arc::new)
}

fn check_keywords(reader: &mut Reader, schema: &Node) {
    let Content::Table(members) = &schema.content else {
        return;
    };
    for (key, node) in members {
        let is_keyword = KEYWORDS.iter().chain(&KEYWORDS_ALIKE).any(|k| k == key);
        match nearest(key, KEYWORDS) {
            Some(keyword) if !is_keyword => {
                let cause = format!("unknown keyword `{key}`; did you mean `{keyword}`?");
                reader.fault(node, cause);
            }
            _ if key == "items" => check_keywords(reader, node),
            _ => {}
        }
    }
}

fn add(reader: &mut Reader, fields: &mut Vec<Field>, field: Field, node: &Node) {
    if fields.iter().any(|other| other.name == field.name) {
        reader.fault(node, format!("the field `{}` is named twice", field.name));
    } else {
        reader.refer(
            node.get("name").unwrap_or(node),
            ReferenceKind::Argument,
            &field.name,
        );
        fields.push(field);
    }
}

pub fn index_of(reader: &mut Reader, fields: &[Field], name: &str, node: &Node) -> Option<usize> {
    let found = fields.iter().position(|field| field.name == name);
    if found.is_none() {
        let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
        let hint = hint(name, &names);
        reader.fault(
            node,
            format!("`{name}` is not a field of this contract; {hint}"),
        );
    }
    found
}
