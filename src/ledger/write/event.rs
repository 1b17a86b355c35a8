//! Inserts rows of `events`, which make up each question's timeline.

use crate::ledger::entry::Entry;
use crate::ledger::error::Result;
use crate::ledger::sql::{Sql, params};

pub struct NewEvent<'a> {
    kind: &'static str,
    entry: &'a Entry,
    task: &'a str,
    field: &'a str,
    question: Option<&'a str>,
}

impl<'a> NewEvent<'a> {
    pub fn on_turn(kind: &'static str, entry: &'a Entry, task: &'a str, field: &'a str) -> Self {
        Self {
            kind,
            entry,
            task,
            field,
            question: None,
        }
    }

    pub fn about(self, question: Option<&'a str>) -> Self {
        Self { question, ..self }
    }

    pub fn insert(&self, sql: &mut Sql) -> Result<()> {
        self.insert_for(sql, None)
    }

    /// Inserts the event, unless this call has had one at `earliest` or later.
    pub fn insert_once_for(&self, sql: &mut Sql, call: i64, earliest: i64) -> Result<()> {
        let query = "SELECT 1 FROM events WHERE call = ?1 AND at >= ?2 LIMIT 1";
        if sql.exists(query, &params![call, earliest])? {
            return Ok(());
        }
        self.insert_for(sql, Some(call))
    }

    /// Inserts an event that no turn caused, such as a halt.
    pub fn insert_between_turns(sql: &mut Sql, kind: &str, question: &str, at: i64) -> Result<()> {
        sql.execute(
            "INSERT INTO events (at, kind, key, session, task, field, question)
             SELECT ?1, ?2, key, session, task, field, id FROM questions WHERE id = ?3",
            &params![at, kind, question],
        )?;
        Ok(())
    }

    fn insert_for(&self, sql: &mut Sql, call: Option<i64>) -> Result<()> {
        let Self {
            kind,
            entry,
            task,
            field,
            question,
        } = *self;
        sql.execute(
            "INSERT INTO events (at, kind, key, session, task, field, question, turn, call)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            &params![
                entry.at,
                kind,
                &entry.key,
                &entry.session,
                task,
                field,
                question,
                &entry.id,
                call,
            ],
        )?;
        Ok(())
    }
}
