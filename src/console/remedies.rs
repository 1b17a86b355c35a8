//! `GET /api/stops/{id}/remedies`: the contract lines that would end a stop, and what else they would change.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use super::Console;
use crate::contract::path;
use crate::contract::remedy::remedies;
use crate::gate::{Policy, Replay, Verdict, is_stopped};
use crate::ledger::{Filter, Paging, Review, StopQuery, StoredCase};
use crate::server::admin::refusal;
use crate::server::{Gateway, IndexCache};
use crate::wire::ApiError;

const MAX_FIELDS: usize = 3;
/// The task's latest cases are replayed: so many pages of so many, for the reviewed and the others.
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
    let task = stop["task"].as_str().unwrap_or_default();
    let mut offers = offers_for(&stop, &live.policy);
    let (indexes, mut replayed) = (IndexCache::default(), 0);
    if let Some(own) = store.case(id).await? {
        tokio::task::block_in_place(|| {
            offers.retain_mut(|offer| {
                let Some((verdict, is_stopped)) = replay(&own, &offer.policy, &indexes) else {
                    return true;
                };
                offer.ends_this_stop = Some(!is_stopped);
                !verdict
                    .violations
                    .iter()
                    .any(|fault| path::is_within(&path::without_indexes(&fault.path), &offer.field))
            });
        });
    }
    for (review, pages) in PAGES
        .into_iter()
        .filter(|_| !offers.is_empty())
        .collect::<Vec<_>>()
    {
        let filter = Filter {
            task: Some(task.to_owned()),
            ..Filter::default()
        };
        let paging = Paging {
            limit: Some(PAGE_SIZE),
            cursor: None,
        };
        let mut query = StopQuery {
            filter,
            review: Some(review.into()),
            paging,
            ..StopQuery::default()
        };
        for _ in 0..pages {
            let page = store.cases(query.clone()).await?;
            replayed += page.data.len();
            tokio::task::block_in_place(|| {
                page.data
                    .iter()
                    .for_each(|case| count(case, &live.policy, &mut offers, &indexes))
            });
            query.paging.cursor = page.next;
            if query.paging.cursor.is_none() {
                break;
            }
        }
    }
    Ok(json!({"data": offers, "cases": replayed}))
}

fn offers_for(stop: &Value, policy: &Policy) -> Vec<Offer> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (task, mut fields) = (text(&stop["task"]), indexmap::IndexMap::new());
    let written = policy.contract_of(&task);
    for fault in stop["faults"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|fault| fault["field"] != "")
    {
        // Where the contract does not name the field, only its faulty part need be let through.
        let (field, part) = (
            text(&fault["field"]),
            path::without_indexes(&text(&fault["path"])),
        );
        let is_named = written.is_some_and(|contract| contract.field_index(&field).is_some());
        fields
            .entry(if is_named || !part.contains('.') {
                field
            } else {
                part
            })
            .or_insert(text(&fault["rule"]));
    }
    let mut offers = Vec::new();
    for (field, rule) in fields.into_iter().take(MAX_FIELDS) {
        offers.extend(
            remedies(&task, written, &field, &rule)
                .into_iter()
                .map(|remedy| Offer {
                    field: field.clone(),
                    summary: remedy.summary,
                    instruction: remedy.instruction,
                    lines: remedy.lines,
                    ends_this_stop: None,
                    effect: Effect::default(),
                    policy: Policy::new(vec![remedy.contract]),
                }),
        );
    }
    offers
}

fn replay(case: &StoredCase, policy: &Policy, indexer: &IndexCache) -> Option<(Verdict, bool)> {
    let (now, messages, tools, call) = case.parts()?;
    let verdict = Replay {
        policy,
        indexer,
        now,
    }
    .verdict(&messages, &tools, call.clone())
    .ok()?;
    let is_stopped = is_stopped(&verdict, &call);
    Some((verdict, is_stopped))
}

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
