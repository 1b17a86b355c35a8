//! Reads typed values out of a document, noting every fault instead of stopping at the first.

use serde_json::Value;

use super::document::{Content, Node};
use crate::contract::model::Reference;
use crate::contract::{Expression, Fault, Localized, ReferenceKind, SourceFile, nearest};
use crate::text::catalogue::{Catalogue, ENGLISH};

pub struct Reader<'a> {
    source: SourceFile<'a>,
    pub faults: Vec<Fault>,
    pub references: Vec<Reference>,
    /// What an expression may name beside the usual variables.
    pub variables: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(source: SourceFile<'a>) -> Self {
        Self {
            source,
            faults: Vec::new(),
            references: Vec::new(),
            variables: Vec::new(),
        }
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

    /// A key that takes one of an enum's names.
    pub fn choice<T: serde::de::DeserializeOwned>(
        &mut self,
        table: &Node,
        key: &str,
        names: &[&str],
    ) -> Option<T> {
        serde_json::from_value(self.one_of(table, key, names)?.into()).ok()
    }

    /// A text, or a table of texts by language.
    pub fn localized(&mut self, table: &Node, key: &str) -> Localized {
        let (what, mut texts) = (format!("`{key}`"), Localized::default());
        match table.get(key).map(|node| (node, &node.content)) {
            None => {}
            Some((_, Content::Table(members))) => {
                for (language, node) in members {
                    if isolang::Language::from_639_1(language).is_none() {
                        let known: Vec<_> = Catalogue::default().languages().collect();
                        self.fault(
                            node,
                            format!(
                                "`{language}` is no two-letter language code, such as {}",
                                known.join(", ")
                            ),
                        );
                    }
                    texts
                        .0
                        .extend(self.text(node, &what).map(|text| (language.clone(), text)));
                }
            }
            Some((node, _)) => texts.0.extend(
                self.text(node, &what)
                    .map(|text| (ENGLISH.to_owned(), text)),
            ),
        }
        texts
    }

    pub fn expression(&mut self, node: &Node, what: &str) -> Option<Expression> {
        let Content::Leaf(Value::String(source)) = &node.content else {
            return self.wrong(
                node,
                what,
                "an expression in quotes, such as \"args.amount > 100\"",
            );
        };
        let more = Vec::from_iter(self.variables.iter().map(String::as_str));
        let expression = Expression::new(source.trim(), &more)
            .map_err(|cause| self.fault(node, cause))
            .ok()?;
        for name in expression.arguments.iter().filter(|path| !path.is_empty()) {
            self.refer(node, ReferenceKind::Argument, name);
        }
        for name in &expression.tools {
            self.refer(node, ReferenceKind::Tool, name);
        }
        Some(expression)
    }

    /// Notes where the contract names a tool or an argument.
    pub fn refer(&mut self, node: &Node, kind: ReferenceKind, name: &str) {
        let Fault { file, line, .. } = self.source.fault_at(node.at, "");
        self.references.push(Reference {
            kind,
            name: name.to_owned(),
            file,
            line,
        });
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
