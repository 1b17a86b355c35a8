//! Adds a batch of turns to the tables `totals` and `counts`: sums by the minute and by the hour,
//! which `read` uses so that no page has to scan every turn.

use std::collections::BTreeMap;

use crate::ledger::entry::Entry;
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::time::{HOUR, MINUTE};

pub fn add(sql: &mut Sql, entries: &[&Entry]) -> Result<()> {
    // Every replica writes the rows in the same order, which prevents deadlocks.
    let mut totals = BTreeMap::<_, [i64; 4]>::new();
    let mut counts = BTreeMap::<_, i64>::new();
    for entry in entries {
        for span in [MINUTE, HOUR] {
            let (at, key) = (entry.at - entry.at.rem_euclid(span), &entry.key);
            let (mode, outcome) = (entry.mode.as_str(), entry.outcome.as_str());
            let sums = totals.entry((span, at, key, entry.task(), mode, outcome));
            let amounts = [1, entry.tokens, entry.clarify_tokens, entry.repair_tokens];
            for (sum, amount) in sums.or_default().iter_mut().zip(amounts) {
                *sum += amount;
            }
            for (task, effect, names) in &entry.counts {
                for (name, count) in names {
                    let sum = counts.entry((span, at, key, task, &**effect, &**name));
                    *sum.or_default() += count.cast_signed();
                }
            }
        }
    }
    for ((span, at, key, task, mode, outcome), [turns, tokens, clarify, repair]) in totals {
        sql.execute(
            "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             ON CONFLICT (span, at, key, task, mode, outcome) DO UPDATE SET
                turns = totals.turns + excluded.turns, tokens = totals.tokens + excluded.tokens,
                clarify_tokens = totals.clarify_tokens + excluded.clarify_tokens,
                repair_tokens = totals.repair_tokens + excluded.repair_tokens",
            &params![
                span, at, key, task, mode, outcome, turns, tokens, clarify, repair
            ],
        )?;
    }
    for ((span, at, key, task, effect, name), count) in counts {
        sql.execute(
            "INSERT INTO counts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT (span, at, key, task, effect, name)
             DO UPDATE SET count = counts.count + excluded.count",
            &params![span, at, key, task, effect, name, count],
        )?;
    }
    Ok(())
}
