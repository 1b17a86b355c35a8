//! Keeps a session's escalations in step with its conversation: one entry for each held call, which
//! ends only where the gate says that this very call was withdrawn or delivered.

use serde::Deserialize;

use super::NewEvent;
use crate::gate::{Ending, EscalatedCall};
use crate::ledger::entry::{Entry, SentQuestion};
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};
use crate::ledger::time::{DECLINE_LASTS, RETRY_WINDOW};

/// The columns that say which call an escalation is about.
#[derive(Deserialize)]
pub struct StoredBinding {
    binding: Option<String>,
    proposed_hash: Option<String>,
    is_requested: i64,
}

impl StoredBinding {
    /// A row of schema 1 has no binding, and gets one that fits any call.
    pub fn read(&self) -> EscalatedCall {
        let binding = self.binding.as_deref();
        EscalatedCall {
            binding: (binding.and_then(|text| serde_json::from_str(text).ok())).unwrap_or_default(),
            proposed: self.proposed_hash.clone(),
            is_requested: self.is_requested != 0,
        }
    }
}

#[derive(Deserialize)]
pub struct EarlierEscalation {
    pub id: String,
    pub position: i64,
    state: String,
    #[serde(flatten)]
    call: StoredBinding,
}

/// Finds the entry that a new escalation only repeats. That includes one that was answered, or even
/// used, without this turn knowing: a second entry could be approved a second time.
pub fn find_same(
    sql: &mut Sql,
    entry: &Entry,
    asked: &SentQuestion,
) -> Result<Option<EarlierEscalation>> {
    let earlier: Vec<EarlierEscalation> = sql.rows(
        "SELECT id, position, state, binding, proposed_hash, is_requested FROM questions
         WHERE origin = ?1 AND key = ?2 AND task = ?3 AND field = ?4 AND reason IS NOT NULL
         AND state <> 'cancelled' AND (state <> 'declined' OR COALESCE(answered_at, at) >= ?5)
         ORDER BY at DESC LIMIT 256",
        &params![
            entry.origin,
            &entry.key,
            entry.task(),
            &asked.field,
            entry.at - DECLINE_LASTS
        ],
    )?;
    let (call, known) = (asked.call.clone().unwrap_or_default(), &entry.escalations);
    for old in earlier {
        let is_waiting = matches!(old.state.as_str(), "open" | "halted");
        let is_live = match old.state.as_str() {
            "answered" | "declined" => !known.answered.contains(&old.id),
            _ => is_waiting || known.waiting.contains(&old.id),
        };
        let old_call = old.call.read();
        if is_live && (old.call.binding.is_none() || old_call.covers(&call)) {
            note_raised(sql, entry, &old.id)?;
            return Ok(Some(old));
        }
        if is_waiting && old_call.is_completed_by(&call) {
            close(sql, entry, &old.id, Ending::Withdrawn)?;
        }
    }
    Ok(None)
}

/// Notes that this turn spoke of an escalation, so that a "never mind" after it can be placed.
fn note_raised(sql: &mut Sql, entry: &Entry, id: &str) -> Result<()> {
    let statement = "UPDATE questions SET raised_at = ?1, raised_position = ?2
        WHERE id = ?3 AND raised_at <= ?1";
    sql.execute(statement, &params![entry.at, entry.position, id])
        .map(drop)
}

/// Ends an escalation, unless it has ended already. An unused answer is then good for nothing.
fn close(sql: &mut Sql, entry: &Entry, id: &str, ending: Ending) -> Result<()> {
    #[derive(Deserialize)]
    struct Closed {
        task: String,
        field: String,
    }
    let query = "SELECT task, field FROM questions
        WHERE id = ?1 AND state IN ('open', 'halted', 'answered')";
    let Some(Closed { task, field }) = sql.row(query, &params![id])? else {
        return Ok(());
    };
    let state = match ending {
        Ending::Withdrawn => "cancelled",
        Ending::Delivered if entry.assumed.contains(&field) => "assumed",
        Ending::Delivered => "filled",
    };
    let delivery = (ending == Ending::Delivered).then_some(entry);
    sql.execute(
        "UPDATE questions SET state = ?1, delivered_by = ?2, delivered_at = ?3,
            erase_answer_at = CASE WHEN erase_answer_at IS NOT NULL THEN CAST(?4 AS BIGINT) END
         WHERE id = ?5",
        &params![
            state,
            delivery.map(|turn| &turn.id),
            delivery.map(|turn| turn.at),
            entry.at,
            id
        ],
    )?;
    // `batch` adds the `assumed` event.
    if state != "assumed" {
        let event = NewEvent::on_turn(state, entry, &task, &field);
        event.about(Some(id)).insert(sql)?;
    }
    Ok(())
}

/// Writes what the turn has made of the session's earlier escalations.
pub fn end(sql: &mut Sql, entry: &Entry) -> Result<()> {
    for (id, ending) in &entry.escalations.ended {
        close(sql, entry, id, *ending)?;
    }
    for id in &entry.reads_back {
        note_raised(sql, entry, id)?;
    }
    for id in &entry.tells_declines {
        sql.execute(
            "UPDATE questions SET delivered_position = ?1, delivered_at = ?2,
             erase_answer_at = CASE WHEN erase_answer_at > ?3 THEN ?3 ELSE erase_answer_at END
             WHERE id = ?4 AND state = 'declined' AND delivered_at IS NULL",
            &params![
                entry.escalations.turn,
                entry.at,
                entry.at + RETRY_WINDOW,
                id
            ],
        )?;
    }
    Ok(())
}
