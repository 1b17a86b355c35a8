//! What people add to the records: answers to escalations, review notes and thumbs.

use serde::{Deserialize, Serialize};

use super::error::{LedgerError, Result};
use super::names::{self, now};
use super::sql::{Sql, params};
use super::store::Store;
use super::write::Event;
use super::writer::PATIENCE;

const LONGEST_TEXT: usize = 8192;
const MAX_NOTES_ON_A_TURN: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rating {
    Up,
    Down,
}

#[derive(Deserialize)]
struct Escalation {
    origin: i64,
    session: Option<String>,
    state: String,
}

impl Store {
    /// Returns the session's origin. Until it is used, an answer can be replaced.
    pub(super) async fn answer(&self, id: &str, text: &str, author: Option<&str>) -> Result<i64> {
        let (text, author) = (checked("an answer", text)?, author_name(author));
        // The time is brought forward when the answer is used.
        let erase_at = (!self.stores_text).then_some(i64::MAX);
        self.change_escalation(id, move |sql, id, escalation| {
            if escalation.session.is_none() {
                return Err(LedgerError::Conflict(
                    "this conversation sent no x-clarigate-session, so no answer can reach it; \
                     deal with it elsewhere, and close the escalation"
                        .into(),
                ));
            }
            let at = now();
            sql.execute(
                "UPDATE questions SET state = 'answered', answered_at = ?1, answer = ?2,
                    answered_by = ?3, erase_answer_at = ?4 WHERE id = ?5",
                &params![at, &text, &author, erase_at, id],
            )?;
            Event::insert_between_turns(sql, "answered", id, at)
        })
        .await
    }

    /// Takes an escalation off the queue, and withdraws an answer that has not been used.
    pub async fn close_escalation(&self, id: &str) -> Result<()> {
        let close = |sql: &mut Sql, id: &str, _: &Escalation| {
            let at = now();
            sql.execute(
                "UPDATE questions SET state = 'cancelled', answer = NULL, erase_answer_at = ?1
                 WHERE id = ?2",
                &params![at, id],
            )?;
            Event::insert_between_turns(sql, "cancelled", id, at)
        };
        self.change_escalation(id, close).await.map(drop)
    }

    async fn change_escalation(
        &self,
        id: &str,
        change: impl Fn(&mut Sql, &str, &Escalation) -> Result<()> + Send + 'static,
    ) -> Result<i64> {
        let id = id.to_owned();
        let work = move |sql: &mut Sql| {
            let query = "SELECT origin, session, state FROM questions
                         WHERE id = ?1 AND reason IS NOT NULL";
            let find = |sql: &mut Sql| -> Result<Escalation> {
                sql.row(query, &params![&id])?
                    .ok_or(LedgerError::NotFound("escalation"))
            };
            let origin = find(sql)?.origin;
            sql.transaction(|sql| {
                sql.lock([origin])?;
                let escalation = find(sql)?;
                match escalation.state.as_str() {
                    "open" | "halted" | "answered" => change(sql, &id, &escalation),
                    state => Err(LedgerError::Conflict(format!(
                        "this escalation is already {state}"
                    ))),
                }
            })?;
            Ok(origin)
        };
        self.run(PATIENCE, work).await
    }

    /// Attaches a note to a turn, and so to its run and its question.
    pub async fn add_note(&self, turn: &str, text: &str, author: Option<&str>) -> Result<()> {
        let (turn, text, author) = (
            turn.to_owned(),
            checked("a note", text)?,
            author_name(author),
        );
        let work = move |sql: &mut Sql| {
            if !sql.exists("SELECT 1 FROM turns WHERE id = ?1", &params![&turn])? {
                return Err(LedgerError::NotFound("run"));
            }
            let count = sql.value(
                "SELECT COUNT(*) FROM notes WHERE turn = ?1",
                &params![&turn],
            )?;
            if count >= Some(MAX_NOTES_ON_A_TURN) {
                let cause = format!("this already has {MAX_NOTES_ON_A_TURN} notes");
                return Err(LedgerError::Conflict(cause));
            }
            sql.execute(
                "INSERT INTO notes (at, turn, author, text) VALUES (?1, ?2, ?3, ?4)",
                &params![now(), &turn, &author, &text],
            )
        };
        self.run(PATIENCE, work).await.map(drop)
    }

    /// A later rating replaces an earlier one. Another key's reply is as good as absent.
    pub async fn rate(&self, key: &str, id: &str, rating: Rating) -> Result<()> {
        let (key, id) = (names::name(key.to_owned()), id.to_owned());
        let rating = if rating == Rating::Up { "up" } else { "down" };
        let work = move |sql: &mut Sql| {
            let statement = "UPDATE turns SET rating = ?1 WHERE id = ?2 AND key = ?3";
            Ok(sql.execute(statement, &params![rating, &id, &key])? > 0)
        };
        let mut is_found = self.run(PATIENCE, work.clone()).await?;
        if !is_found && self.database.is_shared() {
            self.let_others_write().await;
            is_found = self.run(PATIENCE, work).await?;
        }
        is_found.then_some(()).ok_or(LedgerError::NotFound("reply"))
    }
}

fn checked(what: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(LedgerError::Invalid(format!("{what} cannot be blank"))),
        text if text.len() > LONGEST_TEXT => Err(LedgerError::Invalid(format!(
            "{what} can have at most {LONGEST_TEXT} bytes"
        ))),
        text => Ok(text.to_owned()),
    }
}

fn author_name(author: Option<&str>) -> Option<String> {
    let author = author.map(str::trim).filter(|author| !author.is_empty());
    author.map(|author| names::name(author.to_owned()))
}
