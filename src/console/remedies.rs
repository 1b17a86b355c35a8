//! `GET /api/stops/{id}/remedies`: the contract lines that would end a stop, and what else they
//! would change.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::Console;
use crate::contract::path;
use crate::contract::remedy::remedies;
use crate::evidence::IndexCache;
use crate::evidence::Rule;
use crate::gate::{Policy, Replay, Verdict, is_stopped};
use crate::ledger::{Review, StopQuery, StoredCase};
use crate::server::Gateway;
use crate::server::admin::refusal;
use crate::wire::ApiError;

const MAX_FIELDS: usize = 3;
/// How many pages of the task's latest cases are replayed: reviewed ones, then unreviewed ones.
const PAGES: [(&str, usize); 2] = [("any", 20), ("none", 5)];
const PAGE_SIZE: usize = 16;

#[derive(Serialize)]
struct Offer {
    field: String,
    summary: &'static str,
    instruction: String,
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
    match offers(&console.gateway, &id).await {
        Ok(offers) => Json(offers).into_response(),
        Err(error) => refusal(&error),
    }
}

async fn offers(gateway: &Arc<Gateway>, id: &str) -> Result<Value, ApiError> {
    let (store, live) = (gateway.ledger.store().await, gateway.live());
    let stop = store.stop(id).await?;
    let mut offers = offers_for(&stop, &live.policy);
    let indexes = IndexCache::default();
    if let Some(own) = store.case(id).await? {
        block_in_place(|| offers.retain_mut(|offer| offer.clears_its_field(&own, &indexes)));
    }
    if offers.is_empty() {
        return Ok(json!({"data": [], "cases": 0}));
    }
    let mut replayed = 0;
    for (review, pages) in PAGES {
        let mut query = StopQuery::default();
        query.filter.task = Some(text(&stop["task"]));
        query.review = Some(review.into());
        query.paging.limit = Some(PAGE_SIZE);
        for _ in 0..pages {
            let page = store.cases(query.clone()).await?;
            replayed += page.data.len();
            for case in &page.data {
                block_in_place(|| count(case, &live.policy, &mut offers, &indexes));
            }
            query.paging.cursor = page.next;
            if query.paging.cursor.is_none() {
                break;
            }
        }
    }
    Ok(json!({"data": offers, "cases": replayed}))
}

impl Offer {
    /// Replays the stop's own case, and notes whether the whole call would then go ahead.
    /// An offer is kept if the case cannot be replayed.
    fn clears_its_field(&mut self, own: &StoredCase, indexes: &IndexCache) -> bool {
        let Some((verdict, is_stopped)) = replay(own, &self.policy, indexes) else {
            return true;
        };
        self.ends_this_stop = Some(!is_stopped);
        let mut faults = verdict.violations.iter();
        !faults.any(|fault| path::is_within(&path::without_indexes(&fault.path), &self.field))
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn offers_for(stop: &Value, policy: &Policy) -> Vec<Offer> {
    let task = text(&stop["task"]);
    let written = policy.contract_of(&crate::wire::ToolName::new(&task, None));
    let faults = stop["faults"].as_array().into_iter().flatten();
    let mut fields = indexmap::IndexMap::new();
    for fault in faults.filter(|fault| fault["field"] != "") {
        let field = text(&fault["field"]);
        let part = path::without_indexes(&text(&fault["path"]));
        // Where the contract does not name the field, only its faulty part need be let through.
        let is_named = written.is_some_and(|contract| contract.field_index(&field).is_some());
        let is_whole = is_named || !part.contains('.');
        let name = if is_whole { field } else { part };
        fields
            .entry(name)
            .or_insert(Rule::deserialize(&fault["rule"]).ok());
    }
    let mut offers = Vec::new();
    for (field, rule) in fields.into_iter().take(MAX_FIELDS) {
        for remedy in remedies(&task, written, &field, rule == Some(Rule::WrongSource)) {
            offers.push(Offer {
                field: field.clone(),
                summary: remedy.summary,
                instruction: remedy.instruction,
                lines: remedy.lines,
                ends_this_stop: None,
                effect: Effect::default(),
                policy: Policy::new(vec![remedy.contract]),
            });
        }
    }
    offers
}

/// The verdict on a stored case under `policy`, and whether its call is stopped.
fn replay(case: &StoredCase, policy: &Policy, indexer: &IndexCache) -> Option<(Verdict, bool)> {
    let (now, messages, tools, call) = case.parts()?;
    let verdict = Replay {
        app_context: None,
        policy,
        indexer,
        now,
    }
    .verdict(&messages, &tools, call.clone())
    .ok()?;
    let is_stopped = is_stopped(&verdict, &call);
    Some((verdict, is_stopped))
}

/// Adds a case that is stopped today to the effect of each offer that would let it through.
fn count(case: &StoredCase, today: &Policy, offers: &mut [Offer], indexes: &IndexCache) {
    let is_stopped =
        |policy: &Policy| replay(case, policy, indexes).map(|(_, is_stopped)| is_stopped);
    if is_stopped(today) != Some(true) {
        return;
    }
    for Offer { effect, .. } in offers
        .iter_mut()
        .filter(|offer| is_stopped(&offer.policy) == Some(false))
    {
        match case.review {
            Some(Review::Wrong) => effect.wrong_ended += 1,
            Some(Review::Right) => effect.right_lost += 1,
            None => effect.unreviewed_ended += 1,
        }
    }
}
