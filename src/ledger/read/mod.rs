//! The queries behind the admin API and `clarigate report`, as methods of [`Store`](super::Store).
//!
//! The result types are serialised as they are, so their field names are public formats. This file
//! holds the SQL fragments that several queries share.

mod contracts;
mod events;
mod filter;
mod measures;
mod questions;
mod runs;
mod series;
mod spend;
mod stops;
mod tasks;
mod totals;

pub use events::EventQuery;
pub use filter::{Filter, Paging, parse_time};
pub use measures::Measures;
pub use questions::QuestionQuery;
pub use runs::Run;
pub use spend::SpendLine;
pub use stops::{StopQuery, StoredCase};
pub use tasks::NotReady;

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The SQL for a sum that is 0 over no rows, and a whole number in both databases.
fn sum(of: &str) -> String {
    format!("CAST(COALESCE(SUM({of}), 0) AS BIGINT)")
}

/// The SQL for columns that each count the rows that meet a condition.
fn counts(columns: &[(&str, &str)]) -> String {
    let count =
        |(name, condition): &(_, _)| format!("COUNT(*) FILTER (WHERE {condition}) AS {name}");
    columns.iter().map(count).collect::<Vec<_>>().join(", ")
}

/// The same over the rows of `totals`, each of which stands for several turns.
fn turn_counts(columns: &[(&str, &str)]) -> String {
    let count = |(name, condition): &(_, _)| {
        format!(
            "{} AS {name}",
            sum(&format!("CASE WHEN {condition} THEN turns END"))
        )
    };
    columns.iter().map(count).collect::<Vec<_>>().join(", ")
}

/// Outcomes are stored by name, so a new one needs only a line here and a field in `Turns`.
const OUTCOMES: &[(&str, &str)] = &[
    ("pass", "outcome = 'pass'"),
    ("deliver", "outcome = 'deliver'"),
    ("ask", "outcome = 'ask'"),
    ("escalate", "outcome = 'escalate'"),
    ("deny", "outcome = 'deny'"),
    ("reject", "outcome = 'reject'"),
];

/// The tokens that a turn spent on asking: all but repairs where it shipped a question.
const CLARIFYING_TOKENS: &str = "CASE WHEN mode = 'enforce' AND outcome IN ('ask', 'escalate') \
                                 THEN tokens - repair_tokens ELSE clarify_tokens END";
