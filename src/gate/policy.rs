//! The contracts in force, and the plans compiled from them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use quick_cache::Weighter;
use quick_cache::unsync::Cache;
use serde::Deserialize;

use super::Plan;
use crate::contract::Contract;
use crate::wire::ApiError;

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
    pub contracts: BTreeMap<String, Contract>,
    /// Tools with no written contract get an inferred one.
    pub infer: bool,
    pub phrasing: Phrasing,
    /// How often in a turn the model may try again after a slip of its own.
    pub repairs: usize,
    plans: Mutex<Plans>,
}

type Plans = Cache<Box<str>, Arc<Plan>, BySource>;

#[derive(Clone)]
struct BySource;

impl Weighter<Box<str>, Arc<Plan>> for BySource {
    fn weight(&self, tools: &Box<str>, plan: &Arc<Plan>) -> u64 {
        (1024 + tools.len() + plan.size) as u64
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

    /// The plan for a request's raw `tools`. Compiling a new one may take a while.
    pub fn plan(&self, tools: &str) -> Result<Arc<Plan>, ApiError> {
        if let Some(plan) = self.known_plan(tools) {
            return Ok(plan);
        }
        let plan = Arc::new(Plan::new(tools, self)?);
        self.plans().insert(tools.into(), plan.clone());
        Ok(plan)
    }

    /// A client sends the same bytes on every turn.
    pub fn known_plan(&self, tools: &str) -> Option<Arc<Plan>> {
        self.plans().get(tools).cloned()
    }

    fn plans(&self) -> MutexGuard<'_, Plans> {
        self.plans.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
