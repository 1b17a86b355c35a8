//! Reads typed values out of a document, noting every fault instead of stopping at the first.

use serde_json::Value;

use super::document::{Content, Node};
use crate::contract::{Fault, SourceFile, nearest};

pub struct Reader<'a> {
    source: SourceFile<'a>,
    pub faults: Vec<Fault>,
}

impl<'a> Reader<'a> {
    pub fn new(source: SourceFile<'a>) -> Self {
        let faults = Vec::new();
        Self { source, faults }
    }

    pub fn fault(&mut self, node: &Node, cause: impl std::fmt::Display) {
        self.faults.push(self.source.fault_at(node.at, cause));
    }

    pub fn table<'n>(&mut self, node: &'n Node, what: &str) -> &'n [(String, Node)] {
        match &node.content {
            Content::Table(members) => members,
            _ => self.wrong(node, what, "a table (an object)").unwrap_or(&[]),
        }
    }

    pub fn only_keys(&mut self, node: &Node, what: &str, known: &[&str]) {
        for (key, value) in self.table(node, what) {
            if !known.contains(&key.as_str()) {
                let hint = hint(key, known);
                self.fault(value, format!("unknown key `{key}` in {what}; {hint}"));
            }
        }
    }

    /// The entries of a list; none where the key is absent.
    pub fn list<'n>(&mut self, node: Option<&'n Node>, what: &str) -> &'n [Node] {
        match node.map(|node| (node, &node.content)) {
            None => &[],
            Some((_, Content::List(items))) => items,
            Some((node, _)) => self.wrong(node, what, "a list").unwrap_or(&[]),
        }
    }

    /// Text with its white space folded.
    pub fn text(&mut self, node: &Node, what: &str) -> Option<String> {
        match &node.content {
            Content::Leaf(Value::String(text)) if !text.trim().is_empty() => {
                Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            _ => self.wrong(node, what, "text that is not empty"),
        }
    }

    pub fn optional_text(&mut self, table: &Node, key: &str) -> Option<String> {
        self.text(table.get(key)?, &format!("`{key}`"))
    }

    pub fn required_text(&mut self, table: &Node, key: &str, of: &str) -> Option<String> {
        if table.get(key).is_none() {
            self.fault(table, format!("{of} has no `{key}`"));
        }
        self.optional_text(table, key)
    }

    /// The value of a key that takes one of a few words.
    pub fn one_of(&mut self, table: &Node, key: &str, words: &[&str]) -> Option<String> {
        let word = self.optional_text(table, key)?;
        if !words.contains(&word.as_str()) {
            let hint = hint(&word, words);
            self.fault(
                table.get(key)?,
                format!("`{key}` cannot be `{word}`; {hint}"),
            );
        }
        Some(word)
    }

    pub fn wrong<T>(&mut self, node: &Node, what: &str, expected: &str) -> Option<T> {
        self.fault(node, format!("{what} must be {expected}"));
        None
    }
}

pub fn hint(written: &str, known: &[&str]) -> String {
    match nearest(written, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("expected one of: {}", known.join(", ")),
    }
}
