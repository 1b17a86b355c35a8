//! Lists questions and escalations for the admin API, and reads one with its timeline. Both are
//! rows of `questions`; an escalation is one that has a `reason`.

use serde::{Deserialize, Serialize};

use super::events::{self, Event};
use super::filter::{Filter, Page, Paging, one_of};
use super::runs::{self, Note};
use crate::ledger::error::{LedgerError, Result};
use crate::ledger::sql::{Json, Param, Sql, Time, params};
use crate::ledger::store::Store;

pub(super) const STATES: &[&str] = &[
    "open",
    "halted",
    "answered",
    "filled",
    "assumed",
    "confirmed",
    "cancelled",
    "escalated",
    "ignored",
];
const COLUMNS: &str = "id, at, key, session, task, field, kind, state, reason, pending, \
    response_schema, text, halts_at, answered_at, answer, answered_by, delivered_by, \
    decision, proposed, arguments, call_ids";

#[derive(Clone, Debug, Default)]
pub struct QuestionQuery {
    /// Lists the escalations instead.
    pub escalations: bool,
    pub filter: Filter,
    /// A state, or "waiting" for both open and halted.
    pub state: Option<String>,
    pub field: Option<String>,
    pub owner: Option<String>,
    pub session: Option<String>,
    pub paging: Paging,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Question {
    pub id: String,
    pub at: Time,
    pub key: String,
    pub session: Option<String>,
    pub task: String,
    pub field: String,
    pub kind: String,
    pub state: String,
    /// Why it was escalated.
    pub reason: Option<String>,
    pub pending: Option<Json>,
    pub response_schema: Option<Json>,
    pub text: Option<String>,
    pub halts_at: Time,
    pub answered_at: Option<Time>,
    pub answer: Option<String>,
    pub answered_by: Option<String>,
    /// How to read `answer`: "text", "value", "approve" or "decline".
    pub decision: Option<String>,
    /// The held call's value for the field, and all its arguments, where those are stored.
    pub proposed: Option<Json>,
    pub arguments: Option<Json>,
    /// The turn that delivered its task.
    pub delivered_by: Option<String>,
    /// The ids of the calls that its answer released. Null unless the answer was used.
    pub call_ids: Option<Json>,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    #[serde(flatten)]
    pub question: Question,
    pub events: Vec<Event>,
    pub notes: Vec<Note>,
    pub webhook: Option<WebhookStatus>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct WebhookStatus {
    pub attempts: u64,
    pub taken_at: Option<Time>,
    pub last_error: Option<String>,
}

impl Store {
    pub async fn questions(&self, query: QuestionQuery) -> Result<Page<Question>> {
        one_of(
            "state",
            query.state.as_deref(),
            &[&["waiting", "declined"], STATES].concat(),
        )?;
        self.read(move |sql| {
            let state = query.state.as_deref();
            let is_waiting = state == Some("waiting");
            let conditions = (query.filter.conditions())
                .and("state = ?", state.filter(|_| !is_waiting))
                .and_name("field", query.field.as_ref())
                .and_name("owner", query.owner.as_ref())
                .and_name("session", query.session.as_ref())
                .after(&query.paging, "id")?;
            let statement = format!(
                "SELECT {COLUMNS} FROM questions WHERE reason IS {} {} AND {conditions}
                 ORDER BY at DESC, id DESC LIMIT {}",
                if query.escalations {
                    "NOT NULL"
                } else {
                    "NULL"
                },
                if is_waiting {
                    "AND state IN ('open', 'halted')"
                } else {
                    ""
                },
                query.paging.rows_to_fetch()?,
            );
            let questions = sql.rows(&statement, &conditions.params)?;
            query.paging.page(questions, |question: &Question| {
                (question.at.0, &question.id)
            })
        })
        .await
    }

    /// A question or an escalation, with its events, notes and webhook.
    pub async fn timeline(&self, id: &str) -> Result<Timeline> {
        let id = id.to_owned();
        self.read(move |sql| timeline(sql, &id)).await
    }
}

fn timeline(sql: &mut Sql, id: &str) -> Result<Timeline> {
    let query = format!("SELECT {COLUMNS} FROM questions WHERE id = ?1");
    let question: Option<Question> = sql.row(&query, &params![id])?;
    let question = question.ok_or(LedgerError::NotFound("question or escalation"))?;
    let mut turns: Vec<String> = sql.column(
        "SELECT DISTINCT turn FROM events WHERE question = ?1 AND turn IS NOT NULL",
        &params![id],
    )?;
    turns.extend(question.delivered_by.clone());
    let turns: Vec<Param> = turns.iter().map(Into::into).collect();
    let mut events = events::of_turns(sql, &turns)?;
    // Keep its own events, and the endings of the turns that answered it.
    events.retain(|event| match event.kind.as_str() {
        _ if event.question.as_deref() == Some(id) => true,
        "delivered" | "rejected" => true,
        "assumed" | "escalated" => event.field == question.field,
        _ => false,
    });
    let webhook = "SELECT attempts, taken_at, last_error FROM webhooks WHERE id = ?1";
    Ok(Timeline {
        question,
        events,
        notes: runs::notes(sql, &params![id])?,
        webhook: sql.row(webhook, &params![id])?,
    })
}
