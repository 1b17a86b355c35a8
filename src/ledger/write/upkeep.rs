//! What time alone does to the records. Any replica may do it, and each change is made once.

use serde::Deserialize;

use super::Event;
use crate::ledger::error::Result;
use crate::ledger::names::HOUR;
use crate::ledger::sql::{Sql, params};

/// Small enough that a question never waits long behind it.
const ROWS_AT_ONCE: u64 = 2000;

/// Returns how many questions it halted.
pub fn halt_silent(sql: &mut Sql, now: i64) -> Result<u64> {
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
            sql.unclaimed()
        );
        let halted: Vec<Halted> = sql.rows(&statement, &params![now])?;
        for question in &halted {
            Event::insert_between_turns(sql, "halted", &question.id, question.halts_at)?;
        }
        Ok(halted.len() as u64)
    })
}

pub fn erase_used_answers(sql: &mut Sql, now: i64) -> Result<()> {
    let due = "SELECT id FROM questions WHERE erase_answer_at <= ?1 LIMIT 500";
    if sql.exists(due, &params![now])? {
        let statement = format!(
            "UPDATE questions SET answer = NULL, erase_answer_at = NULL WHERE id IN ({due} {})",
            sql.unclaimed()
        );
        sql.execute(&statement, &params![now])?;
        sql.drop_old_pages()?;
    }
    Ok(())
}

/// True if there may be more to delete.
pub fn delete_some_before(sql: &mut Sql, cutoff: i64) -> Result<bool> {
    let mut has_more = false;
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
    ] {
        // A row of spend is dated by the start of its hour.
        let cutoff = if table == "spend" {
            cutoff.saturating_sub(HOUR)
        } else {
            cutoff
        };
        let old = format!("FROM {table} WHERE at < ?1");
        if sql.exists(&format!("SELECT 1 {old} LIMIT 1"), &params![cutoff])? {
            let (row, unclaimed) = (sql.row_id(), sql.unclaimed());
            let statement = format!(
                "DELETE {old} AND {row} IN (SELECT {row} {old} LIMIT {ROWS_AT_ONCE} {unclaimed})"
            );
            has_more |= sql.execute(&statement, &params![cutoff])? == ROWS_AT_ONCE;
        }
    }
    Ok(has_more)
}
