//! Tokens and cost by key, provider, model and purpose.

use serde::{Deserialize, Serialize};

use super::filter::Conditions;
use super::{Filter, sum};
use crate::ledger::error::Result;
use crate::ledger::names::HOUR;
use crate::ledger::sql::Sql;

const MAX_LINES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpendLine {
    pub key: String,
    pub provider: String,
    pub model: String,
    /// "reply", "clarify" or "repair".
    pub purpose: String,
    pub calls: u64,
    /// Calls for which the provider reported no usage.
    pub estimated_calls: u64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub cost: f64,
}

/// Spend is kept by the hour and not by task: this chooses every hour that the times touch.
pub(super) fn conditions(filter: &Filter) -> Conditions<'_> {
    Conditions::default()
        .and(
            "at > ?",
            filter.since.map(|since| since.as_millisecond() - HOUR),
        )
        .and("at < ?", filter.until.map(|until| until.as_millisecond()))
        .and("key = ?", filter.key.as_ref())
}

pub(super) fn lines(sql: &mut Sql, filter: &Filter) -> Result<Vec<SpendLine>> {
    let chosen = conditions(filter);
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
        "SELECT key, provider, model, purpose, {sums}, SUM(cost) AS cost FROM spend WHERE {chosen}
         GROUP BY key, provider, model, purpose
         ORDER BY SUM(cost) DESC, SUM(input_tokens + output_tokens) DESC, key, provider, model,
            purpose
         LIMIT {MAX_LINES}"
    );
    sql.rows(&query, &chosen.params)
}
