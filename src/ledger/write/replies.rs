//! Updates earlier questions from a later turn. The gate reports what became of each question in
//! the history, and this module finds its row and records the change of state.

use serde::Deserialize;

use super::{AppliedChanges, NewEvent};
use crate::gate::{Mode, QuestionKind, QuestionOutcome};
use crate::ledger::entry::{EarlierOutcome, Entry};
use crate::ledger::error::Result;
use crate::ledger::ids::combine;
use crate::ledger::sql::{Sql, params};

const COLUMNS: &str = "id, at, conversation, position, task, field, kind, reason, state, \
                       answered_at, reply_position, delivered_by";

#[derive(Clone, Deserialize)]
struct StoredQuestion {
    id: String,
    at: i64,
    conversation: i64,
    position: i64,
    task: String,
    field: String,
    kind: QuestionKind,
    reason: Option<String>,
    state: String,
    answered_at: Option<i64>,
    reply_position: Option<i64>,
    delivered_by: Option<String>,
}

/// Whether a turn's history holds anything that is not known to be stored.
pub enum HistoryChanges {
    AlreadyStored { conversation: Option<i64> },
    New(Vec<i64>),
}

impl HistoryChanges {
    pub fn of(entry: &Entry, applied: &AppliedChanges) -> Self {
        let changes = entry.earlier.iter().map(|earlier| {
            let delivers = entry.delivers(&earlier.task).into();
            let hashes = [
                entry.origin,
                earlier.position,
                earlier.reply_position,
                delivers,
            ];
            combine(
                &hashes,
                &[&earlier.task, &earlier.field, state_after(earlier.outcome)],
            )
        });
        let changes: Vec<_> = changes.collect();
        // The latest reply is always looked up: another person may have used the same words.
        let is_fresh = |earlier: &EarlierOutcome| earlier.reply_position == entry.position;
        let known: Option<Vec<_>> = changes.iter().map(|change| applied.0.get(change)).collect();
        match known {
            Some(known) if !entry.earlier.iter().any(is_fresh) => Self::AlreadyStored {
                conversation: known.last().and_then(|conversation| **conversation),
            },
            _ => Self::New(changes),
        }
    }
}

/// Applies each transition once, and returns the conversation of the latest question.
pub fn apply(sql: &mut Sql, entry: &Entry) -> Result<Option<i64>> {
    let found = match entry.session {
        Some(_) => find_in_session(sql, entry)?,
        None => find_without_session(sql, entry)?,
    };
    let mut conversation = None;
    for (earlier, mut question) in entry.earlier.iter().zip(found) {
        if let QuestionOutcome::Ignored { called_at } = earlier.outcome {
            let unnamed = question.as_ref().filter(|_| entry.session.is_none());
            let earliest = unnamed.map_or(i64::MIN, |question| question.at);
            NewEvent::on_turn("proceeded", entry, &earlier.task, &earlier.field)
                .about(question.as_ref().map(|question| question.id.as_str()))
                .insert_once_for(
                    sql,
                    entry.call_id(called_at.short(), &earlier.task),
                    earliest,
                )?;
        }
        if let Some(question) = &mut question {
            question.advance(sql, entry, earlier.outcome, earlier.reply_position)?;
            question.mark_escalation(sql, entry)?;
            question.mark_delivery(sql, entry)?;
            conversation = Some(question.conversation);
        }
    }
    Ok(conversation)
}

/// A delivery ends the session's questions about that task that the client did not echo.
pub fn finish_session(sql: &mut Sql, entry: &Entry) -> Result<()> {
    for mut question in of_session(sql, entry)?.into_iter().rev() {
        if question.reason.is_some()
            || question.delivered_by.is_some()
            || !entry.delivers(&question.task)
        {
            continue;
        }
        if question.is_waiting() && entry.mode == Mode::Enforce {
            let outcome = match question.kind {
                _ if question.position == entry.position => continue,
                _ if entry.assumed.contains(&question.field) => QuestionOutcome::Answered,
                QuestionKind::Confirmation => QuestionOutcome::Confirmed,
                _ => QuestionOutcome::Filled,
            };
            question.advance(sql, entry, outcome, entry.position)?;
        }
        question.mark_delivery(sql, entry)?;
    }
    Ok(())
}

/// Newest first.
fn of_session(sql: &mut Sql, entry: &Entry) -> Result<Vec<StoredQuestion>> {
    let query = format!(
        "SELECT {COLUMNS} FROM questions WHERE origin = ?1 AND key = ?2
         ORDER BY at DESC, id DESC LIMIT 256"
    );
    sql.rows(&query, &params![entry.origin, &entry.key])
}

fn find_in_session(sql: &mut Sql, entry: &Entry) -> Result<Vec<Option<StoredQuestion>>> {
    let mut free = of_session(sql, entry)?;
    let mut found = vec![None; entry.earlier.len()];
    // A client that trims its history moves every position, and leaves only task and field.
    for by_position in [true, false] {
        for (earlier, slot) in entry.earlier.iter().zip(&mut found).rev() {
            let fits = |question: &StoredQuestion| {
                question.is_about(earlier)
                    && if by_position {
                        question.position == earlier.position
                    } else {
                        // One asked at this very position cannot be in the history yet.
                        question.position != entry.position
                    }
            };
            if let (None, Some(index)) = (&slot, free.iter().position(fits)) {
                *slot = Some(free.remove(index));
            }
        }
    }
    Ok(found)
}

/// Several people may have been asked at one position. Their replies tell them apart.
fn find_without_session(sql: &mut Sql, entry: &Entry) -> Result<Vec<Option<StoredQuestion>>> {
    let query = format!(
        "SELECT {COLUMNS} FROM questions WHERE origin = ?1 AND position = ?2 AND key = ?3
         ORDER BY at DESC, id DESC LIMIT 32"
    );
    let find = |earlier: &EarlierOutcome| {
        let params = params![entry.origin, earlier.position, &entry.key];
        let mut newest_first: Vec<StoredQuestion> = sql.rows(&query, &params)?;
        newest_first.retain(|question| question.is_about(earlier));
        let with_reply = |reply| newest_first.iter().position(|q| q.reply_position == reply);
        let index = match (with_reply(Some(earlier.reply_position)), with_reply(None)) {
            (Some(same), Some(waiting)) if earlier.reply_position == entry.position => {
                Some(same.min(waiting))
            }
            (same, waiting) => same.or(waiting).or((newest_first.len() == 1).then_some(0)),
        };
        Ok(index.map(|index| newest_first.swap_remove(index)))
    };
    entry.earlier.iter().map(find).collect()
}

fn state_after(outcome: QuestionOutcome) -> &'static str {
    match outcome {
        QuestionOutcome::Answered => "answered",
        QuestionOutcome::Filled => "filled",
        QuestionOutcome::Confirmed => "confirmed",
        QuestionOutcome::Cancelled => "cancelled",
        QuestionOutcome::Ignored { .. } => "ignored",
    }
}

impl StoredQuestion {
    fn is_about(&self, earlier: &EarlierOutcome) -> bool {
        self.reason.is_none() && self.task == earlier.task && self.field == earlier.field
    }

    /// Nobody has replied yet.
    fn is_waiting(&self) -> bool {
        matches!(self.state.as_str(), "open" | "halted")
    }

    /// It has not reached a final state.
    fn is_unsettled(&self) -> bool {
        self.is_waiting() || self.state == "answered"
    }

    /// Records the reply at the position `reply`, and moves the question to the state of `outcome`.
    fn advance(
        &mut self,
        sql: &mut Sql,
        entry: &Entry,
        outcome: QuestionOutcome,
        reply: i64,
    ) -> Result<()> {
        let is_reply = !matches!(outcome, QuestionOutcome::Ignored { .. });
        if self.is_waiting() {
            // Replicas' clocks differ a little.
            self.answered_at = is_reply.then_some(entry.at.max(self.at));
            sql.execute(
                "UPDATE questions SET answered_at = ?1, reply_position = ?2 WHERE id = ?3",
                &params![self.answered_at, reply, &self.id],
            )?;
            if is_reply {
                self.move_to(sql, entry, "answered")?;
            }
        }
        match state_after(outcome) {
            state if !self.is_unsettled() || state == self.state => Ok(()),
            // `apply` has added the `proceeded` event.
            state if !is_reply => self.set_state(sql, state),
            state => self.move_to(sql, entry, state),
        }
    }

    /// Ends the question if this turn escalates its field, so that the escalation's answer does not
    /// count as filling it.
    fn mark_escalation(&mut self, sql: &mut Sql, entry: &Entry) -> Result<()> {
        let escalation = entry
            .question
            .as_ref()
            .filter(|asked| asked.reason.is_some());
        let is_about_it =
            entry.task() == self.task && escalation.is_some_and(|it| it.field == self.field);
        if is_about_it && self.is_unsettled() && self.delivered_by.is_none() {
            // The new escalation adds the `escalated` event.
            self.set_state(sql, "escalated")?;
        }
        Ok(())
    }

    /// Records that this turn delivered the question's task.
    fn mark_delivery(&mut self, sql: &mut Sql, entry: &Entry) -> Result<()> {
        if self.delivered_by.is_some() || self.state == "cancelled" || !entry.delivers(&self.task) {
            return Ok(());
        }
        if self.is_unsettled() && entry.assumed.contains(&self.field) {
            // `batch` adds the `assumed` event.
            self.set_state(sql, "assumed")?;
        }
        sql.execute(
            "UPDATE questions SET delivered_by = ?1, delivered_at = ?2 WHERE id = ?3",
            &params![&entry.id, entry.at, &self.id],
        )?;
        Ok(())
    }

    /// Changes the state and adds an event for it.
    fn move_to(&mut self, sql: &mut Sql, entry: &Entry, state: &'static str) -> Result<()> {
        self.set_state(sql, state)?;
        let event = NewEvent::on_turn(state, entry, &self.task, &self.field);
        event.about(Some(&self.id)).insert(sql)
    }

    fn set_state(&mut self, sql: &mut Sql, state: &str) -> Result<()> {
        self.state = state.to_owned();
        sql.execute(
            "UPDATE questions SET state = ?1 WHERE id = ?2",
            &params![state, &self.id],
        )?;
        Ok(())
    }
}
