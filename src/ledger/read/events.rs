//! Lists events. Most are rows of `events`, but `delivered`, `denied` and `rejected` are read from
//! `turns`, which saves writing a second row for most turns.

use serde::{Deserialize, Serialize};

use super::filter::{Filter, Page, Paging, one_of};
use crate::ledger::error::Result;
use crate::ledger::sql::{Param, Sql, Time};
use crate::ledger::store::Store;

const KINDS: &[&str] = &[
    "asked",
    "answered",
    "filled",
    "assumed",
    "confirmed",
    "cancelled",
    "declined",
    "escalated",
    "halted",
    "delivered",
    "denied",
    "rejected",
    "proceeded",
];

/// Within a millisecond, `tiebreak` orders events as they were written, and a turn's ending last.
const STORED: &str =
    "(SELECT at, kind, key, session, task, field, question, turn, author, decision, answer,
    CAST(seq + 1000000000000000 AS TEXT) AS tiebreak FROM events) AS stored";
const ENDINGS: &str = "(SELECT at,
    CASE outcome WHEN 'deliver' THEN 'delivered' WHEN 'deny' THEN 'denied' ELSE 'rejected' END AS kind,
    key, session, COALESCE(task, '') AS task, '' AS field, CAST(NULL AS TEXT) AS question,
    id AS turn,
    CAST(NULL AS TEXT) AS author, CAST(NULL AS TEXT) AS decision, CAST(NULL AS TEXT) AS answer,
    id AS tiebreak FROM turns
    WHERE outcome = 'deliver' OR (outcome IN ('deny', 'reject') AND mode = 'enforce')) AS endings";

#[derive(Clone, Debug, Default)]
pub struct EventQuery {
    pub filter: Filter,
    pub kind: Option<String>,
    pub session: Option<String>,
    pub paging: Paging,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub at: Time,
    pub kind: String,
    pub key: String,
    pub session: Option<String>,
    pub task: String,
    pub field: String,
    pub question: Option<String>,
    pub turn: Option<String>,
    /// Who answered or closed an escalation, how, and with what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    #[serde(skip_serializing)]
    tiebreak: String,
}

impl Store {
    pub async fn events(&self, query: EventQuery) -> Result<Page<Event>> {
        one_of("kind", query.kind.as_deref(), KINDS)?;
        self.read(move |sql| {
            let conditions = (query.filter.conditions())
                .and("kind = ?", query.kind.as_ref())
                .and("session = ?", query.session.as_ref())
                .after(&query.paging, "tiebreak")?;
            let newest = format!(
                "ORDER BY at DESC, tiebreak DESC LIMIT {}",
                query.paging.rows_to_fetch()?
            );
            let statement = format!(
                "SELECT * FROM (SELECT * FROM {STORED} WHERE {conditions} {newest}) AS a UNION ALL
                 SELECT * FROM (SELECT * FROM {ENDINGS} WHERE {conditions} {newest}) AS b {newest}"
            );
            let events = sql.rows(&statement, &conditions.params)?;
            query
                .paging
                .page(events, |event: &Event| (event.at.0, &event.tiebreak))
        })
        .await
    }
}

/// Every event of these turns, and of the questions that they asked, oldest first.
pub(super) fn of_turns(sql: &mut Sql, turns: &[Param]) -> Result<Vec<Event>> {
    let query = format!(
        "SELECT * FROM {STORED} WHERE turn IN {{list}} OR question IN {{list}}
         UNION ALL SELECT * FROM {ENDINGS} WHERE turn IN {{list}}"
    );
    let mut events: Vec<Event> = sql.rows_in_list(&query, turns)?;
    events.sort_by(|a, b| (a.at.0, &a.tiebreak).cmp(&(b.at.0, &b.tiebreak)));
    events.dedup_by(|a, b| a.tiebreak == b.tiebreak);
    Ok(events)
}
