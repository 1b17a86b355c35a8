//! Adds a batch of turns to the `totals` table: sums by the minute and by the hour, which
//! `read::totals` uses so that no page has to scan every turn.

use std::collections::BTreeMap;

use crate::gate::Outcome;
use crate::ledger::entry::Entry;
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::time::{HOUR, MINUTE};

pub fn add(sql: &mut Sql, entries: &[&Entry]) -> Result<()> {
    // Every replica writes the rows in the same order, which prevents deadlocks.
    let mut rows = BTreeMap::<_, [i64; 6]>::new();
    for entry in entries {
        let mut add = |spans: &[i64], task, mode, amounts: [i64; 6]| {
            for span in spans {
                let row = rows.entry((
                    *span,
                    entry.at - entry.at.rem_euclid(*span),
                    &entry.key,
                    task,
                    mode,
                    entry.outcome.as_str(),
                ));
                row.or_default()
                    .iter_mut()
                    .zip(amounts)
                    .for_each(|(sum, amount)| *sum += amount);
            }
        };
        let (mode, delivers) = (
            entry.mode.as_str(),
            i64::from(entry.outcome == Outcome::Deliver),
        );
        add(
            &[MINUTE, HOUR],
            entry.task(),
            mode,
            [
                1,
                delivers,
                0,
                entry.tokens,
                entry.clarify_tokens,
                entry.repair_tokens,
            ],
        );
        // The turn's own row counts one delivered call. Each further call is added here.
        let leading = entry.delivered.iter().position(|task| task == entry.task());
        for (_, task) in entry
            .delivered
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(*at) != leading)
        {
            add(&[1, MINUTE, HOUR], task, mode, [0, 1, 0, 0, 0, 0]);
        }
        for stop in &entry.stops {
            add(
                &[1, MINUTE, HOUR],
                &stop.task,
                stop.mode.as_str(),
                [0, 0, 1, 0, 0, 0],
            );
        }
    }
    for ((span, at, key, task, mode, outcome), [turns, calls, stops, tokens, clarify, repair]) in
        rows
    {
        sql.execute(
            "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
             ON CONFLICT (span, at, key, task, mode, outcome) DO UPDATE SET
                turns = totals.turns + excluded.turns, calls = totals.calls + excluded.calls,
                stops = totals.stops + excluded.stops, tokens = totals.tokens + excluded.tokens,
                clarify_tokens = totals.clarify_tokens + excluded.clarify_tokens,
                repair_tokens = totals.repair_tokens + excluded.repair_tokens",
            &params![
                span, at, key, task, mode, outcome, turns, calls, stops, tokens, clarify, repair
            ],
        )?;
    }
    Ok(())
}
