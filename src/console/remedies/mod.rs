//! `GET /api/stops/{id}/remedies`: the contract files that would end a stop, and what else each
//! would change.

mod replay;
mod search;

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::Console;
use crate::contract::Contract;
use crate::contract::remedy::Change;
use crate::evidence::IndexCache;
use crate::gate::Policy;
use crate::ledger::{Review, Reviewed, StopQuery, Store, StoredCase};
use crate::server::Gateway;
use crate::server::admin::refusal;
use crate::wire::ApiError;
use replay::{Case, Fault, Kind};
use search::{Remedy, Search};

/// How many pages of the latest cases are replayed: reviewed ones, then unreviewed ones.
const PAGES: [(&str, usize); 2] = [("any", 20), ("none", 5)];
const PAGE_SIZE: usize = 16;

#[derive(Default, Serialize)]
struct Advice {
    data: Vec<Offer>,
    /// Whether today's contracts would still make the stop. Null where that cannot be told.
    still_stopped: Option<bool>,
    /// How many cases were replayed, and the tools that they were calls of.
    cases: u64,
    tools: BTreeSet<String>,
}

#[derive(Serialize)]
struct Offer {
    /// The first of the fields that it changes.
    field: String,
    summary: String,
    instruction: String,
    file: String,
    /// The whole file.
    lines: String,
    /// Null where the stop's own case is not stored.
    ends_this_stop: Option<bool>,
    effect: Effect,
    #[serde(skip)]
    policy: Policy,
}

/// Of the stored cases that are stopped today, those that would go ahead.
#[derive(Default, Serialize)]
struct Effect {
    wrong_ended: u64,
    right_lost: u64,
    unreviewed_ended: u64,
}

pub async fn list(State(console): State<Console>, Path(id): Path<String>) -> Response {
    match advise(&console.gateway, &id).await {
        Ok(advice) => Json(advice).into_response(),
        Err(error) => refusal(&error),
    }
}

async fn advise(gateway: &Arc<Gateway>, id: &str) -> Result<Advice, ApiError> {
    let (store, live) = (gateway.ledger.store().await, gateway.live());
    let (stop, stored) = (
        store.stop(Reviewed::Stops, id).await?,
        store.case(id).await?,
    );
    let (today, indexes) = (replay::policy(&live.policy, None), IndexCache::default());
    let case = stored.as_ref().and_then(Case::read);
    let search = Search {
        task: stop["task"].as_str().unwrap_or_default(),
        today: &today,
        case: case.as_ref(),
        indexes: &indexes,
    };
    let (mut advice, then) = (Advice::default(), Fault::list(&stop["faults"]));
    if search.task.is_empty() {
        return Ok(advice);
    }
    let now = block_in_place(|| search.case.and_then(|case| case.faults(&today, &indexes)));
    advice.still_stopped = match &now {
        // A call is replayed alone, without the twin that it repeated.
        Some(now) if now.is_empty() && then.iter().any(Fault::is_repeat) => None,
        Some(now) => Some(!now.is_empty()),
        None => is_unchecked(&search, &then).then_some(false),
    };
    if advice.still_stopped == Some(false) {
        return Ok(advice);
    }
    let effect = Deserialize::deserialize(&stop["effect"]).ok();
    let remedies = block_in_place(|| search.remedies(now.as_ref().unwrap_or(&then), effect));
    let Some(governed) = remedies.first().map(|it| it.contract.task.clone()) else {
        return Ok(advice);
    };
    let offer = |remedy| Offer::new(remedy, search.written(), &today);
    advice.data = remedies.into_iter().filter_map(offer).collect();
    advice.measure(store, &governed, &today, &indexes).await?;
    Ok(advice)
}

/// Whether today's contract plainly checks none of what a stop with no stored case was made for.
fn is_unchecked(search: &Search, faults: &[Fault]) -> bool {
    let is_free = |contract: &Contract, fault: &Fault| {
        let named = contract.field_index(&fault.field);
        fault.kind == Kind::NoEvidence
            && search.changes_for(fault).is_empty()
            && named.is_none_or(|at| !contract.fields[at].stops)
    };
    search.written().is_some_and(|contract| {
        contract.exempt || faults.iter().all(|fault| is_free(contract, fault))
    })
}

impl Offer {
    fn new(remedy: Remedy, written: Option<&Contract>, today: &Policy) -> Option<Self> {
        let source = remedy.contract.source.as_ref()?;
        let summaries: Vec<_> = remedy.changes.iter().map(Change::summary).collect();
        Some(Self {
            field: remedy.changes.first()?.field().to_owned(),
            summary: summaries.join(" "),
            instruction: match written {
                Some(_) => format!("Replace all of {} with these lines.", source.file),
                None => format!(
                    "Save these lines as {} in the contracts folder.",
                    source.file
                ),
            },
            file: source.file.clone(),
            lines: source.text.clone(),
            ends_this_stop: remedy.ends_the_stop,
            effect: Effect::default(),
            policy: replay::policy(today, Some(&remedy.contract)),
        })
    }
}

impl Advice {
    /// Replays the latest cases of every tool that the contract for `task` governs.
    async fn measure(
        &mut self,
        store: &Store,
        task: &str,
        today: &Policy,
        indexes: &IndexCache,
    ) -> Result<(), ApiError> {
        for (review, pages) in PAGES {
            let mut query = StopQuery::default();
            // This finds too many, of which `count` keeps those that the contract governs.
            query.filter.task = Some(format!("*{}", task.replace('?', "*")));
            query.review = Some(review.into());
            query.paging.limit = Some(PAGE_SIZE);
            for _ in 0..pages {
                let page = store.cases(query.clone()).await?;
                for stored in &page.data {
                    block_in_place(|| self.count(stored, task, today, indexes));
                }
                query.paging.cursor = page.next;
                if query.paging.cursor.is_none() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Adds a case that is stopped today to the effect of each offer that would let it through.
    fn count(&mut self, stored: &StoredCase, task: &str, today: &Policy, indexes: &IndexCache) {
        let is_governed = |case: &Case| {
            let changed = self.data.first().map(|offer| &offer.policy);
            let name = crate::wire::ToolName::new(&case.call.name, None);
            let contract = changed.and_then(|policy| policy.contract_of(&name));
            contract.is_some_and(|contract| contract.task == task)
        };
        let Some(case) = Case::read(stored).filter(is_governed) else {
            return;
        };
        self.cases += 1;
        self.tools.insert(case.call.name.clone());
        let passes = |policy| case.faults(policy, indexes).map(|left| left.is_empty());
        if passes(today) != Some(false) {
            return;
        }
        for Offer { effect, policy, .. } in &mut self.data {
            match stored.review {
                _ if passes(policy) != Some(true) => {}
                Some(Review::Wrong) => effect.wrong_ended += 1,
                Some(Review::Right) => effect.right_lost += 1,
                None => effect.unreviewed_ended += 1,
            }
        }
    }
}
