//! Reads runs for review. A run is the turns of one conversation, with their events and notes.

use serde::{Deserialize, Serialize};

use super::Filter;
use super::events::{self, Event};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::sql::{Json, Param, Sql, Time, params};
use crate::ledger::store::Store;
use crate::ledger::time::DAY;

const LARGEST_SAMPLE: usize = 200;
const TURNS_EACH_SIDE: usize = 25;

#[derive(Debug, Serialize)]
pub struct Run {
    /// The id of its first turn. That of any other finds it too.
    pub id: String,
    pub key: String,
    pub session: Option<String>,
    pub turns: Vec<Turn>,
    pub events: Vec<Event>,
    pub notes: Vec<Note>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub at: Time,
    pub mode: String,
    pub outcome: String,
    pub task: Option<String>,
    pub tokens: u64,
    pub rating: Option<String>,
    pub detail: Option<Json>,
    /// The outcome of its second look, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_look: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    pub at: Time,
    pub turn: String,
    pub author: Option<String>,
    pub text: String,
}

impl Store {
    /// Picks at random among the conversations in which a task came up.
    pub async fn sample(&self, filter: &Filter, count: usize) -> Result<Vec<Run>> {
        if !(1..=LARGEST_SAMPLE).contains(&count) {
            let cause = format!("a sample has from 1 to {LARGEST_SAMPLE} runs");
            return Err(LedgerError::Invalid(cause));
        }
        let filter = filter.clone();
        self.read(move |sql| {
            let conditions = filter.conditions();
            let query = format!(
                "SELECT MIN(id) FROM turns WHERE outcome <> 'pass' AND {conditions}
                 GROUP BY conversation ORDER BY random() LIMIT {count}"
            );
            let ids: Vec<String> = sql.column(&query, &conditions.params)?;
            ids.iter()
                .filter_map(|id| run(sql, id).transpose())
                .collect()
        })
        .await
    }

    pub async fn run_of(&self, turn: &str) -> Result<Run> {
        let turn = turn.to_owned();
        let found = self.read(move |sql| run(sql, &turn)).await?;
        found.ok_or(LedgerError::NotFound("run"))
    }
}

fn run(sql: &mut Sql, turn: &str) -> Result<Option<Run>> {
    #[derive(Deserialize)]
    struct Anchor {
        at: i64,
        key: String,
        session: Option<String>,
        conversation: i64,
    }
    let query = "SELECT at, key, session, conversation FROM turns WHERE id = ?1";
    let Some(Anchor {
        at,
        key,
        session,
        conversation,
    }) = sql.row(query, &params![turn])?
    else {
        return Ok(None);
    };
    // An index led by the conversation would slow every insert, so this searches a day each way.
    let mut side = |from: i64, to: i64, order: &str| {
        let query = format!(
            "SELECT id, at, mode, outcome, task, tokens, rating, detail, second_look FROM turns
             WHERE at >= ?1 AND at < ?2 AND conversation = ?3 AND key = ?4
             ORDER BY at {order}, id {order} LIMIT {TURNS_EACH_SIDE}"
        );
        sql.rows::<Turn>(&query, &params![from, to, conversation, &key])
    };
    let mut turns = side(at - DAY, at, "DESC")?;
    turns.reverse();
    turns.extend(side(at, at + DAY, "ASC")?);
    let ids: Vec<Param> = turns.iter().map(|turn| (&turn.id).into()).collect();
    Ok(Some(Run {
        id: turns.first().map_or(turn, |first| &first.id).to_owned(),
        key,
        session,
        events: events::of_turns(sql, &ids)?,
        notes: notes(sql, &ids)?,
        turns,
    }))
}

pub(super) fn notes(sql: &mut Sql, turns: &[Param]) -> Result<Vec<Note>> {
    let query = "SELECT at, turn, author, text FROM notes WHERE turn IN {list} ORDER BY seq";
    let mut notes: Vec<Note> = sql.rows_in_list(query, turns)?;
    notes.sort_by_key(|note| note.at.0);
    Ok(notes)
}
