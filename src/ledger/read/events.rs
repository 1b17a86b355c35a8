//! The events, those that are stored as turns among them.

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
    "rejected",
    "proceeded",
];

/// Within a millisecond, `tie` orders events as they were written, and a turn's ending last.
const STORED: &str =
    "(SELECT at, kind, key, session, task, field, question, turn, author, decision, answer,
    CAST(seq + 1000000000000000 AS TEXT) AS tie FROM events) AS stored";
const ENDINGS: &str = "(SELECT at,
    CASE outcome WHEN 'deliver' THEN 'delivered' ELSE 'rejected' END AS kind,
    key, session, COALESCE(task, '') AS task, '' AS field, CAST(NULL AS TEXT) AS question,
    id AS turn,
    CAST(NULL AS TEXT) AS author, CAST(NULL AS TEXT) AS decision, CAST(NULL AS TEXT) AS answer, id AS tie FROM turns
    WHERE outcome = 'deliver' OR (outcome = 'reject' AND mode = 'enforce')) AS endings";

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
    tie: String,
}

impl Store {
    pub async fn events(&self, query: EventQuery) -> Result<Page<Event>> {
        one_of("kind", query.kind.as_deref(), KINDS)?;
        self.read(move |sql| {
            let chosen = (query.filter.conditions())
                .and("kind = ?", query.kind.as_ref())
                .and("session = ?", query.session.as_ref())
                .after(&query.paging, "tie")?;
            let newest = format!(
                "ORDER BY at DESC, tie DESC LIMIT {}",
                query.paging.rows_to_fetch()?
            );
            let statement = format!(
                "SELECT * FROM (SELECT * FROM {STORED} WHERE {chosen} {newest}) AS a UNION ALL
                 SELECT * FROM (SELECT * FROM {ENDINGS} WHERE {chosen} {newest}) AS b {newest}"
            );
            let events = sql.rows(&statement, &chosen.params)?;
            query
                .paging
                .page(events, |event: &Event| (event.at.0, &event.tie))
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
    let mut events: Vec<Event> = sql.rows_among(&query, turns)?;
    events.sort_by(|a, b| (a.at.0, &a.tie).cmp(&(b.at.0, &b.tie)));
    events.dedup_by(|a, b| a.tie == b.tie);
    Ok(events)
}
