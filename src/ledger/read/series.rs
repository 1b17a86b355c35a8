//! Counts turns, events, tokens and cost in equal steps of time, for `/api/series` and the
//! console's charts.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{CLARIFYING_TOKENS, Filter, OUTCOMES, counts, spend, sum, totals, turn_counts};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::sql::{Param, Sql, Time};
use crate::ledger::store::Store;
use crate::ledger::time::{DAY, HOUR, MINUTE, RECENT_SPEND, millis, now};

const MAX_POINTS: i64 = 1000;
const USUAL_POINTS: i64 = 100;
const STEPS: [i64; 8] = [
    10_000,
    60_000,
    300_000,
    900_000,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    DAY,
];
const EVENTS: &[(&str, &str)] = &[
    ("asked", "kind = 'asked'"),
    ("filled", "kind IN ('filled', 'confirmed')"),
    ("halted", "kind = 'halted'"),
    ("escalated", "kind = 'escalated'"),
    ("proceeds_after_silence", "kind = 'proceeded'"),
];

#[derive(Debug, Serialize)]
pub struct Series {
    pub step_seconds: i64,
    /// One for every step, the empty ones too.
    pub points: Vec<Point>,
}

#[derive(Debug, Serialize)]
pub struct Point {
    /// The start of the step.
    pub at: Time,
    #[serde(flatten)]
    pub values: Map<String, Value>,
}

impl Store {
    /// Covers the last day unless the filter says otherwise.
    pub async fn series(&self, filter: &Filter, step: Option<Duration>) -> Result<Series> {
        let until = filter
            .until
            .map_or_else(|| now() + 1, Timestamp::as_millisecond);
        let since = filter.since.map_or(until - DAY, Timestamp::as_millisecond);
        let span = until - since;
        let fitting = STEPS.into_iter().find(|step| span / step <= USUAL_POINTS);
        let fitting = fitting.unwrap_or((span / USUAL_POINTS / DAY + 1) * DAY);
        let step = step.map_or(fitting, millis);
        if span <= 0 || step < 1000 || step % 1000 != 0 || span / step > MAX_POINTS {
            return Err(LedgerError::Invalid(format!(
                "`since` must come before `until`, and `step` must be whole seconds that divide \
                 the time between them into at most {MAX_POINTS} points"
            )));
        }
        let first = since - since.rem_euclid(step);
        let since = Timestamp::from_millisecond(first)
            .map_err(|_| LedgerError::Invalid("`since` is too long ago".into()))?;
        let filter = Filter {
            since: Some(since),
            ..filter.clone()
        };
        let count = (until - 1 - first) / step + 1;
        self.read(move |sql| series(sql, &filter, first, step, count))
            .await
    }
}

fn series(sql: &mut Sql, filter: &Filter, first: i64, step: i64, count: i64) -> Result<Series> {
    let names = OUTCOMES.iter().chain(EVENTS).map(|(name, _)| *name);
    let names = names.chain(["tokens", "clarifying_tokens"]);
    let mut zeros: Map<_, _> = names.map(|name| (name.to_owned(), 0.into())).collect();
    let (tokens, clarifying) = (sum("tokens"), sum(CLARIFYING_TOKENS));
    let of_turns = format!(
        "{}, {tokens} AS tokens, {clarifying} AS clarifying_tokens",
        turn_counts(OUTCOMES)
    );
    let mut parts = vec![
        (totals::rows(filter, step), of_turns, filter.at_any_time()),
        ("events".into(), counts(EVENTS), filter.conditions()),
    ];
    // Cost is not kept by task, and by the minute only for recent days.
    if (step % HOUR == 0 || step % MINUTE == 0 && first > now() - RECENT_SPEND)
        && filter.task.is_none()
    {
        zeros.insert("cost".into(), 0.into());
        parts.push((
            spend::rows(filter, step),
            "SUM(cost) AS cost".into(),
            spend::key_conditions(filter),
        ));
    }
    let point = |index| Point {
        at: Time(first + index * step),
        values: zeros.clone(),
    };
    let mut points: Vec<_> = (0..count).map(point).collect();
    for (table, columns, conditions) in parts {
        let mut params = conditions.params.clone();
        params.extend([Param::Int(first), Param::Int(step)]);
        let query = format!(
            "SELECT (at - ?{}) / ?{} AS point, {columns} FROM {table} WHERE {conditions} GROUP BY 1",
            params.len() - 1,
            params.len()
        );
        for mut row in sql.rows::<Map<String, Value>>(&query, &params)? {
            let index = row.remove("point").and_then(|index| index.as_u64());
            if let Some(point) = index.and_then(|index| points.get_mut(index as usize)) {
                point.values.extend(row);
            }
        }
    }
    Ok(Series {
        step_seconds: step / 1000,
        points,
    })
}
