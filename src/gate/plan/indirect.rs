//! Calls that reach a tool through another one: through a router, or from code.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::Plan;
use crate::contract::{Router, Task, select};
use crate::wire::json::Object;
use crate::wire::{Call, Part, ToolName};

impl Plan {
    pub(in crate::gate) fn router_of(&self, call: &Call) -> Option<&Router> {
        let mut routers = self.routers.iter();
        routers.find_map(|(name, router)| (*name == call.name).then_some(router))
    }

    /// The tool that a call is for, and its arguments.
    pub(in crate::gate) fn target<'c>(&self, call: &'c Call) -> (ToolName<'c>, Cow<'c, str>) {
        match (self.router_of(call)).and_then(|router| router.unwrap(&call.arguments)) {
            Some((name, arguments)) => (ToolName::new(name, None), arguments.into()),
            None => (call.full_name(), Cow::Borrowed(&call.arguments)),
        }
    }

    /// Notes the tool behind each result that came through a router.
    pub(in crate::gate) fn mark_routed(&self, parts: &mut [Part]) {
        for part in parts.iter_mut().filter(|_| !self.routers.is_empty()) {
            part.routed_to = part.call.and_then(|call| {
                let raw = Object::parse(&call.arguments).ok()?;
                Some(raw.original(&self.router_of(call)?.name)?.trim_matches('"'))
            });
        }
    }

    /// The task of a declared tool, which has its schema.
    pub(in crate::gate) fn declared_as(&self, name: &ToolName) -> Option<&Task> {
        let (full, own) = (name.all().next(), name.own());
        let mut declared =
            (self.tasks()).filter(|task| task.is_declared && task.name().ends_with(own));
        declared.find(|task| {
            ToolName::new(task.name(), task.namespace.as_deref())
                .all()
                .next()
                == full
        })
    }

    /// The task of a tool that is not called by its declared name.
    pub(super) fn behind(&self, name: &ToolName) -> Option<&Task> {
        let undeclared = self.tasks().filter(|task| !task.is_declared);
        (self.declared_as(name))
            .or_else(|| select(name, undeclared.map(|task| (task.name(), task))))
    }

    /// A harness that hides its MCP tools behind code may still run one that is called directly.
    pub(super) fn is_behind_code(&self, call: &Call) -> bool {
        let is_of_mcp = || call.full_name().all().any(|name| name.starts_with("mcp_"));
        !self.code.is_empty() && !call.custom && !self.declares(call) && is_of_mcp()
    }

    pub(in crate::gate) fn runs_code(&self, call: &Call) -> bool {
        self.code.contains(&call.name)
    }

    /// The tasks with a written contract that some code names.
    pub(in crate::gate) fn named_in(&self, code: &str) -> Vec<&Task> {
        let is_written = |task: &&Task| task.contract.written && !task.contract.exempt;
        let has_any = self.tasks().any(|task| is_written(&task));
        // JSON text, in which a line break is two characters, may hold the code.
        let code = if has_any {
            code.replace("\\n", "  ")
        } else {
            String::new()
        };
        let mut names = IndexSet::new();
        for signs in ["_", "_.-"] {
            for name in code.split(|sign: char| !sign.is_alphanumeric() && !signs.contains(sign)) {
                let end = name.as_ptr().addr() - code.as_ptr().addr() + name.len();
                // A pattern would also fit the names of variables.
                names.insert((
                    name,
                    name.contains("__") || code[end..].starts_with(['(', '"', '\'', '\\']),
                ));
            }
        }
        let named = |&(name, is_tool): &(&str, bool)| {
            let name = ToolName::new(name, None);
            // Code spells a hyphen as an underscore.
            let is_respelt = |task: &&Task| task.name().replace('-', "_") == name.own();
            let with_hyphen = || {
                self.tasks()
                    .filter(|task| task.name().contains('-'))
                    .find(is_respelt)
            };
            let task = self.behind(&name).or_else(with_hyphen).filter(is_written);
            task.filter(|task| {
                is_tool && !name.own().is_empty() || !task.name().contains(['*', '?'])
            })
        };
        names.iter().filter_map(named).collect()
    }
}
