//! Sums over any period, from the coarsest stored rows that fit inside it.

use jiff::Timestamp;

use super::Filter;
use super::filter::Conditions;
use crate::ledger::names::{HOUR, MINUTE};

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

/// Cuts a period into parts, each of whole spans: the span's length, the start and the end.
/// `spans` begins with the longest and ends with 1.
pub fn cut((from, to): (i64, i64), spans: &[i64]) -> Vec<(i64, i64, i64)> {
    let Some((&span, finer)) = spans.split_first().filter(|_| from < to) else {
        return Vec::new();
    };
    let (first, last) = ((from + span - 1) / span * span, to / span * span);
    match first < last {
        true => [
            cut((from, first), finer),
            vec![(span, first, last)],
            cut((last, to), finer),
        ]
        .concat(),
        false => cut((from, to), finer),
    }
}

/// A subquery with the columns of `totals`, for the filter's times. No row straddles a multiple of `step`.
pub fn rows(filter: &Filter, step: i64) -> String {
    const SUMS: &str =
        "at, key, task, mode, outcome, turns, calls, stops, tokens, clarify_tokens, repair_tokens";
    const TURNS: &str = "at, key, COALESCE(task, ''), mode, outcome, 1, CASE WHEN outcome = 'deliver' THEN 1 ELSE 0 END, 0,
        tokens, clarify_tokens, repair_tokens";
    let spans: Vec<_> = [HOUR, MINUTE, 1]
        .into_iter()
        .filter(|span| step % span == 0)
        .collect();
    let mut parts = vec![format!("SELECT {SUMS} FROM totals WHERE span = 0")];
    for (span, from, to) in cut(filter.period(), &spans) {
        parts.push(format!(
            "SELECT {SUMS} FROM totals WHERE span = {span} AND at >= {from} AND at < {to}"
        ));
        parts.extend(
            (span == 1)
                .then(|| format!("SELECT {TURNS} FROM turns WHERE at >= {from} AND at < {to}")),
        );
    }
    format!("({}) AS totals", parts.join(" UNION ALL "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_covered_once_by_the_longest_spans() {
        assert_eq!(
            cut((7, 345), &[100, 10, 1]),
            [
                (1, 7, 10),
                (10, 10, 100),
                (100, 100, 300),
                (10, 300, 340),
                (1, 340, 345)
            ]
        );
        assert_eq!(cut((12, 15), &[100, 10, 1]), [(1, 12, 15)]);
    }
}
