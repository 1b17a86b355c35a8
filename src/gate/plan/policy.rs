//! The contracts and settings in force, and the plans compiled from them.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde::Deserialize;
use serde_json::Value;
use twox_hash::XxHash3_128;

use crate::contract::{Budget, Contract, OnGap, SecondLook, Task, select};
use crate::gate::{Harnesses, Plan};
use crate::text::catalogue::Catalogue;
use crate::wire::{ApiError, Tool, ToolName};

/// Room for the largest plan. In memory, a plan takes some five times its weight.
const CACHE_CAPACITY: u64 = 12 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phrasing {
    /// The model words each question, and the guard checks it.
    #[default]
    Model,
    /// The contract's own question ships at once.
    Template,
}

pub struct Policy {
    /// By their `task`, which may be a pattern.
    pub contracts: BTreeMap<String, Contract>,
    /// Tools with no written contract get an inferred one.
    pub infer: bool,
    pub phrasing: Phrasing,
    /// How often in a turn the model may try again after a slip of its own.
    pub repairs: usize,
    /// Unset, it follows from the phrasing and the mode.
    pub second_look: Option<SecondLook>,
    pub on_gap: OnGap,
    pub catalogue: Catalogue,
    pub harnesses: Harnesses,
    /// By a hash of the tools' text.
    plans: Cache<u128, Arc<Plan>, BySize, foldhash::fast::FixedState>,
    /// By a hash of one tool, so that a change to a list costs only the tools that changed.
    tasks: Cache<u128, (Arc<Task>, usize), BySize, foldhash::fast::FixedState>,
    /// Secret, so that no client can make two lists of tools collide.
    seed: u64,
}

#[derive(Clone)]
struct BySize;

impl Weighter<u128, Arc<Plan>> for BySize {
    fn weight(&self, _: &u128, plan: &Arc<Plan>) -> u64 {
        (1024 + 256 * plan.callable.len() + plan.size) as u64
    }
}

impl Weighter<u128, (Arc<Task>, usize)> for BySize {
    fn weight(&self, _: &u128, (_, cost): &(Arc<Task>, usize)) -> u64 {
        (2048 + cost) as u64
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl Policy {
    pub fn new(contracts: Vec<Contract>) -> Self {
        Self {
            contracts: contracts.into_iter().map(|c| (c.task.clone(), c)).collect(),
            infer: true,
            phrasing: Phrasing::default(),
            repairs: 1,
            second_look: None,
            on_gap: OnGap::default(),
            catalogue: Catalogue::default(),
            harnesses: Harnesses::default(),
            // For so few entries the cache has one shard, so the largest plan fits.
            plans: Cache::with(
                32,
                CACHE_CAPACITY,
                BySize,
                Default::default(),
                Default::default(),
            ),
            tasks: Cache::with(
                32,
                CACHE_CAPACITY / 2,
                BySize,
                Default::default(),
                Default::default(),
            ),
            seed: std::hash::RandomState::new().hash_one(0),
        }
    }

    pub fn contract_of(&self, tool: &ToolName) -> Option<&Contract> {
        select(tool, self.contracts.values().map(|own| (own.task(), own)))
    }

    pub(super) fn task(
        &self,
        budget: &mut Budget,
        tool: &Tool,
        parameters: &Value,
        written: Option<&Contract>,
    ) -> Result<Arc<Task>, String> {
        let marks = (tool.is_custom, tool.is_read_only, tool.is_built_in);
        let whole = (
            &tool.name,
            &tool.namespace,
            &tool.description,
            marks,
            parameters,
        );
        let text = serde_json::to_string(&whole).map_err(|error| error.to_string())?;
        let key = XxHash3_128::oneshot_with_seed(self.seed, text.as_bytes());
        if let Some((task, cost)) = self.tasks.get(&key) {
            return budget.spend(cost).map(|()| task);
        }
        let before = budget.spent();
        let task = Arc::new(Task::within(budget, tool, parameters, written)?);
        // A list's tools share their patterns, so the cost of a tool that has one depends on the others.
        let has_pattern =
            text.contains(r#""pattern":""#) || text.contains(r#""patternProperties""#);
        if budget.unchecked.is_empty() && !has_pattern {
            (self.tasks).insert(key, (Arc::clone(&task), budget.spent() - before));
        }
        Ok(task)
    }

    /// The plan for a request's raw `tools`. A client sends the same bytes on every turn.
    /// `compile` runs the slow work that a new list takes.
    pub fn plan_with(
        &self,
        tools: &str,
        compile: impl FnOnce(&dyn Fn() -> Result<Plan, ApiError>) -> Result<Plan, ApiError>,
    ) -> Result<Arc<Plan>, ApiError> {
        let key = XxHash3_128::oneshot_with_seed(self.seed, tools.as_bytes());
        if let Some(plan) = self.plans.get(&key) {
            return Ok(plan);
        }
        let plan = Arc::new(compile(&|| Plan::new(tools, self))?);
        self.plans.insert(key, Arc::clone(&plan));
        Ok(plan)
    }

    pub fn plan(&self, tools: &str) -> Result<Arc<Plan>, ApiError> {
        self.plan_with(tools, |compile| compile())
    }
}
