//! Everything about a turn that follows from the request's tools alone.

use std::collections::HashMap;
use std::sync::Arc;

use super::own_clarify::OwnClarify;
use super::{Digest, KnownQuestion, Policy, QuestionKind, prompt};
use crate::contract::{Budget, Task};
use crate::wire::{ApiError, CLARIFY, Call, Tool, ToolChoice};

#[derive(Default)]
pub struct Plan {
    /// Each tool's name, and whether it is a custom tool.
    declared: Vec<(String, bool)>,
    /// The tools that a model may call: the declared ones and `clarify`.
    pub callable: Arc<[String]>,
    pub tasks: Vec<Task>,
    /// The provider runs some tools itself, such as a web search.
    pub(super) has_hosted_tools: bool,
    /// What its schemas cost, roughly in bytes.
    pub(super) size: usize,
    pub(super) own_clarify: Option<OwnClarify>,
    /// None where no task has anything to ask for.
    pub(super) prompt: Option<Arc<str>>,
    pub(super) clarify: Option<Arc<str>>,
    /// The contracts' own questions, which need no ledger to be recognised.
    pub(super) templates: HashMap<Digest, Vec<KnownQuestion>>,
    /// One of them has no question mark.
    pub(super) has_unmarked_question: bool,
}

impl Plan {
    pub(super) fn new(tools: &str, policy: &Policy) -> Result<Self, ApiError> {
        let mut plan = Self::default();
        if tools.is_empty() {
            return Ok(plan);
        }
        plan.has_hosted_tools = Tool::any_hosted(tools);
        let (tools, mut budget) = (Tool::list(tools)?, Budget::default());
        for tool in &tools {
            plan.add(tool, policy, &mut budget)
                .map_err(|cause| ApiError {
                    param: Some("tools"),
                    ..ApiError::new(
                        400,
                        "invalid_tool_schema",
                        format!(
                            "The schema of the tool `{:.100}` is unusable: {cause}.",
                            tool.name
                        ),
                    )
                })?;
        }
        plan.size = budget.spent();
        let names = tools.iter().map(|tool| tool.name.clone());
        let mut callable: Vec<_> = names.chain([CLARIFY.to_owned()]).collect();
        callable.sort();
        plan.callable = callable.into();
        let asking: Vec<_> = plan
            .tasks
            .iter()
            .filter(|t| !t.contract.blockers.is_empty())
            .collect();
        if !asking.is_empty() {
            plan.prompt = Some(prompt::system(&asking).into());
            let declares_clarify = tools.iter().any(|tool| tool.name == CLARIFY);
            plan.clarify = (!declares_clarify).then(|| prompt::clarify(&asking).into());
        }
        for contract in plan.tasks.iter().map(|task| &task.contract) {
            for blocker in contract.all_blockers() {
                let question = contract.question(blocker);
                plan.has_unmarked_question |= super::guard::question_marks(&question) == 0;
                let fingerprint = Digest::of_question(&question);
                plan.templates
                    .entry(fingerprint)
                    .or_default()
                    .push(KnownQuestion {
                        fingerprint,
                        task: contract.task.clone(),
                        field: contract.lead(blocker).name.clone(),
                        kind: QuestionKind::Open,
                    });
            }
        }
        Ok(plan)
    }

    fn add(&mut self, tool: &Tool, policy: &Policy, budget: &mut Budget) -> Result<(), String> {
        self.declared
            .push((tool.name.clone(), tool.parameters.is_none()));
        let written = policy.contracts.get(&tool.name);
        match &tool.parameters {
            None if written.is_some() => {
                return Err(
                    "it has a contract, so it must be a function, not a custom tool".into(),
                );
            }
            Some(parameters) if tool.name == CLARIFY => {
                self.own_clarify = Some(OwnClarify::new(parameters, budget)?);
            }
            Some(parameters) if written.is_some() || policy.infer => {
                self.tasks
                    .push(Task::within(budget, tool, parameters, written)?);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn task(&self, name: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.name() == name)
    }

    /// Whether a request with this choice may call any task. If not, its bytes pass through.
    pub fn governs(&self, choice: &ToolChoice) -> bool {
        self.tasks.iter().any(|task| choice.allows(task.name()))
    }

    /// The declared tools that this choice allows.
    pub fn offered<'a>(&'a self, choice: &'a ToolChoice) -> impl Iterator<Item = &'a str> {
        let names = self.declared.iter().map(|(name, _)| name.as_str());
        names.filter(|name| choice.allows(name))
    }

    pub(super) fn declares(&self, call: &Call) -> bool {
        let mut declared = self.declared.iter();
        declared.any(|(name, custom)| *name == call.name && *custom == call.custom)
    }
}
