//! Everything about a turn that follows from the request's tools alone.

pub mod ask_tool;
mod indirect;
pub mod policy;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use crate::contract::infer::Content;
use crate::contract::{Budget, Mode, Router, Task};
use crate::gate::question::prompt;
use crate::gate::{Digest, Policy};
use crate::wire::{ApiError, CLARIFY, Call, Tool, ToolChoice};
use ask_tool::AskTool;

/// OpenAI and Groq refuse a request with more.
const MAX_PROVIDER_TOOLS: usize = 128;

#[derive(Default)]
pub struct Plan {
    /// Each tool's name, and whether it is a custom tool.
    declared: Vec<(String, bool)>,
    /// The tools that a model may call, sorted: the declared ones and `clarify`.
    pub callable: Arc<[String]>,
    pub tasks: Vec<Arc<Task>>,
    /// The parts of schemas that could not be read: the tool's name, and the cause.
    pub unchecked: Vec<(String, String)>,
    /// The provider runs some tools itself, such as a web search.
    pub(super) has_hosted_tools: bool,
    is_full: bool,
    /// What its schemas cost, roughly in bytes.
    pub(super) size: usize,
    /// The client's own `clarify`, and a harness's tool that can carry a question.
    pub(super) own_clarify: Option<AskTool>,
    pub(super) ask_tool: Option<AskTool>,
    /// By the tool's name.
    routers: Vec<(String, Router)>,
    /// The tools that run code, which may call other tools.
    code: Vec<String>,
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
    pub(super) fn new(tools: &str, policy: &Policy) -> Result<Self, ApiError> {
        let mut plan = Self::default();
        if tools.is_empty() {
            return Ok(plan);
        }
        let hosted = Tool::count_hosted(tools);
        let (mut tools, mut budget) = (Tool::list(tools)?, Budget::default());
        (plan.has_hosted_tools, plan.is_full) =
            (hosted > 0, hosted + tools.len() >= MAX_PROVIDER_TOOLS);
        for tool in &mut tools {
            policy.harnesses.mark(tool);
            let added = plan.add(tool, policy, &mut budget);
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
        if !plan.routers.is_empty() || !plan.code.is_empty() {
            for contract in policy.contracts.values() {
                let task = Task::undeclared(contract);
                let task =
                    task.map_err(|cause| ApiError::unusable_schema(contract.task(), &cause))?;
                plan.size += 1024;
                plan.tasks.push(task.into());
            }
        }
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

    fn add(&mut self, tool: &Tool, policy: &Policy, budget: &mut Budget) -> Result<(), String> {
        self.declared.push((tool.name.clone(), tool.is_custom));
        let (written, asks) = (
            policy.contract_of(&tool.full_name()),
            policy.harnesses.asks(tool),
        );
        let no_schema = serde_json::json!({});
        let mut task = |parameters| policy.task(budget, tool, parameters, written);
        let task = match &tool.parameters {
            Some(parameters) if tool.name == CLARIFY => {
                self.own_clarify = Some(AskTool::new(tool, parameters, budget)?);
                return Ok(());
            }
            Some(parameters) if let Some(can_carry) = asks => {
                if can_carry && self.ask_tool.is_none() {
                    self.ask_tool = Some(AskTool::new(tool, parameters, budget)?);
                }
                return Ok(());
            }
            _ if written.is_some_and(|contract| contract.exempt) => return Ok(()),
            None if written.is_some() && !tool.is_custom => Some(task(&no_schema)?),
            None if written.is_some_and(|contract| contract.task() == tool.name) => {
                return Err(
                    "it has a contract, so it must be a function, not a custom tool".into(),
                );
            }
            Some(parameters) if written.is_some() || policy.infer => Some(task(parameters)?),
            // It is no task, but one may be called through it.
            Some(parameters) if !policy.contracts.is_empty() => task(parameters).ok(),
            _ => None,
        };
        let router = task.as_ref().and_then(|task| task.router.clone());
        self.routers
            .extend(router.map(|router| (tool.name.clone(), router)));
        if policy.harnesses.runs_code(tool) || task.as_ref().is_some_and(|task| task.calls_others())
        {
            self.code.push(tool.name.clone());
        }
        self.tasks
            .extend(task.filter(|_| written.is_some() || policy.infer));
        Ok(())
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> + Clone {
        self.tasks.iter().map(|task| &**task)
    }

    pub fn task(&self, name: &str) -> Option<&Task> {
        self.tasks().find(|task| task.name() == name)
    }

    /// The task of the tool that is called. Tools in two namespaces may share a name.
    pub(super) fn called(&self, call: &Call) -> Option<&Task> {
        let namespace = call.namespace();
        let named = (self.tasks()).filter(|task| task.is_declared && task.name() == call.name);
        named.min_by_key(|task| task.namespace != namespace)
    }

    /// The task that a call is for in the end, with its arguments.
    pub(super) fn resolve<'c>(&self, call: &'c Call) -> Option<(&Task, Cow<'c, str>)> {
        let is_direct = self.router_of(call).is_none() && !self.is_behind_code(call);
        let behind = || {
            let (name, arguments) = self.target(call);
            Some((self.behind(&name)?, arguments))
        };
        let found = (!is_direct).then(behind).flatten();
        let found = found.or_else(|| Some((self.called(call)?, Cow::Borrowed(&*call.arguments))));
        found.filter(|(task, _)| !task.contract.exempt)
    }

    pub(super) fn task_of(&self, call: &Call) -> Option<&Task> {
        self.resolve(call).map(|(task, _)| task)
    }

    pub(super) fn is_call_of(&self, call: &Call, task: &str) -> bool {
        let may_be_indirect =
            self.tasks.last().is_some_and(|last| !last.is_declared) || !self.routers.is_empty();
        call.name == task
            || may_be_indirect && self.task_of(call).is_some_and(|own| own.name() == task)
    }

    /// The mode of each task that this choice can reach. `default` is the key's or the gateway's.
    pub fn modes<'a>(
        &'a self,
        choice: &'a ToolChoice,
        default: Mode,
    ) -> impl Iterator<Item = Mode> + 'a {
        let mut indirect = self.routers.iter().map(|(name, _)| name).chain(&self.code);
        let reaches_all = indirect.any(|name| choice.allows(name));
        let allowed = (self.tasks()).filter(move |task| reaches_all || choice.allows(task.name()));
        let modes = allowed.map(move |task| task.contract.mode.unwrap_or(default));
        // Code is counted even where there is no task that it could name.
        modes.chain(reaches_all.then_some(default))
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
                task.is_declared
                    && task.contract.mode.unwrap_or(default) == Mode::Enforce
                    && prompt::for_a_person(task).next().is_some()
            };
            let asking: Vec<_> = self.tasks().filter(asks).collect();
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
        self.tasks().find(|task| {
            let is_text = matches!(&task.properties[..], [only] if only.content == Content::Text)
                && ["answer", "response", "result", "output", "finish"]
                    .iter()
                    .any(|end| task.name().to_lowercase().ends_with(end));
            is_text && choice.allows(task.name())
        })
    }
}
