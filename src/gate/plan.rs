//! Everything about a turn that follows from the request's tools alone.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::question::own_clarify::OwnClarify;
use super::question::prompt;
use super::{Digest, harness};
use crate::contract::infer::Content;
use crate::contract::{Budget, Contract, Mode, Task};
use crate::wire::{ApiError, CLARIFY, Call, Tool, ToolChoice};

/// OpenAI and Groq refuse a request with more.
const MAX_PROVIDER_TOOLS: usize = 128;

#[derive(Default)]
pub struct Plan {
    /// Each tool's name, and whether it is a custom tool.
    declared: Vec<(String, bool)>,
    /// The tools that a model may call, sorted: the declared ones and `clarify`.
    pub callable: Arc<[String]>,
    pub tasks: Vec<Task>,
    /// The parts of schemas that could not be read: the tool's name, and the cause.
    pub unchecked: Vec<(String, String)>,
    /// The provider runs some tools itself, such as a web search.
    pub(super) has_hosted_tools: bool,
    is_full: bool,
    /// What its schemas cost, roughly in bytes.
    pub(super) size: usize,
    pub(super) own_clarify: Option<OwnClarify>,
    /// By a written question's fingerprint: the tasks and fields that it asks for.
    pub(super) written_questions: HashMap<Digest, Vec<(String, String)>>,
    /// One for each mode that tasks without their own may be in.
    additions: [OnceLock<Additions>; 2],
}

/// What the gate adds to a request. Both are none where no task has anything to ask for.
#[derive(Default)]
pub struct Additions {
    pub prompt: Option<Arc<str>>,
    pub clarify: Option<Arc<str>>,
}

impl Plan {
    /// `infers` gives a tool that has no written contract an inferred one.
    pub(super) fn new<'c>(
        tools: &str,
        contract_of: impl Fn(&str) -> Option<&'c Contract>,
        infers: bool,
    ) -> Result<Self, ApiError> {
        let mut plan = Self::default();
        if tools.is_empty() {
            return Ok(plan);
        }
        let hosted = Tool::count_hosted(tools);
        let (mut tools, mut budget) = (Tool::list(tools)?, Budget::default());
        (plan.has_hosted_tools, plan.is_full) =
            (hosted > 0, hosted + tools.len() >= MAX_PROVIDER_TOOLS);
        for tool in &mut tools {
            harness::mark(tool);
            let added = plan.add(tool, contract_of(&tool.name), infers, &mut budget);
            added.map_err(|cause| ApiError::unusable_schema(&tool.name, &cause))?;
            budget.unchecked.dedup();
            plan.unchecked.extend(
                budget
                    .unchecked
                    .drain(..)
                    .take(8)
                    .map(|cause| (tool.name.clone(), cause)),
            );
        }
        plan.size = budget.spent();
        let mut callable: Vec<_> = tools
            .iter()
            .map(|tool| tool.name.clone())
            .chain([CLARIFY.to_owned()])
            .collect();
        callable.sort();
        plan.callable = callable.into();
        for contract in plan.tasks.iter().map(|task| &task.contract) {
            for blocker in contract.all_blockers() {
                for question in contract
                    .members(blocker)
                    .flat_map(|field| field.question.0.values())
                {
                    let asks = plan
                        .written_questions
                        .entry(Digest::of_question(question))
                        .or_default();
                    asks.push((contract.task.clone(), contract.lead(blocker).name.clone()));
                }
            }
        }
        Ok(plan)
    }

    fn add(
        &mut self,
        tool: &Tool,
        written: Option<&Contract>,
        infers: bool,
        budget: &mut Budget,
    ) -> Result<(), String> {
        self.declared.push((tool.name.clone(), tool.is_custom));
        match &tool.parameters {
            Some(parameters) if tool.name == CLARIFY => {
                self.own_clarify = Some(OwnClarify::new(parameters, budget)?)
            }
            _ if written.is_some_and(|contract| contract.exempt) => {}
            None if written.is_some() && !tool.is_custom => {
                self.tasks
                    .push(Task::within(budget, tool, &serde_json::json!({}), written)?)
            }
            None if written.is_some() => {
                return Err(
                    "it has a contract, so it must be a function, not a custom tool".into(),
                );
            }
            Some(parameters) if written.is_some() || infers => self
                .tasks
                .push(Task::within(budget, tool, parameters, written)?),
            _ => {}
        }
        Ok(())
    }

    pub fn task(&self, name: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.name() == name)
    }

    /// Tools in two namespaces may share a name.
    pub(super) fn task_of(&self, call: &Call) -> Option<&Task> {
        let namespace = call.namespace();
        let mut tasks = self.tasks.iter();
        tasks
            .find(|task| task.name() == call.name && task.namespace == namespace)
            .or_else(|| self.task(&call.name))
    }

    /// The mode of each task that this choice allows. `default` is the key's or the gateway's.
    pub fn modes<'a>(
        &'a self,
        choice: &'a ToolChoice,
        default: Mode,
    ) -> impl Iterator<Item = Mode> + 'a {
        let allowed = self.tasks.iter().filter(|task| choice.allows(task.name()));
        allowed.map(move |task| task.contract.mode.unwrap_or(default))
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

    pub fn additions(&self, default: Mode) -> &Additions {
        self.additions[usize::from(default == Mode::Observe)].get_or_init(|| {
            let asks = |task: &&Task| {
                task.contract.mode.unwrap_or(default) == Mode::Enforce
                    && prompt::for_a_person(task).next().is_some()
            };
            let asking: Vec<_> = self.tasks.iter().filter(asks).collect();
            let adds_tool = !asking.is_empty() && !self.is_full && self.own_clarify.is_none();
            Additions {
                prompt: (!asking.is_empty()).then(|| {
                    prompt::system(&asking, adds_tool || self.own_clarify.is_some()).into()
                }),
                clarify: adds_tool.then(|| prompt::clarify(&asking).into()),
            }
        })
    }

    /// A tool whose one argument is the agent's last word to the person, as `final_answer` is.
    pub(super) fn answer_tool(&self, choice: &ToolChoice) -> Option<&Task> {
        self.tasks.iter().find(|task| {
            let is_text = matches!(&task.properties[..], [only] if only.content == Content::Text)
                && ["answer", "response", "result", "output", "finish"]
                    .iter()
                    .any(|end| task.name().to_lowercase().ends_with(end));
            is_text && choice.allows(task.name())
        })
    }
}
