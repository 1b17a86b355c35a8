//! Uses up the answers that a reply's calls rest on, before those calls leave.
//!
//! What a turn recalled may be out of date by the time that the model has replied. The claim is the
//! only authority: one transaction, under the session's lock, that finds each answer still unused
//! and not overruled.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::Ledger;
use super::error::{LedgerError, Result};
use super::ids::session_origin;
use super::sql::{Json, Sql, params};
use super::text::stored_name;
use super::time::{RETRY_WINDOW, now};
use crate::gate::{Digest, UsedAnswer};
use crate::wire::Call;

/// The database enforces it, so a claim that was given up on cannot commit afterwards.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(2);

/// The turn that wants to use some answers.
pub struct Claimant<'a> {
    pub key: &'a str,
    pub session: &'a str,
    /// The reply's id.
    pub id: &'a str,
    /// See [`Digest::of_turn`].
    pub turn: Digest,
}

#[derive(Deserialize)]
struct StoredClaim {
    state: String,
    answered_at: Option<i64>,
    delivered_position: Option<i64>,
    call_ids: Option<Json>,
}

impl Ledger {
    /// Claims all of the answers or none, and returns whether the calls may leave. On a retry of
    /// the turn that claimed an answer, its calls get the ids that they had then.
    pub async fn claim(
        &self,
        by: Claimant<'_>,
        answers: &[UsedAnswer],
        calls: &mut [Call],
    ) -> bool {
        let ids_of = |answer: &UsedAnswer| -> Vec<String> {
            let own = answer.calls.iter().filter_map(|&at| calls.get(at));
            own.map(|call| stored_name(call.id.clone())).collect()
        };
        let wanted: Vec<_> = answers.iter().map(|it| (it.clone(), ids_of(it))).collect();
        let (origin, reply, turn) = (
            session_origin(by.key, by.session),
            by.id.to_owned(),
            by.turn.short(),
        );
        let work = move |sql: &mut Sql| {
            sql.durable_transaction(|sql| {
                sql.lock([origin])?;
                let claims = wanted.iter();
                claims
                    .map(|(answer, ids)| claim(sql, answer, ids, &reply, turn))
                    .collect::<Result<Vec<_>>>()
            })
        };
        match self.shared.store.run(CLAIM_TIMEOUT, work).await {
            Ok(claimed) => {
                for (answer, ids) in answers.iter().zip(claimed) {
                    for (&at, id) in answer.calls.iter().zip(ids) {
                        set_id(calls, at, id);
                    }
                }
                true
            }
            Err(LedgerError::Conflict(_)) => false,
            Err(error) => {
                tracing::error!(id = by.id, "an answered call is held: {error}");
                self.shared.monitor.mark_down(&error);
                false
            }
        }
    }
}

/// Returns the ids that the answer's calls must have.
fn claim(
    sql: &mut Sql,
    answer: &UsedAnswer,
    ids: &[String],
    reply: &str,
    turn: i64,
) -> Result<Vec<String>> {
    let gone = || LedgerError::Conflict("the answer is used or withdrawn".into());
    let query =
        "SELECT state, answered_at, delivered_position, call_ids FROM questions WHERE id = ?1";
    let stored: StoredClaim = sql.row(query, &params![&answer.id])?.ok_or_else(gone)?;
    if stored.answered_at != answer.answered_at {
        return Err(gone());
    }
    if let Some(Json(first)) = stored.call_ids {
        let first: Vec<String> = serde_json::from_value(first).unwrap_or_default();
        let is_retry = stored.delivered_position == Some(turn) && first.len() == ids.len();
        return is_retry.then_some(first).ok_or_else(gone);
    }
    if stored.state != "answered" {
        return Err(gone());
    }
    let at = now();
    // `erase_answer_at` is null with `store_text`, and then stays null.
    sql.execute(
        "UPDATE questions SET state = 'filled', call_ids = ?1, delivered_by = ?2, delivered_at = ?3,
            delivered_position = ?4,
            erase_answer_at = CASE WHEN erase_answer_at > ?5 THEN ?5 ELSE erase_answer_at END
         WHERE id = ?6",
        &params![
            &json!(ids).to_string(),
            reply,
            at,
            turn,
            at + RETRY_WINDOW,
            &answer.id
        ],
    )?;
    sql.execute(
        "INSERT INTO events (at, kind, key, session, task, field, question, turn)
         SELECT ?1, 'filled', key, session, task, field, id, ?2 FROM questions WHERE id = ?3",
        &params![at.max(stored.answered_at.unwrap_or(0)), reply, &answer.id],
    )?;
    Ok(ids.to_vec())
}

/// Some providers number their calls, so another call of the reply may have the id already.
fn set_id(calls: &mut [Call], at: usize, id: String) {
    let other = calls.iter().position(|call| call.id == id);
    let Some(call) = calls.get_mut(at) else {
        return;
    };
    let own = std::mem::replace(&mut call.id, id);
    if let Some(other) = other.filter(|other| *other != at) {
        calls[other].id = own;
    }
}
