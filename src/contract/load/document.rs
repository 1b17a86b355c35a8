//! A JSON or TOML file as one tree whose nodes know where they stand.

use serde_json::Value;
use serde_json::value::RawValue;
use toml::de::{DeTable, DeValue};

use crate::contract::{Fault, SourceFile};
use crate::wire::json::{self, Object};

pub struct Node {
    /// The byte at which it starts.
    pub at: usize,
    pub content: Content,
}

pub enum Content {
    Table(Vec<(String, Node)>),
    List(Vec<Node>),
    Leaf(Value),
}

impl Node {
    pub fn from_json(source: SourceFile) -> Result<Self, Fault> {
        json::strict(source.text).map_err(|error| {
            let message = error.to_string();
            let cause = message
                .rsplit_once(" at line ")
                .map_or(&*message, |(c, _)| c);
            source.fault_on(error.line(), format!("not valid JSON: {cause}"))
        })?;
        Ok(json_node(source.text, source.text.trim()))
    }

    pub fn from_toml(source: SourceFile) -> Result<Self, Fault> {
        let table = DeTable::parse(source.text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            source.fault_at(at, format!("not valid TOML: {}", error.message()))
        })?;
        Ok(toml_node(0, &DeValue::Table(table.into_inner())))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Content::Table(members) = &self.content else {
            return None;
        };
        let (_, node) = members.iter().find(|(name, _)| name == key)?;
        Some(node)
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Table(members) => members.iter().map(|(k, n)| (k, n.to_value())).collect(),
            Content::List(items) => items.iter().map(Node::to_value).collect(),
            Content::Leaf(value) => value.clone(),
        }
    }
}

/// `raw` is a part of `text`, which is known to be valid.
fn json_node(text: &str, raw: &str) -> Node {
    let content = if let Ok(object) = Object::parse(raw) {
        let member = |(key, raw): (&str, &str)| (key.to_owned(), json_node(text, raw));
        Content::Table(object.iter().map(member).collect())
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(raw) {
        Content::List(items.iter().map(|i| json_node(text, i.get())).collect())
    } else {
        Content::Leaf(serde_json::from_str(raw).unwrap_or_default())
    };
    let at = raw.as_ptr().addr() - text.as_ptr().addr();
    Node { at, content }
}

fn toml_node(at: usize, value: &DeValue) -> Node {
    let content = match value {
        DeValue::Table(table) => {
            let mut members: Vec<_> = table
                .iter()
                .map(|(key, v)| {
                    (
                        key.get_ref().to_string(),
                        toml_node(key.span().start, v.get_ref()),
                    )
                })
                .collect();
            members.sort_by_key(|(_, node)| node.at);
            Content::Table(members)
        }
        DeValue::Array(items) => {
            let items = items.iter();
            Content::List(
                items
                    .map(|i| toml_node(i.span().start, i.get_ref()))
                    .collect(),
            )
        }
        DeValue::String(text) => Content::Leaf(text.as_ref().into()),
        DeValue::Boolean(flag) => Content::Leaf((*flag).into()),
        DeValue::Datetime(moment) => Content::Leaf(moment.to_string().into()),
        DeValue::Integer(n) => {
            Content::Leaf(i64::from_str_radix(n.as_str(), n.radix()).ok().into())
        }
        DeValue::Float(n) => Content::Leaf(n.as_str().parse::<f64>().ok().into()),
    };
    Node { at, content }
}
