//! The writes that the writer thread runs on a timer: halting unanswered questions, erasing used
//! answers, limiting cases and applying retention. Every replica runs them, and each change is made
//! once.

use serde::Deserialize;

use super::NewEvent;
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::time::{DAY, HOUR, RECENT_SPEND, now};

/// Small enough that a question never waits long behind it.
const ROWS_AT_ONCE: u64 = 2000;
const CASE_BYTES: i64 = 256 << 20;
/// So many escalations can go on waiting after their retention has ended.
const MAX_OVERDUE: u64 = 10_000;

/// Halts the open questions whose silence window has passed, and returns how many.
pub fn halt_unanswered(sql: &mut Sql, now: i64) -> Result<u64> {
    #[derive(Deserialize)]
    struct Halted {
        id: String,
        halts_at: i64,
    }
    let due = "SELECT id FROM questions WHERE state = 'open' AND halts_at <= ?1 LIMIT 500";
    if !sql.exists(due, &params![now])? {
        return Ok(0);
    }
    sql.transaction(|sql| {
        let statement = format!(
            "UPDATE questions SET state = 'halted' WHERE id IN ({due} {}) AND state = 'open'
             RETURNING id, halts_at",
            sql.skip_locked()
        );
        let halted: Vec<Halted> = sql.rows(&statement, &params![now])?;
        for question in &halted {
            NewEvent::insert_between_turns(sql, "halted", &question.id, question.halts_at)?;
        }
        Ok(halted.len() as u64)
    })
}

/// Erases the answers that were stored only until their use.
pub fn erase_used_answers(sql: &mut Sql, now: i64) -> Result<()> {
    let due = "SELECT id FROM questions WHERE erase_answer_at <= ?1
        ORDER BY erase_answer_at, id LIMIT 500";
    if sql.exists(due, &params![now])? {
        sql.transaction(|sql| {
            sql.execute(
                &format!("UPDATE events SET answer = NULL WHERE question IN ({due})"),
                &params![now],
            )?;
            sql.execute(
                &format!(
                    "UPDATE questions SET answer = NULL, erase_answer_at = NULL WHERE id IN ({due})"
                ),
                &params![now],
            )
        })?;
        sql.truncate_wal()?;
    }
    Ok(())
}

/// Deletes the oldest cases while they take too much room, those that nobody reviewed first, and of
/// those the samples.
pub fn trim_cases(sql: &mut Sql) -> Result<()> {
    let stored: i64 = sql
        .value(
            "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM cases",
            &[],
        )?
        .unwrap_or(0);
    if stored > CASE_BYTES {
        sql.execute(
            "DELETE FROM cases WHERE id IN (SELECT id FROM (
                SELECT id, SUM(bytes) OVER (ORDER BY
                    (EXISTS (SELECT 1 FROM stops WHERE turn = cases.id AND review IS NOT NULL)
                    OR EXISTS (SELECT 1 FROM deliveries WHERE turn = cases.id AND review IS NOT NULL)
                    ) DESC, EXISTS (SELECT 1 FROM stops WHERE turn = cases.id) DESC,
                    at DESC, id) AS kept
                FROM cases) AS ranked WHERE kept > CAST(?1 AS BIGINT))",
            &params![CASE_BYTES / 10 * 9],
        )?;
    }
    Ok(())
}

/// Deletes up to `ROWS_AT_ONCE` rows older than `cutoff` from each table, and returns true if there
/// may be more. `keeps_month` leaves the spend that a monthly budget counts.
pub fn delete_some_before(sql: &mut Sql, cutoff: i64, keeps_month: bool) -> Result<bool> {
    let mut has_more = false;
    // An escalation stays while it waits. Once answered, its age counts from the answer or its use.
    let is_over = format!(
        "AND (reason IS NULL OR COALESCE(answered_at, at) < ?1 AND COALESCE(delivered_at, at) < ?1
            AND id NOT IN (SELECT id FROM questions
                WHERE reason IS NOT NULL AND state IN ('open', 'halted') AND at < ?1
                ORDER BY at DESC, id LIMIT {MAX_OVERDUE}))"
    );
    for table in [
        "turns",
        "questions",
        "events",
        "fingerprints",
        "omissions",
        "visitors",
        "webhooks",
        "notes",
        "spend",
        "recent_spend",
        "stops",
        "deliveries",
        "cases",
        "totals",
        "counts",
    ] {
        // A sum is dated by the start of its period.
        let cutoff = match table {
            "spend" if keeps_month => cutoff.min(now() - 32 * DAY),
            "spend" => cutoff.saturating_sub(HOUR),
            "recent_spend" => cutoff.saturating_sub(HOUR).max(now() - RECENT_SPEND - HOUR),
            _ => cutoff,
        };
        let has_ended = match table {
            "totals" | "counts" => "AND at + span <= ?1",
            "questions" => &is_over,
            _ => "",
        };
        let old = format!("FROM {table} WHERE at < ?1 {has_ended}");
        if sql.exists(&format!("SELECT 1 {old} LIMIT 1"), &params![cutoff])? {
            let (row, skip_locked) = (sql.row_id(), sql.skip_locked());
            let statement = format!(
                "DELETE {old} AND {row} IN (SELECT {row} {old} LIMIT {ROWS_AT_ONCE} {skip_locked})"
            );
            has_more |= sql.execute(&statement, &params![cutoff])? == ROWS_AT_ONCE;
        }
    }
    Ok(has_more)
}
