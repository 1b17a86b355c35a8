//! Builds the subquery from which the measures and the series count turns and tokens.
//!
//! It reads whole hours and minutes from the `totals` table, and only the edges of the period from
//! `turns`.

use jiff::Timestamp;

use super::Filter;
use super::filter::Conditions;
use crate::ledger::time::{HOUR, MINUTE};

/// Later than any record.
const END_OF_TIME: i64 = 1 << 50;

impl Filter {
    /// In milliseconds, the end not included.
    pub(super) fn period(&self) -> (i64, i64) {
        (
            self.since.map_or(0, Timestamp::as_millisecond).max(0),
            self.until.map_or(END_OF_TIME, Timestamp::as_millisecond),
        )
    }

    /// The conditions on key and task alone.
    pub(super) fn at_any_time(&self) -> Conditions<'_> {
        Conditions::default()
            .and_name("key", self.key.as_ref())
            .and_name("task", self.task.as_ref())
    }
}

/// Splits a period into parts of whole spans, and returns the span, start and end of each. `spans`
/// is ordered from the longest to the shortest.
pub fn split_period((from, to): (i64, i64), spans: &[i64]) -> Vec<(i64, i64, i64)> {
    let Some((&span, finer)) = spans.split_first().filter(|_| from < to) else {
        return Vec::new();
    };
    let (first, last) = ((from + span - 1) / span * span, to / span * span);
    match first < last {
        true => [
            split_period((from, first), finer),
            vec![(span, first, last)],
            split_period((last, to), finer),
        ]
        .concat(),
        false => split_period((from, to), finer),
    }
}

/// A subquery with the columns of `totals`, for the filter's times. No row crosses a multiple of
/// `step`, so the rows can be grouped by it.
pub fn rows(filter: &Filter, step: i64) -> String {
    const SUMS: &str = "at, key, task, mode, outcome, turns, tokens, clarify_tokens, repair_tokens";
    const TURNS: &str =
        "at, key, COALESCE(task, ''), mode, outcome, 1, tokens, clarify_tokens, repair_tokens";
    let spans: Vec<_> = [HOUR, MINUTE, 1]
        .into_iter()
        .filter(|span| step % span == 0)
        .collect();
    // The first part has no rows. It names the columns, even for an empty period.
    let mut parts = vec![format!("SELECT {SUMS} FROM totals WHERE span = 0")];
    for (span, from, to) in split_period(filter.period(), &spans) {
        let during = format!("at >= {from} AND at < {to}");
        parts.push(match span {
            1 => format!("SELECT {TURNS} FROM turns WHERE {during}"),
            _ => format!("SELECT {SUMS} FROM totals WHERE span = {span} AND {during}"),
        });
    }
    format!("({}) AS totals", parts.join(" UNION ALL "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_covered_once_by_the_longest_spans() {
        assert_eq!(
            split_period((7, 345), &[100, 10, 1]),
            [
                (1, 7, 10),
                (10, 10, 100),
                (100, 100, 300),
                (10, 300, 340),
                (1, 340, 345)
            ]
        );
        assert_eq!(split_period((12, 15), &[100, 10, 1]), [(1, 12, 15)]);
    }
}
