//! Adds up tokens and cost in memory, by hour, key, provider, model and purpose.
//!
//! The writer thread moves the sums into the tables `spend` (by the hour) and `recent_spend` (by
//! the minute). Budgets and the measures read them there.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;

use super::error::Result;
use super::lock;
use super::sql::{Sql, params};
use super::text::stored_name;
use super::time::{HOUR, MINUTE, now};
use crate::wire::Spend;

/// Clients choose model names, so past this many lines in an hour the rest are called `other`.
const MAX_LINES: usize = 2000;
/// Reached only by hours of outage, after which the lines lose their provider and hour too.
const MAX_LINES_UNWRITTEN: usize = 4 * MAX_LINES;
const OTHER: &str = "other";

#[derive(Default)]
pub struct Meter {
    /// By the hash of their labels, so that adding to a line allocates nothing.
    lines: Mutex<HashMap<u64, Line>>,
    hasher: RandomState,
}

#[derive(Clone)]
pub struct Line {
    id: u64,
    hour: i64,
    key: String,
    provider: String,
    model: String,
    purpose: &'static str,
    /// Calls, estimated calls, and input, cached input and output tokens.
    counts: [i64; 5],
    cost: f64,
}

/// A provider's token count, kept small enough that no sum of them overflows.
pub fn token_count(tokens: u64) -> i64 {
    tokens.min(u32::MAX.into()) as i64
}

impl Meter {
    pub fn add(&self, at: i64, key: &str, spend: &[Spend]) {
        let mut lines = lock(&self.lines);
        for call in spend {
            let (hour, purpose) = (at - at.rem_euclid(HOUR), call.purpose.as_str());
            let mut labels = (
                hour,
                key,
                call.provider.as_str(),
                call.model.as_str(),
                purpose,
            );
            let mut id = self.hasher.hash_one(labels);
            if lines.len() >= MAX_LINES && !lines.contains_key(&id) {
                // A budget is read back by its key's name. The config has only so many of those,
                // and unlike the hashes of clients' own keys they hold no colon.
                let key = if key.contains(':') { OTHER } else { key };
                labels = (hour, key, labels.2, OTHER, purpose);
                if lines.len() >= MAX_LINES_UNWRITTEN {
                    let oldest = lines.values().map(|line| line.hour).min();
                    labels = (oldest.unwrap_or(hour), key, OTHER, OTHER, purpose);
                }
                id = self.hasher.hash_one(labels);
            }
            let line = lines.entry(id).or_insert_with(|| Line {
                id,
                hour: labels.0,
                key: stored_name(labels.1.into()),
                provider: stored_name(labels.2.into()),
                model: stored_name(labels.3.into()),
                purpose,
                counts: [0; 5],
                cost: 0.0,
            });
            let usage = call.usage;
            let counts = [
                1,
                call.estimated.into(),
                usage.input,
                usage.cached_input,
                usage.output,
            ];
            for (total, more) in line.counts.iter_mut().zip(counts) {
                *total += token_count(more);
            }
            if call.cost.is_finite() {
                line.cost += call.cost;
            }
        }
    }

    pub fn unwritten(&self) -> Vec<Line> {
        let lines = lock(&self.lines);
        lines
            .values()
            .filter(|line| line.counts[0] > 0)
            .cloned()
            .collect()
    }

    /// Subtracts what has been written. This hour's empty lines stay, so that `MAX_LINES` holds for
    /// the whole hour.
    pub fn subtract_written(&self, written: &[Line], now: i64) {
        let mut lines = lock(&self.lines);
        for written in written {
            if let Some(line) = lines.get_mut(&written.id) {
                for (total, done) in line.counts.iter_mut().zip(written.counts) {
                    *total -= done;
                }
                line.cost -= written.cost;
            }
        }
        lines.retain(|_, line| line.counts[0] > 0 || line.hour + HOUR > now);
    }
}

/// Adds the lines to both spend tables.
pub fn write(sql: &mut Sql, lines: &[Line]) -> Result<()> {
    // Every replica locks in the same order, which prevents deadlocks.
    let mut lines: Vec<_> = lines.iter().collect();
    lines.sort_by_key(|line| {
        (
            line.hour,
            &line.key,
            &line.provider,
            &line.model,
            line.purpose,
        )
    });
    let now = now();
    let rows = ["spend", "recent_spend"]
        .into_iter()
        .flat_map(|table| lines.iter().map(move |line| (table, line)));
    for (table, line) in rows {
        let [calls, estimated, input, cached, output] = line.counts;
        // A line is written within a moment of its calls, so this minute stands for theirs.
        let at = if table == "spend" {
            line.hour
        } else {
            (now - now % MINUTE).clamp(line.hour, line.hour + HOUR - MINUTE)
        };
        sql.execute(
            &format!(
                "INSERT INTO {table} AS spend VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             ON CONFLICT (at, key, provider, model, purpose) DO UPDATE SET
                calls = spend.calls + excluded.calls,
                estimated_calls = spend.estimated_calls + excluded.estimated_calls,
                input_tokens = spend.input_tokens + excluded.input_tokens,
                cached_input_tokens = spend.cached_input_tokens + excluded.cached_input_tokens,
                output_tokens = spend.output_tokens + excluded.output_tokens,
                cost = spend.cost + excluded.cost"
            ),
            &params![
                at,
                &line.key,
                &line.provider,
                &line.model,
                line.purpose,
                calls,
                estimated,
                input,
                cached,
                output,
                line.cost,
            ],
        )?;
    }
    Ok(())
}
