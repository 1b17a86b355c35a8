//! Keeps a session's escalations in step with its conversation: one for each held call, closed when
//! the call changes or the person withdraws the request.

use serde::Deserialize;

use super::NewEvent;
use crate::gate::Binding;
use crate::ledger::entry::{Entry, SentQuestion};
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::time::RETRY_WINDOW;

#[derive(Deserialize)]
pub struct PendingEscalation {
    pub id: String,
    pub position: i64,
    task: String,
    field: String,
    state: String,
    answered_at: Option<i64>,
    binding: Option<String>,
    proposed_hash: Option<String>,
}

/// Parses the `binding` column. A row of schema 1 has none, and gets a binding that fits any call.
pub fn binding_of(stored: Option<&str>) -> Binding {
    stored
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or_default()
}

/// The conversation's escalations that wait, or whose answer has not been used. Newest first.
fn unsettled(sql: &mut Sql, entry: &Entry) -> Result<Vec<PendingEscalation>> {
    sql.rows(
        "SELECT id, position, task, field, state, answered_at, binding, proposed_hash
         FROM questions WHERE origin = ?1 AND key = ?2 AND reason IS NOT NULL
         AND state IN ('open', 'halted', 'answered')
         ORDER BY at DESC LIMIT 64",
        &params![entry.origin, &entry.key],
    )
}

fn cancel(sql: &mut Sql, entry: &Entry, waiting: &PendingEscalation) -> Result<()> {
    let statement = "UPDATE questions SET state = 'cancelled', answer = NULL,
        erase_answer_at = CASE WHEN erase_answer_at IS NOT NULL THEN CAST(?1 AS BIGINT) END
        WHERE id = ?2";
    sql.execute(statement, &params![entry.at, &waiting.id])?;
    NewEvent::on_turn("cancelled", entry, &waiting.task, &waiting.field)
        .about(Some(&waiting.id))
        .insert(sql)
}

/// Finds the waiting escalation that this one repeats. It closes those for the same field whose
/// call has changed.
pub fn find_or_close(
    sql: &mut Sql,
    entry: &Entry,
    asked: &SentQuestion,
) -> Result<Option<PendingEscalation>> {
    let mut same = None;
    // An answer given while this turn ran came too late for it, and is still good.
    let is_waiting =
        |old: &PendingEscalation| old.state != "answered" || old.answered_at > Some(entry.at);
    for old in unsettled(sql, entry)?
        .into_iter()
        .filter(|old| old.task == entry.task() && old.field == asked.field)
        .filter(is_waiting)
    {
        let is_same_call = binding_of(old.binding.as_deref())
            .agrees_with(&asked.binding.clone().unwrap_or_default());
        // A model's guesses vary, so a new proposed value counts only if the person gave it.
        if is_same_call
            && (!asked.is_requested
                || old.proposed_hash == asked.proposed_hash
                || old.binding.is_none())
        {
            same.get_or_insert(old);
        } else if old.state != "answered" {
            cancel(sql, entry, &old)?;
        }
    }
    Ok(same)
}

/// Closes what the person has called off, and notes that they were told of a decline.
pub fn end(sql: &mut Sql, entry: &Entry) -> Result<()> {
    if entry.calls_off {
        unsettled(sql, entry)?
            .iter()
            .try_for_each(|waiting| cancel(sql, entry, waiting))?;
    }
    if let Some(id) = &entry.tells_decline {
        sql.execute(
            "UPDATE questions SET delivered_position = ?1, delivered_at = ?2,
             erase_answer_at = CASE WHEN erase_answer_at > ?3 THEN ?3 ELSE erase_answer_at END
             WHERE id = ?4 AND delivered_at IS NULL",
            &params![entry.position, entry.at, entry.at + RETRY_WINDOW, id],
        )?;
    }
    Ok(())
}
