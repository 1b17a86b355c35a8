//! Reads the spend that `meter` wrote: by key, provider, model and purpose for the measures, and as
//! one key's total for its budget.

use serde::{Deserialize, Serialize};

use super::filter::Conditions;
use super::{Filter, sum};
use crate::ledger::Ledger;
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::store::Store;
use crate::ledger::time::{HOUR, MINUTE, RECENT_SPEND, now};
use crate::ledger::writer::QUERY_TIMEOUT;

const MAX_LINES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpendLine {
    pub key: String,
    pub provider: String,
    pub model: String,
    /// "reply", "clarify", "repair" or "second_look".
    pub purpose: String,
    pub calls: u64,
    /// Calls for which the provider reported no usage.
    pub estimated_calls: u64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub cost: f64,
}

/// A subquery with the columns of `spend`, for every minute that the filter's times touch. Further
/// back than `RECENT_SPEND` it is every hour. `step` is as for `totals::rows`.
pub(super) fn rows(filter: &Filter, step: i64) -> String {
    let outwards = |time: i64, more: i64| {
        let span = if time > now() - RECENT_SPEND {
            MINUTE
        } else {
            HOUR
        };
        (time + more * (span - 1)) / span * span
    };
    let (from, to) = filter.period();
    let spans: &[i64] = if step % HOUR == 0 {
        &[HOUR, MINUTE]
    } else {
        &[MINUTE]
    };
    let part = |(span, from, to)| {
        format!(
            " UNION ALL SELECT * FROM {} WHERE at >= {from} AND at < {to}",
            if span == HOUR {
                "spend"
            } else {
                "recent_spend"
            }
        )
    };
    let parts: String = super::totals::split_period((outwards(from, 0), outwards(to, 1)), spans)
        .into_iter()
        .map(part)
        .collect();
    format!("(SELECT * FROM spend WHERE at < 0{parts}) AS spend")
}

/// Spend is not kept by task.
pub(super) fn key_conditions(filter: &Filter) -> Conditions<'_> {
    Conditions::default().and_name("key", filter.key.as_ref())
}

impl Ledger {
    /// A key's cost as far as it is written. It does not wait for the writer, which may be locked out.
    pub async fn cost_since(&self, key: &str, since: jiff::Timestamp) -> Result<f64> {
        self.shared.store.cost_since(key, since).await
    }

    /// Whether other replicas may add to the spend.
    pub fn is_shared(&self) -> bool {
        self.shared.store.database.is_shared()
    }
}

impl Store {
    /// A key's cost since the start of an hour.
    pub async fn cost_since(&self, key: &str, since: jiff::Timestamp) -> Result<f64> {
        #[derive(Deserialize)]
        struct Total {
            cost: Option<f64>,
        }
        let (query, key) = (
            "SELECT SUM(cost) AS cost FROM spend WHERE at >= ?1 AND key = ?2",
            key.to_owned(),
        );
        let totals: Vec<Total> = self
            .run(QUERY_TIMEOUT, move |sql| {
                sql.rows(query, &params![since.as_millisecond(), &key])
            })
            .await?;
        Ok(totals.first().and_then(|total| total.cost).unwrap_or(0.0))
    }
}

pub(super) fn lines(sql: &mut Sql, filter: &Filter) -> Result<Vec<SpendLine>> {
    let (conditions, spend) = (key_conditions(filter), rows(filter, HOUR));
    let sums = [
        "calls",
        "estimated_calls",
        "input_tokens",
        "cached_input_tokens",
        "output_tokens",
    ];
    let sums = sums
        .map(|column| format!("{} AS {column}", sum(column)))
        .join(", ");
    let query = format!(
        "SELECT key, provider, model, purpose, {sums}, SUM(cost) AS cost
         FROM {spend} WHERE {conditions}
         GROUP BY key, provider, model, purpose
         ORDER BY SUM(cost) DESC, SUM(input_tokens + output_tokens) DESC, key, provider, model,
            purpose
         LIMIT {MAX_LINES}"
    );
    sql.rows(&query, &conditions.params)
}
