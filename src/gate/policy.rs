//! The contracts in force, and the plans compiled from them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use quick_cache::Weighter;
use quick_cache::unsync::Cache;
use serde::Deserialize;

use super::Plan;
use crate::contract::Contract;
use crate::wire::ApiError;

/// In bytes of tool definitions. A compiled plan takes some twenty times its source.
const CACHE_CAPACITY: u64 = 1 << 20;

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
    pub contracts: BTreeMap<String, Contract>,
    /// Tools with no written contract get an inferred one.
    pub infer: bool,
    pub phrasing: Phrasing,
    /// How often in a turn the model may try again after a slip of its own.
    pub repairs: usize,
    plans: Mutex<Cache<Box<str>, Arc<Plan>, BySource>>,
}

#[derive(Clone)]
struct BySource;

impl Weighter<Box<str>, Arc<Plan>> for BySource {
    fn weight(&self, tools: &Box<str>, plan: &Arc<Plan>) -> u64 {
        // References can make a plan far larger than its source.
        let inlined: usize = plan.tasks.iter().map(|task| task.size).sum();
        (512 + tools.len().max(inlined)) as u64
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
            plans: Mutex::new(Cache::with_weighter(CACHE_CAPACITY, BySource)),
        }
    }

    /// The plan for a request's raw `tools`. A client sends the same bytes on every turn.
    pub fn plan(&self, tools: &str) -> Result<Arc<Plan>, ApiError> {
        let plans = || self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans().get(tools) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(Plan::new(tools, self)?);
        plans().insert(tools.into(), plan.clone());
        Ok(plan)
    }
}
