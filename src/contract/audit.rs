//! Holds written contracts against the real tools, for `check --tools`.

use serde_json::Value;
use wildmatch::WildMatch;

use super::task::{declared_properties, schema_at};
use super::{Budget, Contract, Fault, ReferenceKind, Schema, Task, hint, path};
use crate::wire::Tool;

impl Contract {
    /// `governed` are the tools that this contract applies to, and `all` every tool.
    pub(crate) fn faults_against(&self, governed: &[&Tool], all: &[Tool]) -> Vec<Fault> {
        let names: Vec<_> = all.iter().map(|tool| tool.name.as_str()).collect();
        // Behind a router there may be any tool.
        let is_router = |tool: &Tool| {
            let task =
                (tool.parameters.as_ref()).and_then(|schema| Task::new(tool, schema, None).ok());
            task.is_some_and(|task| task.router.is_some())
        };
        let is_a_tool = |pattern: &str| {
            let pattern = WildMatch::new(pattern);
            all.iter().any(|tool| tool.full_name().matches(&pattern)) || all.iter().any(is_router)
        };
        let schemas = governed.iter().filter_map(|tool| {
            Some((
                *tool,
                Schema::of_tool(tool.parameters.as_ref()?, &mut Budget::default())
                    .ok()?
                    .0,
            ))
        });
        let schemas: Vec<_> = schemas.collect();
        let mut faults = Vec::new();
        for reference in &self.references {
            let name = &reference.name;
            let causes: Vec<_> = match reference.kind {
                ReferenceKind::Task | ReferenceKind::Tool if !is_a_tool(name) => vec![format!(
                    "`{name}` matches no tool; {}",
                    hint(name.trim_matches('*'), &names)
                )],
                ReferenceKind::Task => governed
                    .iter()
                    .filter_map(|tool| self.misfit(tool))
                    .collect(),
                ReferenceKind::Tool => Vec::new(),
                ReferenceKind::Argument => schemas
                    .iter()
                    .filter_map(|(tool, schema)| absent(name, &tool.name, schema))
                    .collect(),
            };
            faults.extend(causes.into_iter().map(|cause| Fault {
                file: reference.file.clone(),
                line: reference.line,
                cause,
            }));
        }
        faults
    }

    /// Why the gateway would refuse every request with this tool, beyond an absent argument.
    fn misfit(&self, tool: &Tool) -> Option<String> {
        let cause = match &tool.parameters {
            _ if self.exempt => return None,
            None => "it is a custom tool, whose input has no fields".to_owned(),
            Some(parameters) => Task::new(tool, parameters, None).err()?,
        };
        Some(format!("`{}` cannot be judged: {cause}", tool.name))
    }
}

/// Why a path leads to no argument of a tool, with the nearest one that does.
fn absent(name: &str, tool: &str, schema: &Value) -> Option<String> {
    if declared_properties(schema).0.contains_key(name) || schema_at(schema, name).is_some() {
        return None;
    }
    let mut known = Vec::new();
    paths(schema, "", &mut known);
    // An object that lists no members may have any.
    let is_open = |outer: &String| {
        path::is_within(name, outer)
            && schema_at(schema, outer)
                .is_some_and(|inner| inner["type"] == "object" && inner.get("properties").is_none())
    };
    let hint = hint(name, &Vec::from_iter(known.iter().map(String::as_str)));
    (!known.iter().any(is_open)).then(|| format!("`{tool}` has no argument `{name}`; {hint}"))
}

fn paths(schema: &Value, prefix: &str, all: &mut Vec<String>) {
    for (name, mut inner) in declared_properties(schema).0.into_iter().take(64) {
        let mut path = format!("{prefix}{name}");
        all.push(path.clone());
        while let Some(items) = inner.get("items").cloned() {
            (inner, path) = (items, path + "[]");
        }
        if all.len() < 200 {
            paths(&inner, &(path + "."), all);
        }
    }
}
