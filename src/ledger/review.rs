//! What people add to the records: reviews of calls and notes on runs, through the admin API, and
//! ratings of replies, through the feedback route.

use serde::{Deserialize, Serialize};

use super::error::{LedgerError, Result};
use super::sql::{Sql, params};
use super::store::Store;
use super::text::stored_name;
use super::time::now;
use super::writer::QUERY_TIMEOUT;

const LONGEST_TEXT: usize = 8192;
const MAX_NOTES_ON_A_TURN: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rating {
    Up,
    Down,
}

/// The calls that people review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reviewed {
    /// Those that were held, or would have been.
    #[default]
    Stops,
    /// A sample of the actions that went ahead.
    Deliveries,
}

impl Reviewed {
    /// Its table, and its place in the admin API.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stops => "stops",
            Self::Deliveries => "deliveries",
        }
    }

    pub(super) fn not_found(self) -> LedgerError {
        LedgerError::NotFound(match self {
            Self::Stops => "stop",
            Self::Deliveries => "delivery",
        })
    }
}

/// Whether it was right to stop a call, or to let it through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Review {
    Right,
    Wrong,
}

impl Store {
    /// A later verdict replaces an earlier one, and none takes the review back.
    pub async fn review(
        &self,
        (of, id): (Reviewed, &str),
        verdict: Option<Review>,
        author: Option<&str>,
    ) -> Result<()> {
        let (id, author) = (id.to_owned(), verdict.and(author_name(author)));
        let verdict = verdict.map(|verdict| match verdict {
            Review::Right => "right",
            Review::Wrong => "wrong",
        });
        let statement = format!(
            "UPDATE {} SET review = ?1, reviewed_by = ?2, reviewed_at = ?3 WHERE id = ?4",
            of.name()
        );
        let work = move |sql: &mut Sql| {
            let at = verdict.map(|_| now());
            sql.execute(&statement, &params![verdict, &author, at, &id])
        };
        let changed = self.run(QUERY_TIMEOUT, work).await?;
        (changed > 0).then_some(()).ok_or(of.not_found())
    }

    /// Attaches a note to a turn, and so to its run and its question.
    pub async fn add_note(&self, turn: &str, text: &str, author: Option<&str>) -> Result<()> {
        if self.database.has_older_schema() {
            let cause = "this ledger has an older schema and takes no note from this version: \
                         upgrade its server first";
            return Err(LedgerError::Conflict(cause.into()));
        }
        let (turn, text, author) = (
            turn.to_owned(),
            checked_text("a note", text)?,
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
        self.run(QUERY_TIMEOUT, work).await.map(drop)
    }

    /// A later rating replaces an earlier one. Another key's reply is not found.
    pub async fn rate(&self, key: &str, id: &str, rating: Rating) -> Result<()> {
        let (key, id) = (stored_name(key.to_owned()), id.to_owned());
        let rating = if rating == Rating::Up { "up" } else { "down" };
        let work = move |sql: &mut Sql| {
            let statement = "UPDATE turns SET rating = ?1 WHERE id = ?2 AND key = ?3";
            Ok(sql.execute(statement, &params![rating, &id, &key])? > 0)
        };
        let mut is_found = self.run(QUERY_TIMEOUT, work.clone()).await?;
        if !is_found && self.database.is_shared() {
            self.wait_for_other_replicas().await;
            is_found = self.run(QUERY_TIMEOUT, work).await?;
        }
        is_found.then_some(()).ok_or(LedgerError::NotFound("reply"))
    }
}

/// Trims a text, and refuses one that is blank or too long. `what` names it in the error.
pub(super) fn checked_text(what: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(LedgerError::Invalid(format!("{what} cannot be blank"))),
        text if text.len() > LONGEST_TEXT => Err(LedgerError::Invalid(format!(
            "{what} can have at most {LONGEST_TEXT} bytes"
        ))),
        text => Ok(text.to_owned()),
    }
}

pub(super) fn author_name(author: Option<&str>) -> Option<String> {
    let author = author.map(str::trim).filter(|author| !author.is_empty());
    author.map(|author| stored_name(author.to_owned()))
}
